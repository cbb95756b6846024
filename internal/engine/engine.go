// Package engine takes a model from its file to a program on a device: read, trace, rewrite, compile.
package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tuning"
	"github.com/weft/weft/internal/inuse"
)

// Options say where a program runs. The zero value is one thread of the CPU.
type Options struct {
	Device  string // a list in order of preference, such as "opencl,cpu"
	Threads int
	// Tuning, if set, stands in for what "pipe-model tune" has saved.
	Tuning *tuning.Table
	// Workspace, if set, is working memory that programs share.
	Workspace *device.Workspace
}

// CheckDevice reports whether every device in a list is there.
func CheckDevice(list string) error {
	_, err := device.Open(list)
	return err
}

// InstructionSet names the cpu device's kernels, such as "avx2". It fails if WEFT_CPU is wrongly set.
func InstructionSet() (string, error) { return kernel.InstructionSet(), kernel.CheckCap() }

// Compile returns the program for a graph. Graphs with the same content share one, for as long as it is in use.
func Compile(g graph.Graph, options Options, selections ...Selection) (*Program, error) {
	options.Device = cmp.Or(options.Device, device.CPU)
	options.Threads = max(options.Threads, 1)
	key := programKey{options: options}
	for _, s := range selections {
		if err := s.Check(g.Outputs); err != nil {
			return nil, err
		}
		g.Outputs = append(slices.Clip(g.Outputs), s.Threshold)
		key.selections += fmt.Sprintln(s.First, s.End)
	}
	if err := g.Verify(); err != nil {
		return nil, err
	}
	key.graph = g.Fingerprint()
	return programs.Get(key, func() (*Program, error) { return newProgram(g, selections, options) })
}

// devices returns those that compute operations. The cpu computes what surrounds a model that a runtime takes whole.
func (o Options) devices() ([]device.Device, error) {
	devices, err := device.Open(o.Device)
	for i, d := range devices {
		if _, takesModels := d.(device.Runtime); takesModels {
			devices[i] = cpu.Device{}
		}
	}
	return devices, err
}

func (o Options) forDevices(g graph.Graph) device.Options {
	if o.Tuning == nil && FLOPs(g) > 0 {
		o.Tuning = tuning.Load(o.Threads)
	}
	return device.Options{Threads: o.Threads, Choose: o.Tuning.Choose, Workspace: o.Workspace}
}

type programKey struct {
	graph      graph.Fingerprint
	options    Options
	selections string
}

var programs inuse.Map[programKey, Program]

// FLOPs counts a graph's arithmetic: two for each multiply-add of its convolutions and matrix products.
func FLOPs(g graph.Graph) (total int64) {
	for _, n := range g.Nodes() {
		total += n.FLOPs()
	}
	return total
}
