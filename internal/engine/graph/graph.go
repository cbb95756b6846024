package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A Graph is a function from inputs to outputs.
type Graph struct{ Inputs, Outputs []*Node }

// Nodes returns everything that the outputs depend on, each node after its arguments.
func (g Graph) Nodes() []*Node { return Ancestors(g.Outputs, func(*Node) bool { return false }) }

// Ancestors is Nodes, but does not look behind the nodes at which it is told to stop.
func Ancestors(outputs []*Node, stop func(*Node) bool) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		if !stop(n) {
			for _, arg := range n.Args {
				visit(arg)
			}
		}
		order = append(order, n)
	}
	for _, n := range outputs {
		visit(n)
	}
	return order
}

// Extract returns the graph that computes outputs from the nodes that are given. Its inputs stand for sources.
func Extract(outputs []*Node, given func(*Node) bool) (g Graph, sources []*Node) {
	g.Outputs = rebuild(Ancestors(outputs, given), outputs, func(old *Node, args []*Node) *Node {
		if !given(old) {
			return old.on(args)
		}
		g.Inputs, sources = append(g.Inputs, Input(old.Type)), append(sources, old)
		return g.Inputs[len(sources)-1]
	})
	return g, sources
}

// Numbers returns the first place of each node in a list.
func Numbers(nodes []*Node) map[*Node]int {
	numbers := make(map[*Node]int, len(nodes))
	for i, n := range slices.Backward(nodes) {
		numbers[n] = i
	}
	return numbers
}

// Uses counts how often each node is an argument or an output.
func (g Graph) Uses() map[*Node]int {
	uses := map[*Node]int{}
	for _, n := range g.Nodes() {
		for _, arg := range n.Args {
			uses[arg]++
		}
	}
	for _, n := range g.Outputs {
		uses[n]++
	}
	return uses
}

// Map rebuilds the graph from its inputs on. It passes each node to replace, along with the same node on
// the replaced arguments.
func (g Graph) Map(replace func(old, rebuilt *Node) *Node) Graph {
	outputs := rebuild(g.Nodes(), g.Outputs, func(old *Node, args []*Node) *Node { return replace(old, old.on(args)) })
	return Graph{g.Inputs, outputs}
}

func rebuild(nodes, outputs []*Node, replace func(old *Node, args []*Node) *Node) []*Node {
	replaced := map[*Node]*Node{}
	lookUp := func(nodes []*Node) []*Node {
		found := make([]*Node, len(nodes))
		for i, n := range nodes {
			found[i] = replaced[n]
		}
		return found
	}
	for _, n := range nodes {
		replaced[n] = replace(n, lookUp(n.Args))
	}
	return lookUp(outputs)
}

// on returns n's operation on other arguments.
func (n *Node) on(args []*Node) *Node {
	if slices.Equal(args, n.Args) {
		return n
	}
	if n.IsWeights() { // they stay bytes
		return args[0].DequantizeStored(Quantization{Scale: args[1], Zero: args[2]})
	}
	return Apply(n.Op, args...)
}

// Call returns the outputs with args in place of the inputs. On constants, it runs the reference kernels.
func (g Graph) Call(args ...*Node) []*Node {
	inputs := Numbers(g.Inputs)
	return g.Map(func(old, rebuilt *Node) *Node {
		if i, isInput := inputs[old]; isInput {
			return args[i]
		}
		return rebuilt
	}).Outputs
}

// Verify reports the first error that the graph carries, or what is unsound in it.
func (g Graph) Verify() error {
	inputs := Numbers(g.Inputs)
	for _, n := range g.Nodes() {
		switch _, isOwn := inputs[n]; {
		case n.Err != nil:
			return n.Err
		case n.IsCounted():
			return fmt.Errorf("a %v tensor with counts must be padded before a program can give it", n.Type)
		case n.IsInput() && !isOwn:
			return fmt.Errorf("a %v tensor from another trace is used", n.Type)
		case n.IsRecorded():
			return fmt.Errorf("a program cannot keep a %v tensor whose gradient is being taken; pass it as an input",
				n.Type)
		case n.IsBorrowed():
			return errors.New("a tensor over a buffer's memory must be cloned before a program can keep it")
		}
	}
	return nil
}

// String lists the operations, one a line. Constants of a few elements stand in place.
func (g Graph) String() string {
	var text strings.Builder
	names := map[*Node]string{}
	list := func(nodes []*Node) string {
		found := make([]string, len(nodes))
		for i, n := range nodes {
			found[i] = names[n]
		}
		return strings.Join(found, ", ")
	}
	for i, n := range g.Inputs {
		names[n] = fmt.Sprintf("in%d", i)
		fmt.Fprintf(&text, "%s: %v\n", names[n], n.Type)
	}
	count := 0
	for _, n := range g.Nodes() {
		switch {
		case n.Err != nil:
			names[n] = fmt.Sprintf("error(%v)", n.Err)
		case n.IsConst():
			names[n] = describeConst(n.value)
		case n.Op != nil:
			names[n] = fmt.Sprintf("v%d", count)
			count++
			fmt.Fprintf(&text, "%s: %v = %s(%s)\n", names[n], n.Type, op.Describe(n.Op), list(n.Args))
		}
	}
	return text.String() + "return " + list(g.Outputs) + "\n"
}

func describeConst(a *array.Array) string {
	if a.Len() > 4 || a.DType == array.Picture {
		return a.String()
	}
	values := make([]float32, a.Len())
	for i := range values {
		values[i] = float32(a.Float(i))
	}
	return fmt.Sprint(values)
}
