package tensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// All these functions but Meshgrid, Tril and Triu take [OfType].

// Number lists the Go types from which tensors are made.
type Number interface{ int | float32 | float64 }

func (o operand) usual() array.DType {
	if o.DType.IsFloat() {
		return array.Float32
	}
	return array.Int64
}

func fill(function string, shape []int, value operand, usual array.DType, options []Option, like ...node) Tensor {
	return with(function, options, "OfType", func(s settings) node {
		if failed := graph.Failed(graph.Input(array.Type{DType: cmp.Or(s.dtype, usual), Shape: shape})); failed != nil {
			return failed
		}
		return value.as(cmp.Or(s.dtype, usual)).Broadcast(shape...)
	}, like...)
}

// Full returns a tensor in which every element has one value. With no shape, that is a scalar.
func Full[T Number](shape []int, value T, options ...Option) Tensor {
	return fill("full", shape, operandOf(value), operandOf(value).usual(), options)
}

// Zeros returns a tensor of zeros. It stands for the standard's empty too.
func Zeros(shape []int, options ...Option) Tensor {
	return fill("zeros", shape, operandOf(0), array.Float32, options)
}

// Ones returns a tensor of ones.
func Ones(shape []int, options ...Option) Tensor {
	return fill("ones", shape, operandOf(1), array.Float32, options)
}

// FullLike is Full, in the shape and type of x.
func FullLike[T Number](x Tensor, value T, options ...Option) Tensor {
	return fill("full_like", x.Shape(), operandOf(value), x.node().DType, options, x.node())
}

// ZerosLike is Zeros, in the shape and type of x.
func ZerosLike(x Tensor, options ...Option) Tensor {
	return fill("zeros_like", x.Shape(), operandOf(0), x.node().DType, options, x.node())
}

// OnesLike is Ones, in the shape and type of x.
func OnesLike(x Tensor, options ...Option) Tensor {
	return fill("ones_like", x.Shape(), operandOf(1), x.node().DType, options, x.node())
}

// Arange returns the list from start up to stop, step apart.
func Arange[T Number](start, stop, step T, options ...Option) Tensor {
	return with("arange", options, "OfType", func(s settings) node {
		first := operandOf(start)
		return graph.Range(first.node, operandOf(stop).node, operandOf(step).node).Cast(cmp.Or(s.dtype, first.usual()))
	})
}

// Linspace returns so many evenly spaced numbers, from start to stop. It takes [NoEndpoint].
func Linspace(start, stop float64, count int, options ...Option) Tensor {
	return with("linspace", options, "OfType NoEndpoint", func(s settings) node {
		steps := count - 1
		if s.open {
			steps = count
		}
		return graph.Table(cmp.Or(s.dtype, array.Float32), count, func(i int) float64 {
			if i > 0 && i == steps {
				return stop
			}
			return start + float64(i)*((stop-start)/math.Max(float64(steps), 1))
		})
	})
}

// heights returns how far each element of a matrix lies above the main diagonal.
func heights(rows, columns int) node { return graph.Iota(columns).Sub(graph.Iota(rows).Unsqueeze(1)) }

// Eye returns a matrix that is 1 on a [Diagonal], by default the main one, and elsewhere 0.
func Eye(rows, columns int, options ...Option) Tensor {
	return with("eye", options, "OfType Diagonal", func(s settings) node {
		return heights(rows, columns).Equal(graph.Ints(s.diagonal)).Cast(cmp.Or(s.dtype, array.Float32))
	})
}

// Tril makes zero what lies above a [Diagonal] of the last two axes.
func Tril(x Tensor, options ...Option) Tensor { return triangle("tril", x.node(), 1, options) }

// Triu makes zero what lies below a [Diagonal] of the last two axes.
func Triu(x Tensor, options ...Option) Tensor { return triangle("triu", x.node(), -1, options) }

func triangle(function string, x node, side int, options []Option) Tensor {
	return with(function, options, "Diagonal", func(s settings) node {
		if x.Rank() < 2 {
			return graph.Failf("it needs at least two axes")
		}
		distances := heights(x.Size(-2), x.Size(-1)).Mul(graph.Ints(side))
		kept := distances.Binary(op.LessEqual, graph.Ints(side*s.diagonal))
		return kept.Where(x, x.Like(0))
	}, x)
}

// Meshgrid returns each list's values at every point of their grid. The first two axes are swapped, as y and x are in
// a picture, unless it is given [MatrixIndexing].
func Meshgrid(lists []Tensor, options ...Option) []Tensor {
	nodes, grids := nodesOf(lists), make([]Tensor, len(lists))
	for i, list := range nodes {
		grids[i] = with("meshgrid", options, "MatrixIndexing", func(s settings) node {
			shape := make([]int, len(nodes))
			for axis, n := range nodes {
				if n.Rank() != 1 {
					return graph.Failf("each must have one axis")
				}
				shape[axis] = n.Len()
			}
			ones := array.Shape(slices.Repeat([]int{1}, len(shape)))
			grid := list.Reshape(ones.With(i, list.Len())...).Broadcast(shape...)
			if len(shape) > 1 && !s.matrixIndexed {
				return grid.SwapAxes(0, 1)
			}
			return grid
		}, nodes...)
	}
	return grids
}
