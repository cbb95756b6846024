package passes

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// scaleSmallerFactor moves a scale from the right side of a matrix product to a left side that is smaller:
//
//	query · (keys * c)   becomes   (query * c) · keys
//
// PyTorch scales both sides of attention, which for one token would be a pass over the whole cache of keys.
func scaleSmallerFactor(g graph.Graph) graph.Graph {
	uses := g.Uses()
	return g.Map(func(old, n *graph.Node) *graph.Node {
		if _, multiplies := n.Op.(op.MatMul); !multiplies || !n.DType.IsFloat() || uses[old.Args[1]] != 1 {
			return n
		}
		left := n.Args[0]
		right, c, isScaled := n.Args[1].WithConstant(op.Mul)
		if !isScaled || c.Len() != 1 || !all(c, moderate) || left.IsConst() || left.Len() >= right.Len() {
			return n
		}
		return left.Mul(c).MatMul(right)
	})
}
