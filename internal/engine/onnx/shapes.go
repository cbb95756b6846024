package onnx

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func identity(c call) *graph.Node { return c.Arg(0) }

func dropout(c call) *graph.Node {
	x := c.Arg(0)
	if c.Has(2) && slices.Contains(c.Floats(2), 1) && !(c.Has(1) && slices.Contains(c.Floats(1), 0)) {
		return c.Failf("training mode is %w", graph.ErrUnsupported)
	}
	if c.Outputs < 2 {
		return x
	}
	kept := graph.Scalar(array.Bool, 1)
	if c.opset < 10 {
		kept = x.Like(1)
	}
	return c.Several(x, kept.Broadcast(x.Shape...))
}

func reshape(c call) *graph.Node {
	x := c.Arg(0)
	if !c.Has(1) && !c.given("shape") {
		return c.Failf("its shape is missing")
	}
	shape := c.sizeList("shape", 1)
	for axis, size := range shape {
		if size.Is(0) && !c.flag("allowzero") {
			shape[axis] = x.SizeOf(axis)
		}
	}
	return x.ReshapeTo(shape...)
}

func flatten(c call) *graph.Node {
	x := c.Arg(0)
	axis := x.Axis(c.int("axis", 1))
	if axis < 0 || axis > x.Rank() {
		return c.Failf("%v has no axis %d", x.Type, axis)
	}
	return asMatrix(x, axis)
}

// asMatrix merges the axes before one, and those from it on.
func asMatrix(x *graph.Node, axis int) *graph.Node {
	rows, hasRows := graph.Product(x.Sizes()[:axis]...)
	columns, hasColumns := graph.Product(x.Sizes()[axis:]...)
	if !hasRows || !hasColumns {
		return graph.Fail(graph.ErrCannotCount)
	}
	return x.ReshapeTo(rows, columns)
}

func squeeze(c call) *graph.Node {
	if axes := c.list("axes", 1); len(axes) > 0 {
		return c.Arg(0).SqueezeAxes(axes...)
	}
	mayBeOne := func(size graph.Size) bool { return !size.IsFixed() && size.Least() == 1 }
	if slices.ContainsFunc(c.Arg(0).Sizes(), mayBeOne) {
		return graph.Fail(graph.ErrCannotCount)
	}
	return c.Arg(0).SqueezeAll()
}

func unsqueeze(c call) *graph.Node {
	x, axes := c.Arg(0), c.list("axes", 1)
	for i, axis := range axes {
		if axis < 0 {
			axes[i] += x.Rank() + len(axes)
		}
	}
	slices.Sort(axes)
	for i, axis := range axes {
		if axis < 0 || i > 0 && axis == axes[i-1] {
			return c.Failf("cannot add the axes %v", c.list("axes", 1))
		}
		x = x.Unsqueeze(axis)
	}
	return x
}

func transpose(c call) *graph.Node {
	if order := c.ints("perm"); order != nil {
		return c.Arg(0).Transpose(order...)
	}
	return reverseAxes(c.Arg(0))
}

func reverseAxes(x *graph.Node) *graph.Node {
	order := x.AxesFrom(0)
	slices.Reverse(order)
	return x.Transpose(order...)
}

func concat(c call) *graph.Node { return graph.Concat(c.required("axis"), c.All()...) }

// expand broadcasts both ways: a size of 1 in the shape keeps the input's.
func expand(c call) *graph.Node {
	sizes := c.Sizes(1)
	x := c.Arg(0).WithRank(len(sizes))
	if x.Err != nil {
		return x
	}
	shape := x.Sizes()
	for i, size := range sizes {
		if !size.Is(1) {
			shape[len(shape)-len(sizes)+i] = size
		}
	}
	return x.BroadcastTo(shape...)
}

func tile(c call) *graph.Node { return c.Arg(0).Tile(c.Ints(1)...) }
