package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// HasAxis reports whether there is such an axis, which may count from the end.
func (n *Node) HasAxis(axis int) bool { return -n.Rank() <= axis && axis < n.Rank() }

// lacking returns an error node if n is one or lacks one of the axes, and else nil.
func (n *Node) lacking(axes ...int) *Node {
	if n.Err != nil {
		return n
	}
	for _, axis := range axes {
		if !n.HasAxis(axis) {
			return Failf("%v has no axis %d", n.Type, axis)
		}
	}
	return nil
}

// AxesFrom lists the axes from first to the last. It always holds first, unless that is the rank,
// so that an operation refuses one that is out of range.
func (n *Node) AxesFrom(first int) []int {
	if first != n.Rank() && !n.HasAxis(first) {
		return []int{first}
	}
	var axes []int
	for axis := n.Axis(first); axis < n.Rank(); axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// SqueezeAxes removes axes of size 1. One may be named twice.
func (n *Node) SqueezeAxes(axes ...int) *Node {
	if failed := n.lacking(axes...); failed != nil {
		return failed
	}
	out := n
	for axis := n.Rank() - 1; axis >= 0; axis-- {
		if slices.Contains(axes, axis) || slices.Contains(axes, axis-n.Rank()) {
			out = out.Squeeze(axis)
		}
	}
	return out
}

// SqueezeAll removes every axis of size 1.
func (n *Node) SqueezeAll() *Node {
	return n.Reshape(slices.DeleteFunc(slices.Clone(n.Shape), func(size int) bool { return size == 1 })...)
}

// SwapAxes exchanges two axes.
func (n *Node) SwapAxes(a, b int) *Node {
	if failed := n.lacking(a, b); failed != nil {
		return failed
	}
	order := n.AxesFrom(0)
	order[n.Axis(a)], order[n.Axis(b)] = n.Axis(b), n.Axis(a)
	return n.Transpose(order...)
}

// MoveAxis moves one axis to another place, and keeps the order of the rest.
func (n *Node) MoveAxis(from, to int) *Node {
	if failed := n.lacking(from, to); failed != nil {
		return failed
	}
	from, to = n.Axis(from), n.Axis(to)
	return n.Transpose(slices.Insert(slices.Delete(n.AxesFrom(0), from, from+1), to, from)...)
}

// Along reshapes a list so that it broadcasts along one axis of x.
func (n *Node) Along(x *Node, axis int) *Node {
	if failed := x.lacking(axis); failed != nil {
		return failed
	}
	return n.Reshape(array.Shape(slices.Repeat([]int{1}, x.Rank())).With(x.Axis(axis), n.Len())...)
}

// Stack joins nodes of one shape along a new axis.
func Stack(axis int, nodes ...*Node) *Node {
	layers := make([]*Node, len(nodes))
	for i, n := range nodes {
		layers[i] = n.Unsqueeze(axis)
	}
	return Concat(axis, layers...)
}

// Tile repeats the whole of n along each axis.
func (n *Node) Tile(repeats ...int) *Node {
	if n.Err == nil && len(repeats) != n.Rank() {
		return Failf("cannot tile %v by %v", n.Type, repeats)
	}
	for axis, times := range repeats {
		if n.Err != nil || times == 1 {
			continue
		}
		outer, size, inner := n.Shape.Around(axis)
		repeated := n.Reshape(outer, 1, size*inner).Broadcast(outer, times, size*inner)
		n = repeated.Reshape(n.Shape.With(axis, size*times)...)
	}
	return n
}
