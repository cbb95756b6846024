// Package cpu is the device that takes every operation.
//
// Compiling has three stages. Selection covers the graph with tasks, each one kernel for one or more nodes.
// Scheduling decides where each value lies, so that slicing, joining and padding move no data.
// Then the values are packed into one arena, and each task is built for the exact places of its operands.
package cpu

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/inuse"
)

// A Program is a compiled graph. It is immutable, and safe for concurrent use.
type Program struct {
	signature device.Signature
	constants []*constant
	steps     []step
	arena     int // bytes
	workspace *device.Workspace
	threads   int
	idle      inuse.Idle[memory]
}

// A step is one kernel, ready to run. Its parts are independent, and may run on different threads.
type step struct {
	KernelTime
	parts int
	run   func(m *memory, first, end int)
}

// KernelTime is one line of a profile.
type KernelTime = device.KernelTime

// Options are what a program is compiled for.
type Options = device.Options

// Compile returns the program for a sound graph.
func Compile(g graph.Graph, options Options) (*Program, error) {
	g = widenFactors(g)
	s := newSchedule(g, selectTasks(g, options))
	p := &Program{signature: device.SignatureOf(g), threads: options.Threads, constants: s.constants}
	p.workspace = cmp.Or(options.Workspace, &device.Workspace{})
	var err error
	p.arena, err = packArena(s.buffers)
	if err != nil {
		return nil, err
	}
	for _, call := range s.calls {
		built := call.build(call.out, call.args)
		built.KernelTime = call.KernelTime
		p.steps = append(p.steps, built)
	}
	return p, nil
}

// Run fills the outputs, which the caller provides, and which overlap no input. Once warm, it allocates nothing.
// If a kernel panics, the error holds the panic's value and stack, and the program can still be run again.
func (p *Program) Run(inputs, outputs []array.Array) error { return p.run(inputs, outputs, nil) }

// Profile is Run, and also times each kernel.
func (p *Program) Profile(inputs, outputs []array.Array) ([]KernelTime, error) {
	times := make([]KernelTime, len(p.steps))
	return times, p.run(inputs, outputs, times)
}

func (p *Program) run(inputs, outputs []array.Array, times []KernelTime) error {
	if err := p.signature.Check(inputs, outputs); err != nil {
		return err
	}
	for _, input := range inputs {
		if err := input.Picture.Fetch(); err != nil {
			return err
		}
	}
	m := p.idle.Take()
	if m == nil {
		m = newMemory(p)
	}
	defer p.idle.Put(m)
	arena := p.workspace.Take()
	if arena == nil || len(*arena) < p.arena/4 {
		arena = new(kernel.Aligned(p.arena / 4))
	}
	defer p.workspace.Put(arena)
	defer m.unbind()
	m.bind(array.Bytes(*arena), inputs, outputs)
	for i := range p.steps {
		var start time.Time
		if times != nil {
			start = time.Now()
		}
		if err := m.runStep(&p.steps[i]); err != nil {
			return err
		}
		if times != nil {
			times[i] = p.steps[i].KernelTime
			times[i].Time = time.Since(start)
		}
	}
	return nil
}

// runStep returns the step's panic, or else the error that it has reported.
func (m *memory) runStep(s *step) error {
	if err := m.pool.run(s, m); err != nil {
		clear(m.state) // the kernel may have left what it keeps between runs half written
		return fmt.Errorf("the cpu kernel %s: %w", strings.TrimSpace(s.Name+" "+s.Detail), err)
	}
	return m.err
}
