package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// TakeRows returns each node's rows, along its first axis, at the indexes. It takes them as early as it can, so that
// what works row by row computes no others. What is to be computed whole anyway is left so.
func TakeRows(nodes []*graph.Node, indexes *graph.Node, whole map[*graph.Node]bool) []*graph.Node {
	r := newRows(indexes, whole)
	taken := make([]*graph.Node, len(nodes))
	for i, n := range nodes {
		taken[i] = r.of(n, span{0, 1})
	}
	return taken
}

// rows takes the same rows from any tensor.
type rows struct {
	indexes *graph.Node
	whole   map[*graph.Node]bool
	done    map[request]*graph.Node
	parts   map[span]*rows // for each stretch of the rows that one part of a concatenation holds
}

type request struct {
	node *graph.Node
	span
}

func newRows(indexes *graph.Node, whole map[*graph.Node]bool) *rows {
	return &rows{indexes, whole, map[request]*graph.Node{}, map[span]*rows{}}
}

// of returns n with the span cut down to the rows.
func (r *rows) of(n *graph.Node, s span) *graph.Node {
	taken := r.done[request{n, s}]
	if taken != nil {
		return taken
	}
	outer, size, inner := s.around(n.Shape)
	if n.Op != nil && (!r.whole[n] || isView(n)) {
		taken = r.earlier(n, s)
	}
	if taken == nil {
		taken = graph.Apply(op.Take{Axis: 1}, n.Reshape(outer, size, inner), r.indexes)
	}
	r.done[request{n, s}] = taken.Reshape(s.resized(n.Shape, r.indexes.Len())...)
	return r.done[request{n, s}]
}

// earlier does n's operation on its arguments' rows, or returns nil if a row needs more than its own.
func (r *rows) earlier(n *graph.Node, s span) *graph.Node {
	first := func(axis int) *graph.Node {
		if s.holds(axis) {
			return nil
		}
		return graph.Apply(n.Op, slices.Concat([]*graph.Node{r.of(n.Args[0], s)}, n.Args[1:])...)
	}
	switch o := n.Op.(type) {
	case op.Unary, op.Cast, op.Binary, op.Where, op.Quantize:
		return r.each(n, s)
	case op.Dequantize:
		// An integer product's kernel dequantises its own sums, so the two stay together.
		if !n.IsScaledProduct() || !r.whole[n.Args[0]] && r.earlier(n.Args[0], s) != nil {
			return r.each(n, s)
		}
	case op.LookUp:
		return withArgs(n, r.of(n.Args[0], s))
	case op.Concat:
		if s.holds(o.Axis) {
			return r.fromParts(n, s, o.Axis)
		}
		return r.each(n, s)
	case op.Reshape:
		if before, ok := s.before(n); ok {
			return r.of(n.Args[0], before)
		}
	case op.Transpose:
		if before, ok := s.before(n); ok {
			return r.of(n.Args[0], before).Transpose(o.Order...)
		}
	case op.Slice:
		return first(o.Axis)
	case op.Reduce:
		return first(o.Axis)
	case op.ArgMax:
		return first(o.Axis)
	case op.Take:
		return first(o.Axis)
	case op.Conv:
		if isPointwise(o) {
			return first(3)
		}
	case op.IntegerConv:
		if isPointwise(o.Conv) {
			return first(3)
		}
	case op.MatMul, op.IntegerMatMul:
		if n.Args[1].Shape[:n.Rank()-2].Len() == 1 {
			return first(n.Rank() - 1)
		}
	}
	return nil
}

func isPointwise(c op.Conv) bool { return c.Size == [2]int{1, 1} && c.Stride == [2]int{1, 1} }

func (r *rows) each(n *graph.Node, s span) *graph.Node {
	args := slices.Clone(n.Args)
	for i, arg := range args {
		if _, size, _ := s.around(arg.Shape); size > 1 {
			args[i] = r.of(arg.Broadcast(slices.Concat(arg.Shape[:s.first], n.Shape[s.first:s.end], arg.Shape[s.end:])...), s)
		}
	}
	return graph.Apply(n.Op, args...)
}

// fromParts takes every index, within bounds, from every part of a concatenation, and chooses afterwards.
// That pays only if something is then left to compute.
func (r *rows) fromParts(n *graph.Node, s span, axis int) (taken *graph.Node) {
	if n.Shape[s.first:axis].Len() > 1 {
		return nil
	}
	start, computes := 0, false
	for _, part := range n.Args {
		_, size, _ := s.around(part.Shape)
		if size <= 1 {
			return nil
		}
		stretch := span{start, start + size}
		if r.parts[stretch] == nil {
			r.parts[stretch] = newRows(r.indexes.Sub(r.indexes.Like(float64(start))).Clamp(0, float64(size-1)), r.whole)
		}
		own := r.parts[stretch].of(part, s)
		if computes = computes || !onlyMoves(own); start > 0 {
			own = r.indexes.Less(r.indexes.Like(float64(start))).Along(own, s.first).Where(taken, own)
		}
		taken, start = own, start+size
	}
	if !computes {
		return nil
	}
	return taken
}

func onlyMoves(n *graph.Node) bool {
	if _, joins := n.Op.(op.Concat); joins || isView(n) {
		return !slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return !onlyMoves(arg) })
	}
	_, takes := n.Op.(op.Take)
	return takes
}
