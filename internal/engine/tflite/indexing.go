package tflite

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func embeddingLookup(c call) *graph.Node { return c.Arg(1).Take(0, c.Arg(0)) }

func gatherND(c call) *graph.Node { return c.Arg(0).TakePoints(c.Arg(1), 0) }

func gather(c call) *graph.Node {
	x, indexes := c.Arg(0), c.Arg(1)
	axis, batch := x.Axis(c.options.int(0)), indexes.Axis(c.options.int(1))
	switch batch {
	case 0:
		return x.Take(axis, indexes)
	case axis:
		return x.TakePoints(indexes.Unsqueeze(-1), batch)
	}
	return c.Failf("%d batch axes before axis %d are not supported", batch, axis)
}

// scatterND adds up the updates that go to one place.
func scatterND(c call) *graph.Node {
	zeros := c.Arg(1).Like(0).Broadcast(c.Ints(2)...)
	choose := func(x *graph.Node) *graph.Node { return x.TakePoints(c.Arg(0), 0) }
	return zeros.Put(op.Put{Combine: true, With: op.Add}, c.Arg(1), choose)
}

func reverse(c call) *graph.Node {
	x := c.Arg(0)
	for _, axis := range c.Ints(1) {
		x = x.Flip(axis)
	}
	return x
}

func slice(c call) *graph.Node {
	x, starts, sizes := c.Arg(0), c.Ints(1), c.Ints(2)
	if len(starts) != x.Rank() || len(sizes) != x.Rank() {
		return c.Failf("the starts %v and sizes %v do not suit %v", starts, sizes, x.Type)
	}
	for axis, size := range sizes {
		if size == -1 {
			size = x.Size(axis) - starts[axis]
		}
		x = x.Slice(axis, starts[axis], size, 1)
	}
	return x
}

func stridedSlice(c call) *graph.Node {
	const beginMask, endMask, ellipsisMask, newAxisMask, shrinkAxisMask, offset = 0, 1, 2, 3, 4, 5
	x, starts, ends, steps := c.Arg(0), c.Ints(1), c.Ints(2), c.Ints(3)
	if len(ends) != len(starts) || len(steps) != len(starts) || len(starts) > 32 {
		return c.Failf("the starts %v, ends %v and strides %v differ in length, or are too long", starts, ends, steps)
	}
	marked := func(mask, i int) bool { return c.options.int(mask)>>i&1 != 0 }
	axis := 0
	for i, step := range steps {
		start, end := starts[i], ends[i]
		switch {
		case marked(ellipsisMask, i): // leaves one axis for each later entry that uses one up
			axis = x.Rank()
			for later := i + 1; later < len(steps); later++ {
				if !marked(newAxisMask, later) {
					axis--
				}
			}
			if axis < 0 {
				return c.Failf("%v has too few axes", x.Type)
			}
		case marked(newAxisMask, i):
			x, axis = x.Unsqueeze(axis), axis+1
		case marked(shrinkAxisMask, i):
			if marked(beginMask, i) {
				start = 0
			}
			x = x.Take(axis, graph.Ints(start).Reshape())
		default:
			if c.options.flag(offset) {
				end += start
			}
			first, last := math.MinInt, math.MaxInt
			if step < 0 {
				first, last = last, first
			}
			if marked(beginMask, i) {
				start = first
			}
			if marked(endMask, i) {
				end = last
			}
			x, axis = x.Between(axis, start, end, step), axis+1
		}
	}
	return x
}

func split(c call) *graph.Node {
	x, axis := c.Arg(1), c.Int(0)
	return c.Several(x.Split(axis, slices.Repeat([]int{x.Size(axis) / c.Outputs}, c.Outputs)...)...)
}

func splitV(c call) *graph.Node {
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

func unpack(c call) *graph.Node {
	axis := c.options.int(1)
	parts := c.Arg(0).Split(axis, slices.Repeat([]int{1}, c.Outputs)...)
	for i, part := range parts {
		parts[i] = part.Squeeze(axis)
	}
	return c.Several(parts...)
}

// amounts returns input i, which holds an amount before and one after for each axis.
func (c call) amounts(i int) (before, after []int) {
	pairs := c.Ints(i)
	if len(pairs)%2 != 0 || slices.ContainsFunc(pairs, func(amount int) bool { return amount < 0 }) {
		c.Failf("%v are not pairs of amounts", pairs)
		return nil, nil
	}
	for pair := range slices.Chunk(pairs, 2) {
		before, after = append(before, pair[0]), append(after, pair[1])
	}
	return before, after
}

func pad(c call) *graph.Node {
	x := c.Arg(0)
	before, after := c.amounts(1)
	if c.Has(2) {
		return x.Pad(before, after, c.Arg(2).Reshape())
	}
	return x.Pad(before, after, x.Like(0))
}

func mirrorPad(c call) *graph.Node {
	before, after := c.amounts(1)
	if symmetric := c.options.flag(0); symmetric {
		return c.Arg(0).Extend(before, after, graph.Mirror)
	}
	return c.Arg(0).Extend(before, after, graph.Reflect)
}
