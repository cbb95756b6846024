package graph

import (
	"errors"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// An axis may be counted: its size in the shape is a capacity, of which only so many elements are real as a count says
// at run time. The rest is padding, and may hold anything, NaN too.
//
// A counted node is no part of a graph. It wraps a plain node, and says what its counts are. An operation on it is
// done on the plain node, after whatever it takes to keep the padding out of the result. With n of 8 elements real:
//
//	exp(x)   is   exp(x), with the same count
//	sum(x)   is   sum(where([0, 1, ... 7] < n, x, 0))
//
// So passes and devices know nothing of counts, and one program serves every count up to its capacity.
//
// Go code that reads a node's Shape sees capacities. So a counted node may be given only to functions that are known
// to carry counts, which read Sizes wherever the difference matters. What cannot be carried is ErrCannotCount, and the
// caller then traces again with Exact inputs.

// ErrCannotCount is the error of an operation that needs the exact size of a counted axis.
var ErrCannotCount = errors.New("it needs a size that is not known until the program runs")

// counts is what a counted node knows beyond its type. It has extents or values, and not both.
type counts struct {
	plain   *Node
	extents []extent // one for each axis
	values  []Size   // the elements of a few integers that come from a shape
	storage *Node    // of which plain is the start, if that has zeros to append into
}

// An extent says which elements of an axis are real: the first so many of each of its runs.
//
// There is one run, unless a reshape has merged a counted axis with those before it: [3, n] as one axis is three runs
// of n. Little else than arithmetic, a reduction and a reshape back can be done along such an axis.
type extent struct {
	count    Size // at least 1, unless it is fixed; its Most is the length of a run
	runs     int
	isZeroed bool // the padding is known to hold zeros
}

func extentOf(size Size) extent { return extent{count: size, runs: 1} }

func (e extent) isCounted() bool { return !e.count.IsFixed() }

func (e extent) size() Size { return e.count.Times(e.runs) }

func (e extent) matches(other extent) bool { return e.runs == other.runs && e.count.Equal(other.count) }

// IsCounted reports whether n has a counted axis, or holds the size of one.
func (n *Node) IsCounted() bool { return n.counts != nil }

// AnyCounted reports whether one of some nodes, which may be nil, is counted.
func AnyCounted(nodes ...*Node) bool {
	return slices.ContainsFunc(nodes, func(n *Node) bool { return n != nil && n.IsCounted() })
}

// Counted returns the first elements of an axis: as many as size says.
func (n *Node) Counted(axis int, size Size) *Node {
	if failed := n.WithFixed(axis); failed.Err != nil {
		return failed
	}
	return n.Slice(axis, 0, size.Most(), 1).withExtent(n.Axis(axis), extentOf(size))
}

// ZeroPadded is Counted, for a caller who promises that the rest of the axis holds zeros. That spares masking them.
//
// If the axis is longer than the capacity, a Concat that fills it writes there: see AppendsTo. Only that Concat may
// then rely on the zeros, as anything else may run after it.
func (n *Node) ZeroPadded(axis int, size Size) *Node {
	x := n.Counted(axis, size)
	if !x.IsCounted() {
		return x
	}
	if n.Size(axis) > size.Most() {
		x.counts.storage = n
	} else {
		x.counts.extents[x.Axis(axis)].isZeroed = true
	}
	return x
}

// Padded returns a plain node of a shape, which holds n's real elements and then zeros.
func (n *Node) Padded(shape ...int) *Node {
	if n.Err == nil && len(shape) != n.Rank() {
		return Failf("cannot pad %v to %v", n.Type, shape)
	}
	after := make([]int, len(shape))
	for axis, e := range n.extents() {
		if e.runs > 1 {
			return Fail(ErrCannotCount)
		}
		n = n.masked(axis, n.Like(0))
		after[axis] = shape[axis] - e.count.Most()
	}
	return n.plain().Pad(make([]int, len(shape)), after, n.Like(0))
}

// AppendsTo reports whether a plain node is an input with more elements written into its padding. A program may then
// be given the same memory for both, and moves only the new elements.
func (n *Node) AppendsTo(input *Node) bool {
	_, puts := n.Op.(op.Put)
	return puts && n.Args[0] == input
}

// Exact returns a plain node that holds n's real elements alone. It asks for each count as Known does.
func (n *Node) Exact() *Node {
	exact := n.plain()
	for axis, e := range n.extents() {
		if !e.isCounted() {
			continue
		}
		count, err := e.count.Known()
		if err != nil {
			return Fail(err)
		}
		runs := exact.splitRuns(axis, e).Slice(axis+1, 0, count, 1)
		exact = runs.Reshape(exact.Shape.With(axis, e.runs*runs.Size(axis+1))...)
	}
	return exact
}

// splitRuns makes two axes of one: for its runs, and along each.
func (n *Node) splitRuns(axis int, e extent) *Node {
	return n.Reshape(slices.Insert(n.Shape.With(axis, e.count.Most()), axis, e.runs)...)
}

// WithFixed returns n, or an error node if one of the axes is counted or missing.
func (n *Node) WithFixed(axes ...int) *Node {
	if failed := n.lacking(axes...); failed != nil {
		return failed
	}
	if slices.ContainsFunc(axes, func(axis int) bool { return !n.SizeOf(axis).IsFixed() }) {
		return Fail(ErrCannotCount)
	}
	return n
}

// Sizes returns the real size of each axis.
func (n *Node) Sizes() []Size {
	sizes := make([]Size, n.Rank())
	for axis, e := range n.extents() {
		sizes[axis] = e.size()
	}
	return sizes
}

// SizeOf returns the real size of an axis, or 0 if there is no such axis.
func (n *Node) SizeOf(axis int) Size {
	if !n.HasAxis(axis) {
		return Size{}
	}
	if !n.IsCounted() {
		return Fixed(n.Size(axis))
	}
	return n.Sizes()[n.Axis(axis)]
}

// plain returns the node that n wraps, or else n.
func (n *Node) plain() *Node {
	if n.counts == nil {
		return n
	}
	return n.counts.plain
}

// extents returns a list that the caller may change.
func (n *Node) extents() []extent {
	if n.counts != nil && n.counts.extents != nil {
		return slices.Clone(n.counts.extents)
	}
	return extentsOf(FixedSizes(n.Shape...))
}

func extentsOf(sizes []Size) []extent {
	extents := make([]extent, len(sizes))
	for axis, size := range sizes {
		extents[axis] = extentOf(size)
	}
	return extents
}

// largestCapacity is as far as a float32 counts exactly. Masks compare floats, for which there are fast kernels.
const largestCapacity = 1 << 24

// withExtents wraps a plain node, if one of the extents is counted.
//
// The capacities must be its shape. They are not where counts cancel, as when n elements are joined to 20 - n.
func (n *Node) withExtents(extents []extent) *Node {
	if n.Err != nil {
		return n
	}
	for axis, e := range extents {
		isInRange := e.count.Least() >= 1 && e.count.Most() <= largestCapacity
		if e.isCounted() && !isInRange || e.runs*e.count.Most() != n.Shape[axis] {
			return Fail(ErrCannotCount)
		}
	}
	if !slices.ContainsFunc(extents, extent.isCounted) {
		return n
	}
	return &Node{Type: n.Type, counts: &counts{plain: n, extents: extents}}
}

// withExtent returns n with another extent for one axis.
func (n *Node) withExtent(axis int, e extent) *Node {
	if n.Err != nil {
		return n
	}
	extents := n.extents()
	extents[axis] = e
	return n.plain().withExtents(extents)
}

// masked returns n with a value, which has one element, all over the padding of an axis.
func (n *Node) masked(axis int, value *Node) *Node {
	if failed := Failed(n, value); failed != nil {
		return failed
	}
	extents := n.extents()
	e := extents[axis]
	number, isKnown := value.Number()
	isZero := isKnown && number == 0 && !math.Signbit(number)
	if !e.isCounted() || e.isZeroed && isZero {
		return n
	}
	places := Table(array.Float32, e.count.Most(), func(i int) float64 { return float64(i) })
	isReal := places.Less(e.count.Node().Cast(array.Float32))
	x, along := n.plain(), axis
	if e.runs > 1 {
		x, along = x.splitRuns(axis, e), axis+1
	}
	x = isReal.Along(x, along).Where(x, value.plain().Reshape())
	extents[axis].isZeroed = isZero
	return x.Reshape(n.Shape...).withExtents(extents)
}
