package onnx

import (
	"math"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func topK(c call) *graph.Node {
	x, axis, k := c.Arg(0), c.int("axis", -1), c.int("k", -1)
	if !c.given("k") {
		k = c.Int(1)
	}
	indexes := x.ArgSort(axis, k, c.int("largest", 1) != 0)
	return c.Several(x.TakeAlong(axis, indexes), indexes)
}

func nonZero(c call) *graph.Node { return c.Arg(0).Which().Unravel(c.Arg(0).Shape...) }

// alongOrFlat returns the input and its axis. With no such attribute, the input is taken as a list.
func (c call) alongOrFlat() (x *graph.Node, axis int) {
	x = c.Arg(0)
	if !c.given("axis") {
		x = x.Reshape(x.Len())
	}
	return x, c.int("axis", 0)
}

func compress(c call) *graph.Node {
	x, axis := c.alongOrFlat()
	return x.Take(axis, c.Arg(1).Which())
}

func unique(c call) *graph.Node {
	x, axis := c.alongOrFlat()
	first, inverse, counts := x.Unique(axis, c.int("sorted", 1) != 0)
	return c.Several(x.Take(axis, first), first, inverse, counts)
}

func nonMaxSuppression(c call) *graph.Node {
	boxes, scores, keep := c.Arg(0), c.Arg(1), 0
	if c.Has(2) {
		keep = min(max(c.Int(2), 0), boxes.Size(1))
	}
	if c.flag("center_point_box") {
		parts := boxes.Split(-1, 2, 2)
		centre, half := parts[0], scaled(parts[1], 0.5)
		boxes = graph.Concat(-1, centre.Sub(half), centre.Add(half))
	}
	kept := boxes.Suppress(scores, c.argOr(3, scores.Like(0)), c.argOr(4, scores.Like(math.Inf(-1))), keep)
	found := kept.Like(0).Binary(op.LessEqual, kept).Which()
	lists := found.Unravel(kept.Shape...).Slice(0, 0, 2, 1)
	return graph.Concat(0, lists, kept.Reshape(1, kept.Len()).Take(1, found)).Transpose(1, 0)
}

// argOr returns input i, unless it is omitted.
func (c call) argOr(i int, otherwise *graph.Node) *graph.Node {
	if c.Has(i) {
		return c.Arg(i)
	}
	return otherwise
}
