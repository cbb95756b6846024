package tensorflow

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/tfops"
	"github.com/weft/weft/internal/engine/translate"
)

func shared(f func(*translate.Call) *graph.Node) operator {
	return func(c call) *graph.Node { return f(c.Call) }
}

func method(f func(*graph.Node) *graph.Node) operator {
	return func(c call) *graph.Node { return f(c.Arg(0)) }
}

func unary(f op.Unary) operator {
	return func(c call) *graph.Node { return c.Arg(0).Unary(f) }
}

func pairwise(f op.Binary) operator {
	return func(c call) *graph.Node { return c.Arg(0).Binary(f, c.Arg(1)) }
}

func swapped(f op.Binary) operator {
	return func(c call) *graph.Node { return c.Arg(1).Binary(f, c.Arg(0)) }
}

// dtype returns the element type that an attribute names.
func (c call) dtype(name string, otherwise dataType) array.DType {
	dtype, exotic := c.dataType(name, otherwise).element()
	if exotic != "" {
		c.Failf("%s values are %w", exotic, graph.ErrUnsupported)
		return array.Float32
	}
	return dtype
}

func cast(c call) *graph.Node { return c.Arg(0).Cast(c.dtype("DstT", noType)) }

func rsqrt(x *graph.Node) *graph.Node { return x.Unary(op.Sqrt).Reciprocal() }

func erfc(c call) *graph.Node { return c.Arg(0).Like(1).Sub(c.Arg(0).Unary(op.Erf)) }

func floorDiv(c call) *graph.Node { return c.Arg(0).FloorDiv(c.Arg(1)) }

func floorMod(c call) *graph.Node { return c.Arg(0).Mod(c.Arg(1)) }

func divNoNaN(c call) *graph.Node {
	x, y := c.Arg(0), c.Arg(1)
	return y.Equal(y.Like(0)).Where(x.Like(0), x.Div(y))
}

func notEqual(c call) *graph.Node { return c.Arg(0).Equal(c.Arg(1)).Not() }

func squaredDifference(c call) *graph.Node { return c.Arg(0).Sub(c.Arg(1)).Square() }

func clipByValue(c call) *graph.Node { return c.Arg(0).Min(c.Arg(2)).Max(c.Arg(1)) }

func selectElements(c call) *graph.Node { return c.Arg(0).Where(c.Arg(1), c.Arg(2)) }

func matMul(c call) *graph.Node {
	return tfops.MatMul(c.Call, c.flag("transpose_a", false), c.flag("transpose_b", false))
}

func batchMatMul(c call) *graph.Node {
	return tfops.MatMul(c.Call, c.flag("adj_x", false), c.flag("adj_y", false))
}

func einsum(c call) *graph.Node { return graph.Einsum(c.text("equation", ""), c.All()...) }
