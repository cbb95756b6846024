package onnx_test

import (
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A countedRun runs a function of one input, of which each size that may vary is a count.
type countedRun struct {
	// traces is how often the function has been traced.
	traces int

	capacity array.Shape
	routine  *engine.Routine
}

// newCountedRun returns one for inputs whose shapes are from least to most.
func newCountedRun(least, most array.Shape, f func(x *graph.Node) ([]*graph.Node, error)) *countedRun {
	c := &countedRun{capacity: most}
	c.routine = engine.NewRoutine(func(inputs []*graph.Node) (padded []*graph.Node, err error) {
		c.traces++
		x := inputs[0]
		for axis, count := range inputs[1:] {
			x = x.Counted(axis, graph.Count(count, least[axis], most[axis]))
		}
		outputs, err := f(x)
		for _, y := range outputs {
			sizes := graph.SizeList(y.Sizes()...)
			padded = append(padded, y.Padded(y.Shape...), sizes.Padded(sizes.Shape...))
		}
		return padded, err
	}, engine.Options{})
	return c
}

// run pads x with a filler, and returns the outputs without their padding.
func (c *countedRun) run(x array.Array, filler float64) (outputs []array.Array, err error) {
	before, after := make([]int, x.Rank()), make([]int, x.Rank())
	inputs := make([]array.Array, 1)
	for axis, size := range x.Shape {
		after[axis] = c.capacity[axis] - size
		inputs = append(inputs, array.Of([]int64{int64(size)}))
	}
	inputs[0], err = graph.Const(x).Pad(before, after, graph.Scalar(x.DType, filler)).Value()
	if err != nil {
		return nil, err
	}
	padded, err := c.routine.Run(&engine.Call{}, inputs)
	for ; err == nil && len(padded) > 0; padded = padded[2:] {
		y := graph.Const(padded[0])
		for axis, size := range padded[1].Ints() {
			y = y.Slice(axis, 0, size, 1)
		}
		var output array.Array
		output, err = y.Value()
		outputs = append(outputs, output)
	}
	return outputs, err
}
