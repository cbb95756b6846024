package onnx

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/engine/wire"
)

// A function is read again for each call, with that call's attributes. These bound what that may come to, beyond
// the size of the file: a few functions that each call the next twice would otherwise make any number of nodes.
const (
	mostExpandedNodes = 1 << 17
	mostExpandedBytes = 64 << 20
)

func functionKey(domain, name, overload string) string { return domain + ":" + name + ":" + overload }

// defineFunction notes a FunctionProto.
func (d *decoder) defineFunction(message wire.Field) {
	name := d.Text(d.Child(message, 1))
	key := functionKey(d.domain(d.Child(message, 10)), name, d.Text(d.Child(message, 13)))
	if _, taken := d.functions[key]; taken {
		d.Failf("the function %q is defined twice", name)
	}
	d.functions[key] = message
}

// function reads the body of a function, for a call in the scope s.
func (d *decoder) function(key string, given map[string]attribute, s scope) *translate.Network {
	if slices.Contains(s.calls, key) {
		d.Failf("the function calls itself")
	}
	s = d.inside(s)
	s.calls = append(slices.Clip(s.calls), key)
	d.expanded.bytes += len(d.functions[key].Data)
	if d.expanded.bytes > mostExpandedBytes {
		d.Failf("the model's functions expand by more than %d bytes", mostExpandedBytes)
	}
	n := &translate.Network{Closed: true}
	port := func(f wire.Field) translate.Port {
		return translate.Port{Port: graph.Port{Name: d.Text(f)}, Key: d.Text(f)}
	}
	var nodes, defaults []wire.Field
	for number, f := range d.Fields(d.functions[key]) {
		switch number {
		case 4:
			n.Inputs = append(n.Inputs, port(f))
		case 5:
			n.Outputs = append(n.Outputs, port(f))
		case 7:
			nodes = append(nodes, f)
		case 9: // opset_import
			if domain, version := d.opset(f); domain == "" {
				s.opset = version
			}
		case 11: // attribute_proto
			defaults = append(defaults, f)
		}
	}
	s.attributes = d.attributes(defaults, s)
	maps.Copy(s.attributes, given)
	for i := 0; i < len(nodes) && d.Err == nil; i++ {
		n.Nodes = append(n.Nodes, d.node(nodes[i], i, s))
	}
	return n
}

// countExpanded counts a node, if it is inside a function.
func (d *decoder) countExpanded(s scope) {
	d.expanded.nodes += min(len(s.calls), 1)
	if d.expanded.nodes > mostExpandedNodes {
		d.Failf("the model's functions expand to more than %d nodes", mostExpandedNodes)
	}
}

func callFunction(c call) *graph.Node {
	inputs, _ := c.Signature("body")
	omitted := make([]*graph.Node, max(inputs-len(c.Args), 0))
	return c.Several(c.Run("body", append(c.Args, omitted...)...)...)
}
