package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// TakeRows returns each node's rows, along its first axis, at the indexes. It is the second half of threshold pushdown:
// once an early test has left few rows, only those are computed.
//
// It moves the Take back through every operation in which a row depends only on the same row of its arguments:
//
//	take(exp(reshape(conv1x1(conv3x3(x)))))   becomes   exp(reshape(conv1x1(take(conv3x3(x)))))
//
// It stops at the 3x3 convolution, where a pixel needs its neighbours. It also stops at the nodes in computedInFull,
// as picking their rows is cheaper than computing them again.
func TakeRows(nodes []*graph.Node, indexes *graph.Node, computedInFull map[*graph.Node]bool) []*graph.Node {
	t := newRowTaker(indexes, computedInFull)
	taken := make([]*graph.Node, len(nodes))
	for i, n := range nodes {
		taken[i] = t.take(n, span{0, 1})
	}
	return taken
}

// A rowTaker takes the same rows from any tensor. A span says on which of the tensor's axes the rows lie.
type rowTaker struct {
	indexes        *graph.Node
	computedInFull map[*graph.Node]bool
	taken          map[rowsOf]*graph.Node
	parts          map[rowRange]*rowTaker // for the parts of concatenations
}

type rowsOf struct {
	node *graph.Node
	axes span
}

// A rowRange is the rows that one part of a concatenation holds.
type rowRange struct{ start, size int }

func newRowTaker(indexes *graph.Node, computedInFull map[*graph.Node]bool) *rowTaker {
	return &rowTaker{
		indexes:        indexes,
		computedInFull: computedInFull,
		taken:          map[rowsOf]*graph.Node{},
		parts:          map[rowRange]*rowTaker{},
	}
}

// take returns n with the span cut down to the rows.
func (t *rowTaker) take(n *graph.Node, s span) *graph.Node {
	key := rowsOf{n, s}
	if rows := t.taken[key]; rows != nil {
		return rows
	}
	var rows *graph.Node
	if n.Op != nil && (!t.computedInFull[n] || isView(n)) {
		rows = t.takeEarlier(n, s)
	}
	if rows == nil {
		outer, size, inner := s.around(n.Shape)
		rows = graph.Apply(op.Take{Axis: 1}, n.Reshape(outer, size, inner), t.indexes)
	}
	rows = rows.Reshape(s.resized(n.Shape, t.indexes.Len())...)
	t.taken[key] = rows
	return rows
}

// takeEarlier does n's operation on the rows of its arguments. It returns nil if a row needs more than its own.
func (t *rowTaker) takeEarlier(n *graph.Node, s span) *graph.Node {
	switch o := n.Op.(type) {
	case op.Unary, op.Cast, op.Binary, op.Where, op.Quantize:
		return t.takeFromEachArg(n, s)
	case op.Dequantize:
		if !n.IsScaledProduct() {
			return t.takeFromEachArg(n, s)
		}
		// An integer product's kernel dequantises its own sums, so the Take must pass both or neither.
		product := n.Args[0]
		if !t.computedInFull[product] && t.takeEarlier(product, s) != nil {
			return t.takeFromEachArg(n, s)
		}
	case op.LookUp:
		return withArgs(n, t.take(n.Args[0], s))
	case op.Concat:
		if s.holds(o.Axis) {
			return t.takeFromParts(n, s, o.Axis)
		}
		return t.takeFromEachArg(n, s)
	case op.Reshape:
		if axes, ok := s.inArgument(n); ok {
			return t.take(n.Args[0], axes)
		}
	case op.Transpose:
		if axes, ok := s.inArgument(n); ok {
			return t.take(n.Args[0], axes).Transpose(o.Order...)
		}
	case op.Slice:
		return t.takeFromFirstArg(n, s, o.Axis)
	case op.Reduce:
		return t.takeFromFirstArg(n, s, o.Axis)
	case op.ArgMax:
		return t.takeFromFirstArg(n, s, o.Axis)
	case op.Take:
		return t.takeFromFirstArg(n, s, o.Axis)
	case op.Conv:
		if isPointwise(o) {
			return t.takeFromFirstArg(n, s, channelAxis)
		}
	case op.IntegerConv:
		if isPointwise(o.Conv) {
			return t.takeFromFirstArg(n, s, channelAxis)
		}
	case op.MatMul, op.IntegerMatMul:
		matrices := n.Args[1].Shape[:n.Rank()-2].Len()
		if matrices == 1 { // every row is multiplied by the same one
			return t.takeFromFirstArg(n, s, n.Rank()-1)
		}
	}
	return nil
}

