package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// TakeAt picks by one tensor of indexes for each of the leading axes. They broadcast against each other,
// and their shape replaces those axes. Negative indexes count from the end.
func (n *Node) TakeAt(indexes ...*Node) *Node {
	if failed := Failed(append([]*Node{n}, indexes...)...); failed != nil {
		return failed
	}
	if len(indexes) > n.Rank() {
		return Failf("%v has fewer than %d axes", n.Type, len(indexes))
	}
	flat := Scalar(array.Int64, 0)
	for axis, index := range indexes {
		// Looking each index up checks it against its own axis, and resolves a negative one.
		size := n.Shape[axis]
		flat = flat.Mul(flat.Like(float64(size))).Add(Iota(size).Take(0, index))
	}
	leading, rest := n.Shape[:len(indexes)], n.Shape[len(indexes):]
	return n.Reshape(slices.Concat([]int{leading.Len()}, rest)...).Take(0, flat)
}

// TakeAlong picks along an axis by indexes of the same rank, each for its own position on the other axes.
func (n *Node) TakeAlong(axis int, indexes *Node) *Node {
	if failed := n.lacking(axis); failed != nil {
		return failed
	}
	if indexes.Err == nil && indexes.Rank() != n.Rank() {
		return Failf("the indexes %v do not have the rank of %v", indexes.Type, n.Type)
	}
	positions := indexes.positions(n.Rank())
	positions[n.Axis(axis)] = indexes
	return n.TakeAt(positions...)
}

// positions returns the coordinates along each of the first count axes, ready to broadcast against n.
func (n *Node) positions(count int) []*Node {
	positions := make([]*Node, count)
	for axis := range positions {
		positions[axis] = Iota(n.Size(axis)).Along(n, axis)
	}
	return positions
}

// TakePoints picks by the coordinates along the last axis of points. The first batch axes of n
// and of points go in step.
func (n *Node) TakePoints(points *Node, batch int) *Node {
	if failed := Failed(n, points); failed != nil {
		return failed
	}
	depth := points.Size(-1)
	if batch < 0 || batch >= points.Rank() || depth < 1 || batch+depth > n.Rank() {
		return Failf("%v with %d batch axes does not hold points of %v", points.Type, batch, n.Type)
	}
	coordinates := make([]*Node, depth)
	for i := range coordinates {
		coordinates[i] = points.Slice(-1, i, 1, 1).Squeeze(-1)
	}
	return n.TakeAt(append(coordinates[0].positions(batch), coordinates...)...)
}

// Put returns n with updates put into the elements that choose picks from a tensor of n's shape.
// The axis of how means nothing.
func (n *Node) Put(how op.Put, updates *Node, choose func(*Node) *Node) *Node {
	if failed := Failed(n, updates); failed != nil {
		return failed
	}
	chosen := choose(Iota(n.Len()).Reshape(n.Shape...))
	if chosen.Err == nil && !slices.Equal(chosen.Shape, updates.Shape) {
		return Failf("the updates %v do not have the shape %v", updates.Type, chosen.Shape)
	}
	how.Axis = 0
	flat := Apply(how, n.Reshape(n.Len()), chosen.Reshape(chosen.Len()), updates.Reshape(updates.Len()))
	return flat.Reshape(n.Shape...)
}

// PutPoints is Put for what TakePoints picks, with no batch axes. It moves whole slices at a time.
func (n *Node) PutPoints(how op.Put, updates, points *Node) *Node {
	if failed := Failed(n, updates, points); failed != nil {
		return failed
	}
	depth := min(points.Size(-1), n.Rank())
	leading, rest := n.Shape[:depth], n.Shape[depth:]
	rows := Iota(leading.Len()).Reshape(leading...).TakePoints(points, 0)
	if want := slices.Concat(rows.Shape, rest); rows.Err == nil && !slices.Equal(updates.Shape, want) {
		return Failf("the updates %v do not have the shape %v", updates.Type, want)
	}
	how.Axis = 0
	matrix := n.Reshape(leading.Len(), rest.Len())
	newRows := updates.Reshape(rows.Len(), rest.Len())
	return Apply(how, matrix, rows.Reshape(rows.Len()), newRows).Reshape(n.Shape...)
}

// Replace is Put without combining. Of several updates to one element, the last holds.
func (n *Node) Replace(updates *Node, choose func(*Node) *Node) *Node {
	return n.Put(op.Put{}, updates, choose)
}
