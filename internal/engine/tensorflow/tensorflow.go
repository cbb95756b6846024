// Package tensorflow reads TensorFlow's frozen graphs: a GraphDef whose weights are constants. Field numbers are those
// of the .proto files in tensorflow/core/framework.
package tensorflow

import (
	"fmt"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/engine/wire"
	"github.com/weft/weft/internal/limit"
)

// Format is how the Format of every model from this package starts.
const Format = "TensorFlow GraphDef"

// Read returns the part of a graph that a cut names, as a model which may share the file's bytes.
func Read(data []byte, cut graph.Cut) (*graph.Model, error) {
	if err := limit.ModelFile.Check(int64(len(data))); err != nil {
		return nil, err
	}
	g, err := readGraph(data)
	if err != nil {
		return nil, err
	}
	p, err := g.cut(cut)
	if err != nil {
		return nil, err
	}
	network, err := p.network()
	if err != nil {
		return nil, err
	}
	m, err := network.Model()
	if err != nil {
		return nil, err
	}
	m.Metadata = func() (graph.Metadata, error) { return graph.Metadata{}, nil }
	if refusal := p.refusal(); refusal != nil {
		m.Trace = func([]*graph.Node) ([]*graph.Node, error) { return nil, refusal }
	}
	return m, nil
}

func newDecoder() *wire.Decoder { return &wire.Decoder{Expected: "a TensorFlow graph"} }

// A graphDef is all the nodes of a file, which come in any order.
type graphDef struct {
	nodes    []*node
	byName   map[string]*node
	producer int // the version of the format
}

func readGraph(data []byte) (*graphDef, error) {
	d := newDecoder()
	g := &graphDef{byName: map[string]*node{}}
	for number, f := range d.Fields(wire.Message(data)) {
		switch number {
		case 1: // node
			n := readNode(d, f, len(g.nodes))
			if g.byName[n.name] != nil {
				d.Failf("two nodes have the name %q", n.name)
			}
			g.nodes = append(g.nodes, n)
			g.byName[n.name] = n
		case 4: // versions
			for number, f := range d.Fields(f) {
				if number == 1 {
					g.producer = d.Integer(f)
				}
			}
		}
	}
	return g, d.Err
}

// mostValues bounds the outputs of all nodes, since a few bytes can ask a Split for any number.
const mostValues = 1 << 20

func (p *part) network() (*translate.Network, error) {
	network := &translate.Network{Format: Format, Exotic: map[string]string{}, Widens: true}
	if p.producer > 0 {
		network.Format += fmt.Sprintf(" version %d", p.producer)
	}
	for _, input := range p.inputs {
		port, exotic, err := p.inputPort(input)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", input.name, err)
		}
		network.Inputs = append(network.Inputs, port)
		network.Exotic[port.Key] = exotic
	}
	for _, output := range p.outputs {
		port, _, err := p.port(output)
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", output.name, err)
		}
		network.Outputs = append(network.Outputs, port)
	}
	values := 0
	for _, n := range p.needed {
		translated, err := p.translate(n)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", n, err)
		}
		values += len(translated.Outputs)
		if values > mostValues {
			return nil, fmt.Errorf("%v: the graph has more than %d values", n, mostValues)
		}
		network.Nodes = append(network.Nodes, translated)
	}
	return network, nil
}

func (p *part) translate(n *node) (translate.Node, error) {
	t := translate.Node{Index: n.index, Name: n.name, Operator: n.op}
	if n.op != "NextIteration" { // it closes a loop, which is refused by name rather than as a cycle
		for _, input := range n.inputs {
			t.Inputs = append(t.Inputs, input.String())
		}
	}
	operator := operators[n.op]
	if operator == nil {
		for _, output := range p.used[n] {
			t.Outputs = append(t.Outputs, output.String())
		}
		return t, nil
	}
	t.Translate = func(c *translate.Call) *graph.Node {
		a := n.attributes() // traces run at once, so each has a decoder of its own
		first := operator(call{c, a})
		if a.Err != nil {
			return graph.Fail(a.Err)
		}
		return first
	}
	count, err := n.countOutputs()
	if err != nil {
		return t, err
	}
	t.Outputs = make([]string, count)
	for _, output := range p.used[n] {
		if output.index >= count {
			return t, fmt.Errorf("it has no output %d that can be used", output.index)
		}
		t.Outputs[output.index] = output.String()
	}
	return t, nil
}
