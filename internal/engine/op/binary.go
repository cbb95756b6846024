package op

import (
	"errors"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/weft/weft/internal/engine/array"
)

// A Binary is a function of two elements. Its arguments have one type and rank, and axes of size 1 broadcast.
type Binary uint8

// The binary functions. On integers Div truncates, and dividing by zero gives zero.
// Rem has the sign of the dividend. And, Or and Xor work on the bits of integers too.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	Rem
	Pow
	Max
	Min
	Atan2
	Hypot
	Copysign
	Nextafter
	ShiftLeft
	ShiftRight
	And
	Or
	Xor
	Equal
	Less
	LessEqual
)

var binaryNames = [...]string{
	Add: "add", Sub: "sub", Mul: "mul", Div: "div", Rem: "rem", Pow: "pow", Max: "max", Min: "min",
	Atan2: "atan2", Hypot: "hypot", Copysign: "copysign", Nextafter: "nextafter",
	ShiftLeft: "shiftleft", ShiftRight: "shiftright",
	And: "and", Or: "or", Xor: "xor", Equal: "equal", Less: "less", LessEqual: "lessequal",
}

func (b Binary) String() string { return binaryNames[b] }

// Commutes reports whether the order of the arguments makes no difference.
func (b Binary) Commutes() bool {
	return slices.Contains([]Binary{Add, Mul, Max, Min, And, Or, Xor, Equal}, b)
}

// Infer implements Op.
func (b Binary) Infer(in []array.Type) (array.Type, error) {
	out, err := broadcast(in)
	switch d := in[0].DType; {
	case err != nil:
		return out, err
	case !b.isDefinedFor(d):
		return out, undefinedFor(d)
	case b >= Equal:
		out.DType = array.Bool
	}
	return out, sameDType(in)
}

func (b Binary) isDefinedFor(d array.DType) bool {
	switch {
	case b <= Pow:
		return d.IsNumber()
	case Atan2 <= b && b <= Nextafter:
		return d.IsFloat()
	case b == ShiftLeft || b == ShiftRight:
		return d.IsInteger()
	case And <= b && b <= Xor:
		return !d.IsFloat()
	}
	return true
}

// Eval implements Op.
func (b Binary) Eval(out array.Array, in []array.Array) error {
	x, y := &in[0], &in[1]
	loop := array.NewLoop(array.Dense(out.Shape), spread(x, out.Shape), spread(y, out.Shape))
	for at := range loop.All() {
		b.apply(&out, at[0], x, at[1], y, at[2])
	}
	return nil
}

// apply sets out[o] from x[i] and y[j].
func (b Binary) apply(out *array.Array, o int, x *array.Array, i int, y *array.Array, j int) {
	switch {
	case b == Nextafter:
		out.SetFloat(o, nextAfter(x.DType, x.Float(i), y.Float(j)))
	case x.DType.IsFloat():
		out.SetFloat(o, onFloats(b, x.Float(i), y.Float(j)))
	case x.DType.IsUnsigned():
		out.SetInt(o, int64(onIntegers(b, uint64(x.Int(i)), uint64(y.Int(j)))))
	default:
		out.SetInt(o, onIntegers(b, x.Int(i), y.Int(j)))
	}
}

func onFloats(b Binary, x, y float64) float64 {
	switch b {
	case Div:
		return x / y
	case Rem:
		return math.Mod(x, y)
	case Pow:
		return math.Pow(x, y)
	case Atan2:
		return math.Atan2(x, y)
	case Hypot:
		return hypot(x, y)
	case Copysign:
		return math.Copysign(x, y)
	default:
		return onNumbers(b, x, y)
	}
}

// hypot is exact for whole sides. math.Hypot divides one by the other, so it is left the lengths that need that.
func hypot(x, y float64) float64 {
	if squares := x*x + y*y; 1e-200 < squares && squares < 1e200 {
		return math.Sqrt(squares)
	}
	return math.Hypot(x, y)
}

func nextAfter(dtype array.DType, x, towards float64) float64 {
	switch {
	case x == towards:
		return towards
	case dtype == array.Float64 || math.IsNaN(x) || math.IsNaN(towards):
		return math.Nextafter(x, towards)
	case dtype == array.Float32:
		return float64(math.Nextafter32(float32(x), float32(towards)))
	case x == 0:
		return math.Copysign(0x1p-24, towards)
	}
	bits := float16.Fromfloat32(float32(x)).Bits() - 1
	if (towards > x) == (x > 0) {
		bits += 2
	}
	return float64(float16.Frombits(bits).Float32())
}

func onIntegers[T int64 | uint64](b Binary, x, y T) T {
	switch {
	case (b == Div || b == Rem) && y == 0:
		return 0
	case b == Div:
		return x / y
	case b == Rem:
		return x % y
	case b == Pow:
		return integerPower(x, y)
	case b == ShiftLeft:
		return x << uint64(y)
	case b == ShiftRight:
		return x >> uint64(y)
	case b == And:
		return x & y
	case b == Or:
		return x | y
	case b == Xor:
		return x ^ y
	default:
		return onNumbers(b, x, y)
	}
}

func onNumbers[T float64 | int64 | uint64](b Binary, x, y T) T {
	switch {
	case b == Add:
		return x + y
	case b == Sub:
		return x - y
	case b == Mul:
		return x * y
	case b == Max:
		return max(x, y)
	case b == Min:
		return min(x, y)
	case b == Equal && x == y, b == Less && x < y, b == LessEqual && x <= y:
		return 1
	default:
		return 0
	}
}

func integerPower[T int64 | uint64](x, y T) T {
	if y < 0 {
		return integerPower(onIntegers(Div, 1, x), 2+y&1)
	}
	power := T(1)
	for ; y > 0; x, y = x*x, y>>1 {
		if y&1 == 1 {
			power *= x
		}
	}
	return power
}

// Where takes each element from its second argument where the first is true, and else from its third.
// They broadcast as for Binary.
type Where struct{}

// Infer implements Op.
func (Where) Infer(in []array.Type) (array.Type, error) {
	out, err := broadcast(in)
	if err != nil {
		return out, err
	}
	if in[0].DType != array.Bool {
		return out, errors.New("the condition must be bool")
	}
	out.DType = in[1].DType
	return out, sameDType(in[1:])
}

// Eval implements Op.
func (Where) Eval(out array.Array, in []array.Array) error {
	size, shape := out.DType.Size(), out.Shape
	loop := array.NewLoop(array.Dense(shape), spread(&in[1], shape), spread(&in[2], shape), spread(&in[0], shape))
	for at := range loop.All() {
		chosen := 1
		if in[0].Data[at[3]] == 0 {
			chosen = 2
		}
		copy(out.Data[at[0]*size:][:size], in[chosen].Data[at[chosen]*size:])
	}
	return nil
}

func spread(a *array.Array, shape array.Shape) array.View {
	return array.Dense(a.Shape).Broadcast(shape)
}

var errBroadcast = errors.New("the shapes do not broadcast")

func broadcast(in []array.Type) (array.Type, error) {
	out := array.Type{DType: in[0].DType, Shape: slices.Clone(in[0].Shape)}
	for _, t := range in[1:] {
		if t.Rank() != out.Rank() {
			return out, errBroadcast
		}
		for axis, size := range t.Shape {
			if out.Shape[axis] == 1 {
				out.Shape[axis] = size
			} else if size != 1 && size != out.Shape[axis] {
				return out, errBroadcast
			}
		}
	}
	return out, nil
}
