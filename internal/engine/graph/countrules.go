package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// applyCounted is Apply, for arguments of which some are counted, and whose capacities suit the operation.
// It holds each primitive's rule for counts.
func applyCounted(o op.Op, args []*Node) *Node {
	if sizes := applyToSizes(o, args); sizes != nil {
		return sizes
	}
	x := args[0]
	hasCountedAxis := func(n *Node) bool { return !AllFixed(n.Sizes()...) }
	if !slices.ContainsFunc(args, hasCountedAxis) {
		return applyToPlain(o, args...)
	}
	switch o := o.(type) {
	case op.Unary, op.Binary, op.Where, op.Cast, op.Identity, op.Quantize, op.Dequantize:
		return elementwiseCounted(o, args)
	case op.Reshape:
		return x.reshapeKeepingCounts(o.Shape)
	case op.Transpose:
		return transposeCounted(o, x)
	case op.Broadcast:
		return applyAlong(o, nil, x)
	case op.Slice:
		return applyAlong(o, []int{o.Axis}, x)
	case op.Take:
		return takeCounted(o, x, args[1])
	case op.Concat:
		return concatCounted(o, args)
	case op.Pad:
		return padCounted(o, x, args[1])
	case op.Reduce:
		if x.extents()[o.Axis].runs > 1 {
			return reduceRuns(o, x)
		}
		return reduceCounted(o, x, o.Axis, x.neutral(o.With))
	case op.ArgMax:
		if x.extents()[o.Axis].runs == 1 {
			return reduceCounted(o, x, o.Axis, x.lowest())
		}
	case op.MatMul:
		return matMulCounted(x, args[1])
	case op.Conv:
		return slideCounted(o, o.Window, args)
	case op.MaxPool:
		return slideCounted(o, o.Window, args)
	}
	return Fail(ErrCannotCount)
}

func applyToPlain(o op.Op, args ...*Node) *Node {
	plain := make([]*Node, len(args))
	for i, arg := range args {
		plain[i] = arg.plain()
	}
	return Apply(o, plain...)
}

// applyAlong is for an operation that needs some axes to be fixed, and leaves the counted ones as they are.
func applyAlong(o op.Op, axes []int, args ...*Node) *Node {
	y := applyToPlain(o, append([]*Node{args[0].WithFixed(axes...)}, args[1:]...)...)
	extents := y.extents()
	for axis, e := range args[0].extents() {
		if e.isCounted() && y.Err == nil {
			extents[axis] = e
		}
	}
	return y.withExtents(extents)
}

// broadcastExtents returns the extents of the first so many axes of nodes that broadcast together.
// It reports false if their real sizes may differ.
func broadcastExtents(axes int, nodes ...*Node) (extents []extent, ok bool) {
	extents = slices.Repeat([]extent{extentOf(Fixed(1))}, axes)
	for _, n := range nodes {
		for axis, e := range n.extents()[:axes] {
			e.isZeroed = false
			if extents[axis].count.Is(1) {
				extents[axis] = e
			} else if !e.count.Is(1) && !e.matches(extents[axis]) {
				return nil, false
			}
		}
	}
	return extents, true
}

func elementwiseCounted(o op.Op, args []*Node) *Node {
	extents, ok := broadcastExtents(args[0].Rank(), args...)
	if !ok {
		return Fail(ErrCannotCount)
	}
	return applyToPlain(o, args...).withExtents(extents)
}

func transposeCounted(t op.Transpose, x *Node) *Node {
	before, after := x.extents(), x.extents()
	for i, axis := range t.Order {
		after[i] = before[axis]
	}
	return x.plain().Transpose(t.Order...).withExtents(after)
}

// takeCounted takes along a fixed axis, by indexes that may be counted.
func takeCounted(t op.Take, x, indexes *Node) *Node {
	e := indexes.extents()[0]
	e.isZeroed = false
	inRange := indexes.masked(0, indexes.Like(0))
	return applyAlong(t, []int{t.Axis}, x, inRange).withExtent(t.Axis, e)
}

