package tensor

import (
	"fmt"
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A DType is the type of a tensor's elements.
type DType uint8

// The element types. Where none is given, floats are Float32, and integers and indices Int64.
const (
	Bool    = DType(array.Bool)
	Int8    = DType(array.Int8)
	Int16   = DType(array.Int16)
	Int32   = DType(array.Int32)
	Int64   = DType(array.Int64)
	Uint8   = DType(array.Uint8)
	Uint16  = DType(array.Uint16)
	Uint32  = DType(array.Uint32)
	Uint64  = DType(array.Uint64)
	Float16 = DType(array.Float16)
	Float32 = DType(array.Float32)
	Float64 = DType(array.Float64)
)

func (d DType) String() string { return array.DType(d).String() }

// IsFloat reports whether d is a floating-point type.
func (d DType) IsFloat() bool { return array.DType(d).IsFloat() }

// IsInteger reports whether d is a signed or unsigned integer type.
func (d DType) IsInteger() bool { return array.DType(d).IsInteger() }

// IsUnsigned reports whether d is an unsigned integer type.
func (d DType) IsUnsigned() bool { return array.DType(d).IsUnsigned() }

func (d DType) exists() bool { return Bool <= d && d <= Float64 }

func (d DType) unknown() error {
	return fmt.Errorf("there is no element type with the number %d", uint8(d))
}

func (d DType) bits() int { return 8 * array.DType(d).Size() }

// FloatInfo is the limits of a floating-point type.
type FloatInfo struct {
	Bits                          int
	Eps, Min, Max, SmallestNormal float64
}

// Finfo returns the limits of a floating-point type, or zeros for any other.
func Finfo(d DType) FloatInfo {
	return map[DType]FloatInfo{
		Float16: {16, 0x1p-10, -65504, 65504, 0x1p-14},
		Float32: {32, 0x1p-23, -math.MaxFloat32, math.MaxFloat32, 0x1p-126},
		Float64: {64, 0x1p-52, -math.MaxFloat64, math.MaxFloat64, 0x1p-1022},
	}[d]
}

// IntInfo is the limits of an integer type.
type IntInfo struct {
	Bits int
	Min  int64
	Max  uint64
}

// Iinfo returns the limits of an integer type, or zeros for any other.
func Iinfo(d DType) IntInfo {
	switch {
	case d.IsUnsigned():
		return IntInfo{d.bits(), 0, math.MaxUint64 >> (64 - d.bits())}
	case d.IsInteger():
		return IntInfo{d.bits(), math.MinInt64 >> (64 - d.bits()), math.MaxInt64 >> (64 - d.bits())}
	}
	return IntInfo{}
}

// ResultType returns the type that tensors of these types are promoted to. Within a kind that is the standard's rule.
// Across kinds, as in PyTorch, bool yields to any number, and an integer to any float.
// Uint64 and a signed type have none.
func ResultType(first DType, others ...DType) (DType, error) {
	var signed, unsigned, rest DType // the widest of each
	for _, d := range append([]DType{first}, others...) {
		switch {
		case !d.exists():
			return 0, d.unknown()
		case d.IsUnsigned():
			unsigned = max(unsigned, d)
		case d.IsInteger():
			signed = max(signed, d)
		default:
			rest = max(rest, d)
		}
	}
	switch {
	case rest.IsFloat() || signed+unsigned == 0:
		return rest, nil
	case signed == 0 || unsigned == 0:
		return signed + unsigned, nil
	case unsigned == Uint64:
		return 0, fmt.Errorf("no type holds both %v and uint64; convert one with Astype", signed)
	}
	return max(signed, unsigned-Uint8+Int16), nil
}

// CanCast reports whether one type is promoted to another within its kind, so that no value changes.
func CanCast(from, to DType) bool {
	both, err := ResultType(from, to)
	return err == nil && both == to && from.IsFloat() == to.IsFloat() && from.IsInteger() == to.IsInteger()
}

// Astype converts the elements. Floats are truncated towards zero, and integers wrap around.
func Astype(x Tensor, dtype DType) Tensor {
	n := x.node()
	return with("astype", []Option{OfType(dtype)}, "OfType", func(s settings) node { return n.Cast(s.dtype) }, n)
}

// An Operand is a tensor, or a Go number. A number takes the element type of the tensor beside it, unless that is of a
// lower kind: then an int is Int64, and a float is Float32.
type Operand interface {
	Tensor | int | float32 | float64
}

// An operand is a node, and whether it was a Go number.
type operand struct {
	node
	weak bool
}

func operandOf[T Operand](v T) operand {
	switch v := any(v).(type) {
	case Tensor:
		return operand{v.node(), false}
	case int:
		return operand{graph.Ints(v).Reshape(), true}
	case float32:
		return operand{graph.Scalar(array.Float64, float64(v)), true}
	default:
		return operand{graph.Scalar(array.Float64, v.(float64)), true}
	}
}

func strong(nodes ...node) (operands []operand) {
	for _, n := range nodes {
		operands = append(operands, operand{node: n})
	}
	return operands
}

// promoted calls body with operands in their common type, which is at least the given one.
func promoted(least DType, operands []operand, body func([]node) node) node {
	types, usual := []DType{}, least
	for _, o := range operands {
		switch {
		case !o.weak:
			types = append(types, DType(o.DType))
		case o.DType.IsFloat():
			usual = Float32
		default:
			usual = max(usual, Int64)
		}
	}
	dtype, err := ResultType(Bool, types...)
	if usual.IsFloat() && !dtype.IsFloat() || usual.IsInteger() && dtype == Bool {
		dtype, err = usual, nil
	}
	if err != nil {
		return graph.Fail(err)
	}
	nodes := make([]node, len(operands))
	for i, o := range operands {
		nodes[i] = o.as(array.DType(dtype))
		if nodes[i].Err != nil {
			return nodes[i]
		}
	}
	return body(nodes)
}

// as converts an operand, unless it is a Go number that would wrap around.
func (o operand) as(dtype array.DType) node {
	converted := o.Cast(dtype)
	given, _ := o.Number()
	if held, _ := converted.Number(); o.weak && dtype.IsInteger() && held != math.Trunc(given) {
		return graph.Failf("%v cannot hold the number %v", dtype, given)
	}
	return converted
}
