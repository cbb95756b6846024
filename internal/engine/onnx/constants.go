package onnx

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func constant(c call) *graph.Node {
	switch {
	case c.attributes["value"].tensor != nil:
		return c.attributes["value"].tensor
	case c.given("value_int"):
		return graph.Ints(c.int("value_int", 0)).Reshape()
	case c.given("value_ints"):
		return graph.Ints(c.ints("value_ints")...)
	case c.given("value_float"):
		return graph.Scalar(array.Float32, c.float("value_float", 0))
	case c.given("value_floats"):
		values := c.attributes["value_floats"].floats
		return graph.Table(array.Float32, len(values), func(i int) float64 { return values[i] })
	}
	return c.Failf("only dense numbers are supported")
}

func constantOfShape(c call) *graph.Node {
	value := c.attributes["value"].tensor
	if value == nil {
		value = graph.Scalar(array.Float32, 0)
	}
	return value.Reshape().BroadcastTo(c.Sizes(0)...)
}

func shapeOf(c call) *graph.Node {
	x := c.Arg(0)
	return graph.SizeList(x.Sizes()...).Between(0, c.int("start", 0), c.int("end", x.Rank()), 1)
}

func sizeOf(c call) *graph.Node {
	elements := graph.Ints(1)
	for _, size := range c.Arg(0).Sizes() {
		elements = elements.Mul(graph.SizeList(size))
	}
	return elements.Reshape()
}

func arange(c call) *graph.Node { return graph.Range(c.Arg(0), c.Arg(1), c.Arg(2)) }

func oneHot(c call) *graph.Node {
	depth, values := c.Arg(1).Reshape().Cast(array.Int64), c.Arg(2).Reshape(2)
	size, err := depth.Known()
	if err != nil {
		return c.Failf("its depth: %w", err)
	}
	indexes := c.Arg(0).Cast(array.Int64)
	indexes = indexes.Less(indexes.Like(0)).Where(indexes.Add(depth), indexes)
	return indexes.OneHot(c.int("axis", -1), int(size.Int(0)), values.Slice(0, 1, 1, 1), values.Slice(0, 0, 1, 1))
}

// diagonals numbers the elements of x's last two axes by how far above the main diagonal they are.
func diagonals(x *graph.Node) *graph.Node {
	if x.Rank() < 2 {
		return graph.Failf("%v is not a matrix", x.Type)
	}
	return graph.IotaTo(x.SizeOf(-1)).Sub(graph.IotaTo(x.SizeOf(-2)).Unsqueeze(1))
}

func eyeLike(c call) *graph.Node {
	x := c.Arg(0)
	dtype := x.DType
	if c.given("dtype") {
		dtype = c.dtype(c.int("dtype", 0))
	}
	return diagonals(x).Equal(graph.Ints(c.int("k", 0))).Broadcast(x.Shape...).Cast(dtype)
}

func trilu(c call) *graph.Node {
	x, k := c.Arg(0), graph.Ints(0)
	if c.Has(1) {
		k = c.Arg(1).Reshape()
	}
	if c.int("upper", 1) != 0 {
		return k.Binary(op.LessEqual, diagonals(x)).Where(x, x.Like(0))
	}
	return diagonals(x).Binary(op.LessEqual, k).Where(x, x.Like(0))
}
