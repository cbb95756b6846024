package tensor

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// Start and End stand for the bounds that Python lets one leave out of a slice. Going backwards, they change places.
const (
	Start = math.MinInt / 2
	End   = math.MaxInt / 2
)

// Slice keeps the elements of an axis from start up to stop. It takes [Step]. As in Python, negative bounds count from
// the end, and bounds past either end are moved to it.
func Slice(x Tensor, axis, start, stop int, options ...Option) Tensor {
	n := x.node()
	return with("slice", options, "Step", func(s settings) node { return n.Between(axis, start, stop, s.step) }, n)
}

// SetSlice returns x with values, which broadcast, in the place of what [Slice] would give.
func SetSlice[V Operand](x Tensor, axis, start, stop int, values V, options ...Option) Tensor {
	return with("set_slice", options, "Step", func(s settings) node {
		return set(x.node(), operandOf(values), func(n node) node { return n.Between(axis, start, stop, s.step) })
	}, x.node(), operandOf(values).node)
}

// At is Python's x[i, j, ...] for integers: it picks one place along each of the leading axes, which the result lacks.
func At(x Tensor, indices ...int) Tensor {
	return do("at", func() node { return at(x.node(), indices) }, x.node())
}

// SetAt returns x with values, which broadcast, in the place of what [At] would give.
func SetAt[V Operand](x Tensor, values V, indices ...int) Tensor {
	return do("set_at", func() node {
		return set(x.node(), operandOf(values), func(n node) node { return at(n, indices) })
	}, x.node(), operandOf(values).node)
}

func at(n node, indices []int) node {
	for _, i := range indices {
		n = n.Take(0, graph.Ints(i).Reshape())
	}
	return n
}

// Index is Python's x[i, j, ...] for tensors. Either they are integers, one for each of the leading axes, which
// broadcast; or there is one of booleans, in the shape of those axes, which picks where it is true.
func Index(x Tensor, indices ...Tensor) Tensor {
	args := append([]node{x.node()}, nodesOf(indices)...)
	return do("index", func() node { return index(x.node(), nodesOf(indices)) }, args...)
}

// SetIndex returns x with values, which broadcast, in the place of what [Index] would give.
// Of several for one place, the last holds.
func SetIndex[V Operand](x Tensor, values V, indices ...Tensor) Tensor {
	return do("set_index", func() node {
		return set(x.node(), operandOf(values), func(n node) node { return index(n, nodesOf(indices)) })
	}, append([]node{x.node(), operandOf(values).node}, nodesOf(indices)...)...)
}

func index(n node, indices []node) node {
	if len(indices) != 1 || indices[0].DType != array.Bool {
		return n.TakeAt(indices...)
	}
	mask := indices[0]
	if mask.Rank() > n.Rank() || mask.Shape.String() != n.Shape[:mask.Rank()].String() {
		return graph.Failf("the mask must have the shape of the leading axes")
	}
	return n.Reshape(append([]int{mask.Len()}, n.Shape[mask.Rank():]...)...).Take(0, mask.Which())
}

// set keeps x's type, and refuses values of a higher kind, which would lose something.
func set(x node, values operand, choose func(node) node) node {
	places := choose(graph.Iota(x.Len()).Reshape(x.Shape...))
	if places.Err != nil {
		return places
	}
	losesFraction := values.DType.IsFloat() && !x.DType.IsFloat()
	losesMagnitude := !values.weak && values.DType != array.Bool && x.DType == array.Bool
	if losesFraction || losesMagnitude {
		return graph.Failf("the values are of a higher kind; convert them with Astype")
	}
	return x.Replace(values.as(x.DType).Broadcast(places.Shape...), func(node) node { return places })
}

// Take picks along an [Axis], by default the first. Negative indices count from the end.
func Take(x, indices Tensor, options ...Option) Tensor {
	return with("take", options, "Axis", func(s settings) node {
		return s.along(x.node(), 0, func(axis int) node { return x.node().Take(axis, indices.node()) })
	}, x.node(), indices.node())
}

// TakeAlongAxis picks along an [Axis], by default the last, by indices that each serve their own place on the other
// axes.
func TakeAlongAxis(x, indices Tensor, options ...Option) Tensor {
	n, list := x.node(), indices.node()
	return with("take_along_axis", options, "Axis", func(s settings) node {
		return s.along(n, -1, func(axis int) node {
			if list.Rank() != n.Rank() {
				return graph.Failf("their ranks differ")
			}
			places := make([]node, n.Rank())
			for i := range places {
				places[i] = graph.Iota(n.Shape[i]).Along(n, i)
			}
			places[axis] = list
			return n.TakeAt(places...)
		})
	}, n, list)
}
