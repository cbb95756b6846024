package tensorflow

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/wire"
)

// A dataType is a DataType of types.proto.
type dataType int

const (
	noType      dataType = 0
	float32Type dataType = 1
	int32Type   dataType = 3
	uint8Type   dataType = 4
	int64Type   dataType = 9
	boolType    dataType = 10
)

var (
	dtypes = map[dataType]array.DType{
		1: array.Float32, 2: array.Float64, 3: array.Int32, 4: array.Uint8, 5: array.Int16, 6: array.Int8,
		9: array.Int64, 10: array.Bool, 17: array.Uint16, 19: array.Float16, 22: array.Uint32, 23: array.Uint64,
		// The quantised types are plain integers, whose range comes as further inputs.
		11: array.Int8, 12: array.Uint8, 13: array.Int32, 15: array.Int16, 16: array.Uint16,
	}
	exoticTypes = map[dataType]string{
		0: "untyped", 7: "string", 8: "complex64", 14: "bfloat16", 18: "complex128", 20: "resource", 21: "variant",
	}
)

// element returns the element type, or else the name of that exotic type.
func (t dataType) element() (dtype array.DType, exotic string) {
	if dtype, found := dtypes[t]; found {
		return dtype, ""
	}
	if name, found := exoticTypes[t]; found {
		return array.Invalid, name
	}
	return array.Invalid, fmt.Sprintf("type %d", t)
}

// readShape reads a TensorShapeProto.
func readShape(d *wire.Decoder, message wire.Field) (shape array.Shape, anyRank bool) {
	for number, f := range d.Fields(message) {
		switch number {
		case 2: // dim
			size := 0
			for number, f := range d.Fields(f) {
				if number == 1 {
					size = max(d.Integer(f), array.Open)
				}
			}
			shape = append(shape, size)
		case 3: // unknown_rank
			anyRank = d.Integer(f) != 0
		}
	}
	if anyRank {
		return nil, true
	}
	return shape, false
}

// readTensor reads a TensorProto. Its elements lie either in tensor_content, or in the list for their type.
func readTensor(d *wire.Decoder, message wire.Field) *graph.Node {
	var (
		t               array.Type
		code            dataType
		content, floats []byte
		integers        []int
	)
	for number, f := range d.Fields(message) {
		switch number {
		case 1: // dtype
			code = dataType(d.Integer(f))
		case 2: // tensor_shape
			t.Shape, _ = readShape(d, f)
		case 4: // tensor_content
			content = d.Bytes(f)
		case 5, 6: // float_val, double_val
			floats = d.Floats(floats, f)
		case 7, 10, 11, 13, 16, 17: // int_val, int64_val, bool_val, half_val, uint32_val, uint64_val
			integers = d.Integers(integers, f)
		}
	}
	dtype, exotic := code.element()
	if exotic != "" {
		return graph.Failf("%s values are %w", exotic, graph.ErrUnsupported)
	}
	t.DType = dtype
	if err := t.Check(); err != nil {
		return graph.Fail(err)
	}
	if len(content) == 0 {
		listed, err := listedBytes(t, floats, integers)
		if err != nil {
			return graph.Fail(err)
		}
		content = filledUp(t, listed)
	}
	a, err := array.FromBytes(t, content)
	if err != nil {
		return graph.Fail(err)
	}
	return graph.Const(a)
}

// listedBytes returns the elements that a tensor lists, as an array of its type would hold them.
func listedBytes(t array.Type, floats []byte, integers []int) ([]byte, error) {
	listsFloats := t.DType == array.Float32 || t.DType == array.Float64
	switch {
	case listsFloats && len(integers) > 0, !listsFloats && len(floats) > 0, len(floats)%t.DType.Size() != 0:
		return nil, fmt.Errorf("%v lists values of another type", t)
	case len(floats) > t.Bytes() || len(integers) > t.Len():
		return nil, fmt.Errorf("%v lists more values than it has elements", t)
	case listsFloats:
		return floats, nil
	}
	a := array.New(array.Type{DType: t.DType, Shape: array.Shape{len(integers)}})
	if t.DType == array.Float16 { // listed as its bits
		a.DType = array.Uint16
	}
	for i, v := range integers {
		a.SetInt(i, int64(v))
	}
	return a.Data, nil
}

// filledUp repeats the last of the listed elements until there are enough. Where none is listed, all are zero.
func filledUp(t array.Type, listed []byte) []byte {
	if len(listed) == t.Bytes() {
		return listed
	}
	data := array.New(t).Data
	if len(listed) == 0 {
		return data
	}
	copy(data, listed)
	rest := data[len(listed)-t.DType.Size():] // from the last that is listed
	for done := t.DType.Size(); done < len(rest); done *= 2 {
		copy(rest[done:], rest[:done])
	}
	return data
}

func constant(c call) *graph.Node {
	tensor, found := c.find("value", tensorField)
	if !found {
		return c.Failf("it has no value")
	}
	return readTensor(c.Decoder, tensor)
}
