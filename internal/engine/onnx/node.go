package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/engine/wire"
)

// An attribute holds a single number as a list of one.
type attribute struct {
	ints   []int
	floats []float64
	text   string
	texts  []string
	tensor *graph.Node
	body   *translate.Network
}

// node reads a NodeProto.
func (d *decoder) node(message wire.Field, index int, s scope) translate.Node {
	n := translate.Node{Index: index}
	var domain, overload string
	var encoded []wire.Field // attributes, which wait until their errors can name the node
	for number, f := range d.Fields(message) {
		switch number {
		case 1:
			n.Inputs = append(n.Inputs, d.Text(f))
		case 2:
			n.Outputs = append(n.Outputs, d.Text(f))
		case 3:
			n.Name = d.Text(f)
		case 4:
			n.Operator = d.Text(f)
		case 5:
			encoded = append(encoded, f)
		case 7:
			domain = d.domain(f)
		case 8:
			overload = d.Text(f)
		}
	}
	d.countExpanded(s)
	key := functionKey(domain, n.Operator, overload)
	switch {
	case domain != "":
		n.Operator = domain + "." + n.Operator
	case n.Operator == "":
		d.Failf("it names no operator")
	case s.opset < 1:
		d.Failf("the model imports no opset for it")
	}
	attributes := d.attributes(encoded, s)
	operator := operators[n.Operator]
	for name, a := range attributes {
		if a.body != nil {
			if n.Bodies == nil {
				n.Bodies = map[string]*translate.Network{}
			}
			n.Bodies[name] = a.body
		}
	}
	if _, defined := d.functions[key]; defined && operator == nil {
		operator, n.Bodies = callFunction, map[string]*translate.Network{"body": d.function(key, attributes, s)}
	}
	if d.Err != nil {
		d.Err = fmt.Errorf("%v: %w", &n, d.Err)
	}
	n.Bundles = n.Bodies != nil || takesBundles(n.Operator)
	n.Counts = carriesCounts[n.Operator]
	if operator != nil {
		n.Translate = func(c *translate.Call) *graph.Node { return operator(call{c, s.opset, attributes}) }
	}
	return n
}

// attributes reads AttributeProtos. One that refers to an attribute which the function was not given is left out.
func (d *decoder) attributes(messages []wire.Field, s scope) map[string]attribute {
	attributes := map[string]attribute{}
	for _, message := range messages {
		name, reference := d.Text(d.Child(message, 1)), d.Text(d.Child(message, 21))
		if name == "sparse_value" { // Constant's, which is read as dense
			name = "value"
		}
		if reference == "" {
			attributes[name] = d.attribute(message, s)
		} else if a, given := s.attributes[reference]; a.body != nil {
			d.Failf("its attribute %q is a graph from outside its function, which is not supported", name)
		} else if given {
			attributes[name] = a
		}
	}
	return attributes
}

func (d *decoder) attribute(message wire.Field, s scope) (a attribute) {
	const floatKind, intKind = 1, 2
	var floats []byte
	kind := 0
	for number, f := range d.Fields(message) {
		switch number {
		case 2, 7: // f, floats
			floats = d.Floats(floats, f)
		case 3, 8: // i, ints
			a.ints = d.Integers(a.ints, f)
		case 4: // s
			a.text = d.Text(f)
		case 5: // t
			a.tensor = d.tensor(f).node()
		case 9: // strings
			a.texts = append(a.texts, d.Text(f))
		case 6: // g
			a.body = d.network(f, d.inside(s))
		case 22: // sparse_tensor
			a.tensor = d.sparseTensor(f).node()
		case 20: // type
			kind = d.Integer(f)
		}
	}
	for ; len(floats) >= 4; floats = floats[4:] {
		a.floats = append(a.floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(floats))))
	}
	// Writers that follow proto3 leave a zero out.
	if kind == floatKind && a.floats == nil {
		a.floats = []float64{0}
	}
	if kind == intKind && a.ints == nil {
		a.ints = []int{0}
	}
	return a
}

// A call is a node in translation, with its attributes.
type call struct {
	*translate.Call
	opset      int
	attributes map[string]attribute
}

func (c call) given(name string) bool {
	_, found := c.attributes[name]
	return found
}

func single[T any](c call, name string, values []T, otherwise T) T {
	if len(values) == 1 {
		return values[0]
	}
	if c.given(name) {
		c.Failf("its attribute %q must be one %T", name, otherwise)
	}
	return otherwise
}

func (c call) int(name string, otherwise int) int {
	return single(c, name, c.attributes[name].ints, otherwise)
}

func (c call) float(name string, otherwise float64) float64 {
	return single(c, name, c.attributes[name].floats, otherwise)
}

func (c call) flag(name string) bool { return c.int(name, 0) != 0 }

// required returns an integer attribute that has no default.
func (c call) required(name string) int {
	if !c.given(name) {
		c.Failf("its attribute %q is missing", name)
	}
	return c.int(name, 0)
}

// ints returns a list that the caller may change. It is nil if the attribute is absent.
func (c call) ints(name string) []int {
	a := c.attributes[name]
	if a.floats != nil || a.text != "" || a.tensor != nil {
		c.Failf("its attribute %q must be integers", name)
	}
	return slices.Clone(a.ints)
}

// list returns integers that early opsets hold in an attribute, and later ones in input i.
func (c call) list(name string, i int) []int {
	if c.Has(i) {
		return c.Ints(i)
	}
	return c.ints(name)
}

// sizeList is list, for integers that may come from the shape of a counted value.
func (c call) sizeList(name string, i int) []graph.Size {
	if c.Has(i) {
		return c.Sizes(i)
	}
	return graph.FixedSizes(c.ints(name)...)
}

// choice returns a string attribute, which must be one of the options. The first is the default.
func (c call) choice(name string, options ...string) string {
	text := c.attributes[name].text
	if slices.Contains(options, text) {
		return text
	}
	if text != "" {
		c.Failf("%s %q is %w", name, text, graph.ErrUnsupported)
	}
	return options[0]
}

// axis resolves an axis of x. If there is none such, it fails the call and reports false.
func (c call) axis(x *graph.Node, axis int) (int, bool) {
	if !x.HasAxis(axis) {
		c.Failf("%v has no axis %d", x.Type, axis)
	}
	return x.Axis(axis), x.HasAxis(axis)
}
