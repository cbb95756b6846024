package tensorflow

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func reduce(with op.Binary) operator {
	return func(c call) *graph.Node { return c.keepOrDrop(c.Arg(0).Reduce(with, c.Ints(1)...)) }
}

func mean(c call) *graph.Node { return c.keepOrDrop(c.Arg(0).Mean(c.Ints(1)...)) }

func (c call) keepOrDrop(x *graph.Node) *graph.Node {
	if c.flag("keep_dims", false) {
		return x
	}
	return x.SqueezeAxes(c.Ints(1)...)
}

func arg(find func(x *graph.Node, axis int) *graph.Node) operator {
	return func(c call) *graph.Node {
		axis := c.Int(1)
		return find(c.Arg(0), axis).Squeeze(axis).Cast(c.dtype("output_type", int64Type))
	}
}

func cumSum(c call) *graph.Node {
	return c.Arg(0).CumSum(c.Int(1), c.flag("exclusive", false), c.flag("reverse", false))
}
