// Package onnxtest writes small ONNX files for tests.
//
//	file := onnxtest.New(13).
//		Input("x", array.Float32, array.Open, 2).
//		Initializer("w", array.Of([]float32{1, 2}, 2, 1)).
//		Node("Gemm", "x,w", "y", onnxtest.Attributes{"alpha": 0.5}).
//		Output("y", array.Float32, array.Open, 1).
//		Bytes()
package onnxtest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weft/weft/internal/engine/array"
)

// A Model is a file in the making. Nothing is checked, so that tests can write bad files too.
type Model struct {
	opset     int
	graph     message
	functions message
	body      message // the nodes again, as a function holds them
}

// Attributes are each an int, a float64, a string, an []int, a []float64, a []string, an array.Array,
// a *Model, which stands for its graph, or a Reference.
type Attributes map[string]any

// A Reference names an attribute of the function that a node is in.
type Reference string

// New returns an empty model.
func New(opset int) *Model { return &Model{opset: opset, graph: message{}.text(2, "test")} }

// Input declares an input, whose shape may hold array.Open.
func (m *Model) Input(name string, dtype array.DType, shape ...int) *Model {
	return m.add(11, valueInfo(name, dtype, shape))
}

// Output declares an output. With array.Invalid, it declares neither type nor shape.
func (m *Model) Output(name string, dtype array.DType, shape ...int) *Model {
	return m.add(12, valueInfo(name, dtype, shape))
}

// Initializer adds a constant.
func (m *Model) Initializer(name string, a array.Array) *Model {
	return m.add(5, message(Tensor(a)).text(8, name))
}

// External adds a constant whose bytes are in another file.
func (m *Model) External(name string, t array.Type, location string, offset int) *Model {
	return m.add(5, tensorHeader(t).text(8, name).int(14, 1).
		bytes(13, message{}.text(1, "location").text(2, location)).
		bytes(13, message{}.text(1, "offset").text(2, fmt.Sprint(offset))))
}

// Node adds a node, named after its outputs. Names are separated by commas, and an empty one is omitted.
// The operator may start with a domain and a dot. Attributes may be nil.
func (m *Model) Node(operator, inputs, outputs string, attributes Attributes) *Model {
	domain, operator := splitDomain(operator)
	node := message{}.text(3, outputs).text(4, operator).text(7, domain).names(1, inputs).names(2, outputs)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		node = node.bytes(5, attribute(name, attributes[name]))
	}
	m.body = m.body.bytes(7, node)
	return m.add(1, node)
}

// Function defines an operator as the nodes of another model, with that model's opset.
func (m *Model) Function(operator, inputs, outputs string, defaults Attributes, body *Model) *Model {
	domain, operator := splitDomain(operator)
	function := slices.Clone(body.body).text(1, operator).text(10, domain).names(4, inputs).names(5, outputs)
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		function = function.bytes(11, attribute(name, defaults[name]))
	}
	m.functions = m.functions.bytes(25, function.bytes(9, message{}.int(2, body.opset)))
	return m
}

func splitDomain(operator string) (domain, name string) {
	dot := strings.LastIndex(operator, ".")
	return operator[:max(dot, 0)], operator[dot+1:]
}

// Sparse adds a constant that is zero but for some values.
func (m *Model) Sparse(name string, values, indexes array.Array, shape ...int) *Model {
	named := message(Tensor(values)).text(8, name)
	return m.add(15, message{}.bytes(1, named).bytes(2, Tensor(indexes)).int(3, shape...))
}

// Int4 adds a constant of signed integers, two to a byte.
func (m *Model) Int4(name string, packed []byte, shape ...int) *Model {
	return m.add(5, message{}.int(1, shape...).int(2, 22).text(8, name).bytes(9, packed))
}

func (m *Model) add(number protowire.Number, part message) *Model {
	m.graph = m.graph.bytes(number, part)
	return m
}

// Bytes returns the file.
func (m *Model) Bytes() []byte {
	const irVersion = 8
	return append(message{}.int(1, irVersion), m.functions...).bytes(7, m.graph).bytes(8, message{}.int(2, m.opset))
}

// Tensor returns an array as a .pb file holds it.
func Tensor(a array.Array) []byte { return tensorHeader(a.Type).bytes(9, a.Data) }

var codes = map[array.DType]int{
	array.Float32: 1, array.Uint8: 2, array.Int8: 3, array.Uint16: 4, array.Int16: 5, array.Int32: 6,
	array.Int64: 7, array.Bool: 9, array.Float16: 10, array.Float64: 11, array.Uint32: 12, array.Uint64: 13,
}

func tensorHeader(t array.Type) message { return message{}.int(1, t.Shape...).int(2, codes[t.DType]) }

func valueInfo(name string, dtype array.DType, shape []int) message {
	info := message{}.text(1, name)
	if dtype == array.Invalid {
		return info
	}
	var dims message
	for axis, size := range shape {
		dim := message{}.int(1, size)
		if size == array.Open {
			dim = message{}.text(2, fmt.Sprintf("%s_%d", name, axis))
		}
		dims = dims.bytes(1, dim)
	}
	return info.bytes(2, message{}.bytes(1, message{}.int(1, codes[dtype]).bytes(2, dims)))
}

func attribute(name string, value any) message {
	const kind = 20
	a := message{}.text(1, name)
	switch v := value.(type) {
	case float64:
		return a.float(2, v).int(kind, 1)
	case int:
		return a.int(3, v).int(kind, 2)
	case string:
		return a.text(4, v).int(kind, 3)
	case array.Array:
		return a.bytes(5, Tensor(v)).int(kind, 4)
	case *Model:
		return a.bytes(6, v.graph).int(kind, 5)
	case Reference:
		return a.text(21, string(v))
	case []string:
		return a.names(9, strings.Join(v, ",")).int(kind, 8)
	case []float64:
		return a.float(7, v...).int(kind, 6)
	case []int:
		return a.int(8, v...).int(kind, 7)
	}
	panic(fmt.Sprintf("onnxtest: the attribute %s cannot be a %T", name, value))
}

// A message is protobuf, to which each method appends a field.
type message []byte

func (m message) bytes(number protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), data)
}

func (m message) text(number protowire.Number, text string) message {
	return m.bytes(number, []byte(text))
}

func (m message) names(number protowire.Number, list string) message {
	if list == "" {
		return m
	}
	for name := range strings.SplitSeq(list, ",") {
		m = m.text(number, name)
	}
	return m
}

func (m message) int(number protowire.Number, values ...int) message {
	for _, v := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(v))
	}
	return m
}

func (m message) float(number protowire.Number, values ...float64) message {
	for _, v := range values {
		m = protowire.AppendFixed32(protowire.AppendTag(m, number, protowire.Fixed32Type), math.Float32bits(float32(v)))
	}
	return m
}
