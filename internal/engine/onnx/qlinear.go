package onnx

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// An operator on quantised tensors is the float one, between a Dequantize and a Quantize.
// The com.microsoft ones follow ONNX Runtime's quantization_defs.cc.

// as translates the call as another operator, on other inputs.
func (c call) as(float operator, args ...*graph.Node) *graph.Node {
	own := c.Args
	defer func() { c.Args = own }()
	c.Args = args
	return float(c)
}

// requantized quantises y by the scale in input i and the zero point after it.
func (c call) requantized(y *graph.Node, i int) *graph.Node {
	q := c.quantization(i, c.Arg(0).DType)
	return y.Quantize(graph.Quantization{Scale: q.Scale.Reshape(), Zero: q.Zero.Reshape()})
}

// qLinear is for an operator whose inputs each come with a scale and a zero point, before those of the result.
func qLinear(inputs int, float operator) operator {
	return func(c call) *graph.Node {
		args := make([]*graph.Node, inputs)
		for i := range args {
			args[i] = c.dequantized(3*i, 1)
		}
		return c.requantized(c.as(float, args...), 3*inputs)
	}
}

// bias returns input i, whose scale is the product of those of the two factors. It is nil if omitted.
func (c call) bias(i int) *graph.Node {
	if !c.Has(i) {
		return nil
	}
	return c.Arg(i).Cast(array.Float32).Mul(c.Arg(1).Reshape().Mul(c.Arg(4).Reshape(-1)))
}

func qLinearConv(c call) *graph.Node {
	return c.requantized(c.as(conv, c.dequantized(0, 1), c.dequantized(3, 0), c.bias(8)), 6)
}

func qLinearMatMul(c call) *graph.Node {
	return c.requantized(c.dequantized(0, -2).MatMul(c.dequantized(3, -1)), 6)
}

func qGemm(c call) *graph.Node {
	columns, bias := 1, c.bias(6)
	if c.flag("transB") {
		columns = 0
	}
	if bias != nil {
		bias = scaled(bias, c.float("alpha", 1))
	}
	y := c.as(gemm, c.dequantized(0, 0), c.dequantized(3, columns), bias)
	if !c.Has(7) {
		return y
	}
	return c.requantized(y, 7)
}

func qLinearConcat(c call) *graph.Node {
	var parts []*graph.Node
	for i := 2; i < len(c.Args); i += 3 {
		parts = append(parts, c.dequantized(i, 1))
	}
	return c.requantized(c.as(concat, parts...), 0)
}

// eitherLayout is for the pools that may be told that their channels come last.
func eitherLayout(pool operator) operator {
	return func(c call) *graph.Node {
		if c.flag("channels_last") {
			return c.as(pool, c.Arg(0).ChannelsFirst()).ChannelsLast()
		}
		return pool(c)
	}
}

func softmaxOfOpset(c call) *graph.Node {
	c.opset = c.required("opset")
	if !c.given("axis") { // the last, in every opset
		c.opset = latestOpset
	}
	return alongAxis((*graph.Node).Softmax)(c)
}

// centred returns input i less its zero point, as float32. The cpu device finds the integers again, so its sums are
// exact. On others they are exact up to 2^24, and beyond it are off by far less than quantising the factors has cost.
func (c call) centred(i, axis int) *graph.Node {
	x, zero := c.Arg(i), c.Optional(i+2)
	if !x.DType.IsInteger() {
		return c.Failf("its input %d must be integers, not %v", i, x.Type)
	}
	if zero == nil {
		zero = x.Like(0)
	}
	if zero.Rank() < 2 {
		zero = c.spreadOne(zero, x, axis)
	}
	return x.DequantizeStored(graph.Quantization{Scale: graph.Scalar(array.Float32, 1), Zero: zero})
}

func convInteger(c call) *graph.Node {
	return c.as(conv, c.centred(0, 1), c.centred(1, 0)).Cast(array.Int32)
}

func matMulInteger(c call) *graph.Node {
	return c.centred(0, -2).MatMul(c.centred(1, -1)).Cast(array.Int32)
}
