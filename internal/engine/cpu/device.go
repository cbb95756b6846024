package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
)

func init() {
	device.Register(device.CPU, device.Kind{
		Open: func(argument string) (device.Device, error) {
			if argument != "" {
				return nil, errors.New("there is only one; to use more of its cores, set threads")
			}
			return Device{}, kernel.CheckCap()
		},
		Find: func() ([]string, error) {
			if err := kernel.CheckCap(); err != nil {
				return nil, err
			}
			return []string{fmt.Sprintf("cpu\t%d cores, %s kernels", runtime.NumCPU(), kernel.InstructionSet())}, nil
		},
	})
}

// Device is the CPU.
type Device struct{}

func (Device) String() string { return device.CPU }

// Refuses implements device.Device.
func (Device) Refuses(*graph.Node) error { return nil }

// Compile implements device.Device.
func (Device) Compile(g graph.Graph, options device.Options) (device.Program, error) {
	return Compile(g, options)
}

const samplingNote = "one pass turns, scales, converts and normalises the frame, " +
	"and reads only the pixels that it needs"

// Summary implements device.Program.
func (p *Program) Summary() (s device.Summary) {
	kernels, megabytes := device.Kernels(len(p.steps)), float64(p.arena)/1e6
	s.Text = fmt.Sprintf("%s on cpu (%s), %.1f MB of working memory", kernels, kernel.InstructionSet(), megabytes)
	if slices.ContainsFunc(p.steps, func(s step) bool { return s.Name == "sample" }) {
		s.Notes = []string{samplingNote}
	}
	return s
}
