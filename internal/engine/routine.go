package engine

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Routine is a Function from arrays to arrays.
type Routine struct {
	trace    func([]*graph.Node) ([]*graph.Node, error)
	options  Options
	function Function[[]array.Array, *Program]
	recorded Function[[]array.Type, *Differentiable]
}

// NewRoutine returns the routine that trace defines. The work is done, and any error found, on the first run.
func NewRoutine(trace func(inputs []*graph.Node) ([]*graph.Node, error), options Options) *Routine {
	r := &Routine{trace: trace, options: options}
	r.function.Define = r.defineProgram
	r.recorded.Define = r.defineDifferentiable
	return r
}

func (r *Routine) defineProgram(t *Tracer[[]array.Array], values []array.Array) (*Program, error) {
	inputs := make([]*graph.Node, len(values))
	for i, value := range values {
		inputs[i] = t.Input(value.Type, func(values []array.Array) (array.Array, error) { return values[i], nil })
	}
	outputs, err := r.trace(inputs)
	if err != nil {
		return nil, err
	}
	g, err := t.Finish(outputs, r.options)
	if err != nil {
		return nil, err
	}
	return Compile(g, r.options)
}

// defineDifferentiable traces on types alone. It returns nil if the trace needs values.
func (r *Routine) defineDifferentiable(t *Tracer[[]array.Type], types []array.Type) (d *Differentiable, err error) {
	var g graph.Graph
	for _, of := range types {
		g.Inputs = append(g.Inputs, graph.Input(of))
	}
	g.Outputs, err = r.trace(g.Inputs)
	if err == nil {
		err = g.Verify()
	}
	if err == nil {
		d = NewDifferentiable(g, r.options)
	} else if !errors.Is(err, graph.ErrNotKnown) {
		return nil, err
	}
	_, err = t.Finish(nil, r.options)
	return d, err
}

// Apply is Run, for inputs of which a tape is recording some.
// A function whose sizes depend on the data has no one graph, so it runs eagerly.
func (r *Routine) Apply(inputs []*graph.Node) ([]*graph.Node, error) {
	types := make([]array.Type, len(inputs))
	for i, n := range inputs {
		types[i] = n.Type
	}
	d, err := r.recorded.Resolve(&Call{}, types, types)
	if err != nil {
		return nil, err
	} else if d == nil {
		return r.trace(inputs)
	}
	return d.Apply(inputs)
}

// ModelRoutine returns the routine of a model.
func ModelRoutine(m *graph.Model, options Options) *Routine {
	return NewRoutine(func(inputs []*graph.Node) ([]*graph.Node, error) { return Trace(m, inputs, options) }, options)
}

// Resolve is Function.Resolve: it compiles what the inputs need, and returns the last stage.
func (r *Routine) Resolve(c *Call, inputs []array.Array) (*Program, error) {
	c.types = c.types[:0]
	for _, input := range inputs {
		c.types = append(c.types, input.Type)
	}
	return r.function.Resolve(c, inputs, c.types)
}

// Run returns the outputs, which last until the call is used again. Once that is warm, it allocates nothing.
func (r *Routine) Run(c *Call, inputs []array.Array) ([]array.Array, error) {
	last, err := r.Resolve(c, inputs)
	if err != nil {
		return nil, err
	}
	return c.Run(last)
}
