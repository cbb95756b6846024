package tensor

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Generator draws random tensors, which its seed settles. It is not safe for concurrent use.
// It draws at once, so within a compiled function its draws are constants: pass fresh ones as inputs.
type Generator struct{ source *rand.Rand }

// NewGenerator returns the generator for a seed.
func NewGenerator(seed uint64) *Generator { return &Generator{rand.New(rand.NewPCG(seed, 0))} }

func draw(function string, shape []int, usual array.DType, options []Option, value func(DType) float64) Tensor {
	return with(function, options, "OfType", func(s settings) node {
		whole := graph.Input(array.Type{DType: cmp.Or(s.dtype, usual), Shape: shape})
		if whole.Err != nil {
			return whole
		} else if whole.DType.IsFloat() != usual.IsFloat() {
			return graph.Failf("it cannot draw %v", whole.DType)
		}
		element := func(int) float64 { return value(DType(whole.DType)) }
		return graph.Table(whole.DType, whole.Len(), element).Reshape(shape...)
	})
}

// Uniform draws floats from 0 up to, but never at, 1. It takes [OfType].
func (g *Generator) Uniform(shape []int, options ...Option) Tensor {
	return draw("uniform", shape, array.Float32, options, func(d DType) float64 {
		step := Finfo(d).Eps / 2
		return math.Floor(g.source.Float64()/step) * step
	})
}

// Normal draws floats with a mean of 0 and a deviation of 1. It takes [OfType].
func (g *Generator) Normal(shape []int, options ...Option) Tensor {
	return draw("normal", shape, array.Float32, options, func(DType) float64 { return g.source.NormFloat64() })
}

// Integers draws int64 from low up to, but never at, high.
func (g *Generator) Integers(low, high int, shape []int) Tensor {
	return do("integers", func() node {
		whole := graph.Input(array.Type{DType: array.Int64, Shape: shape})
		if whole.Err != nil {
			return whole
		} else if low >= high {
			return graph.Failf("none lies from %d up to %d", low, high)
		}
		values := make([]int, whole.Len())
		for i := range values {
			values[i] = low + int(g.source.Uint64N(uint64(high-low)))
		}
		return graph.Ints(values...).Reshape(shape...)
	})
}

// Permutation returns the integers from 0 up to n in a random order.
func (g *Generator) Permutation(n int) Tensor {
	return do("permutation", func() node { return g.order(n) })
}

func (g *Generator) order(n int) node {
	if list := graph.Input(array.Type{DType: array.Int64, Shape: []int{n}}); list.Err != nil {
		return list
	}
	return graph.Ints(g.source.Perm(n)...)
}

// Shuffle returns x with its slices along an [Axis], by default the first, in a random order. X itself stays as it is.
func (g *Generator) Shuffle(x Tensor, options ...Option) Tensor {
	n := x.node()
	return with("shuffle", options, "Axis", func(s settings) node {
		return s.along(n, 0, func(axis int) node { return n.Take(axis, g.order(n.Shape[axis])) })
	}, n)
}

// Permuted gives each line of x along an [Axis] a random order of its own. By default it mixes all the elements.
func (g *Generator) Permuted(x Tensor, options ...Option) Tensor {
	n := x.node()
	return with("permuted", options, "Axis", func(s settings) node {
		if s.axes == nil {
			return flat(n).Take(0, g.order(n.Len())).Reshape(n.Shape...)
		}
		return s.along(n, 0, func(axis int) node {
			return n.TakeAlong(axis, g.order(n.Len()).Reshape(n.Shape...).ArgSort(axis, n.Shape[axis], false))
		})
	}, n)
}
