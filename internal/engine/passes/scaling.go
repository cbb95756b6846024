package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// foldIntoScaling moves a scale or a bias of each column into the Dequantize of an integer product.
func foldIntoScaling(g graph.Graph) graph.Graph {
	uses, precisions := g.Uses(), Precisions(g)
	return g.Map(func(old, n *graph.Node) *graph.Node {
		if !n.Is(op.Mul) && !n.Is(op.Add) {
			return n
		}
		side := slices.IndexFunc(n.Args, (*graph.Node).IsScaledProduct)
		if side < 0 || uses[old.Args[side]] != 1 || n.Args[side].Len() != n.Len() {
			return n
		}
		sums, q, c := n.Args[side].Args[0], n.Args[side].Quantization(), n.Args[1-side]
		switch {
		case c.Len() != c.Size(-1):
			return n
		case n.Is(op.Add):
			return withBias(sums, q, c)
		case all(q.Scale, equals(1)):
			q.Scale = c.Broadcast(q.Scale.WithRank(c.Rank()).Shape...)
		case precisions[old] == Tolerant:
			q.Scale = q.Scale.Mul(c)
		default:
			return n
		}
		return sums.Dequantize(q)
	})
}

// largestWholeBias leaves a depthwise kernel room for its sum. A larger one gains nothing from being exact.
const largestWholeBias = 1 << 23

// withBias dequantises sums, and adds a bias. Files hold that as whole steps of the scale, and then it is added exactly
// to the sums themselves.
func withBias(sums *graph.Node, q graph.Quantization, bias *graph.Node) *graph.Node {
	if !bias.IsConst() || !q.Scale.IsConst() {
		return sums.Dequantize(q).Add(bias)
	}
	steps := bias.Div(q.Scale)
	whole := steps.Unary(op.Round)
	size, miss := whole.Unary(op.Abs), steps.Sub(whole).Unary(op.Abs)
	isClose, isSmall := miss.Binary(op.LessEqual, size.Mul(size.Like(1e-6))), size.Less(size.Like(largestWholeBias))
	isWhole := isClose.Binary(op.And, isSmall)
	q.Zero = q.Zero.Sub(isWhole.Where(whole, whole.Like(0)).Cast(array.Int32))
	return shift(sums.Dequantize(q), isWhole.Where(bias.Like(0), bias))
}
