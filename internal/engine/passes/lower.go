package passes

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// lower removes the Identity operations that taking a gradient leaves. It also makes a matrix product of a convolution
// whose weights are being learnt, since the convolution kernels need weights that they can pack beforehand.
func lower(n *graph.Node) *graph.Node {
	switch o := n.Op.(type) {
	case op.Identity:
		return n.Args[0]
	case op.Conv:
		x, weights, bias := n.Args[0], n.Args[1], n.Args[2]
		if weights.IsConst() && bias.IsConst() {
			return n
		}
		outputs, depth := weights.Shape[0]/o.Groups, weights.Shape[1:].Len()
		columns := weights.Reshape(o.Groups, outputs, depth).SwapAxes(1, 2)
		product := x.GroupedPatches(o).MatMul(columns) // [groups, pixels, outputs]
		return product.SwapAxes(0, 1).Reshape(n.Shape...).Add(bias)
	}
	return n
}
