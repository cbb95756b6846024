package onnx

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func gather(c call) *graph.Node { return c.Arg(0).Take(c.int("axis", 0), c.Arg(1)) }

func gatherElements(c call) *graph.Node { return c.Arg(0).TakeAlong(c.int("axis", 0), c.Arg(1)) }

func gatherND(c call) *graph.Node { return c.Arg(0).TakePoints(c.Arg(1), c.int("batch_dims", 0)) }

var combiners = map[string]op.Binary{"add": op.Add, "mul": op.Mul, "max": op.Max, "min": op.Min}

func (c call) put() (how op.Put) {
	how.With, how.Combine = combiners[c.choice("reduction", "none", "add", "mul", "max", "min")]
	return how
}

func scatterElements(c call) *graph.Node {
	choose := func(x *graph.Node) *graph.Node { return x.TakeAlong(c.int("axis", 0), c.Arg(1)) }
	return c.Arg(0).Put(c.put(), c.Arg(2), choose)
}

func scatterND(c call) *graph.Node { return c.Arg(0).PutPoints(c.put(), c.Arg(2), c.Arg(1)) }

func reverseSequence(c call) *graph.Node {
	time, batch := c.int("time_axis", 0), c.int("batch_axis", 1)
	if min(time, batch) != 0 || max(time, batch) != 1 {
		return c.Failf("time and batch must be the first two axes, not %d and %d", time, batch)
	}
	x := c.Arg(0).MoveAxis(time, 0)
	steps, lengths := graph.Iota(x.Size(0)).Unsqueeze(1), c.Arg(1).Reshape(x.Size(1))
	from := steps.Less(lengths).Where(lengths.Sub(steps).Sub(graph.Ints(1)), steps)
	return x.TakeAt(from, graph.Iota(x.Size(1))).MoveAxis(0, time)
}

func slice(c call) *graph.Node {
	x, starts, ends, axes := c.Arg(0), c.sizeList("starts", 1), c.sizeList("ends", 2), c.list("axes", 3)
	steps := slices.Repeat([]int{1}, len(starts))
	if c.Has(4) {
		steps = c.Ints(4)
	}
	if len(axes) == 0 {
		axes = x.AxesFrom(0)[:min(len(starts), x.Rank())]
	}
	if len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) {
		return c.Failf("the starts %v, ends %v, axes %v and steps %v differ in length", starts, ends, axes, steps)
	}
	for i, axis := range axes {
		start := starts[i]
		// Unlike in Python, a backward slice from before the first element holds that element.
		if start.Most() < -x.Size(axis) {
			start = graph.Fixed(0)
		}
		x = x.BetweenSizes(axis, start, ends[i], steps[i])
	}
	return x
}

func split(c call) *graph.Node {
	x, axis, sizes := c.Arg(0), c.int("axis", 0), c.list("split", 1)
	if len(sizes) == 0 { // equal parts, of which the last may be short
		sizes = slices.Repeat([]int{(x.Size(axis) + c.Outputs - 1) / c.Outputs}, c.Outputs)
		sizes[c.Outputs-1] = x.Size(axis) - sizes[0]*(c.Outputs-1)
	}
	if len(sizes) != c.Outputs || c.int("num_outputs", c.Outputs) != c.Outputs {
		return c.Failf("its parts are not as many as its %d outputs", c.Outputs)
	}
	return c.Several(x.WithFixed(axis).Split(axis, sizes...)...)
}

var edges = map[string]graph.Edge{"edge": graph.Repeat, "reflect": graph.Reflect, "wrap": graph.Wrap}

func pad(c call) *graph.Node {
	x, amounts := c.Arg(0), c.list("pads", 1)
	axes := x.AxesFrom(0)
	if c.Has(3) {
		axes = c.Ints(3)
	}
	if len(amounts) != 2*len(axes) {
		return c.Failf("the pads %v are not two for each of the axes %v", amounts, axes)
	}
	before, after := make([]int, x.Rank()), make([]int, x.Rank())
	for i, axis := range axes {
		if axis, ok := c.axis(x, axis); ok {
			before[axis], after[axis] = amounts[i], amounts[len(axes)+i]
		}
	}
	if edge := edges[c.choice("mode", "constant", "edge", "reflect", "wrap")]; edge != nil {
		return x.WithFixed(x.AxesFrom(0)...).Extend(before, after, edge)
	}
	value := x.Like(c.float("value", 0))
	if c.Has(2) && c.Arg(2).Len() > 0 {
		value = c.Arg(2).Reshape()
	}
	return x.PadOrCrop(before, after, value)
}

func centerCropPad(c call) *graph.Node {
	x, sizes, axes := c.Arg(0), c.Ints(1), c.ints("axes")
	if axes == nil {
		axes = x.AxesFrom(0)
	}
	if len(sizes) != len(axes) {
		return c.Failf("the sizes %v are not one for each of the axes %v", sizes, axes)
	}
	before, after := make([]int, x.Rank()), make([]int, x.Rank())
	for i, axis := range axes {
		if axis, ok := c.axis(x, axis); ok {
			extra := sizes[i] - x.Size(axis)
			before[axis], after[axis] = extra/2, extra-extra/2
		}
	}
	return x.PadOrCrop(before, after, x.Like(0))
}
