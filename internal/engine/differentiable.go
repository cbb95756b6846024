package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/gradient"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A Differentiable is a graph that runs compiled, yet counts as one operation for a tape that records eager code.
//
// For y = exp(w*x), with w recorded, it compiles two programs, each when it is first needed:
//
//	forward:  (w, x)     -> y, and whatever else the gradient reads of the graph
//	backward: (x, y, dy) -> dw = dy*y*x
//
// The backward is a Differentiable too, and is recorded in the same way. That gives gradients of any order.
type Differentiable struct {
	graph   graph.Graph
	options Options

	mu       sync.Mutex
	forwards map[string]*forward // by which inputs are recorded
}

// A forward is the graph's program, with more outputs: the values that its gradients need.
type forward struct {
	graph     graph.Graph
	program   *Program
	backwards map[string]*backward // by which outputs have a gradient, and which inputs want one
}

// A backward takes some of the forward's inputs, its outputs, and their gradients, numbered in that order.
type backward struct {
	*Differentiable
	sources []int
	gives   []int // the inputs whose gradients it gives
}

// NewDifferentiable takes a sound graph. It compiles nothing yet.
func NewDifferentiable(g graph.Graph, options Options) *Differentiable {
	g.Outputs = graph.InFloats(g.Outputs, (*graph.Node).IsInput) // integers have no gradient
	return &Differentiable{graph: g, options: options, forwards: map[string]*forward{}}
}

// Apply runs the graph on constants.
func (d *Differentiable) Apply(inputs []*graph.Node) ([]*graph.Node, error) {
	var c Call
	recorded := make([]bool, len(inputs))
	for i, n := range inputs {
		value, err := n.Value()
		if err != nil {
			return nil, err
		}
		c.Inputs = append(c.Inputs, value)
		recorded[i] = n.IsRecorded() && n.DType.IsFloat()
	}
	f, err := d.forward(recorded)
	if err != nil {
		return nil, err
	}
	results, err := c.Run(f.program)
	if err != nil {
		return nil, err
	}
	r := &run{owner: d, forward: f, values: slices.Clone(inputs)}
	joint := graph.Scalar(array.Float32, 0).Record(r, inputs...)
	for i, result := range results {
		output := gradient.Output{Index: i, Count: len(results)}
		r.values = append(r.values, graph.Const(result).Record(output, joint))
	}
	return r.values[len(inputs):][:len(d.graph.Outputs)], nil
}

// forward returns the forward for a choice of recorded inputs, and compiles it if it is new.
func (d *Differentiable) forward(recorded []bool) (*forward, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := fmt.Sprint(recorded)
	if f := d.forwards[key]; f != nil {
		return f, nil
	}
	f := &forward{graph: d.graph, backwards: map[string]*backward{}}
	uses := d.graph.Uses()
	isInForward := func(n *graph.Node) bool { return uses[n] > 0 }
	for i, y := range d.graph.Outputs {
		if !y.DType.IsFloat() {
			continue
		}
		seeds := make([]*graph.Node, len(d.graph.Outputs))
		seeds[i] = graph.Input(y.Type)
		// An output that has no gradient is an error only if one is asked of it.
		gradients, _, _ := f.differentiate(seeds, recorded)
		// The values that the gradients read become outputs, so that the backward need not compute them again.
		for _, n := range graph.Ancestors(gradients, isInForward) {
			if isInForward(n) && n.Op != nil && !slices.Contains(f.graph.Outputs, n) {
				f.graph.Outputs = append(slices.Clip(f.graph.Outputs), n)
			}
		}
	}
	program, err := Compile(f.graph, d.options)
	if err != nil {
		return nil, err
	}
	f.program = program
	d.forwards[key] = f
	return f, nil
}

// differentiate returns the gradients that the wanted inputs have, and which inputs those are. Seeds are the gradients
// of the first outputs.
func (f *forward) differentiate(seeds []*graph.Node, wanted []bool) (gradients []*graph.Node, inputs []int, err error) {
	var nodes []*graph.Node
	for i, n := range f.graph.Inputs {
		if wanted[i] {
			nodes = append(nodes, n)
		}
	}
	all, err := gradient.Of(f.graph.Outputs[:len(seeds)], seeds, nodes)
	for i, g := range all {
		if g != nil {
			gradients = append(gradients, g)
			inputs = append(inputs, slices.Index(f.graph.Inputs, nodes[i]))
		}
	}
	return gradients, inputs, err
}

// A run is one use of a forward, as a tape has it.
type run struct {
	op.Identity
	owner   *Differentiable
	forward *forward
	values  []*graph.Node // its inputs, then its outputs
}

// Backward implements gradient.Joint.
func (r *run) Backward(gradients []*graph.Node, wanted []bool) ([]*graph.Node, error) {
	b, err := r.backward(gradients, wanted)
	if err != nil {
		return nil, err
	}
	values, inputs := slices.Concat(r.values, gradients), make([]*graph.Node, len(b.sources))
	for i, source := range b.sources {
		inputs[i] = values[source]
	}
	var results []*graph.Node
	isTraced := func(n *graph.Node) bool { return !n.IsConst() }
	if slices.ContainsFunc(inputs, isTraced) { // a trace has gone on from the run's outputs
		results = b.graph.Call(inputs...)
	} else {
		results, err = b.Apply(inputs)
	}
	found := make([]*graph.Node, len(wanted))
	for i, result := range results {
		found[b.gives[i]] = result
	}
	return found, err
}

func (r *run) backward(gradients []*graph.Node, wanted []bool) (*backward, error) {
	f := r.forward
	seeds := make([]*graph.Node, len(gradients))
	key := fmt.Sprint(wanted)
	for i, g := range gradients {
		if g != nil {
			seeds[i] = graph.Input(g.Type)
			key = fmt.Sprint(key, " ", i)
		}
	}
	r.owner.mu.Lock()
	defer r.owner.mu.Unlock()
	if b := f.backwards[key]; b != nil {
		return b, nil
	}
	found, gives, err := f.differentiate(seeds, wanted)
	if err != nil {
		return nil, err
	}
	known := slices.Concat(f.graph.Inputs, f.graph.Outputs, seeds)
	g, sources := graph.Extract(found, func(n *graph.Node) bool { return slices.Contains(known, n) && !n.IsConst() })
	b := &backward{Differentiable: NewDifferentiable(g, r.owner.options), gives: gives}
	for _, n := range sources {
		b.sources = append(b.sources, slices.Index(known, n))
	}
	f.backwards[key] = b
	return b, nil
}
