package onnx

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/engine/wire"
)

// TensorProto.DataType.
var (
	dtypes = map[int]array.DType{
		1: array.Float32, 2: array.Uint8, 3: array.Int8, 4: array.Uint16, 5: array.Int16, 6: array.Int32,
		7: array.Int64, 9: array.Bool, 10: array.Float16, 11: array.Float64, 12: array.Uint32, 13: array.Uint64,
	}
	exoticTypes = map[int]string{
		0: "untyped", 8: "string", 14: "complex64", 15: "complex128", 16: "bfloat16", 17: "float8", 18: "float8",
		19: "float8", 20: "float8", 21: "uint4", 22: "int4", 23: "float4", 24: "float8", 25: "uint2", 26: "int2",
	}
)

// elementType returns the type with a code, or else the name of that exotic type.
func elementType(code int) (dtype array.DType, exotic string) {
	if dtype, found := dtypes[code]; found {
		return dtype, ""
	}
	if name, found := exoticTypes[code]; found {
		return array.Invalid, name
	}
	return array.Invalid, fmt.Sprintf("type %d", code)
}

// A tensor is a TensorProto. An exotic one has no elements.
type tensor struct {
	array.Array
	name, exotic string
	nibbles      bool // its elements had four bits
}

func (t tensor) node() *graph.Node {
	if t.exotic != "" {
		return graph.Failf("%s values are %w", t.exotic, graph.ErrUnsupported)
	}
	if t.nibbles {
		return translate.Bundle(fourBit, graph.Const(t.Array))
	}
	return graph.Const(t.Array)
}

// ReadTensor returns the array in a TensorProto, as .pb files hold. It may share the file's bytes.
func ReadTensor(data []byte) (array.Array, error) {
	d := newDecoder()
	t := d.tensor(wire.Message(data))
	if d.Err != nil {
		return array.Array{}, d.Err
	}
	return t.node().Value()
}

func (d *decoder) tensor(message wire.Field) tensor {
	var (
		t        tensor
		code     int
		raw      []byte
		integers []int
		place    = map[string]string{}
		external bool
	)
	for number, f := range d.Fields(message) {
		switch number {
		case 1: // dims
			t.Shape = d.Integers(t.Shape, f)
		case 2: // data_type
			code = d.Integer(f)
		case 4, 10: // float_data, double_data
			raw = d.Floats(raw, f)
		case 5, 7, 11: // int32_data, int64_data, uint64_data
			integers = d.Integers(integers, f)
		case 8:
			t.name = d.Text(f)
		case 9: // raw_data
			raw = slices.Clip(d.Bytes(f))
		case 13: // external_data
			place[d.Text(d.Child(f, 1))] = d.Text(d.Child(f, 2))
		case 14: // data_location
			external = d.Integer(f) == 1
		}
	}
	t.DType, t.nibbles = nibbleTypes[code]
	if !t.nibbles {
		t.DType, t.exotic = elementType(code)
	}
	if t.exotic != "" || d.Err != nil {
		return t
	}
	whole, err := t.Type, t.Check()
	if t.nibbles {
		t.Type = array.Type{DType: array.Uint8, Shape: array.Shape{(t.Len() + 1) / 2}}
	}
	switch {
	case err != nil:
	case external:
		t.Array, err = d.external.read(t.Type, place)
	case integers != nil:
		t.Array, err = fromIntegers(t.Type, integers)
	default:
		t.Array, err = array.FromBytes(t.Type, raw)
	}
	if err != nil {
		d.Failf("tensor %q: %w", t.name, err)
	} else if t.nibbles {
		t.Array = unpack(whole, t.Data)
	}
	return t
}

func fromIntegers(t array.Type, values []int) (array.Array, error) {
	if len(values) != t.Len() || t.DType == array.Float32 || t.DType == array.Float64 {
		return array.Array{}, fmt.Errorf("%v cannot be made of %d integers", t, len(values))
	}
	a := array.New(t)
	if t.DType == array.Float16 { // stored as its bits
		a.DType = array.Uint16
	}
	for i, v := range values {
		a.SetInt(i, int64(v))
	}
	a.DType = t.DType
	return a, nil
}
