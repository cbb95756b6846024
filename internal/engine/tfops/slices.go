package tfops

import (
	"math"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
)

// Slice takes a start and a size for each axis. A size of -1 reaches to the end.
func Slice(c *translate.Call) *graph.Node {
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

// Masks have a bit for each entry of a StridedSlice.
type Masks struct {
	// Begin and End mark the entries whose start or end is left out, as in x[:3] and x[3:].
	Begin, End int
	// Ellipsis, NewAxis and ShrinkAxis mark those that are no range, as in x[...], x[None] and x[3].
	Ellipsis, NewAxis, ShrinkAxis int
	// EndsAreOffsets counts each end from its start.
	EndsAreOffsets bool
}

// StridedSlice is Python's subscript, as in x[1:, ..., None, 0]. Inputs 1 to 3 have the start, end and stride of
// each entry.
func StridedSlice(c *translate.Call, masks Masks) *graph.Node {
	x, starts, ends, steps := c.Arg(0), c.Ints(1), c.Ints(2), c.Ints(3)
	if len(ends) != len(starts) || len(steps) != len(starts) || len(starts) > 32 {
		return c.Failf("the starts %v, ends %v and strides %v differ in length, or are too long", starts, ends, steps)
	}
	marked := func(mask, i int) bool { return mask>>i&1 != 0 }
	axis := 0
	for i, step := range steps {
		start, end := starts[i], ends[i]
		switch {
		case marked(masks.Ellipsis, i): // leaves one axis for each later entry that uses one up
			axis = x.Rank()
			for later := i + 1; later < len(steps); later++ {
				if !marked(masks.NewAxis, later) {
					axis--
				}
			}
			if axis < 0 {
				return c.Failf("%v has too few axes", x.Type)
			}
		case marked(masks.NewAxis, i):
			x, axis = x.Unsqueeze(axis), axis+1
		case marked(masks.ShrinkAxis, i):
			if marked(masks.Begin, i) {
				start = 0
			}
			x = x.Take(axis, graph.Ints(start).Reshape())
		default:
			if masks.EndsAreOffsets {
				end += start
			}
			first, last := math.MinInt, math.MaxInt
			if step < 0 {
				first, last = last, first
			}
			if marked(masks.Begin, i) {
				start = first
			}
			if marked(masks.End, i) {
				end = last
			}
			x, axis = x.Between(axis, start, end, step), axis+1
		}
	}
	return x
}
