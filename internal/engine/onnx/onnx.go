// Package onnx reads ONNX files. Field numbers are those of onnx.proto.
package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/engine/wire"
	"github.com/weft/weft/internal/limit"
)

// latestOpset is the last whose operators are known. A later one may give them other meanings.
const latestOpset = 26

// Read returns the model in a file, which may share the file's bytes. Tensors that are kept in other
// files are read by names inside folder only, and are refused if that is empty.
func Read(data []byte, folder string) (*graph.Model, error) {
	if len(data) == 0 {
		return nil, errors.New("not an ONNX file: it is empty")
	}
	if err := limit.ModelFile.Check(int64(len(data))); err != nil {
		return nil, err
	}
	d := newDecoder()
	d.external = &externalData{folder: folder, total: int64(len(data))}
	var body wire.Field
	opsets := map[string]int{}
	d.functions, d.expanded.bytes = map[string]wire.Field{}, -len(data)
	for number, f := range d.Fields(wire.Message(data)) {
		switch number {
		case 7: // graph
			body = f
		case 8: // opset_import
			domain, version := d.opset(f)
			opsets[domain] = version
		case 25: // functions
			d.defineFunction(f)
		}
	}
	if body.Data == nil || len(opsets) == 0 {
		d.Malformed("it lacks a graph or an opset")
	}
	d.weighExternalData(body)
	network := d.network(body, scope{opset: opsets[""]})
	if d.Err != nil {
		return nil, d.Err
	}
	model, err := network.Model()
	if err != nil {
		return nil, err
	}
	model.WeightFiles = d.external.files
	return model, nil
}

func (d *decoder) opset(message wire.Field) (domain string, version int) {
	for number, f := range d.Fields(message) {
		switch number {
		case 1:
			domain = d.domain(f)
		case 2:
			version = d.Integer(f)
		}
	}
	if domain == "" && version > latestOpset {
		d.Failf("ONNX opset %d is not supported; export the model with opset %d or lower", version, latestOpset)
	}
	return domain, version
}

// domain gives the standard one as "", whichever of its two names a file uses.
func (d *decoder) domain(f wire.Field) string {
	if name := d.Text(f); name != "ai.onnx" {
		return name
	}
	return ""
}

// A scope is what the meaning of a node depends on.
type scope struct {
	opset      int
	depth      int                  // of graphs and functions around it
	calls      []string             // the functions around it
	attributes map[string]attribute // of the innermost function
}

// inside returns the scope of a graph or function within s.
func (d *decoder) inside(s scope) scope {
	s.depth++
	if err := limit.GraphNesting.Check(int64(s.depth)); err != nil {
		d.Failf("%w", err)
	}
	return s
}

// network reads a GraphProto.
func (d *decoder) network(message wire.Field, s scope) *translate.Network {
	n := &translate.Network{
		Format:    fmt.Sprintf("ONNX opset %d", s.opset),
		Constants: map[string]*graph.Node{},
		Exotic:    map[string]string{},
		Widens:    true,
	}
	define := func(t tensor) {
		if n.Constants[t.name] != nil || t.name == "" {
			d.Failf("the initializer %q is unnamed, or defined twice", t.name)
		}
		n.Constants[t.name], n.Exotic[t.name] = t.node(), t.exotic
	}
	for number, f := range d.Fields(message) {
		switch number {
		case 1:
			n.Nodes = append(n.Nodes, d.node(f, len(n.Nodes), s))
		case 5: // initializer
			define(d.tensor(f))
		case 15: // sparse_initializer
			define(d.sparseTensor(f))
		case 11:
			n.Inputs = append(n.Inputs, d.port(f, n.Exotic))
		case 12:
			n.Outputs = append(n.Outputs, d.port(f, n.Exotic))
		}
	}
	n.Inputs = slices.DeleteFunc(n.Inputs, func(p translate.Port) bool { return n.Constants[p.Key] != nil })
	if s.depth > 0 { // a body takes what it is given, whatever it declares
		n.Exotic = nil
		return n
	}
	for _, port := range n.Inputs {
		if port.DType == array.Invalid && n.Exotic[port.Key] == "" {
			d.Failf("input %q has no type", port.Name)
		}
	}
	return n
}

// port reads a ValueInfoProto, and notes its kind if that is exotic.
func (d *decoder) port(message wire.Field, exotic map[string]string) translate.Port {
	port, kind := graph.Port{Name: d.Text(d.Child(message, 1)), AnyRank: true}, ""
	for number, f := range d.Fields(d.Child(message, 2)) {
		if number != 1 { // tensor_type
			if name := containers[int(number)]; name != "" {
				kind = name
			}
			continue
		}
		for number, f := range d.Fields(f) {
			switch number {
			case 1: // elem_type
				if code := d.Integer(f); code != 0 {
					port.DType, kind = elementType(code)
				}
			case 2:
				port.Shape, port.AnyRank = d.shape(f), false
			}
		}
	}
	if kind != "" {
		exotic[port.Name] = kind
	}
	return translate.Port{Port: port, Key: port.Name}
}

// containers are the fields of a TypeProto for what is not a plain tensor.
var containers = map[int]string{4: "sequence", 5: "map", 7: "opaque", 8: "sparse", 9: "optional"}

// shape reads a TensorShapeProto.
func (d *decoder) shape(message wire.Field) array.Shape {
	var shape array.Shape
	for number, dim := range d.Fields(message) {
		if number != 1 {
			continue
		}
		size := array.Open
		for number, f := range d.Fields(dim) {
			if number == 1 { // dim_value, which some exporters make negative for an open size
				size = max(d.Integer(f), array.Open)
			}
		}
		shape = append(shape, size)
	}
	return shape
}
