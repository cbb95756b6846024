package engine

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/passes"
)

// A Program is a compiled graph. It is immutable, and safe for concurrent use.
type Program struct {
	main       device.Program
	made       []array.Type // main's outputs
	outputs    []array.Type
	plain      []int // the outputs that no selection covers, which are main's first
	selections []Selection
	sifters    []sifter
	summary    device.Summary
	flops      int64
	calls      calls
}

// A sifter finishes a selection, from a call's values: the inputs, and then the main program's outputs.
type sifter interface {
	sift(c *Call, outputs []array.Array) (count int, err error)
	notes() []string
}

// KernelTime is one line of a program's profile.
type KernelTime = device.KernelTime

// newProgram takes a graph whose last outputs are the selections' thresholds.
func newProgram(g graph.Graph, selections []Selection, options Options) (*Program, error) {
	devices, err := options.devices()
	if err != nil {
		return nil, err
	}
	arithmetic := passes.Floats
	if devices[0].String() == device.CPU {
		arithmetic = passes.Integers
	}
	g, notes, err := passes.RunFor(arithmetic, g)
	if err != nil {
		return nil, err
	}
	p, main := &Program{}, graph.Graph{Inputs: g.Inputs}
	outputs, thresholds := g.Outputs[:len(g.Outputs)-len(selections)], g.Outputs[len(g.Outputs)-len(selections):]
	for i, n := range outputs {
		if p.outputs = append(p.outputs, n.Type); !slices.ContainsFunc(selections, func(s Selection) bool { return s.First <= i && i < s.End }) {
			p.plain, main.Outputs = append(p.plain, i), append(main.Outputs, n)
		}
	}
	for i, s := range selections {
		s.Threshold = thresholds[i]
		sifter, err := s.compile(outputs[s.First:s.End], &main, devices[0])
		if err != nil {
			return nil, err
		}
		p.selections, p.sifters, notes = append(p.selections, Selection{First: s.First, End: s.End}), append(p.sifters, sifter), append(notes, sifter.notes()...)
		p.outputs = append(p.outputs, array.Type{DType: array.Int64})
	}
	if selections != nil {
		if main, err = passes.RunOnPart(main); err != nil {
			return nil, err
		}
	}
	if p.main, err = place(main, devices, options.forDevices(main)); err != nil {
		return nil, err
	}
	for _, n := range main.Outputs {
		p.made = append(p.made, n.Type)
	}
	p.summary, p.flops = p.main.Summary(), FLOPs(main)
	p.summary.Notes = slices.Concat(p.summary.Notes, runtimeNotes(main), notes)
	return p, nil
}

// runtimeNotes tells of the models that a runtime takes whole.
func runtimeNotes(g graph.Graph) (notes []string) {
	for _, n := range g.Nodes() {
		if whole, is := n.Op.(device.Whole); is {
			notes = append(notes, whole.Note())
		}
	}
	return notes
}

// Outputs returns the types of what Run fills: the graph's outputs, and then each selection's count of rows.
func (p *Program) Outputs() []array.Type { return p.outputs }

// FLOPs counts two for each multiply-add of the convolutions and matrix products that every run does.
func (p *Program) FLOPs() int64 { return p.flops }

// Summary says where the program runs, and in words for a user, what work it saves.
func (p *Program) Summary() device.Summary { return p.summary }

// Profile is Run, and also times each kernel. It is for a program without selections.
func (p *Program) Profile(inputs, outputs []array.Array) ([]KernelTime, error) {
	return p.main.Profile(inputs, outputs)
}

// Run fills the outputs, which the caller provides, and which overlap no input. Once warm, it allocates nothing.
func (p *Program) Run(inputs, outputs []array.Array) error {
	if p.selections == nil {
		return p.main.Run(inputs, outputs)
	} else if len(outputs) != len(p.outputs) {
		return fmt.Errorf("the program has %d outputs, not %d", len(p.outputs), len(outputs))
	}
	c := p.calls.acquire()
	defer p.calls.release(c)
	c.values = append(c.values, inputs...)
	for _, i := range p.plain {
		c.values = append(c.values, outputs[i])
	}
	c.reserve(p.made[len(p.plain):]...)
	if err := p.main.Run(inputs, c.values[len(inputs):]); err != nil {
		return err
	}
	for i, s := range p.selections {
		count, err := p.sifters[i].sift(c, outputs[s.First:s.End])
		if err != nil {
			return err
		}
		outputs[len(outputs)-len(p.selections)+i].SetInt(0, int64(count))
	}
	return nil
}
