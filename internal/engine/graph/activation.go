package graph

import "github.com/weft/weft/internal/engine/op"

// Devices recognise activations by the spellings in this file.

// ReLU returns max(n, 0).
func (n *Node) ReLU() *Node { return n.Max(n.Like(0)) }

// Clamp limits n to a range.
func (n *Node) Clamp(low, high float64) *Node { return n.Max(n.Like(low)).Min(n.Like(high)) }

// LeakyReLU multiplies what is negative by slope, which broadcasts.
func (n *Node) LeakyReLU(slope *Node) *Node { return n.Less(n.Like(0)).Where(n.Mul(slope), n) }

// HardSigmoid returns slope*n + offset, limited to 0..1.
func (n *Node) HardSigmoid(slope, offset float64) *Node {
	return n.Mul(n.Like(slope)).Add(n.Like(offset)).Clamp(0, 1)
}

// HardSwish returns n times its hard sigmoid.
func (n *Node) HardSwish() *Node { return n.Mul(n.HardSigmoid(1.0/6, 0.5)) }

// Softmax scales the exponentials along an axis to a sum of 1.
func (n *Node) Softmax(axis int) *Node {
	if !n.SizeOf(axis).IsFixed() { // one mask serves both reductions, and leaves zeros in the padding
		axis = n.Axis(axis)
		counted := n.extents()[axis]
		counted.isZeroed = true
		whole := n.masked(axis, n.lowest()).withExtent(axis, extentOf(Fixed(n.Shape[axis])))
		return whole.Softmax(axis).withExtent(axis, counted)
	}
	e := n.Sub(n.Reduce(op.Max, axis)).Unary(op.Exp)
	return e.Div(e.Reduce(op.Add, axis))
}
