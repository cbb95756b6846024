package graph

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// ArgSort returns the indexes of the first keep elements of an axis, once sorted. Equal ones keep their order.
func (n *Node) ArgSort(axis, keep int, descending bool) *Node {
	return Apply(op.ArgSort{Axis: n.Axis(axis), Keep: keep, Descending: descending}, n)
}

// Which lists the positions, in row-major order, of the elements that are not zero. Their number becomes Known.
func (n *Node) Which() *Node {
	mask := n.Reshape(n.Len()).Cast(array.Bool)
	count, err := mask.Cast(array.Int64).Reduce(op.Add, 0).Known()
	if err != nil {
		return Failf("the size of the result: %w", err)
	}
	return mask.ArgSort(0, int(count.Int(0)), true)
}

// Unravel turns a list of row-major positions in a shape into their coordinates, a row for each axis.
func (n *Node) Unravel(shape ...int) *Node {
	strides := make([]int, len(shape))
	for axis := range shape {
		strides[axis] = array.Shape(shape[axis+1:]).Len()
	}
	return n.Div(Ints(strides...).Unsqueeze(1)).Binary(op.Rem, Ints(shape...).Unsqueeze(1))
}

// Suppress is op.Suppress, for boxes n. The limits have one element each.
func (n *Node) Suppress(scores, mostOverlap, leastScore *Node, keep int) *Node {
	single := func(x *Node) *Node { return x.Cast(array.Float32) }
	limits := Concat(0, single(mostOverlap).Reshape(1), single(leastScore).Reshape(1))
	return Apply(op.Suppress{Keep: keep}, single(n), single(scores), limits)
}
