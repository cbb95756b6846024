package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/partition"
)

// A partitioned program is a graph that was cut between devices. Its subgraphs run in turn, and pass values to each
// other in the host's memory.
//
// It refers to a Call's values by number: the inputs, then the constants, then the outputs of each subgraph in turn.
type partitioned struct {
	subgraphs []subgraph
	constants []array.Array // the outputs that no device need compute
	outputs   []int         // which value each is
	summary   device.Summary
	calls     calls
}

// A subgraph is the part that one device runs in one go.
type subgraph struct {
	program device.Program
	sources []int // the values that are its inputs
	outputs []array.Type
}

// place compiles a graph that the passes have been over, for devices in order of preference.
func place(g graph.Graph, devices []device.Device, options device.Options) (device.Program, error) {
	if devices[0].String() == device.CPU {
		return devices[0].Compile(g, options)
	}
	parts, err := partition.Cut(g, devices)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && parts[0].Why == "" { // the first device takes it all
		return parts[0].Device.Compile(g, options)
	}
	return compileParts(g, parts, options)
}

func compileParts(g graph.Graph, parts []partition.Part, options device.Options) (device.Program, error) {
	p := &partitioned{}
	values := slices.Clone(g.Inputs)
	for _, n := range g.Outputs {
		if constant, err := n.Value(); err == nil {
			values = append(values, n)
			p.constants = append(p.constants, constant)
		}
	}
	for _, part := range parts {
		values = append(values, part.Gives...)
	}
	numbers := graph.Numbers(values)

	var deviceNames []string
	for _, part := range parts {
		s, err := compilePart(part, numbers, options)
		if err != nil {
			return nil, err
		}
		p.subgraphs = append(p.subgraphs, s)
		p.describe(part, s.program.Summary())
		deviceNames = append(deviceNames, part.Device.String())
	}
	for _, n := range g.Outputs {
		p.outputs = append(p.outputs, numbers[n])
	}
	p.summary.Text = strings.Join(deviceNames, ", then ")
	return p, nil
}

// compilePart compiles one part. Numbers says which of a call's values each node is.
func compilePart(part partition.Part, numbers map[*graph.Node]int, options device.Options) (subgraph, error) {
	takes := graph.Numbers(part.Takes)
	g, sources := graph.Extract(part.Gives, func(n *graph.Node) bool {
		_, isTaken := takes[n]
		return isTaken
	})
	program, err := part.Device.Compile(g, options)
	if err != nil {
		return subgraph{}, err
	}
	s := subgraph{program: program, outputs: typesOf(part.Gives)}
	for _, n := range sources {
		s.sources = append(s.sources, numbers[n])
	}
	return s, nil
}

// describe adds the summary of the latest subgraph to that of the whole.
func (p *partitioned) describe(part partition.Part, s device.Summary) {
	in, out := partition.Bytes(part.Takes), partition.Bytes(part.Gives)
	text := fmt.Sprintf("subgraph %d: %s; %d bytes come in, and %d go out", len(p.subgraphs), s.Text, in, out)
	if part.Why != "" {
		text += "; " + part.Why
	}
	p.summary.Notes = append(p.summary.Notes, text)
	p.summary.Notes = append(p.summary.Notes, s.Notes...)
	p.summary.IsOnDevice = p.summary.IsOnDevice || s.IsOnDevice
}

func (p *partitioned) Summary() device.Summary { return p.summary }

func (p *partitioned) Run(inputs, outputs []array.Array) error {
	return p.run(inputs, outputs, device.Program.Run)
}

func (p *partitioned) RunCounted(inputs, outputs []array.Array, count *device.Transfers) error {
	return p.run(inputs, outputs, func(program device.Program, inputs, outputs []array.Array) error {
		return device.RunCounted(program, inputs, outputs, count)
	})
}

func (p *partitioned) Profile(inputs, outputs []array.Array) (all []KernelTime, err error) {
	err = p.run(inputs, outputs, func(program device.Program, inputs, outputs []array.Array) error {
		kernels, err := program.Profile(inputs, outputs)
		all = append(all, kernels...)
		return err
	})
	return all, err
}

// A runFunc runs or profiles the program of one subgraph.
type runFunc func(program device.Program, inputs, outputs []array.Array) error

func (p *partitioned) run(inputs, outputs []array.Array, run runFunc) error {
	c := p.calls.acquire()
	defer p.calls.release(c)
	c.values = append(c.values, inputs...)
	c.values = append(c.values, p.constants...)
	for _, s := range p.subgraphs {
		c.choose(s.sources)
		if err := run(s.program, c.Inputs, c.Reserve(s.outputs...)); err != nil {
			return err
		}
	}
	for i, value := range p.outputs {
		copy(outputs[i].Data, c.values[value].Data)
	}
	return nil
}
