package tflite

import (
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

// cast converts the elements as they are stored, even those of a quantised tensor.
func cast(c call) *graph.Node {
	if !c.Has(0) {
		return c.Arg(0)
	}
	return c.inputs[0].integers(c.Arg(0)).Cast(c.result(0).DType)
}

// dequantize has only float16 left to widen.
func dequantize(c call) *graph.Node { return c.Arg(0).Cast(c.result(0).DType) }

func rsqrt(c call) *graph.Node { return c.Arg(0).Unary(op.Sqrt).Reciprocal() }

func floorDiv(c call) *graph.Node { return c.Arg(0).FloorDiv(c.Arg(1)) }

func floorMod(c call) *graph.Node { return c.Arg(0).Mod(c.Arg(1)) }

func notEqual(c call) *graph.Node { return c.Arg(0).Equal(c.Arg(1)).Not() }

func squaredDifference(c call) *graph.Node { return c.Arg(0).Sub(c.Arg(1)).Square() }

func selectElements(c call) *graph.Node { return c.Arg(0).Where(c.Arg(1), c.Arg(2)) }

func batchMatMul(c call) *graph.Node {
	const adjX, adjY = 0, 1
	return tfops.MatMul(c.Call, c.options.flag(adjX), c.options.flag(adjY))
}

func fullyConnected(c call) *graph.Node {
	const weightsFormat, keepNumDims = 1, 2
	if c.options.flag(weightsFormat) {
		return c.Failf("shuffled weights are not supported")
	}
	x, weights := c.Arg(0), c.Arg(1).Transpose(1, 0)
	if weights.Err != nil {
		return weights
	}
	if !c.options.flag(keepNumDims) {
		x = x.Reshape(-1, weights.Size(0))
	}
	if c.Has(2) {
		return x.MatMul(weights).Add(c.Arg(2))
	}
	return x.MatMul(weights)
}
