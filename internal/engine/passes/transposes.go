package passes

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// sinkTranspose moves a transpose from before an operation to after it. Applied everywhere, that carries the one
// after each convolution to the one before the next, where the two cancel, so that one layout holds throughout.
func sinkTranspose(n *graph.Node) *graph.Node {
	switch o := n.Op.(type) {
	case op.Transpose:
		return n.Args[0].Transpose(o.Order...)
	case op.Reshape:
		return sinkThroughReshape(n)
	case op.Reduce:
		if x := inAnyOrder(n.Args[0]); x != nil && (o.With == op.Max || o.With == op.Min) {
			return withArgs(n, x)
		}
	}
	order := transposeBefore(n)
	if order == nil || n.IsScaledProduct() { // nothing may come between an integer product and its scaling
		return n
	}
	back := inverse(order)
	args, moved := slices.Clone(n.Args), n.Op
	data := args[:1] // the arguments that share the result's axes
	switch o := n.Op.(type) {
	case op.Unary, op.Cast, op.Binary, op.Where, op.Quantize, op.Dequantize, op.LookUp:
		data = args[:elementwiseArgs(n)]
	case op.Concat:
		data, moved = args, op.Concat{Axis: order[o.Axis]}
	case op.Slice:
		o.Axis = order[o.Axis]
		moved = o
	case op.Take:
		moved = op.Take{Axis: order[o.Axis]}
	case op.Reduce:
		moved = op.Reduce{With: o.With, Axis: order[o.Axis]}
	case op.ArgMax:
		moved = op.ArgMax{Axis: order[o.Axis]}
	case op.Pad:
		moved = op.Pad{Before: permute(o.Before, back), After: permute(o.After, back)}
	default:
		return n
	}
	for i, arg := range data {
		data[i] = arg.Transpose(back...)
	}
	return graph.Apply(moved, args...).Transpose(order...)
}

// inAnyOrder returns, for a transposed tensor made into a list, the list of its elements as they lie; or else nil.
// That will do for finding the range, as dynamic quantisation does.
func inAnyOrder(list *graph.Node) *graph.Node {
	if _, reshapes := list.Op.(op.Reshape); !reshapes || list.Rank() != 1 {
		return nil
	}
	if _, transposed := list.Args[0].Op.(op.Transpose); !transposed {
		return nil
	}
	return list.Args[0].Args[0].Reshape(-1)
}

// transposeBefore returns the order of a transpose among n's arguments that is worth moving, or nil.
func transposeBefore(n *graph.Node) []int {
	for _, arg := range n.Args {
		t, transposed := arg.Op.(op.Transpose)
		if isElementwise(n) { // a small argument must not turn a large one round
			transposed = transposed && arg.Len() == n.Len()
		}
		if transposed && arg.Rank() == n.Rank() {
			return t.Order
		}
	}
	return nil
}

// sinkThroughReshape succeeds where the reshape only splits axes, or merges those that were neighbours before the transpose.
func sinkThroughReshape(n *graph.Node) *graph.Node {
	t, transposed := n.Args[0].Op.(op.Transpose)
	if !transposed {
		return n
	}
	source := n.Args[0].Args[0]
	view, ok := array.Dense(source.Shape).Transpose(t.Order).Reshape(n.Shape)
	if !ok {
		return n
	}
	// An axis of size 1 may lie anywhere; it stays before its neighbour.
	for axis, next := n.Rank()-1, 0; axis >= 0; axis-- {
		if n.Shape[axis] == 1 {
			view.Stride[axis] = next
		}
		next = view.Stride[axis]
	}
	stored := make([]int, n.Rank()) // the result's axes, as they lie in the source
	for i := range stored {
		stored[i] = i
	}
	slices.SortStableFunc(stored, func(a, b int) int { return cmp.Compare(view.Stride[b], view.Stride[a]) })
	return source.Reshape(permute(n.Shape, stored)...).Transpose(inverse(stored)...)
}

func inverse(order []int) []int { return op.Transpose{Order: order}.Inverse().Order }

func permute(values, order []int) []int {
	permuted := make([]int, len(order))
	for i, axis := range order {
		permuted[i] = values[axis]
	}
	return permuted
}
