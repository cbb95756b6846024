package passes

import (
	"math"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// foldIntoWeights moves a scale or shift of each channel, such as batch normalisation, into the convolution before it:
//
//	conv(x, weights, bias) * c   becomes   conv(x, weights*c, bias*c)
//	conv(x, weights, bias) + c   becomes   conv(x, weights, bias+c)
func foldIntoWeights(g graph.Graph) graph.Graph {
	uses, precisions := g.Uses(), Precisions(g)
	return g.Map(func(old, n *graph.Node) *graph.Node {
		f, _ := n.Op.(op.Binary)
		conv, c, ok := n.WithConstant(f)
		if !ok || f != op.Add && f != op.Mul || uses[old.Args[0]] != 1 || precisions[old] != Tolerant {
			return n
		}
		_, isConv := conv.Op.(op.Conv)
		isPerChannel := c.Len() == c.Size(-1)
		if !isConv || !conv.DType.IsFloat() || !isPerChannel || !all(c, finite) {
			return n
		}
		x, weights, bias := conv.Args[0], conv.Args[1], conv.Args[2]
		if !weights.IsConst() || !bias.IsConst() {
			return n
		}
		if f == op.Mul {
			weights = weights.Mul(c.Reshape(-1, 1, 1, 1))
		}
		return graph.Apply(conv.Op, x, weights, bias.Binary(f, c.Reshape(-1)))
	})
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }
