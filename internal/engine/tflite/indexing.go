package tflite

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tfops"
)

func embeddingLookup(c call) *graph.Node { return c.Arg(1).Take(0, c.Arg(0)) }

func gatherND(c call) *graph.Node { return c.Arg(0).TakePoints(c.Arg(1), 0) }

func gather(c call) *graph.Node { return tfops.Gather(c.Call, c.options.int(0), c.options.int(1)) }

func unpack(c call) *graph.Node { return tfops.Unpack(c.Call, c.options.int(1)) }

func stridedSlice(c call) *graph.Node {
	return tfops.StridedSlice(c.Call, tfops.Masks{
		Begin:          c.options.int(0),
		End:            c.options.int(1),
		Ellipsis:       c.options.int(2),
		NewAxis:        c.options.int(3),
		ShrinkAxis:     c.options.int(4),
		EndsAreOffsets: c.options.flag(5),
	})
}

func mirrorPad(c call) *graph.Node {
	before, after := tfops.Amounts(c.Call, 1)
	if symmetric := c.options.flag(0); symmetric {
		return c.Arg(0).Extend(before, after, graph.Mirror)
	}
	return c.Arg(0).Extend(before, after, graph.Reflect)
}
