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
//
// Without selections, it is its main program and no more. With them, main gives the outputs that no selection covers,
// and after those, whatever the selections need to find their rows.
type Program struct {
	main        device.Program
	mainOutputs []array.Type
	outputs     []array.Type
	uncovered   []int // the outputs that no selection covers
	selections  []compiledSelection
	summary     device.Summary
	flops       int64
	calls       calls
}

// A compiledSelection fills the program's outputs from first up to end.
type compiledSelection struct {
	rowSelector
	first, end int
}

// KernelTime is one line of a program's profile.
type KernelTime = device.KernelTime

// newProgram compiles a graph whose last outputs are the selections' thresholds. They go through the passes as outputs,
// so that they are rewritten along with the rest.
func newProgram(g graph.Graph, selections []Selection, options Options) (*Program, error) {
	devices, err := options.devices()
	if err != nil {
		return nil, err
	}
	arithmetic := passes.Floats
	if devices[0].String() == device.CPU {
		arithmetic = passes.Integers
	}
	g, passNotes, err := passes.RunFor(arithmetic, g)
	if err != nil {
		return nil, err
	}
	p := &Program{}
	main, err := p.compileSelections(g, selections, devices[0])
	if err != nil {
		return nil, err
	}
	p.main, err = place(main, devices, options.forDevices(main))
	if err != nil {
		return nil, err
	}
	p.mainOutputs = typesOf(main.Outputs)
	p.flops = FLOPs(main)
	p.summary = p.main.Summary()
	p.summary.Notes = slices.Concat(p.summary.Notes, runtimeNotes(main), passNotes)
	for _, s := range p.selections {
		p.summary.Notes = append(p.summary.Notes, s.notes()...)
	}
	return p, nil
}

// compileSelections settles the program's outputs, and returns the graph that is left for the main program.
func (p *Program) compileSelections(g graph.Graph, all []Selection, preferred device.Device) (graph.Graph, error) {
	outputCount := len(g.Outputs) - len(all)
	outputs, thresholds := g.Outputs[:outputCount], g.Outputs[outputCount:]
	p.outputs = typesOf(outputs)

	main := graph.Graph{Inputs: g.Inputs}
	for i, n := range outputs {
		if !slices.ContainsFunc(all, func(s Selection) bool { return s.covers(i) }) {
			p.uncovered = append(p.uncovered, i)
			main.Outputs = append(main.Outputs, n)
		}
	}
	if len(all) == 0 {
		return main, nil
	}
	for i, s := range all {
		s.Threshold = thresholds[i]
		selector, err := s.compile(outputs[s.First:s.End], &main, preferred)
		if err != nil {
			return main, err
		}
		p.selections = append(p.selections, compiledSelection{selector, s.First, s.End})
		p.outputs = append(p.outputs, array.Type{DType: array.Int64}) // its count of rows
	}
	return passes.RunOnPart(main)
}

func typesOf(nodes []*graph.Node) (types []array.Type) {
	for _, n := range nodes {
		types = append(types, n.Type)
	}
	return types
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
func (p *Program) Run(inputs, outputs []array.Array) error { return p.RunCounted(inputs, outputs, nil) }

// RunCounted is Run, and adds its transfers to a count, unless that is nil.
func (p *Program) RunCounted(inputs, outputs []array.Array, count *device.Transfers) error {
	if p.selections == nil {
		return device.RunCounted(p.main, inputs, outputs, count)
	}
	if len(outputs) != len(p.outputs) {
		return fmt.Errorf("the program has %d outputs, not %d", len(p.outputs), len(outputs))
	}
	c := p.calls.acquire()
	defer p.calls.release(c)

	// The main program writes the uncovered outputs in place, and the rest into the call's own memory.
	c.values = append(c.values, inputs...)
	for _, i := range p.uncovered {
		c.values = append(c.values, outputs[i])
	}
	c.Reserve(p.mainOutputs[len(p.uncovered):]...)
	if err := device.RunCounted(p.main, inputs, c.values[len(inputs):], count); err != nil {
		return err
	}
	counts := outputs[len(outputs)-len(p.selections):]
	for i, s := range p.selections {
		rows, err := s.selectRows(c, outputs[s.first:s.end])
		if err != nil {
			return err
		}
		counts[i].SetInt(0, int64(rows))
	}
	return nil
}
