package nn

import (
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// normalization scales and shifts what f returns, by a Weight and a Bias that fit reshapes.
func normalization(
	function string, options []Option, fit func(by, x node) node, f func(eps float64) node, args ...node,
) tensor.Tensor {
	return onFloats(function, options, "Weight Bias Eps", func(s settings) node {
		y := f(s.eps)
		if s.weight != nil {
			y = y.Mul(fit(s.weight, y))
		}
		if s.bias != nil {
			y = y.Add(fit(s.bias, y))
		}
		return y
	}, args...)
}

// BatchNorm takes a mean off each channel, and divides by the root of its variance. To train, give it the batch's own.
// It takes Weight, Bias and Eps.
func BatchNorm(x, mean, variance tensor.Tensor, options ...Option) tensor.Tensor {
	n, m, v := nodeOf(x), nodeOf(mean), nodeOf(variance)
	return normalization("batch_norm", options, perChannel, func(eps float64) node {
		return n.Sub(perChannel(m, n)).Div(perChannel(v, n).Add(v.Like(eps)).Unary(op.Sqrt))
	}, n, m, v)
}

// GroupNorm gives each of so many groups of channels, in each item of the batch, a mean of 0 and a variance of 1.
// It takes Eps, and a Weight and a Bias for each channel.
func GroupNorm(x tensor.Tensor, groups int, options ...Option) tensor.Tensor {
	return grouped("group_norm", nodeOf(x), groups, options)
}

// InstanceNorm is GroupNorm, with a group for each channel.
func InstanceNorm(x tensor.Tensor, options ...Option) tensor.Tensor {
	return grouped("instance_norm", nodeOf(x), nodeOf(x).Size(1), options)
}

func grouped(function string, x node, groups int, options []Option) tensor.Tensor {
	return normalization(function, options, perChannel, func(eps float64) node {
		if x.Rank() < 2 || groups < 1 || x.Size(1)%groups != 0 {
			return graph.Failf("it takes [N,C,...], with channels that divide into %d groups", groups)
		}
		return x.Reshape(x.Size(0), groups, x.Shape[1:].Len()/groups).Standardize(eps, 2).Reshape(x.Shape...)
	}, x)
}

// LayerNorm gives the last axes, which have the given shape, a mean of 0 and a variance of 1.
// It takes Eps, and a Weight and a Bias of that shape.
func LayerNorm(x tensor.Tensor, shape []int, options ...Option) tensor.Tensor {
	return trailing("layer_norm", nodeOf(x), shape, options, node.Standardize)
}

// RMSNorm is LayerNorm, but takes no mean off.
func RMSNorm(x tensor.Tensor, shape []int, options ...Option) tensor.Tensor {
	return trailing("rms_norm", nodeOf(x), shape, options, func(x node, eps float64, axes ...int) node {
		return x.Widened().Div(x.Widened().RMS(eps, axes...)).Cast(x.DType)
	})
}

// A normalizer normalises x along some axes.
type normalizer func(x node, eps float64, axes ...int) node

// trailing normalises the last axes of x, which must have the given shape.
func trailing(function string, x node, shape []int, options []Option, f normalizer) tensor.Tensor {
	fit := func(by, _ node) node {
		if !slices.Equal(by.Shape, shape) {
			return graph.Failf("%v is not of the shape %v", by.Type, shape)
		}
		return by
	}
	return normalization(function, options, fit, func(eps float64) node {
		first := x.Rank() - len(shape)
		if first < 0 || !slices.Equal(x.Shape[first:], shape) {
			return graph.Failf("its last axes are not %v", shape)
		}
		return f(x, eps, x.AxesFrom(first)...)
	}, x)
}

// Normalize scales x to a Euclidean length of 1 along an axis. What is shorter than 1e-12 is divided by that.
func Normalize(x tensor.Tensor, axis int) tensor.Tensor {
	return activation("normalize", x, func(x node) node {
		wide := x.Widened()
		return wide.Div(wide.Square().Reduce(op.Add, axis).Max(wide.Like(1e-24)).Unary(op.Sqrt)).Cast(x.DType)
	})
}
