package onnx

import (
	"github.com/weft/weft/internal/engine/graph"
)

// These are the fusions that ONNX Runtime's optimiser writes into a model. They are taken apart again here.

// plus adds input i, if it is given.
func (c call) plus(x *graph.Node, i int) *graph.Node {
	if c.Has(i) {
		return x.Add(c.Arg(i))
	}
	return x
}

func biasGelu(c call) *graph.Node { return c.plus(c.Arg(0), 1).GELU(false) }

func fastGelu(c call) *graph.Node { return c.plus(c.Arg(0), 1).GELU(true) }

func skipLayerNormalization(c call) *graph.Node {
	sum := c.plus(c.Arg(0).Add(c.Arg(1)), 4)
	mean, centred, deviation := sum.Widened().Moments(c.float("epsilon", 1e-12), -1)
	y := centred.Div(deviation).Cast(sum.DType).Mul(c.Arg(2))
	return c.Several(c.plus(y, 3), mean, deviation.Reciprocal(), sum)
}

func skipRMSNormalization(c call) *graph.Node {
	sum := c.plus(c.Arg(0).Add(c.Arg(1)), 3)
	rms := sum.Widened().RMS(c.float("epsilon", 1e-12), -1)
	y := sum.Widened().Div(rms).Cast(sum.DType).Mul(c.Arg(2))
	return c.Several(y, rms.Like(0).Broadcast(rms.Shape...), rms.Reciprocal(), sum)
}

func fusedMatMul(c call) *graph.Node {
	operand := func(i int, name string) *graph.Node {
		x := c.Arg(i)
		if c.flag("transBatch" + name) {
			x = x.MoveAxis(0, -2)
		}
		if c.flag("trans"+name) && x.Rank() > 1 {
			x = x.SwapAxes(-2, -1)
		}
		return x
	}
	return scaled(operand(0, "A").MatMul(operand(1, "B")), c.float("alpha", 1))
}

func fusedConv(c call) *graph.Node {
	rest := parameters(c.attributes["activation_params"].floats)
	return c.curve(c.attributes["activation"].text, &rest, &rest)(c.plus(conv(c), 3))
}

func fusedGemm(c call) *graph.Node {
	alpha := parameters(c.attributes["activation_alpha"].floats)
	beta := parameters(c.attributes["activation_beta"].floats)
	return c.curve(c.attributes["activation"].text, &alpha, &beta)(gemm(c))
}
