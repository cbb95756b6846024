package tensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// The reductions work along each [Axis], by default all, and take [KeepDims].

// A reducer folds x along some axes, which it leaves with size 1.
type reducer func(x node, axes []int, s settings) node

// reduce runs a reduction. More lists the options that it takes beside Axis and KeepDims.
func reduce(function string, x Tensor, options []Option, more string, fold reducer) Tensor {
	return with(function, options, "Axis KeepDims "+more, func(s settings) node {
		return s.over(x.node(), func(axes []int) node {
			if s.keepDims {
				return fold(x.node(), axes, s)
			}
			return fold(x.node(), axes, s).SqueezeAxes(axes...)
		})
	}, x.node())
}

// accumulating converts x to the type in which it is added up or multiplied.
func (s settings) accumulating(x node) node {
	wide := array.Int64
	if x.DType.IsFloat() {
		wide = x.DType
	} else if x.DType.IsUnsigned() {
		wide = array.Uint64
	}
	return x.Cast(cmp.Or(s.dtype, wide))
}

// inFloats calls body with x as floats in which sums do not overflow, and gives the result x's own floating-point type.
func inFloats(x node, body func(node) node) node {
	return promoted(Float32, strong(x), func(x []node) node { return body(x[0].Widened()).Cast(x[0].DType) })
}

// Sum adds the elements: integers in 64 bits, unless it is given [OfType].
func Sum(x Tensor, options ...Option) Tensor {
	return reduce("sum", x, options, "OfType", func(x node, axes []int, s settings) node {
		return s.accumulating(x).Reduce(op.Add, axes...)
	})
}

// Prod multiplies the elements: integers in 64 bits, unless it is given [OfType].
func Prod(x Tensor, options ...Option) Tensor {
	return reduce("prod", x, options, "OfType", func(x node, axes []int, s settings) node {
		return s.accumulating(x).Reduce(op.Mul, axes...)
	})
}

// Max returns the greatest element, or NaN if there is one.
func Max(x Tensor, options ...Option) Tensor {
	return reduce("max", x, options, "", func(x node, axes []int, _ settings) node { return extreme(op.Max, x, axes) })
}

// Min returns the least element, or NaN if there is one.
func Min(x Tensor, options ...Option) Tensor {
	return reduce("min", x, options, "", func(x node, axes []int, _ settings) node { return extreme(op.Min, x, axes) })
}

// extreme folds several axes as one, so that equal winners share a gradient evenly.
func extreme(f op.Binary, x node, axes []int) node {
	if len(axes) < 2 {
		return x.Reduce(f, axes...)
	}
	shape := x.Shape
	for _, axis := range axes {
		shape = shape.With(axis, 1)
	}
	matrix, _, _ := gathered(x, axes)
	return matrix.Reduce(f, 1).Reshape(shape...)
}

// Mean returns the average. It takes integers as Float32.
func Mean(x Tensor, options ...Option) Tensor {
	return reduce("mean", x, options, "", func(x node, axes []int, _ settings) node {
		return inFloats(x, func(x node) node { return x.Mean(axes...) })
	})
}

// Var returns the variance. It takes [Correction].
func Var(x Tensor, options ...Option) Tensor {
	return reduce("var", x, options, "Correction", func(x node, axes []int, s settings) node {
		return inFloats(x, func(x node) node { return s.variance(x, axes) })
	})
}

// Std returns the standard deviation. It takes [Correction].
func Std(x Tensor, options ...Option) Tensor {
	return reduce("std", x, options, "Correction", func(x node, axes []int, s settings) node {
		return inFloats(x, func(x node) node { return s.variance(x, axes).Unary(op.Sqrt) })
	})
}

func (s settings) variance(x node, axes []int) node {
	squares := x.Sub(x.Mean(axes...)).Square().Reduce(op.Add, axes...)
	count := float64(x.Len()/max(squares.Len(), 1)) - s.correction
	if count <= 0 {
		count = math.NaN()
	}
	return squares.Div(x.Like(count))
}

func countTrue(x node, axes []int) node {
	return x.Cast(array.Bool).Cast(array.Int64).Reduce(op.Add, axes...)
}

// CountNonzero counts the elements that are not zero.
func CountNonzero(x Tensor, options ...Option) Tensor {
	return reduce("count_nonzero", x, options, "", func(x node, axes []int, _ settings) node {
		return countTrue(x, axes)
	})
}

// Any reports whether some element is not zero.
func Any(x Tensor, options ...Option) Tensor {
	return reduce("any", x, options, "", func(x node, axes []int, _ settings) node {
		return countTrue(x, axes).Cast(array.Bool)
	})
}

// All reports whether no element is zero.
func All(x Tensor, options ...Option) Tensor {
	return reduce("all", x, options, "", func(x node, axes []int, _ settings) node {
		return countTrue(x.Cast(array.Bool).Not(), axes).Cast(array.Bool).Not()
	})
}

// CumulativeSum returns the running sums along an [Axis], which a list need not be given.
// It takes [IncludeInitial] and [OfType].
func CumulativeSum(x Tensor, options ...Option) Tensor {
	return cumulate("cumulative_sum", x.node(), 0, node.CumSum, options)
}

// CumulativeProd is CumulativeSum, for products.
func CumulativeProd(x Tensor, options ...Option) Tensor {
	return cumulate("cumulative_prod", x.node(), 1, node.CumProd, options)
}

// A scan returns the running totals of x along an axis.
type scan func(x node, axis int, exclusive, reverse bool) node

func cumulate(function string, x node, initial float64, run scan, options []Option) Tensor {
	return with(function, options, "Axis IncludeInitial OfType", func(s settings) node {
		if s.axes == nil && x.Rank() > 1 {
			return graph.Failf("it needs the option Axis")
		}
		return s.along(x, 0, func(axis int) node {
			totals := run(s.accumulating(x), axis, false, false)
			if s.initial {
				return graph.Concat(axis, totals.Like(initial).Broadcast(x.Shape.With(axis, 1)...), totals)
			}
			return totals
		})
	}, x)
}

// Diff returns each element less the one before, along an [Axis], by default the last.
// It takes [Order], [Prepend] and [Append].
func Diff(x Tensor, options ...Option) Tensor {
	return with("diff", options, "Axis Order Prepend Append", func(s settings) node {
		if s.order < 0 {
			return graph.Failf("the order cannot be %d", s.order)
		}
		return s.along(x.node(), -1, func(axis int) node {
			parts := slices.DeleteFunc([]node{s.before, x.node(), s.after}, func(n node) bool { return n == nil })
			if failed := graph.Failed(parts...); failed != nil {
				return failed
			}
			n := promoted(Bool, strong(parts...), func(parts []node) node { return graph.Concat(axis, parts...) })
			for range min(s.order, n.Size(axis)) {
				n = n.Between(axis, 1, End, 1).Sub(n.Between(axis, 0, -1, 1))
			}
			return n
		})
	}, x.node())
}
