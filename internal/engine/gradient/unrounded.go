package gradient

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// Unrounded returns a trace's values as they would be if nothing were rounded, or held in integers on its way.
// So a quantised model has the gradient of the model that it stands for.
func Unrounded(values []*graph.Node) []*graph.Node {
	bounds := graph.Bounds{}
	values = graph.InFloats(values, (*graph.Node).IsInput)
	return graph.Graph{Outputs: values}.Map(func(_, n *graph.Node) *graph.Node {
		if n.IsSaturated() {
			return n.Unrounded(bounds)
		}
		if n.Is(op.Round) {
			return n.Args[0]
		}
		if _, casts := n.Op.(op.Cast); casts && n.DType.IsFloat() && n.Args[0].DType.IsInteger() {
			if x := beforeCast(n.Args[0]); x != nil {
				return x.Cast(n.DType)
			}
		}
		return n
	}).Outputs
}

// beforeCast returns the floats that some integers were made from, or nil.
func beforeCast(n *graph.Node) *graph.Node {
	switch n.Op.(type) {
	case op.Cast:
		if n.Args[0].DType.IsFloat() {
			return n.Args[0]
		}
	case op.Viewer:
		if x := beforeCast(n.Args[0]); x != nil {
			return graph.Apply(n.Op, x)
		}
	}
	return nil
}

// inFloatsAfter returns the outputs with no integers between them and the inputs. Whatever does not depend on those
// stays as it is: it need not be computed twice, and it may hold what an outer gradient is watching.
func inFloatsAfter(inputs, outputs []*graph.Node) []*graph.Node {
	numbers := graph.Numbers(inputs)
	isInput := func(n *graph.Node) bool {
		_, found := numbers[n]
		return found
	}
	depends := map[*graph.Node]bool{}
	for _, n := range graph.Ancestors(outputs, isInput) {
		depends[n] = isInput(n) || slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return depends[arg] })
	}
	return graph.InFloats(outputs, func(n *graph.Node) bool { return !depends[n] || isInput(n) })
}
