package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// widenFactors turns the bytes of each integer product into words, unless the instruction set multiplies bytes exactly
// and the weights fit them. A depthwise layer always reads bytes.
func widenFactors(g graph.Graph) graph.Graph {
	words := map[*graph.Node]*graph.Node{}
	return g.Map(func(_, n *graph.Node) *graph.Node {
		if !n.IsIntegerProduct() || isDepthwise(n) || n.Args[1].DType == array.Int8 && kernel.MultipliesBytes() {
			return n
		}
		return graph.Apply(n.Op, asWords(n.Args[0], words), n.Args[1])
	})
}

// asWords casts before any padding or transposing, so that the words are written straight into their place.
func asWords(n *graph.Node, done map[*graph.Node]*graph.Node) *graph.Node {
	if done[n] != nil {
		return done[n]
	}
	switch n.Op.(type) {
	case op.Pad:
		done[n] = graph.Apply(n.Op, asWords(n.Args[0], done), n.Args[1].Cast(array.Int16))
	case op.Transpose, op.Reshape:
		done[n] = graph.Apply(n.Op, asWords(n.Args[0], done))
	default:
		done[n] = n.Cast(array.Int16)
	}
	return done[n]
}
