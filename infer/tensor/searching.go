package tensor

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// Where takes each element from a where the condition is true, and else from b. All three broadcast.
func Where[A, B Operand](condition Tensor, a A, b B) Tensor {
	x, y := operandOf(a), operandOf(b)
	return do("where", func() node {
		return promoted(Bool, []operand{x, y}, func(x []node) node { return condition.node().Where(x[0], x[1]) })
	}, condition.node(), x.node, y.node)
}

// Argmax returns the index of the first greatest element along an [Axis], by default of the flattened tensor.
// It takes [KeepDims].
func Argmax(x Tensor, options ...Option) Tensor {
	return find("argmax", x.node(), node.ArgMax, options)
}

// Argmin is Argmax, for the least.
func Argmin(x Tensor, options ...Option) Tensor {
	return find("argmin", x.node(), func(x node, axis int) node {
		if x.DType == array.Bool {
			return x.Not().ArgMax(axis)
		}
		return x.ArgMin(axis)
	}, options)
}

func find(function string, x node, f func(node, int) node, options []Option) Tensor {
	return with(function, options, "Axis KeepDims", func(s settings) node {
		if s.axes == nil && s.keepDims {
			return f(flat(x), 0).Reshape(slices.Repeat([]int{1}, x.Rank())...)
		} else if s.axes == nil {
			return f(flat(x), 0).Reshape()
		}
		return s.along(x, 0, func(axis int) node {
			if s.keepDims {
				return f(x, axis)
			}
			return f(x, axis).Squeeze(axis)
		})
	}, x)
}

// Nonzero returns, for each axis, the indices of the elements that are not zero. If it fails, it returns one tensor,
// which carries the error. A program that uses it compiles once more for each number of them.
func Nonzero(x Tensor) []Tensor {
	n := x.node()
	return Unstack(do("nonzero", func() node {
		if n.Rank() == 0 {
			return graph.Failf("it needs an axis")
		}
		places, rows := n.Which(), make([]node, n.Rank())
		for axis, size := range slices.Backward(n.Shape) {
			rows[axis], places = places.Binary(op.Rem, graph.Ints(size)), places.Div(graph.Ints(size))
		}
		return graph.Stack(0, rows...)
	}, n))
}

// Searchsorted returns where each value would go in a sorted list: before equal elements, unless it is given
// [RightSide]. It takes [Sorter].
func Searchsorted[V Operand](sorted Tensor, values V, options ...Option) Tensor {
	list, wanted := sorted.node(), operandOf(values)
	return with("searchsorted", options, "RightSide Sorter", func(s settings) node {
		if list.Rank() != 1 {
			return graph.Failf("the sorted list must have one axis")
		} else if s.sorter != nil {
			list = list.Take(0, s.sorter)
		}
		return promoted(Bool, []operand{{node: list}, wanted}, func(x []node) node { return s.bisect(x[0], x[1]) })
	}, list, wanted.node)
}

// bisect counts the elements that come before each value, one bit of the count at a time.
func (s settings) bisect(list, values node) node {
	sortsBefore := func(a, b node) node { return a.Less(b).Binary(op.Or, b.IsNaN().Binary(op.And, a.IsNaN().Not())) }
	count, size := graph.Ints(0).Reshape().Broadcast(values.Shape...), graph.Ints(list.Len()).Reshape()
	for bit := bits.Len(uint(list.Len())) - 1; bit >= 0; bit-- {
		tried := count.Add(count.Like(float64(int(1) << bit))).Min(size)
		last := list.Take(0, tried.Sub(tried.Like(1)))
		before := sortsBefore(last, values)
		if s.right {
			before = sortsBefore(values, last).Not()
		}
		count = before.Where(tried, count)
	}
	return count
}

// Argsort returns the indices that sort x along an [Axis], by default the last. Equal elements keep their order, and
// NaN counts as greatest. It takes [Descending].
func Argsort(x Tensor, options ...Option) Tensor {
	return sorted("argsort", x.node(), options, func(order node, _ int) node { return order })
}

// Sort returns the elements in the order of [Argsort].
func Sort(x Tensor, options ...Option) Tensor {
	return sorted("sort", x.node(), options, func(order node, axis int) node { return x.node().TakeAlong(axis, order) })
}

func sorted(function string, x node, options []Option, use func(order node, axis int) node) Tensor {
	return with(function, options, "Axis Descending", func(s settings) node {
		return s.along(x, -1, func(axis int) node { return use(x.ArgSort(axis, x.Shape[axis], s.descending), axis) })
	}, x)
}

// UniqueAll returns the distinct values of x in ascending order; where in the flattened tensor each first occurs; which
// of them each element is; and how often each occurs. Every NaN is distinct. A program that uses it compiles once more
// for each number of values.
func UniqueAll(x Tensor) (values, indices, inverse, counts Tensor) {
	first, which, often := flat(x.node()).Unique(0, true)
	result := func(n node) Tensor { return do("unique", func() node { return n }, x.node()) }
	return result(flat(x.node()).Take(0, first)), result(first), result(which.Reshape(x.Shape()...)), result(often)
}

// UniqueValues returns the values of [UniqueAll].
func UniqueValues(x Tensor) Tensor {
	values, _, _, _ := UniqueAll(x)
	return values
}

// UniqueCounts returns the values and counts of [UniqueAll].
func UniqueCounts(x Tensor) (values, counts Tensor) {
	values, _, _, counts = UniqueAll(x)
	return values, counts
}

// UniqueInverse returns the values and inverse of [UniqueAll].
func UniqueInverse(x Tensor) (values, inverse Tensor) {
	values, _, inverse, _ = UniqueAll(x)
	return values, inverse
}