// concatCounted joins the parts one at a time. Each goes where the real elements of those before it end.
func concatCounted(c op.Concat, parts []*Node) *Node {
	joined := parts[0]
	for _, part := range parts[1:] {
		extents, next := joined.extents(), part.extents()
		for axis, e := range extents {
			if axis == c.Axis && e.runs*next[axis].runs > 1 || axis != c.Axis && !e.matches(next[axis]) {
				return Fail(ErrCannotCount)
			}
			extents[axis].isZeroed = false
		}
		start, length := joined.SizeOf(c.Axis), part.SizeOf(c.Axis)
		extents[c.Axis].count = start.Plus(length)
		if start.IsFixed() {
			joined = applyToPlain(c, joined, part).withExtents(extents)
		} else {
			room, isZeroed := joined.withRoom(c.Axis, length.Most())
			extents[c.Axis].isZeroed = isZeroed && length.IsFixed()
			places := Iota(length.Most()).Add(start.Node())
			joined = Apply(op.Put{Axis: c.Axis}, room, places, part.plain()).withExtents(extents)
		}
		if joined.Err != nil {
			break
		}
	}
	return joined
}

// withRoom returns the plain node with so many zeros after an axis. If its storage has just that many, it is that.
// It also reports whether the padding before those holds zeros too.
func (n *Node) withRoom(axis, zeros int) (room *Node, isZeroed bool) {
	storage := n.counts.storage
	if storage != nil && slices.Equal(storage.Shape, n.Shape.With(axis, n.Shape[axis]+zeros)) {
		return storage.plain(), true
	}
	none := make(array.Shape, n.Rank())
	return n.plain().Pad(none, none.With(axis, zeros), n.Like(0)), n.extents()[axis].isZeroed
}

// padCounted fills the padding of a counted axis too, as the border that follows the real elements lies there.
func padCounted(p op.Pad, x, value *Node) *Node {
	extents := x.extents()
	for axis, e := range extents {
		border := p.Before[axis] + p.After[axis]
		if border > 0 && e.runs > 1 {
			return Fail(ErrCannotCount)
		}
		if p.After[axis] > 0 {
			x = x.masked(axis, value)
		}
		extents[axis] = extent{count: e.count.Plus(Fixed(border)), runs: e.runs}
	}
	return x.plain().Pad(p.Before, p.After, value.plain()).withExtents(extents)
}

func reduceCounted(o op.Op, x *Node, axis int, neutral *Node) *Node {
	extents, _ := broadcastExtents(x.Rank(), x)
	extents[axis] = extentOf(Fixed(1))
	return applyToPlain(o, x.masked(axis, neutral)).withExtents(extents)
}

// reduceRuns reduces each run of an axis, and then their results. The mask is then as short as a run.
func reduceRuns(r op.Reduce, x *Node) *Node {
	e := x.extents()[r.Axis]
	extents := slices.Replace(x.extents(), r.Axis, r.Axis+1, extentOf(Fixed(e.runs)), extentOf(e.count))
	return x.reshapeToExtents(extents).Reduce(r.With, r.Axis+1).Squeeze(r.Axis+1).Reduce(r.With, r.Axis)
}

// matMulCounted zeroes the padding of both sides of the inner axis, as zero times NaN is not zero.
func matMulCounted(a, b *Node) *Node {
	down, across := a.Rank()-2, a.Rank()-1
	left, right := a.extents(), b.extents()
	extents, ok := broadcastExtents(down, a, b)
	if !ok || !left[across].matches(right[down]) {
		return Fail(ErrCannotCount)
	}
	rows, columns := left[down], right[across]
	rows.isZeroed, columns.isZeroed = false, false
	product := applyToPlain(op.MatMul{}, a.masked(across, a.Like(0)), b.masked(down, b.Like(0)))
	return product.withExtents(append(extents, rows, columns))
}

// slideCounted is for a convolution or a pool. A window never passes the edge, so no real result sees the padding.
func slideCounted(o op.Op, w op.Window, args []*Node) *Node {
	x := args[0].WithFixed(3)
	if x.Err != nil || AnyCounted(args[1:]...) {
		return Fail(ErrCannotCount)
	}
	y := applyToPlain(o, args...)
	extents, _ := broadcastExtents(3, x)
	for i := range 2 {
		span := (w.Size[i]-1)*w.Dilation[i] + 1
		room := x.SizeOf(1 + i).Minus(Fixed(span))
		if room.Least() < 0 || extents[1+i].runs > 1 {
			return Fail(ErrCannotCount)
		}
		extents[1+i].count = room.Over(w.Stride[i]).Plus(Fixed(1))
	}
	return y.withExtents(append(extents, extentOf(Fixed(y.Size(3)))))
}
