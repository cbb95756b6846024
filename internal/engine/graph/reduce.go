package graph

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// Reduce folds each of the axes to size 1, with op.Add, op.Mul, op.Max or op.Min.
func (n *Node) Reduce(with op.Binary, axes ...int) *Node {
	var counted []int // these go last, when there is least to mask
	for _, axis := range axes {
		if n.SizeOf(axis).IsFixed() {
			n = Apply(op.Reduce{With: with, Axis: n.Axis(axis)}, n)
		} else {
			counted = append(counted, axis)
		}
	}
	for _, axis := range counted {
		n = Apply(op.Reduce{With: with, Axis: n.Axis(axis)}, n)
	}
	return n
}

// ReduceAll folds all of n to one element with no axes.
func (n *Node) ReduceAll(with op.Binary) *Node {
	if AllFixed(n.Sizes()...) {
		n = n.Reshape(-1)
	}
	return n.Reduce(with, n.AxesFrom(0)...).Reshape()
}

// Extreme is Reduce with op.Max or op.Min, in which an empty axis gives the value that any other would beat.
func (n *Node) Extreme(with op.Binary, axes ...int) *Node {
	if failed := n.lacking(axes...); failed != nil {
		return failed
	}
	after := make([]int, n.Rank())
	for _, axis := range axes {
		after[n.Axis(axis)] = max(1-n.Size(axis), 0)
	}
	return n.Pad(make([]int, n.Rank()), after, n.neutral(with)).Reduce(with, axes...)
}

// Mean folds each of the axes to size 1, by averaging.
func (n *Node) Mean(axes ...int) *Node {
	sum := n.Reduce(op.Add, axes...)
	if sum.Err != nil {
		return sum
	}
	elements := Fixed(1).Node()
	for axis, size := range n.Sizes() {
		if sum.Shape[axis] != n.Shape[axis] {
			elements = elements.Mul(size.Node())
		}
	}
	return sum.Div(elements.Cast(sum.DType))
}

// neutral returns the value that changes no reduction with op.Add, op.Mul, op.Max or op.Min.
func (n *Node) neutral(with op.Binary) *Node {
	switch {
	case with == op.Add:
		return n.Like(0)
	case with == op.Max:
		return n.lowest()
	case with == op.Mul || n.DType == array.Bool:
		return n.Like(1)
	case n.DType.IsFloat():
		return n.lowest().Neg()
	}
	return n.lowest().Invert()
}

// ArgMax folds an axis to size 1: the index of its first greatest element.
func (n *Node) ArgMax(axis int) *Node { return Apply(op.ArgMax{Axis: n.Axis(axis)}, n) }

// MatMul is the matrix product, with NumPy's rules for vectors and leading axes.
func (n *Node) MatMul(y *Node) *Node {
	switch {
	case n.Rank() == 0 || y.Rank() == 0:
		return Apply(op.MatMul{}, n, y)
	case y.Rank() == 1:
		return n.MatMul(y.Unsqueeze(1)).Squeeze(-1)
	case n.Rank() == 1:
		return n.Unsqueeze(0).MatMul(y).Squeeze(-2)
	}
	return Apply(op.MatMul{}, alignRanks(n, y)...)
}
