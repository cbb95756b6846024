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

// A Differentiable is a graph that runs, compiled, as one operation of eager code. The backward of that operation is the
// same operation on the gradient's graph, so there is nothing more to any higher order.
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
		c.Inputs, recorded[i] = append(c.Inputs, value), n.IsRecorded() && n.DType.IsFloat()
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
		r.values = append(r.values, graph.Const(result).Record(gradient.Output{Index: i, Count: len(results)}, joint))
	}
	return r.values[len(inputs):][:len(d.graph.Outputs)], nil
}

func (d *Differentiable) forward(recorded []bool) (f *forward, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := fmt.Sprint(recorded)
	if f = d.forwards[key]; f != nil {
		return f, nil
	}
	f = &forward{graph: d.graph, backwards: map[string]*backward{}}
	own := d.graph.Uses()
	for i, y := range d.graph.Outputs {
		// An output that has no gradient is an error only if one is asked of it.
		seeds := make([]*graph.Node, len(d.graph.Outputs))
		if seeds[i] = graph.Input(y.Type); !y.DType.IsFloat() {
			continue
		}
		gradients, _, _ := f.differentiate(seeds, recorded)
		for _, n := range graph.Ancestors(gradients, func(n *graph.Node) bool { return own[n] > 0 }) {
			if own[n] > 0 && n.Op != nil && !slices.Contains(f.graph.Outputs, n) {
				f.graph.Outputs = append(slices.Clip(f.graph.Outputs), n)
			}
		}
	}
	if f.program, err = Compile(f.graph, d.options); err == nil {
		d.forwards[key] = f
	}
	return f, err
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
			gradients, inputs = append(gradients, g), append(inputs, slices.Index(f.graph.Inputs, nodes[i]))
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
	if slices.ContainsFunc(inputs, func(n *graph.Node) bool { return !n.IsConst() }) { // a trace has gone on from the run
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
	f, seeds, key := r.forward, make([]*graph.Node, len(gradients)), fmt.Sprint(wanted)
	for i, g := range gradients {
		if g != nil {
			seeds[i], key = graph.Input(g.Type), fmt.Sprint(key, " ", i)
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
