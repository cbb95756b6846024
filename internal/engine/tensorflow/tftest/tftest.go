// Package tftest writes TensorFlow graphs for tests.
package tftest

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/internal/engine/array"
)

// A Graph is the bytes of a GraphDef. Each method returns a longer copy.
type Graph []byte

// Attributes are each an int, a float64, a bool, a string, an []int, an array.DType, an array.Shape, an array.Array,
// or the bytes of an AttrValue.
type Attributes map[string]any

// Node adds a node. Commas part its inputs.
func (g Graph) Node(name, operator, inputs string, attributes Attributes) Graph {
	node := slices.Concat(Bytes(1, []byte(name)), Bytes(2, []byte(operator)))
	for input := range strings.FieldsFuncSeq(inputs, func(r rune) bool { return r == ',' }) {
		node = append(node, Bytes(3, []byte(input))...)
	}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		node = append(node, Bytes(5, Bytes(1, []byte(key)), Bytes(2, attribute(attributes[key])))...)
	}
	return slices.Concat(g, Bytes(1, node))
}

// Placeholder adds an input, whose shape may hold array.Open. With no sizes, it declares no shape.
func (g Graph) Placeholder(name string, dtype array.DType, shape ...int) Graph {
	attributes := Attributes{"dtype": dtype}
	if shape != nil {
		attributes["shape"] = array.Shape(shape)
	}
	return g.Node(name, "Placeholder", "", attributes)
}

// Const adds a constant.
func (g Graph) Const(name string, a array.Array) Graph {
	return g.Node(name, "Const", "", Attributes{"dtype": a.DType, "value": a})
}

// Bytes returns a field that holds a string or a message.
func Bytes(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

// Int returns a field that holds an integer.
func Int(number protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(value))
}

// Float returns a field that holds a float32.
func Float(number protowire.Number, value float64) []byte {
	tag := protowire.AppendTag(nil, number, protowire.Fixed32Type)
	return binary.LittleEndian.AppendUint32(tag, math.Float32bits(float32(value)))
}

// Shape returns a TensorShapeProto.
func Shape(sizes ...int) (message []byte) {
	for _, size := range sizes {
		message = append(message, Bytes(2, Int(1, size))...)
	}
	return message
}

var dataTypes = map[array.DType]int{
	array.Float32: 1, array.Float64: 2, array.Int32: 3, array.Uint8: 4, array.Int16: 5, array.Int8: 6, array.Int64: 9,
	array.Bool: 10, array.Float16: 19,
}

func attribute(value any) []byte {
	switch v := value.(type) {
	case []byte:
		return v
	case []int:
		var packed []byte
		for _, item := range v {
			packed = protowire.AppendVarint(packed, uint64(item))
		}
		return Bytes(1, Bytes(3, packed))
	case string:
		return Bytes(2, []byte(v))
	case int:
		return Int(3, v)
	case float64:
		return Float(4, v)
	case bool:
		return Int(5, int(protowire.EncodeBool(v)))
	case array.DType:
		return Int(6, dataTypes[v])
	case array.Shape:
		return Bytes(7, Shape(v...))
	case array.Array:
		return Bytes(8, Int(1, dataTypes[v.DType]), Bytes(2, Shape(v.Shape...)), Bytes(4, v.Data))
	}
	panic(fmt.Sprintf("an attribute cannot be a %T", value))
}
