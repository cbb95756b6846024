package kernel

import "math"

// A Function is a function of one element, which may have the parameters A and B.
type Function int

// The functions. The generator lists them in the same order.
const (
	Identity  Function = iota
	AtLeast            // max(x, A)
	Clamp              // min(max(x, A), B)
	SiLU               // x * sigmoid(x)
	Leaky              // A*x where x < 0
	HardSwish          // x * clamp(A*x + B, 0, 1)
	Affine             // A*x + B
	Sigmoid
	Tanh
	Exp
	Sqrt
	Log
	Erf
	Abs
	Floor
	Round // halves to even
)

var functionNames = [...]string{
	"identity", "relu", "clamp", "silu", "leaky", "hardswish", "affine",
	"sigmoid", "tanh", "exp", "sqrt", "log", "erf", "abs", "floor", "round",
}

var plainFunctions = [...]func(float64) float64{
	Tanh: math.Tanh, Exp: math.Exp, Sqrt: math.Sqrt, Log: math.Log,
	Erf: math.Erf, Abs: math.Abs, Floor: math.Floor, Round: math.RoundToEven,
}

func (f Function) String() string { return functionNames[f] }

// FitsEpilogue reports whether a Product or Window can apply the function before it stores.
func (f Function) FitsEpilogue() bool { return f <= Affine }

// An Activation is a function with its parameters.
type Activation struct {
	Function Function
	A, B     float32
}

func (a Activation) apply(x float32) float32 {
	switch a.Function {
	case Identity:
	case AtLeast:
		return max(x, a.A)
	case Clamp:
		return min(max(x, a.A), a.B)
	case SiLU:
		return x / (1 + exp(-x))
	case Leaky:
		if x < 0 {
			return x * a.A
		}
	case HardSwish:
		return x * min(max(a.A*x+a.B, 0), 1)
	case Affine:
		return a.A*x + a.B
	case Sigmoid:
		return 1 / (1 + exp(-x))
	default:
		return float32(plainFunctions[a.Function](float64(x)))
	}
	return x
}

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }
