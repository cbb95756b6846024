package tensor

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// The operands of these functions broadcast, and are promoted to one type: see [ResultType] and [Operand].

func pair[A, B Operand](function string, least DType, a A, b B, f func(a, b node) node) Tensor {
	x, y := operandOf(a), operandOf(b)
	return do(function, func() node {
		return promoted(least, []operand{x, y}, func(x []node) node { return f(x[0], x[1]) })
	}, x.node, y.node)
}

func by(f op.Binary) func(a, b node) node { return func(a, b node) node { return a.Binary(f, b) } }

func logical(function string, f op.Binary, a, b Tensor) Tensor {
	x, y := a.node(), b.node()
	return do(function, func() node { return x.Cast(array.Bool).Binary(f, y.Cast(array.Bool)) }, x, y)
}

// Add returns a + b.
func Add[A, B Operand](a A, b B) Tensor { return pair("add", Bool, a, b, by(op.Add)) }

// Subtract returns a - b.
func Subtract[A, B Operand](a A, b B) Tensor { return pair("subtract", Bool, a, b, by(op.Sub)) }

// Multiply returns a * b.
func Multiply[A, B Operand](a A, b B) Tensor { return pair("multiply", Bool, a, b, by(op.Mul)) }

// Divide returns a / b. It takes integers as Float32.
func Divide[A, B Operand](a A, b B) Tensor { return pair("divide", Float32, a, b, by(op.Div)) }

// Pow returns a to the power of b.
func Pow[A, B Operand](a A, b B) Tensor { return pair("pow", Bool, a, b, by(op.Pow)) }

// Maximum returns the greater of a and b, or NaN if either is.
func Maximum[A, B Operand](a A, b B) Tensor { return pair("maximum", Bool, a, b, by(op.Max)) }

// Minimum returns the lesser of a and b, or NaN if either is.
func Minimum[A, B Operand](a A, b B) Tensor { return pair("minimum", Bool, a, b, by(op.Min)) }

// Atan2 returns the angle of the point whose y is a, and whose x is b.
func Atan2[A, B Operand](a A, b B) Tensor { return pair("atan2", Float32, a, b, by(op.Atan2)) }

// Hypot returns sqrt(a*a + b*b), without overflow on the way.
func Hypot[A, B Operand](a A, b B) Tensor { return pair("hypot", Float32, a, b, by(op.Hypot)) }

// Copysign returns the magnitude of a, with the sign of b.
func Copysign[A, B Operand](a A, b B) Tensor { return pair("copysign", Float32, a, b, by(op.Copysign)) }

// Nextafter returns the next float after a, towards b.
func Nextafter[A, B Operand](a A, b B) Tensor {
	return pair("nextafter", Float32, a, b, by(op.Nextafter))
}

// Equal returns a == b.
func Equal[A, B Operand](a A, b B) Tensor { return pair("equal", Bool, a, b, by(op.Equal)) }

// Less returns a < b.
func Less[A, B Operand](a A, b B) Tensor { return pair("less", Bool, a, b, by(op.Less)) }

// LessEqual returns a <= b.
func LessEqual[A, B Operand](a A, b B) Tensor {
	return pair("less_equal", Bool, a, b, by(op.LessEqual))
}

// BitwiseAnd returns a & b.
func BitwiseAnd[A, B Operand](a A, b B) Tensor { return pair("bitwise_and", Bool, a, b, by(op.And)) }

// BitwiseOr returns a | b.
func BitwiseOr[A, B Operand](a A, b B) Tensor { return pair("bitwise_or", Bool, a, b, by(op.Or)) }

// BitwiseXor returns a ^ b.
func BitwiseXor[A, B Operand](a A, b B) Tensor { return pair("bitwise_xor", Bool, a, b, by(op.Xor)) }

// BitwiseLeftShift returns a << b.
func BitwiseLeftShift[A, B Operand](a A, b B) Tensor {
	return pair("bitwise_left_shift", Bool, a, b, by(op.ShiftLeft))
}

// BitwiseRightShift returns a >> b, which keeps the sign.
func BitwiseRightShift[A, B Operand](a A, b B) Tensor {
	return pair("bitwise_right_shift", Bool, a, b, by(op.ShiftRight))
}

// FloorDivide returns a / b, rounded down. Integers divided by zero give zero.
func FloorDivide[A, B Operand](a A, b B) Tensor {
	return pair("floor_divide", Bool, a, b, node.FloorDiv)
}

// Remainder returns what is left of a after FloorDivide, which has the sign of b.
func Remainder[A, B Operand](a A, b B) Tensor {
	return pair("remainder", Bool, a, b, node.Mod)
}

// NotEqual returns a != b.
func NotEqual[A, B Operand](a A, b B) Tensor {
	return pair("not_equal", Bool, a, b, func(a, b node) node { return a.Equal(b).Not() })
}

// Greater returns a > b.
func Greater[A, B Operand](a A, b B) Tensor {
	return pair("greater", Bool, a, b, func(a, b node) node { return b.Less(a) })
}

// GreaterEqual returns a >= b.
func GreaterEqual[A, B Operand](a A, b B) Tensor {
	return pair("greater_equal", Bool, a, b, func(a, b node) node { return b.Binary(op.LessEqual, a) })
}

// LogicalAnd returns a and b, where whatever is not zero is true.
func LogicalAnd(a, b Tensor) Tensor { return logical("logical_and", op.And, a, b) }

// LogicalOr returns a or b, where whatever is not zero is true.
func LogicalOr(a, b Tensor) Tensor { return logical("logical_or", op.Or, a, b) }

// LogicalXor returns a xor b, where whatever is not zero is true.
func LogicalXor(a, b Tensor) Tensor { return logical("logical_xor", op.Xor, a, b) }

// Logaddexp returns log(exp(a) + exp(b)), without overflow on the way.
func Logaddexp[A, B Operand](a A, b B) Tensor {
	return pair("logaddexp", Float32, a, b, func(a, b node) node {
		// The greater is taken out, so one of the two exponentials is 1.
		first := b.Less(a)
		high, low := first.Where(a, b), first.Where(b, a)
		gap := high.Unary(op.Abs).Equal(a.Like(math.Inf(1))).Where(low.Min(a.Like(0)).StopGradient(), low.Sub(high))
		return high.Add(gap.Unary(op.Exp).Unary(op.Log1p))
	})
}

// Clip limits x to a range. For a side that is to stay open, use Maximum or Minimum.
func Clip[L, H Operand](x Tensor, low L, high H) Tensor {
	all := []operand{{node: x.node()}, operandOf(low), operandOf(high)}
	return do("clip", func() node {
		return promoted(Bool, all, func(x []node) node {
			return x[0].Max(x[1]).Min(x[2])
		})
	}, all[0].node, all[1].node, all[2].node)
}
