package driver

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/inuse"
)

// A program is a plan whose kernels are compiled, and whose weights are on the device.
type program struct {
	*gpu.Plan
	loaded    *loaded
	signature device.Signature
	fixed     map[int][]byte // the outputs that are constants
	idle      inuse.Idle[runner]
}

// loaded is what a program's runners share on the device. It is released after the program and the last of them.
type loaded struct {
	device  *Device
	kernels Kernels
	weights Buffer
}

// Compile implements device.Device.
func (d *Device) Compile(g graph.Graph, options device.Options) (device.Program, error) {
	plan, err := gpu.Generate(g, d.Target, options)
	if err != nil {
		return nil, err
	}
	p := &program{Plan: plan, signature: device.SignatureOf(g), fixed: map[int][]byte{}}
	for i, n := range g.Outputs {
		if value, err := n.Value(); err == nil {
			p.fixed[i] = value.Data
		}
	}
	p.loaded, err = d.load(plan)
	if err != nil {
		return nil, err
	}
	plan.Source, plan.Constants = gpu.Source{}, nil
	// The first runner is made now, so that a lack of memory shows before any frame comes.
	r, err := newRunner(p)
	if err != nil {
		p.loaded.release()
		return nil, err
	}
	runtime.AddCleanup(p.loaded, loaded.release, *p.loaded)
	p.idle.Put(r)
	return p, nil
}

func (d *Device) load(plan *gpu.Plan) (*loaded, error) {
	kernels, err := d.Driver.Build(plan.Source)
	if err != nil {
		return nil, err
	}
	weights, err := d.Driver.Allocate(len(plan.Constants), plan.Constants)
	if err != nil {
		kernels.Release()
		return nil, err
	}
	return &loaded{device: d, kernels: kernels, weights: weights}, nil
}

func (l loaded) release() {
	l.kernels.Release()
	l.device.Driver.Free(l.weights)
}

// Summary implements device.Program.
func (p *program) Summary() device.Summary {
	d := p.loaded.device
	s := device.Summary{IsOnDevice: true}
	s.Text = fmt.Sprintf("%s on %v (%s), %.1f MB of working memory",
		device.Kernels(len(p.Launches)), d, d.Target.Name, float64(p.WorkBytes)/1e6)
	if !slices.ContainsFunc(p.Launches, func(l gpu.Launch) bool { return l.Picture >= 0 }) {
		return s
	}
	if d.Unified {
		s.Notes = []string{"the device reads a frame in host memory where it lies; only its description is uploaded"}
	} else {
		const note = "a frame in host memory is uploaded once, as it is, and the device turns, scales and converts it"
		s.Notes = []string{note}
	}
	return s
}

// Run implements device.Program.
func (p *program) Run(inputs, outputs []array.Array) error { return p.run(inputs, outputs, nil, nil) }

// RunCounted implements device.Transferrer.
func (p *program) RunCounted(inputs, outputs []array.Array, count *device.Transfers) error {
	return p.run(inputs, outputs, nil, count)
}

// Profile implements device.Program, by the device's own clock.
func (p *program) Profile(inputs, outputs []array.Array) ([]device.KernelTime, error) {
	times := make([]time.Duration, len(p.Launches))
	err := p.run(inputs, outputs, times, nil)
	kernels := make([]device.KernelTime, len(p.Launches))
	for i, l := range p.Launches {
		kernels[i] = l.KernelTime
		kernels[i].Time = times[i]
	}
	return kernels, err
}

func (p *program) run(inputs, outputs []array.Array, times []time.Duration, count *device.Transfers) (err error) {
	if err := p.signature.Check(inputs, outputs); err != nil {
		return err
	}
	r := p.idle.Take()
	if r == nil {
		r, err = newRunner(p)
		if err != nil {
			return err
		}
	}
	if err := r.run(p, inputs, outputs, times); err != nil {
		r.discard() // its state is unknown
		return err
	}
	if count != nil {
		count.Add(r.transfers)
	}
	p.idle.Put(r)
	return nil
}
