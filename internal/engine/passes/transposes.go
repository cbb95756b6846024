package passes

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// sinkTranspose moves a transpose from before an operation to after it.
//
// Convolutions are channels-last, so a channels-first model has a transpose on both sides of each. Applied everywhere,
// this carries the one after each convolution on to the one before the next, where the two cancel:
//
//	conv(toLast(relu(toFirst(y))))
//	conv(toLast(toFirst(relu(y))))
//	conv(relu(y))
//
// An operation that names an axis is given the matching axis of the untransposed tensor.
func sinkTranspose(n *graph.Node) *graph.Node {
	switch o := n.Op.(type) {
	case op.Transpose:
		return n.Args[0].Transpose(o.Order...) // which merges two in a row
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
	untransposed, dataArgs := beforeTranspose(n, order)
	if untransposed == nil {
		return n
	}
	back := inverse(order)
	args := slices.Clone(n.Args)
	for i := range dataArgs {
		args[i] = args[i].Transpose(back...)
	}
	return graph.Apply(untransposed, args...).Transpose(order...)
}

// beforeTranspose returns the operation that does to a tensor what n's does to its transpose, or nil if there is none.
// DataArgs counts the first arguments, which have the result's axes. The rest are indexes, tables and the like.
func beforeTranspose(n *graph.Node, order []int) (untransposed op.Op, dataArgs int) {
	if isElementwise(n) {
		return n.Op, elementwiseArgs(n)
	}
	switch o := n.Op.(type) {
	case op.Concat:
		return op.Concat{Axis: order[o.Axis]}, len(n.Args)
	case op.Slice:
		o.Axis = order[o.Axis]
		return o, 1
	case op.Take:
		return op.Take{Axis: order[o.Axis]}, 1
	case op.Reduce:
		return op.Reduce{With: o.With, Axis: order[o.Axis]}, 1
	case op.ArgMax:
		return op.ArgMax{Axis: order[o.Axis]}, 1
	case op.Pad:
		back := inverse(order)
		return op.Pad{Before: permute(o.Before, back), After: permute(o.After, back)}, 1
	}
	return nil, 0
}

// inAnyOrder matches flatten(transpose(x)), and returns flatten(x), or else nil. The order of the elements does not
// matter to their maximum or minimum, which is what dynamic quantisation asks of a whole tensor.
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
		if isElementwise(n) { // moving the transpose of a small argument would transpose a large one
			transposed = transposed && arg.Len() == n.Len()
		}
		if transposed && arg.Rank() == n.Rank() {
			return t.Order
		}
	}
	return nil
}

// sinkThroughReshape turns reshape(transpose(x)) into transpose(reshape(x)). That works if the reshape only splits
// axes, or merges those that were neighbours before the transpose. For x of [1,H,W,C]:
//
//	x.Transpose(0,3,1,2).Reshape(1,C,H*W)   becomes   x.Reshape(1,H*W,C).Transpose(0,2,1)
//
// It works out the strides with which the result would view x. Its axes, by falling stride, are then a plain reshape.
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
	next := 0
	for axis, size := range slices.Backward(n.Shape) {
		if size == 1 {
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
