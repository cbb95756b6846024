package array

import "math"

// A DType is the type of an array's elements.
type DType uint8

// The element types.
const (
	Invalid DType = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	Float32
	Float64
	// Picture is a whole frame as one scalar, so that its size and strides are values, not part of a shape.
	Picture
)

var dtypes = [...]struct {
	name string
	size int
}{
	Invalid: {"invalid", 0}, Bool: {"bool", 1}, Picture: {"picture", 0},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

func (d DType) String() string {
	if d > Picture {
		d = Invalid
	}
	return dtypes[d].name
}

// Size returns the bytes in one element.
func (d DType) Size() int { return dtypes[d].size }

// IsFloat reports whether d is a floating-point type.
func (d DType) IsFloat() bool { return Float16 <= d && d <= Float64 }

// IsInteger reports whether d is a signed or unsigned integer type.
func (d DType) IsInteger() bool { return Int8 <= d && d <= Uint64 }

// IsUnsigned reports whether d is an unsigned integer type.
func (d DType) IsUnsigned() bool { return Uint8 <= d && d <= Uint64 }

// IsByte reports whether d is int8 or uint8.
func (d DType) IsByte() bool { return d == Int8 || d == Uint8 }

// IsNumber reports whether d is an integer or floating-point type.
func (d DType) IsNumber() bool { return d.IsFloat() || d.IsInteger() }

// Limits returns the least and the greatest value of an integer type, as nearly as a float64 can from within.
func (d DType) Limits() (low, high float64) {
	count := math.Ldexp(1, 8*d.Size())
	if !d.IsUnsigned() {
		low = -count / 2
	}
	return low, math.Floor(math.Nextafter(low+count, 0))
}

// Element lists the Go types that have a DType.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// DTypeOf returns the DType of T.
func DTypeOf[T Element]() DType {
	switch any(*new(T)).(type) {
	case bool:
		return Bool
	case int8:
		return Int8
	case int16:
		return Int16
	case int32:
		return Int32
	case int64:
		return Int64
	case uint8:
		return Uint8
	case uint16:
		return Uint16
	case uint32:
		return Uint32
	case uint64:
		return Uint64
	case float32:
		return Float32
	default:
		return Float64
	}
}
