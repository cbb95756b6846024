package translate

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// longestList bounds an input that is read as sizes, axes or the like.
const longestList = 1 << 16

// A Call is one translation of a node. It keeps its first failure, which replaces whatever the
// translation returns, so a translation may carry on with the zero values that it is given.
type Call struct {
	// Args are the node's inputs, of which none carries an error, unless it is a bundle. An omitted one is nil.
	Args []*graph.Node
	// Outputs counts the node's outputs.
	Outputs int

	node    *Node
	scope   values
	pass    *pass
	several []*graph.Node
	failure *graph.Node
}

// Failf fails the call, and returns a node that carries its first error.
func (c *Call) Failf(format string, args ...any) *graph.Node {
	if c.failure == nil {
		c.failure = graph.Failf(format, args...)
	}
	return c.failure
}

// Several is what a translation returns to give more than one output.
func (c *Call) Several(outputs ...*graph.Node) *graph.Node {
	if len(outputs) == 0 {
		return c.Failf("it has no outputs")
	}
	c.several = outputs
	return outputs[0]
}

func (c *Call) output(first *graph.Node, i int) *graph.Node {
	switch {
	case c.failure != nil:
		return c.failure
	case i == 0 || isFailure(first):
		return first
	case i < len(c.several):
		return c.several[i]
	}
	return graph.Failf("its output %d is %w", i, graph.ErrUnsupported)
}

// Optional returns input i, or nil if it is omitted.
func (c *Call) Optional(i int) *graph.Node {
	if i >= len(c.Args) {
		return nil
	}
	return c.Args[i]
}

// Has reports whether input i is given.
func (c *Call) Has(i int) bool { return c.Optional(i) != nil }

// Arg returns input i, which must be given.
func (c *Call) Arg(i int) *graph.Node {
	if !c.Has(i) {
		return c.Failf("its input %d is missing", i)
	}
	return c.Args[i]
}

// All returns every input. There is at least one.
func (c *Call) All() []*graph.Node {
	args := make([]*graph.Node, max(len(c.Args), 1))
	for i := range args {
		args[i] = c.Arg(i)
	}
	return args
}

func (c *Call) list(i int) array.Array {
	if n := c.Arg(i); n.Len() > longestList {
		c.Failf("its input %d, %v, is too long", i, n.Type)
	} else if a, err := n.Known(); err != nil {
		c.Failf("its input %d: %w", i, err)
	} else {
		return a
	}
	return array.Of([]int64{}, 0)
}

// Ints returns the elements of input i, which must be integers. Like Int and Floats, it asks for what is Known.
func (c *Call) Ints(i int) []int {
	a := c.list(i)
	if !a.DType.IsInteger() {
		c.Failf("its input %d must be integers, not %v", i, a.Type)
		return nil
	}
	return a.Ints()
}

// Sizes is Ints, for integers that may come from the shape of a counted value.
func (c *Call) Sizes(i int) []graph.Size {
	if sizes, ok := c.Arg(i).AsSizes(); ok {
		return sizes
	}
	return graph.FixedSizes(c.Ints(i)...)
}

// Int returns the one element of input i, which must be an integer.
func (c *Call) Int(i int) int {
	values := c.Ints(i)
	if len(values) != 1 {
		c.Failf("its input %d must be one integer, not %d", i, len(values))
		return 0
	}
	return values[0]
}

// Floats returns the elements of input i.
func (c *Call) Floats(i int) []float64 {
	a := c.list(i)
	values := make([]float64, a.Len())
	for j := range values {
		values[j] = a.Float(j)
	}
	return values
}
