package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// Axis resolves an axis that may count from the end. One out of range stays so, for the operation to refuse.
func (n *Node) Axis(axis int) int {
	if axis < 0 && axis >= -n.Rank() {
		return axis + n.Rank()
	}
	return axis
}

// Size returns the size of an axis, or 0 if there is no such axis.
func (n *Node) Size(axis int) int {
	axis = n.Axis(axis)
	if axis < 0 || axis >= n.Rank() {
		return 0
	}
	return n.Shape[axis]
}

// Reshape gives the elements another shape, in which one size may be -1 for "the rest".
func (n *Node) Reshape(shape ...int) *Node {
	to := slices.Clone(array.Shape(shape))
	if rest := slices.Index(to, -1); rest >= 0 {
		if known := to.With(rest, 1).Len(); known > 0 && n.Len()%known == 0 {
			to[rest] = n.Len() / known
		}
	}
	if slices.Equal(to, n.Shape) {
		return n
	}
	if _, again := n.Op.(op.Reshape); again && to.Len() == n.Len() {
		return n.Args[0].Reshape(to...)
	}
	return Apply(op.Reshape{Shape: to}, n)
}

// WithRank adds leading axes of size 1 until there are rank axes.
func (n *Node) WithRank(rank int) *Node {
	if n.Rank() >= rank {
		return n
	}
	return n.Reshape(append(slices.Repeat([]int{1}, rank-n.Rank()), n.Shape...)...)
}

// Unsqueeze adds an axis of size 1, which is the given axis of the result.
func (n *Node) Unsqueeze(axis int) *Node {
	at := axis
	if at < 0 {
		at += n.Rank() + 1
	}
	if n.Err != nil {
		return n
	} else if at < 0 || at > n.Rank() {
		return Failf("cannot add axis %d to %v", axis, n.Type)
	}
	return n.Reshape(slices.Insert(slices.Clone(n.Shape), at, 1)...)
}

// Squeeze removes an axis of size 1.
func (n *Node) Squeeze(axis int) *Node {
	if n.Err != nil {
		return n
	} else if n.Size(axis) != 1 {
		return Failf("cannot remove axis %d of %v", axis, n.Type)
	}
	return n.Reshape(slices.Delete(slices.Clone(n.Shape), n.Axis(axis), n.Axis(axis)+1)...)
}

// Transpose makes axis order[i] the result's axis i.
func (n *Node) Transpose(order ...int) *Node {
	order = slices.Clone(order)
	for i, axis := range order {
		order[i] = n.Axis(axis)
	}
	t := op.Transpose{Order: order}
	if _, err := t.Infer([]array.Type{n.Type}); err != nil {
		return Apply(t, n)
	}
	if slices.IsSorted(order) {
		return n
	}
	if first, again := n.Op.(op.Transpose); again {
		for i, axis := range order {
			order[i] = first.Order[axis]
		}
		return n.Args[0].Transpose(order...)
	}
	if n.IsConst() && array.Dense(n.Shape).Transpose(order).IsDense() { // spares a copy of 1x1 weights
		shape, _ := t.Infer([]array.Type{n.Type})
		return n.Reshape(shape.Shape...)
	}
	return Apply(t, n)
}

// Slice keeps size elements of an axis, step apart, from start on.
func (n *Node) Slice(axis, start, size, step int) *Node {
	if size <= 1 {
		step = 1
	}
	if start == 0 && step == 1 && size > 0 && size == n.Size(axis) {
		return n
	}
	return Apply(op.Slice{Axis: n.Axis(axis), Start: start, Size: size, Step: step}, n)
}

// Broadcast repeats n to fill a shape, as NumPy does.
func (n *Node) Broadcast(shape ...int) *Node {
	n = n.WithRank(len(shape))
	if slices.Equal(n.Shape, shape) {
		return n
	}
	return Apply(op.Broadcast{Shape: slices.Clone(shape)}, n)
}

// Concat joins nodes along an axis.
func Concat(axis int, nodes ...*Node) *Node {
	if len(nodes) == 0 {
		return Failf("concat needs at least one tensor")
	}
	joined := Apply(op.Concat{Axis: nodes[0].Axis(axis)}, slices.Clone(nodes)...)
	if len(nodes) == 1 && joined.Err == nil {
		return nodes[0]
	}
	return joined
}

// Pad surrounds n with a value, which has one element. There is an amount before and after each axis.
func (n *Node) Pad(before, after []int, value *Node) *Node {
	padded := Apply(op.Pad{Before: slices.Clone(before), After: slices.Clone(after)}, n, value)
	if padded.Err == nil && padded.Type.Equal(n.Type) {
		return n
	}
	return padded
}

// Take picks along an axis, which the axes of indexes replace.
func (n *Node) Take(axis int, indexes *Node) *Node {
	axis = n.Axis(axis)
	taken := n.takeList(axis, indexes.ReshapeTo(Fixed(-1)))
	if taken.Err != nil {
		return taken
	}
	sizes := n.Sizes()
	return taken.ReshapeTo(slices.Concat(sizes[:axis], indexes.Sizes(), sizes[axis+1:])...)
}

func (n *Node) takeList(axis int, list *Node) *Node {
	if !n.SizeOf(axis).IsFixed() {
		return n.takeOne(axis, list)
	}
	taken := Apply(op.Take{Axis: axis}, n, list)
	value, err := list.Value()
	if taken.Err == nil && err == nil && !n.IsConst() && list.DType != array.Uint64 {
		return n.pick(axis, value.Ints())
	}
	return taken
}

// pick is Take for known indexes. They are checked now, and become a Slice if they are evenly spaced.
func (n *Node) pick(axis int, indexes []int) *Node {
	even := len(indexes) > 0
	for i, index := range indexes {
		var err error
		indexes[i], err = op.Index(int64(index), n.Shape[axis])
		if err != nil {
			return Failf("take of %v: %w", n.Type, err)
		}
		even = even && (i < 2 || indexes[i]-indexes[i-1] == indexes[1]-indexes[0])
	}
	if even {
		return n.Slice(axis, indexes[0], len(indexes), indexes[min(1, len(indexes)-1)]-indexes[0])
	}
	return Apply(op.Take{Axis: axis}, n, Ints(indexes...))
}
