// Package tfops translates the operators that TensorFlow Lite took from TensorFlow, for the readers of both. They have
// the same inputs in either format. Each reader finds their attributes in its own way, and passes them in.
package tfops

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/translate"
)

// Gather picks along an axis of input 0 by input 1. The first batch axes of the two go in step.
func Gather(c *translate.Call, axis, batch int) *graph.Node {
	x, indexes := c.Arg(0), c.Arg(1)
	axis, batch = x.Axis(axis), indexes.Axis(batch)
	switch batch {
	case 0:
		return x.Take(axis, indexes)
	case axis:
		return x.TakePoints(indexes.Unsqueeze(-1), batch)
	}
	return c.Failf("%d batch axes before axis %d are not supported", batch, axis)
}

// ScatterND puts updates into zeros, and adds up those that go to one place.
func ScatterND(c *translate.Call) *graph.Node {
	zeros := c.Arg(1).Like(0).Broadcast(c.Ints(2)...)
	choose := func(x *graph.Node) *graph.Node { return x.TakePoints(c.Arg(0), 0) }
	return zeros.Put(op.Put{Combine: true, With: op.Add}, c.Arg(1), choose)
}

// Reverse flips each of the axes in input 1.
func Reverse(c *translate.Call) *graph.Node {
	x := c.Arg(0)
	for _, axis := range c.Ints(1) {
		x = x.Flip(axis)
	}
	return x
}

// Where lists the coordinates of the elements that are not zero.
func Where(c *translate.Call) *graph.Node {
	x := c.Arg(0)
	strides, sizes := make([]int, x.Rank()), make([]int, x.Rank())
	for axis, size := range x.Shape {
		strides[axis], sizes[axis] = max(x.Shape[axis+1:].Len(), 1), max(size, 1)
	}
	return x.Which().Unsqueeze(1).Div(graph.Ints(strides...)).Mod(graph.Ints(sizes...))
}

// Split cuts input 1 into equal parts, along the axis in input 0.
func Split(c *translate.Call) *graph.Node {
	x, axis := c.Arg(1), c.Int(0)
	return c.Several(x.Split(axis, slices.Repeat([]int{x.Size(axis) / c.Outputs}, c.Outputs)...)...)
}

// SplitV cuts input 0 into parts of given sizes, of which one may be -1 for the rest.
func SplitV(c *translate.Call) *graph.Node {
	x, sizes, axis := c.Arg(0), c.Ints(1), c.Int(2)
	if rest := slices.Index(sizes, -1); rest >= 0 {
		sizes[rest] = x.Size(axis)
		for i, size := range sizes {
			if i != rest {
				sizes[rest] -= size
			}
		}
	}
	return c.Several(x.Split(axis, sizes...)...)
}

// Unpack gives each slice along an axis as an output.
func Unpack(c *translate.Call, axis int) *graph.Node {
	parts := c.Arg(0).Split(axis, slices.Repeat([]int{1}, c.Outputs)...)
	for i, part := range parts {
		parts[i] = part.Squeeze(axis)
	}
	return c.Several(parts...)
}
