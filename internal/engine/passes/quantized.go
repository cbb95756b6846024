package passes

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// isQuantized reports whether n shows that its graph is a quantised model.
func isQuantized(n *graph.Node) bool {
	_, quantizes := n.Op.(op.Quantize)
	return quantizes || n.Is(op.Dequantize{}) || n.IsSaturated()
}

// inFloats makes a float model of a quantised one, and decides for each layer whether its result must be rounded.
func inFloats(g graph.Graph) graph.Graph {
	g.Outputs = graph.InFloats(g.Outputs, (*graph.Node).IsInput)
	return settleSaturated(g)
}

// settleSaturated takes away the marks that graph.InFloats leaves where a quantised model rounds a layer's result.
// It does round there, unless the value comes from a product and nothing after it would show the difference.
func settleSaturated(g graph.Graph) graph.Graph {
	precisions, bounds := Precisions(g), graph.Bounds{}
	return g.Map(func(old, n *graph.Node) *graph.Node {
		if !n.IsSaturated() {
			return n
		}
		if precisions[old] == Tolerant && followsProduct(n) {
			return n.Unrounded(bounds)
		}
		return n.Rounded()
	})
}

// followsProduct reports whether a convolution or matrix product lies shortly before n.
func followsProduct(n *graph.Node) (found bool) {
	budget := searchBudget
	graph.Ancestors([]*graph.Node{n}, func(n *graph.Node) bool {
		budget--
		found = found || n.FLOPs() > 0
		return found || budget < 0
	})
	return found
}
