package tensorflow

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tfops"
)

func gather(c call) *graph.Node { return tfops.Gather(c.Call, 0, 0) }

func gatherV2(c call) *graph.Node { return tfops.Gather(c.Call, c.Int(2), c.int("batch_dims", 0)) }

func gatherND(c call) *graph.Node { return c.Arg(0).TakePoints(c.Arg(1), 0) }

func unpack(c call) *graph.Node { return tfops.Unpack(c.Call, c.int("axis", 0)) }

func stridedSlice(c call) *graph.Node {
	masks := tfops.Masks{
		Begin:      c.int("begin_mask", 0),
		End:        c.int("end_mask", 0),
		Ellipsis:   c.int("ellipsis_mask", 0),
		NewAxis:    c.int("new_axis_mask", 0),
		ShrinkAxis: c.int("shrink_axis_mask", 0),
	}
	masks.Begin &^= masks.ShrinkAxis // unlike TFLite, TensorFlow never leaves out a single index
	return tfops.StridedSlice(c.Call, masks)
}

func mirrorPad(c call) *graph.Node { return c.mirrored(c.Arg(0), 1) }

// mirrored pads x with its own elements, by the amounts in input i.
func (c call) mirrored(x *graph.Node, i int) *graph.Node {
	before, after := tfops.Amounts(c.Call, i)
	if c.choice("mode", "REFLECT", "SYMMETRIC") == "SYMMETRIC" {
		return x.Extend(before, after, graph.Mirror)
	}
	return x.Extend(before, after, graph.Reflect)
}

func topK(c call) *graph.Node {
	indexes := c.Arg(0).ArgSort(-1, c.Int(1), true)
	return c.Several(c.Arg(0).TakeAlong(-1, indexes), indexes.Cast(c.dtype("index_type", int32Type)))
}

// nonMaxSuppression lists the indexes of the boxes that survive. Only V3 has the last input, a score to exceed.
func nonMaxSuppression(c call) *graph.Node {
	boxes, scores := c.Arg(0), c.Arg(1)
	least := scores.Like(math.Inf(-1))
	if c.Has(4) {
		least = c.Arg(4)
	}
	most := max(min(c.Int(2), scores.Len()), 0)
	kept := boxes.Unsqueeze(0).Suppress(scores.WithRank(3), c.Arg(3), least, most).Reshape(most)
	found := kept.Like(-1).Less(kept).Which()
	return kept.Take(0, found).Cast(array.Int32)
}
