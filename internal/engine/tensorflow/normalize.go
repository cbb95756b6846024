package tensorflow

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/graph"
)

// channelAxis returns where the node's data_format has the channels of input 0.
func (c call) channelAxis() int {
	if strings.HasPrefix(c.choice("data_format", "NHWC", "NCHW", "NDHWC", "NCDHW"), "NC") {
		return 1
	}
	return c.Arg(0).Rank() - 1
}

// perChannel returns input i, which has a number for each channel of input 0, so that it broadcasts along them.
func (c call) perChannel(i int) *graph.Node {
	x, list, axis := c.Arg(0), c.Arg(i), c.channelAxis()
	if x.Rank() < 2 || list.Rank() != 1 || list.Len() != x.Size(axis) {
		return c.Failf("its input %d, %v, does not have a number for each channel of %v", i, list.Type, x.Type)
	}
	return list.Along(x, axis)
}

func biasAdd(c call) *graph.Node { return c.Arg(0).Add(c.perChannel(1)) }

// normalize is written as one product and one sum, so that a convolution before it can take both into its weights.
func normalize(x, scale, offset, mean, variance *graph.Node, epsilon float64) *graph.Node {
	factor := scale.Mul(rsqrt(variance.Add(variance.Like(epsilon))))
	return x.Mul(factor).Add(offset.Sub(mean.Mul(factor)))
}

// fusedBatchNorm uses the statistics of its own input if it is marked as training. Frozen graphs have that too:
// Keras writes layer normalisation so.
func fusedBatchNorm(c call) *graph.Node {
	x, scale, offset := c.Arg(0), c.perChannel(1), c.perChannel(2)
	epsilon := c.float("epsilon", 1e-4)
	if !c.flag("is_training", true) {
		return normalize(x, scale, offset, c.perChannel(3), c.perChannel(4), epsilon)
	}
	channels := c.channelAxis()
	others := slices.DeleteFunc(x.AxesFrom(0), func(axis int) bool { return axis == channels })
	return x.Standardize(epsilon, others...).Mul(scale).Add(offset)
}

func globalBatchNorm(c call) *graph.Node {
	x, mean, variance, offset := c.Arg(0), c.perChannel(1), c.perChannel(2), c.perChannel(3)
	scale := x.Like(1)
	if c.flag("scale_after_normalization", false) {
		scale = c.perChannel(4)
	}
	return normalize(x, scale, offset, mean, variance, c.float("variance_epsilon", 0))
}

func localResponse(c call) *graph.Node {
	radius := c.int("depth_radius", 5)
	if radius < 0 {
		return c.Failf("its depth_radius cannot be %d", radius)
	}
	return c.Arg(0).LocalResponse(-1, radius, radius, c.float("bias", 1), c.float("alpha", 1), c.float("beta", 0.5))
}
