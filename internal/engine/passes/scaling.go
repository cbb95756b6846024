package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// foldIntoScaling moves a scale or a bias of each column into the Dequantize of an integer product, which the product's
// kernel does on its way out:
//
//	dequantize(sums, scale, zero) * c   becomes   dequantize(sums, scale*c, zero)
//	dequantize(sums, scale, zero) + c   becomes   dequantize(sums, scale, zero - c/scale)   if c/scale is whole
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
		product, c := n.Args[side], n.Args[1-side]
		if c.Len() != c.Size(-1) { // it varies along more than the columns
			return n
		}
		sums, q := product.Args[0], product.Quantization()
		switch {
		case n.Is(op.Add):
			return withBias(sums, q, c)
		case all(q.Scale, equals(1)): // exact, so any precision allows it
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

// withBias dequantises sums, and adds a bias. Model files hold a bias as whole steps of the scale. In each column where
// that is so, it goes into the zero point, and is added exactly. In the others it stays an addition of floats.
func withBias(sums *graph.Node, q graph.Quantization, bias *graph.Node) *graph.Node {
	if !bias.IsConst() || !q.Scale.IsConst() {
		return sums.Dequantize(q).Add(bias)
	}
	steps := bias.Div(q.Scale)
	whole := steps.Unary(op.Round)
	size := whole.Unary(op.Abs)
	miss := steps.Sub(whole).Unary(op.Abs)
	isClose := miss.Binary(op.LessEqual, size.Mul(size.Like(1e-6)))
	isSmall := size.Less(size.Like(largestWholeBias))
	folds := isClose.Binary(op.And, isSmall)

	folded := folds.Where(whole, whole.Like(0))
	rest := folds.Where(bias.Like(0), bias)
	q.Zero = q.Zero.Sub(folded.Cast(array.Int32))
	return shift(sums.Dequantize(q), rest)
}
