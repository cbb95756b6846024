package onnx

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func clip(c call) *graph.Node {
	x := c.Arg(0)
	limit := func(f op.Binary, name string, i int) {
		if c.Has(i) {
			x = x.Binary(f, c.Arg(i).Reshape())
		} else if c.given(name) {
			x = x.Binary(f, x.Like(c.float(name, 0)))
		}
	}
	limit(op.Max, "min", 1)
	limit(op.Min, "max", 2)
	return x
}

func leakyRelu(c call) *graph.Node {
	x := c.Arg(0)
	return x.LeakyReLU(x.Like(c.float("alpha", 0.01)))
}

func prelu(c call) *graph.Node {
	x, slope := c.Arg(0), c.Arg(1)
	if c.opset < 7 && slope.Rank() == 1 { // one for each channel
		slope = startingAt(1, slope, x)
	}
	return x.LeakyReLU(slope)
}

func thresholdedRelu(c call) *graph.Node { return above(c.Arg(0), c.float("alpha", 1)) }

func above(x *graph.Node, threshold float64) *graph.Node {
	return x.Like(threshold).Less(x).Where(x, x.Like(0))
}

func hardSigmoid(c call) *graph.Node {
	return c.Arg(0).HardSigmoid(c.float("alpha", 0.2), c.float("beta", 0.5))
}

func elu(c call) *graph.Node { return c.Arg(0).ELU(c.float("alpha", 1)) }

func selu(c call) *graph.Node {
	return scaled(c.Arg(0).ELU(c.float("alpha", 1.6732632423543772)), c.float("gamma", 1.0507009873554805))
}

func celu(c call) *graph.Node {
	x, alpha := c.Arg(0), c.float("alpha", 1)
	negative := scaled(scaled(x, 1/alpha).Unary(op.Exp).Sub(x.Like(1)), alpha)
	return x.Less(x.Like(0)).Where(negative, x)
}

func gelu(c call) *graph.Node {
	return c.Arg(0).GELU(c.choice("approximate", "none", "tanh") == "tanh")
}

func mish(c call) *graph.Node {
	x := c.Arg(0)
	return x.Mul(x.Softplus().Unary(op.Tanh))
}

// swish takes the default of its attribute.
func swish(alpha float64) operator {
	return func(c call) *graph.Node {
		x := c.Arg(0)
		return x.Mul(scaled(x, c.float("alpha", alpha)).Unary(op.Sigmoid))
	}
}

func softsign(x *graph.Node) *graph.Node { return x.Div(x.Unary(op.Abs).Add(x.Like(1))) }

func shrink(c call) *graph.Node {
	x := c.Arg(0)
	shrunk := x.Sub(scaled(x.Sign(), c.float("bias", 0)))
	return x.Like(c.float("lambd", 0.5)).Less(x.Unary(op.Abs)).Where(shrunk, x.Like(0))
}

// alongAxis is for the kin of Softmax, which before opset 13 treat all the axes from theirs on as one.
func alongAxis(f func(x *graph.Node, axis int) *graph.Node) operator {
	return func(c call) *graph.Node {
		x := c.Arg(0)
		if c.opset >= 13 {
			return f(x, c.int("axis", -1))
		}
		axis, ok := c.axis(x, c.int("axis", 1))
		if !ok || x.Shape[axis+1:].Len() == 1 {
			return f(x, axis)
		}
		return f(asMatrix(x, axis), 1).ReshapeTo(x.Sizes()...)
	}
}

func hardmax(x *graph.Node, axis int) *graph.Node {
	return x.ArgMax(axis).Squeeze(axis).OneHot(axis, x.Size(axis), x.Like(1), x.Like(0))
}