func isPointwise(c op.Conv) bool { return c.Size == [2]int{1, 1} && c.Stride == [2]int{1, 1} }

// takeFromFirstArg is takeEarlier for an operation that works along one axis of its first argument.
// It returns nil if the rows lie on that axis.
func (t *rowTaker) takeFromFirstArg(n *graph.Node, s span, axis int) *graph.Node {
	if s.holds(axis) {
		return nil
	}
	return withArgs(n, t.take(n.Args[0], s))
}

// takeFromEachArg is takeEarlier for an operation whose arguments all have the result's rows, or broadcast to them.
func (t *rowTaker) takeFromEachArg(n *graph.Node, s span) *graph.Node {
	args := slices.Clone(n.Args)
	for i, arg := range args {
		if _, size, _ := s.around(arg.Shape); size <= 1 { // it is the same for every row
			continue
		}
		// It may vary along only some of the span's axes, as the x offsets of a grid do.
		withAllRows := slices.Concat(arg.Shape[:s.first], n.Shape[s.first:s.end], arg.Shape[s.end:])
		args[i] = t.take(arg.Broadcast(withAllRows...), s)
	}
	return graph.Apply(n.Op, args...)
}

// takeFromParts is takeEarlier for a concatenation of rows, such as that of a detector's three grids.
//
// Which part an index falls in is known only when the program runs. So it takes every index from every part, clamped to
// that part's rows, and then chooses. For a of 6400 rows, and b of 1600:
//
//	take(concat(a, b), i)   becomes   where(i < 6400, take(a, clamp(i)), take(b, clamp(i - 6400)))
//
// That pays only if it saves some computing. If the parts are merely copied, it returns nil.
func (t *rowTaker) takeFromParts(n *graph.Node, s span, axis int) *graph.Node {
	if n.Shape[s.first:axis].Len() > 1 { // the rows of the parts are interleaved
		return nil
	}
	var rows *graph.Node // from the parts so far
	savesWork := false
	start := 0
	for _, part := range n.Args {
		_, size, _ := s.around(part.Shape)
		if size <= 1 {
			return nil
		}
		fromPart := t.within(rowRange{start, size}).take(part, s)
		savesWork = savesWork || !onlyMoves(fromPart)
		if start == 0 {
			rows = fromPart
		} else {
			isInEarlierPart := t.indexes.Less(t.indexes.Like(float64(start)))
			rows = isInEarlierPart.Along(fromPart, s.first).Where(rows, fromPart)
		}
		start += size
	}
	if !savesWork {
		return nil
	}
	return rows
}

// within returns the taker for a range of the rows: its indexes count from the start of that, and are clamped to it.
func (t *rowTaker) within(r rowRange) *rowTaker {
	if t.parts[r] == nil {
		shifted := t.indexes.Sub(t.indexes.Like(float64(r.start)))
		t.parts[r] = newRowTaker(shifted.Clamp(0, float64(r.size-1)), t.computedInFull)
	}
	return t.parts[r]
}

// onlyMoves reports whether n is no more than Takes, viewed and joined.
func onlyMoves(n *graph.Node) bool {
	switch n.Op.(type) {
	case op.Take:
		return true
	case op.Concat, op.Viewer:
		computes := func(arg *graph.Node) bool { return !onlyMoves(arg) }
		return !slices.ContainsFunc(n.Args, computes)
	}
	return false
}
