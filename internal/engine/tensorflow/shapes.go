package tensorflow

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

func identity(c call) *graph.Node { return c.Arg(0) }

func identities(c call) *graph.Node { return c.Several(c.All()...) }

func shapesOf(c call) *graph.Node {
	dtype := c.dtype("out_type", int32Type)
	shapes := c.All()
	for i, x := range shapes {
		shapes[i] = graph.Ints(x.Shape...).Cast(dtype)
	}
	return c.Several(shapes...)
}

func sizeOf(c call) *graph.Node {
	return graph.Scalar(c.dtype("out_type", int32Type), float64(c.Arg(0).Len()))
}

func rankOf(c call) *graph.Node { return graph.Scalar(array.Int32, float64(c.Arg(0).Rank())) }

func fill(c call) *graph.Node { return c.Arg(1).Reshape().Broadcast(c.Ints(0)...) }

func filledLike(v float64) operator {
	return func(c call) *graph.Node { return c.Arg(0).Like(v).Broadcast(c.Arg(0).Shape...) }
}

func arange(c call) *graph.Node { return graph.Range(c.Arg(0), c.Arg(1), c.Arg(2)) }

func oneHot(c call) *graph.Node {
	return c.Arg(0).OneHot(c.int("axis", -1), c.Int(1), c.Arg(2), c.Arg(3))
}

func reshape(c call) *graph.Node { return c.Arg(0).Reshape(c.Ints(1)...) }

func squeeze(c call) *graph.Node {
	if axes := c.ints("squeeze_dims"); len(axes) > 0 {
		return c.Arg(0).SqueezeAxes(axes...)
	}
	return c.Arg(0).SqueezeAll()
}

func expandDims(c call) *graph.Node { return c.Arg(0).Unsqueeze(c.Int(1)) }

func transpose(c call) *graph.Node { return c.Arg(0).Transpose(c.Ints(1)...) }

func broadcastTo(c call) *graph.Node { return c.Arg(0).Broadcast(c.Ints(1)...) }

func tile(c call) *graph.Node { return c.Arg(0).Tile(c.Ints(1)...) }

// concat has its axis first, and concatV2 has it last.
func concat(c call) *graph.Node { return graph.Concat(c.Int(0), c.All()[1:]...) }

func concatV2(c call) *graph.Node {
	args := c.All()
	last := len(args) - 1
	return graph.Concat(c.Int(last), args[:last]...)
}

func pack(c call) *graph.Node { return graph.Stack(c.int("axis", 0), c.All()...) }
