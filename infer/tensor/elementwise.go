package tensor

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// each applies a function to x, whose type is raised to at least the given one's kind.
func each(function string, least DType, x Tensor, f func(node) node) Tensor {
	return do(function, func() node {
		return promoted(least, strong(x.node()), func(x []node) node { return f(x[0]) })
	}, x.node())
}

// numeric is each, for a function that is not defined for bool.
func numeric(function string, x Tensor, f func(node) node) Tensor {
	return each(function, Bool, x, func(x node) node {
		if x.DType == array.Bool {
			return graph.Failf("it is not defined for bool")
		}
		return f(x)
	})
}

func floating(f op.Unary, x Tensor) Tensor {
	return each(f.String(), Float32, x, func(x node) node { return x.Unary(f) })
}

func exact(f op.Unary, x Tensor) Tensor {
	return numeric(f.String(), x, func(x node) node { return x.Unary(f) })
}

// Abs returns the magnitude of x.
func Abs(x Tensor) Tensor { return exact(op.Abs, x) }

// Ceil rounds up.
func Ceil(x Tensor) Tensor { return exact(op.Ceil, x) }

// Floor rounds down.
func Floor(x Tensor) Tensor { return exact(op.Floor, x) }

// Round returns the nearest whole numbers. Halves go to the even one.
func Round(x Tensor) Tensor { return exact(op.Round, x) }

// Trunc rounds towards zero.
func Trunc(x Tensor) Tensor {
	return numeric("trunc", x, func(x node) node {
		negative := x.Less(x.Like(0))
		return negative.Where(x.Unary(op.Ceil), x.Unary(op.Floor))
	})
}

// Negative returns -x.
func Negative(x Tensor) Tensor { return numeric("negative", x, node.Neg) }

// Positive returns +x.
func Positive(x Tensor) Tensor { return numeric("positive", x, func(x node) node { return x }) }

// Sign returns -1, 0 or 1. NaN stays so.
func Sign(x Tensor) Tensor { return numeric("sign", x, node.Sign) }

// Square returns x * x.
func Square(x Tensor) Tensor { return numeric("square", x, node.Square) }

// Reciprocal returns 1 / x.
func Reciprocal(x Tensor) Tensor { return each("reciprocal", Float32, x, node.Reciprocal) }

// Signbit reports which elements are negative, or -0.
func Signbit(x Tensor) Tensor {
	return each("signbit", Float32, x, func(x node) node { return x.Like(1).Binary(op.Copysign, x).Less(x.Like(0)) })
}

// Isnan reports which elements are not numbers.
func Isnan(x Tensor) Tensor { return each("isnan", Bool, x, node.IsNaN) }

// Isinf reports which elements are infinite.
func Isinf(x Tensor) Tensor {
	return each("isinf", Float32, x, func(x node) node { return x.Unary(op.Abs).Equal(x.Like(math.Inf(1))) })
}

// Isfinite reports which elements are neither infinite nor NaN.
func Isfinite(x Tensor) Tensor {
	return each("isfinite", Float32, x, func(x node) node { return x.Unary(op.Abs).Less(x.Like(math.Inf(1))) })
}

// LogicalNot reports which elements are false, or zero.
func LogicalNot(x Tensor) Tensor {
	return each("logical_not", Bool, x, func(x node) node { return x.Cast(array.Bool).Not() })
}

// BitwiseInvert flips every bit of integers or booleans.
func BitwiseInvert(x Tensor) Tensor { return each("bitwise_invert", Bool, x, node.Invert) }
