package nn

import (
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func activation(function string, x tensor.Tensor, f func(x node) node) tensor.Tensor {
	return onFloats(function, nil, "", func(settings) node { return f(nodeOf(x)) }, nodeOf(x))
}

// ReLU returns max(x, 0).
func ReLU(x tensor.Tensor) tensor.Tensor {
	return do("relu", nil, "", func(settings) node { return nodeOf(x).ReLU() }, nodeOf(x))
}

// ReLU6 limits x to 0..6.
func ReLU6(x tensor.Tensor) tensor.Tensor {
	return activation("relu6", x, func(x node) node { return x.Clamp(0, 6) })
}

// LeakyReLU multiplies what is negative by a NegativeSlope.
func LeakyReLU(x tensor.Tensor, options ...Option) tensor.Tensor {
	n := nodeOf(x)
	return onFloats("leaky_relu", options, "NegativeSlope", func(s settings) node {
		return n.LeakyReLU(n.Like(s.slope))
	}, n)
}

// PReLU multiplies what is negative by a weight: one, or one for each channel.
func PReLU(x, weight tensor.Tensor) tensor.Tensor {
	n, w := nodeOf(x), nodeOf(weight)
	return onFloats("prelu", nil, "", func(settings) node {
		if w.Len() == 1 {
			return n.LeakyReLU(w.Reshape())
		}
		return n.LeakyReLU(perChannel(w, n))
	}, n, w)
}

// ELU returns Alpha * (exp(x) - 1) where x is negative, and else x.
func ELU(x tensor.Tensor, options ...Option) tensor.Tensor {
	return onFloats("elu", options, "Alpha", func(s settings) node { return nodeOf(x).ELU(s.alpha) }, nodeOf(x))
}

// SELU is the ELU that is scaled to keep a mean of 0 and a variance of 1.
func SELU(x tensor.Tensor) tensor.Tensor {
	return activation("selu", x, func(x node) node { return x.ELU(1.6732632423543772).Mul(x.Like(1.0507009873554805)) })
}

// GELU returns x times the normal distribution's share below x. It takes Approximate.
func GELU(x tensor.Tensor, options ...Option) tensor.Tensor {
	n := nodeOf(x)
	return onFloats("gelu", options, "Approximate", func(s settings) node { return n.GELU(s.approximated) }, n)
}

// Sigmoid returns 1 / (1 + exp(-x)).
func Sigmoid(x tensor.Tensor) tensor.Tensor {
	return activation("sigmoid", x, func(x node) node { return x.Unary(op.Sigmoid) })
}

// LogSigmoid returns the logarithm of Sigmoid, without overflow on the way.
func LogSigmoid(x tensor.Tensor) tensor.Tensor {
	return activation("logsigmoid", x, func(x node) node { return x.Neg().Softplus().Neg() })
}

// SiLU returns x * Sigmoid(x).
func SiLU(x tensor.Tensor) tensor.Tensor {
	return activation("silu", x, func(x node) node { return x.Mul(x.Unary(op.Sigmoid)) })
}

// Softplus returns log(1 + exp(x)), without overflow on the way.
func Softplus(x tensor.Tensor) tensor.Tensor { return activation("softplus", x, node.Softplus) }

// Mish returns x * tanh(Softplus(x)).
func Mish(x tensor.Tensor) tensor.Tensor {
	return activation("mish", x, func(x node) node { return x.Mul(x.Softplus().Unary(op.Tanh)) })
}

// Softsign returns x / (1 + |x|).
func Softsign(x tensor.Tensor) tensor.Tensor {
	return activation("softsign", x, func(x node) node { return x.Div(x.Unary(op.Abs).Add(x.Like(1))) })
}

// Hardsigmoid returns x/6 + 1/2, limited to 0..1.
func Hardsigmoid(x tensor.Tensor) tensor.Tensor {
	return activation("hardsigmoid", x, func(x node) node { return x.HardSigmoid(1.0/6, 0.5) })
}

// Hardswish returns x * Hardsigmoid(x).
func Hardswish(x tensor.Tensor) tensor.Tensor { return activation("hardswish", x, node.HardSwish) }

// Softmax scales the exponentials along an axis to a sum of 1.
func Softmax(x tensor.Tensor, axis int) tensor.Tensor {
	return activation("softmax", x, func(x node) node { return x.Softmax(axis) })
}

// LogSoftmax returns the logarithm of Softmax, without overflow on the way.
func LogSoftmax(x tensor.Tensor, axis int) tensor.Tensor {
	return activation("log_softmax", x, func(x node) node { return x.LogSoftmax(axis) })
}

// GLU multiplies the first half of an axis by the Sigmoid of its second.
func GLU(x tensor.Tensor, axis int) tensor.Tensor {
	return activation("glu", x, func(x node) node {
		if !x.HasAxis(axis) || x.Size(axis)%2 != 0 {
			return graph.Failf("there is no axis %d of an even size", axis)
		}
		half := x.Size(axis) / 2
		return x.Slice(axis, 0, half, 1).Mul(x.Slice(axis, half, half, 1).Unary(op.Sigmoid))
	})
}
