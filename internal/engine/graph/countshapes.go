package graph

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// These are the movements whose sizes may be counted. With fixed sizes, each is the plain function that it names.

// ReshapeTo is Reshape.
func (n *Node) ReshapeTo(sizes ...Size) *Node {
	if n.Err != nil || AllFixed(n.Sizes()...) && AllFixed(sizes...) {
		return n.Reshape(capacities(sizes)...)
	}
	extents, ok := regroup(n.extents(), n.withRest(sizes))
	if !ok {
		return Fail(ErrCannotCount)
	}
	return n.reshapeToExtents(extents)
}

func (n *Node) reshapeToExtents(extents []extent) *Node {
	shape := make([]int, len(extents))
	for axis, e := range extents {
		shape[axis] = e.runs * e.count.Most()
	}
	return n.plain().Reshape(shape...).withExtents(extents)
}

// withRest guesses the size that a -1 stands for, from the capacities. It is left to regroup to check that.
func (n *Node) withRest(sizes []Size) []Size {
	at := slices.IndexFunc(sizes, func(s Size) bool { return s.Is(-1) })
	if at < 0 {
		return sizes
	}
	sizes = slices.Clone(sizes)
	sizes[at] = Fixed(1)
	rest := n.Len() / max(capacities(sizes).Len(), 1)
	sizes[at] = Fixed(rest)
	if counted := countedAmong(n.Sizes()); len(counted) > len(countedAmong(sizes)) {
		source := counted[len(countedAmong(sizes[:at]))]
		sizes[at], _ = source.Times(rest).dividedBy(source.Most())
	}
	return sizes
}

func countedAmong(sizes []Size) []Size { return slices.DeleteFunc(slices.Clone(sizes), Size.IsFixed) }

// regroup returns the extents of a reshape's result. It reports false unless each real element lies, padding and all,
// where the new sizes want it.
//
// The fixed axes after a counted one only lengthen it: [n, 8, 36] lies as [288n] does. Those before it become its runs.
// So it goes from the last axis to the first, and pairs the counted axes of the two shapes off.
func regroup(from []extent, sizes []Size) (to []extent, ok bool) {
	if slices.ContainsFunc(sizes, func(s Size) bool { return s.Least() < 1 }) {
		return nil, false
	}
	to = extentsOf(sizes)
	source, target := len(from), len(to)
	sourceInner, targetInner := 1, 1 // the elements in the fixed axes since the last pair
	for {
		source, sourceInner = previousCounted(from, source, sourceInner)
		target, targetInner = previousCounted(to, target, targetInner)
		if source < 0 || target < 0 {
			return to, source == target && sourceInner == targetInner
		}
		run := from[source].count.Times(sourceInner)
		count, divides := run.dividedBy(targetInner)
		if !divides || run.Most() == 0 {
			return nil, false
		}
		runs := sizes[target].Most() / count.Most()
		if !count.Times(runs).Equal(sizes[target]) {
			return nil, false
		}
		to[target] = extent{count: count, runs: runs}
		sourceInner, targetInner = from[source].runs, runs
	}
}

// previousCounted returns the last counted axis before one, or -1. It multiplies inner by the sizes that it passes.
func previousCounted(extents []extent, axis, inner int) (int, int) {
	for axis--; axis >= 0 && !extents[axis].isCounted(); axis-- {
		inner *= extents[axis].count.Most()
	}
	return axis, inner
}

// reshapeKeepingCounts is for a shape of capacities, in which each counted axis stays whole.
func (n *Node) reshapeKeepingCounts(shape array.Shape) *Node {
	extents := extentsOf(FixedSizes(shape...))
	for axis, e := range n.extents() {
		if !e.isCounted() {
			continue
		}
		isSameAxis := func(at int) bool {
			return shape[at] == n.Shape[axis] && shape[:at].Len() == n.Shape[:axis].Len()
		}
		at := 0
		for at < len(shape) && !isSameAxis(at) {
			at++
		}
		if at == len(shape) || n.Len() == 0 {
			return Fail(ErrCannotCount)
		}
		extents[at] = e
	}
	return n.reshapeToExtents(extents)
}

// BroadcastTo is Broadcast.
func (n *Node) BroadcastTo(sizes ...Size) *Node {
	n = n.WithRank(len(sizes))
	if n.Err != nil || AllFixed(n.Sizes()...) && AllFixed(sizes...) {
		return n.Broadcast(capacities(sizes)...)
	}
	extents := extentsOf(sizes)
	for axis, e := range n.extents() {
		if axis >= len(sizes) || !e.count.Is(1) && !e.matches(extents[axis]) {
			return Fail(ErrCannotCount)
		}
	}
	return n.plain().Broadcast(capacities(sizes)...).withExtents(extents)
}

// IotaTo is Iota.
func IotaTo(size Size) *Node { return Iota(size.Most()).withExtents([]extent{extentOf(size)}) }

// BetweenSizes is Between. Counts are carried only forwards.
func (n *Node) BetweenSizes(axis int, start, end Size, step int) *Node {
	size := n.SizeOf(axis)
	if !n.HasAxis(axis) || AllFixed(size, start, end) {
		return n.Between(axis, start.Most(), end.Most(), step)
	}
	axis = n.Axis(axis)
	start, hasStart := clipped(start, size)
	end, hasEnd := clipped(end, size)
	span := end.Minus(start)
	if !hasStart || !hasEnd || span.Least() < 1 || step < 1 || step > largestCapacity || n.extents()[axis].runs > 1 {
		return Fail(ErrCannotCount)
	}
	length := span.Steps(step)
	whole := n.withExtent(axis, extentOf(Fixed(n.Shape[axis])))
	if start.IsFixed() {
		return whole.Slice(axis, start.Most(), length.Most(), step).withExtent(axis, extentOf(length))
	}
	places := Iota(length.Most()).Mul(Ints(step)).Add(start.Node())
	return whole.Take(axis, places.Min(Ints(n.Shape[axis]-1))).withExtent(axis, extentOf(length))
}

// clipped resolves a position on an axis, as Between does. It reports false if how to do that depends on a count.
func clipped(at, size Size) (_ Size, ok bool) {
	if at.IsFixed() { // exporters write the greatest integer for "to the end"
		at = Fixed(min(max(at.constant, math.MinInt32), math.MaxInt32))
	}
	if at.Most() < 0 {
		at = at.Plus(size)
	} else if at.Least() < 0 {
		return at, false
	}
	switch rest := size.Minus(at); {
	case at.Most() <= 0:
		return Fixed(0), true
	case rest.Most() <= 0:
		return size, true
	default:
		return at, at.Least() >= 0 && rest.Least() >= 0
	}
}

// takeOne picks the element of a counted axis at a known index, such as the first or the last. It keeps the axis.
func (n *Node) takeOne(axis int, index *Node) *Node {
	indexes, isKnown := index.AsSizes()
	if !isKnown || len(indexes) != 1 {
		return Fail(ErrCannotCount)
	}
	at, size := indexes[0], n.SizeOf(axis)
	if at.Most() < 0 {
		at = at.Plus(size)
	}
	if at.Least() < 0 || size.Minus(at).Least() < 1 {
		return Fail(ErrCannotCount)
	}
	return n.BetweenSizes(axis, at, at.Plus(Fixed(1)), 1)
}
