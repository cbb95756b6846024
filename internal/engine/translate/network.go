// Package translate holds what the readers of model files share: it orders a file's nodes, calls their
// translations, and says which node is at fault.
package translate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Network is a file's nodes, which refer to values by key. The empty key is an omitted value.
type Network struct {
	Format          string
	Inputs, Outputs []Port
	Constants       map[string]*graph.Node
	Nodes           []Node
	// Exotic names the kind of each value that cannot be computed with, such as "string" or "quantised".
	Exotic map[string]string
	// Widens has float16 values computed in float32, for which there are fast kernels. Only outputs are narrowed.
	Widens bool
	// Closed keeps a body from seeing the values around it, as that of a function must not.
	Closed bool

	needed   []*Node  // by the outputs, in order
	captures []string // the keys that a body takes from the networks around it
	program  *program
}

// A Port is an input or output, and the key of its value.
type Port struct {
	graph.Port
	Key string
}

// isOpen reports whether the caller chooses some of the port's sizes.
func (p Port) isOpen() bool { return p.AnyRank || slices.Contains(p.Shape, array.Open) }

// A Node is one use of an operator.
type Node struct {
	Index           int // in the file
	Name, Operator  string
	Inputs, Outputs []string
	// Translate returns the first output. It is nil if the operator is not supported.
	Translate func(*Call) *graph.Node
	// Bodies are the networks that the translation may Run. They see the values of the node's own network.
	Bodies map[string]*Network
	// Bundles says that the translation takes or gives bundles.
	Bundles bool
	// Counts says that the translation carries counts. No other is given a counted value.
	Counts bool

	needs []string // its inputs, and what its bodies capture
}

func (n *Node) String() string {
	if n.Name == "" {
		return fmt.Sprintf("node %d (%s)", n.Index, n.Operator)
	}
	return fmt.Sprintf("node %d %q (%s)", n.Index, n.Name, n.Operator)
}

// Model checks how the network is wired, and computes once whatever depends on no input.
func (n *Network) Model() (*graph.Model, error) {
	if len(n.Outputs) == 0 {
		return nil, errors.New("the model has no outputs")
	}
	m := &graph.Model{Format: n.Format, Operators: map[string]int{}}
	for _, port := range n.Inputs {
		if err := checkDeclared(port.Type); err != nil {
			return nil, fmt.Errorf("input %q: %w", port.Name, err)
		}
		m.Inputs = append(m.Inputs, port.Port)
	}
	for _, port := range n.Outputs {
		m.Outputs = append(m.Outputs, port.Port)
	}
	if err := n.link(m.Operators, false); err != nil {
		return nil, err
	}
	unsupported := map[string]bool{}
	if refusal := n.refuse(unsupported); refusal != nil {
		m.Unsupported = slices.Sorted(maps.Keys(unsupported))
		m.Trace = func([]*graph.Node) ([]*graph.Node, error) { return nil, refusal }
		return m, nil
	}
	loading := pass{widens: n.Widens}
	if slices.ContainsFunc(n.Inputs, Port.isOpen) {
		loading.memos = &graph.Memos{}
	}
	n.fold(&loading)
	if loading.err != nil {
		return nil, loading.err
	}
	p := n.program // without the network, which holds weights in the forms that they have left behind
	m.Trace = func(args []*graph.Node) ([]*graph.Node, error) { return p.trace(loading, args) }
	return m, nil
}

// checkDeclared checks the smallest shape that a declaration allows. An exotic one has no element type.
func checkDeclared(t array.Type) error {
	t.DType, t.Shape = max(t.DType, array.Bool), slices.Clone(t.Shape)
	for axis, size := range t.Shape {
		if size == array.Open {
			t.Shape[axis] = 1
		}
	}
	return t.Check()
}

// refuse collects the operators that cannot be translated. The error names the first such node.
func (n *Network) refuse(names map[string]bool) (first error) {
	for _, node := range slices.Backward(n.needed) {
		for _, body := range node.bodies() {
			if err := body.refuse(names); err != nil {
				first = fmt.Errorf("%v: %w", node, err)
			}
		}
		if node.Translate == nil {
			names[node.Operator] = true
			first = fmt.Errorf("%v: the operator is not supported", node)
		} else if kind := n.exoticKind(node); kind != "" {
			names[node.Operator+" ("+kind+")"] = true
			first = fmt.Errorf("%v: %s values are not supported", node, kind)
		}
	}
	for _, port := range n.Outputs {
		if kind := n.Exotic[port.Key]; kind != "" && first == nil {
			first = fmt.Errorf("output %q: %s values are not supported", port.Name, kind)
		}
	}
	return first
}

func (n *Network) exoticKind(node *Node) string {
	for _, key := range slices.Concat(node.needs, node.Outputs) {
		if kind := n.Exotic[key]; kind != "" {
			return kind
		}
	}
	return ""
}
