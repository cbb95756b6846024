package tflite

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func topK(c call) *graph.Node {
	indexes := c.Arg(0).ArgSort(-1, c.Int(1), true)
	return c.Several(c.Arg(0).TakeAlong(-1, indexes), indexes.Cast(c.result(1).DType))
}

func nonMaxSuppressionV4(c call) *graph.Node {
	indexes, _, count := c.suppress()
	return c.Several(indexes, count)
}

func nonMaxSuppressionV5(c call) *graph.Node {
	if sigma := c.number(5); sigma != 0 {
		return c.Failf("soft suppression, with a sigma of %v, is not supported", sigma)
	}
	return c.Several(c.suppress())
}

// suppress returns the survivors' indexes and scores, filled up with zeros, and their count.
func (c call) suppress() (indexes, scores, count *graph.Node) {
	boxes, scores, most := c.Arg(0), c.Arg(1), c.Int(2)
	keep := max(min(most, scores.Len()), 0)
	kept := boxes.Unsqueeze(0).Suppress(scores.WithRank(3), justBelow(c.number(3)), c.Arg(4), keep)
	kept = kept.Reshape(kept.Len())
	found := isFound(kept)
	fill := func(x *graph.Node) *graph.Node {
		return found.Where(x, x.Like(0)).Pad([]int{0}, []int{most - kept.Len()}, x.Like(0))
	}
	return fill(kept.Cast(array.Int32)), fill(scores.Take(0, kept)), found.Cast(array.Int32).Reduce(op.Add, 0).Reshape()
}

// number returns the one element of input i.
func (c call) number(i int) float64 {
	values := c.Floats(i)
	if len(values) != 1 {
		c.Failf("its input %d must be one number, not %d", i, len(values))
		return 0
	}
	return values[0]
}

// isFound tells Suppress's survivors from the -1 that follow them.
func isFound(indexes *graph.Node) *graph.Node { return indexes.Like(-1).Less(indexes) }

// justBelow turns a limit that must be reached into one that must be exceeded, as Suppress's are.
func justBelow(limit float64) *graph.Node {
	return graph.Scalar(array.Float32, float64(math.Nextafter32(float32(limit), float32(math.Inf(-1)))))
}
