package tensor

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// Reshape gives the elements another shape, in which one size may be -1 for "the rest".
func Reshape(x Tensor, shape ...int) Tensor {
	return do("reshape", func() node { return x.node().Reshape(shape...) }, x.node())
}

// PermuteDims makes axis axes[i] of x the result's axis i.
func PermuteDims(x Tensor, axes ...int) Tensor {
	return do("permute_dims", func() node { return x.node().Transpose(axes...) }, x.node())
}

// Moveaxis moves an axis to another place, and keeps the others in their order.
func Moveaxis(x Tensor, source, destination int) Tensor {
	return do("moveaxis", func() node { return x.node().MoveAxis(source, destination) }, x.node())
}

// MatrixTranspose swaps the last two axes.
func MatrixTranspose(x Tensor) Tensor {
	return do("matrix_transpose", func() node { return x.node().SwapAxes(-1, -2) }, x.node())
}

// ExpandDims adds an axis of size 1, which is the given axis of the result.
func ExpandDims(x Tensor, axis int) Tensor {
	return do("expand_dims", func() node { return x.node().Unsqueeze(axis) }, x.node())
}

// Squeeze removes the given axes, which must have size 1.
func Squeeze(x Tensor, axes ...int) Tensor {
	return with("squeeze", []Option{Axis(axes...)}, "Axis", func(s settings) node {
		return s.over(x.node(), func(axes []int) node { return x.node().SqueezeAxes(axes...) })
	}, x.node())
}

// BroadcastTo repeats x to fill a shape.
func BroadcastTo(x Tensor, shape ...int) Tensor {
	return do("broadcast_to", func() node { return x.node().Broadcast(shape...) }, x.node())
}

// BroadcastArrays repeats each tensor to fill the shape of them all.
func BroadcastArrays(tensors ...Tensor) []Tensor {
	nodes, all := nodesOf(tensors), make([]Tensor, len(tensors))
	for i, x := range nodes {
		all[i] = do("broadcast_arrays", func() node {
			whole := broadcast(nodes...)
			if whole.Err != nil {
				return whole
			}
			return x.Broadcast(whole.Shape...)
		}, nodes...)
	}
	return all
}

// broadcast returns a placeholder with the shape that some nodes broadcast to.
func broadcast(nodes ...node) node {
	whole := graph.Input(array.Type{DType: array.Uint8})
	for _, n := range nodes {
		whole = whole.Max(graph.Input(array.Type{DType: array.Uint8, Shape: n.Shape}))
		if whole.Err != nil {
			return graph.Failf("the shapes do not broadcast")
		}
	}
	return whole
}

func join(function string, tensors []Tensor, options []Option, f func(axis int, nodes ...node) node) Tensor {
	return with(function, options, "Axis", func(s settings) node {
		if len(s.axes) > 1 {
			return graph.Failf("it works along one axis, not %v", s.axes)
		}
		axis := 0
		if len(s.axes) == 1 {
			axis = s.axes[0]
		}
		return promoted(Bool, strong(nodesOf(tensors)...), func(nodes []node) node { return f(axis, nodes...) })
	}, nodesOf(tensors)...)
}

// Concat joins tensors along an [Axis], by default the first.
func Concat(tensors []Tensor, options ...Option) Tensor {
	return join("concat", tensors, options, graph.Concat)
}

// Stack joins tensors of one shape along a new [Axis], by default the first.
func Stack(tensors []Tensor, options ...Option) Tensor {
	return join("stack", tensors, options, graph.Stack)
}

// Unstack splits x along an [Axis], by default the first, which its parts lack. If it fails, it returns one tensor,
// which carries the error.
func Unstack(x Tensor, options ...Option) (parts []Tensor) {
	n := x.node()
	checked := with("unstack", options, "Axis", func(s settings) node {
		return s.along(n, 0, func(axis int) node {
			for i := range n.Shape[axis] {
				parts = append(parts, wrap(n.Slice(axis, i, 1, 1).Squeeze(axis)))
			}
			return n
		})
	}, n)
	if checked.Err() != nil {
		return []Tensor{checked}
	}
	return parts
}

// Flip reverses each [Axis], by default all.
func Flip(x Tensor, options ...Option) Tensor {
	n := x.node()
	return with("flip", options, "Axis", func(s settings) node {
		return s.over(n, func(axes []int) node {
			for _, axis := range axes {
				n = n.Flip(axis)
			}
			return n
		})
	}, n)
}

// Roll moves the elements along each [Axis], or by default along the flattened tensor. Those that leave come in again.
func Roll(x Tensor, shift int, options ...Option) Tensor {
	roll := func(n node, axis int) node {
		size := n.Size(axis)
		moved := graph.Wrap(shift, max(size, 1))
		return graph.Concat(axis, n.Slice(axis, size-moved, moved, 1), n.Slice(axis, 0, size-moved, 1))
	}
	n := x.node()
	return with("roll", options, "Axis", func(s settings) node {
		if s.axes == nil {
			return roll(flat(n), 0).Reshape(n.Shape...)
		}
		return s.over(n, func(axes []int) node {
			for _, axis := range axes {
				n = roll(n, axis)
			}
			return n
		})
	}, n)
}

// Tile repeats the whole of x so many times along each axis, counting from the last.
func Tile(x Tensor, repetitions ...int) Tensor {
	return do("tile", func() node {
		n := x.node().WithRank(len(repetitions))
		if slices.ContainsFunc(repetitions, func(times int) bool { return times < 0 }) {
			return graph.Failf("cannot repeat %v times", repetitions)
		}
		return n.Tile(append(slices.Repeat([]int{1}, max(n.Rank()-len(repetitions), 0)), repetitions...)...)
	}, x.node())
}

// Repeat repeats each element along an [Axis], by default of the flattened tensor: so many times, or as often as a
// list says.
func Repeat[T int | Tensor](x Tensor, repeats T, options ...Option) Tensor {
	n, counts := x.node(), operandOf(repeats).node
	return with("repeat", options, "Axis", func(s settings) node {
		if s.axes == nil {
			n = flat(n)
		}
		return s.along(n, 0, func(axis int) node {
			list, err := counts.Broadcast(n.Shape[axis]).Known()
			if err != nil {
				return graph.Fail(err)
			}
			var ends []int
			total := 0
			for _, count := range list.Ints() {
				if !list.DType.IsInteger() || count < 0 || count > 1<<31 {
					return graph.Failf("the counts must be integers that are not negative, nor vast")
				}
				total += count
				ends = append(ends, total)
			}
			return n.Pick(axis, total, func(i int) int { at, _ := slices.BinarySearch(ends, i+1); return at })
		})
	}, n, counts)
}
