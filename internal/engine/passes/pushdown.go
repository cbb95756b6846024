package passes

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// PushDownThreshold builds a cheap test for the scores that cannot reach a threshold. It returns float32 in the shape
// of scores: 1 where a score is sure to be below the threshold, and 0 where it may reach it.
//
// Scores usually end in functions that never fall, such as a sigmoid. The threshold is one number, so it is cheaper to
// apply the inverse function to that, than the function to every score. For YOLOX's
//
//	scores = sigmoid(object) * max(sigmoid(classes))
//
// the steps are:
//
//	scores < t
//	sigmoid(object) < t         both factors lie in 0..1, so the product is no more than either
//	object < log(t / (1 - t))   the inverse of the sigmoid
//
// which reads one value of each row, and computes no sigmoid. Each line implies the one above it, but not the reverse.
// So the caller must compute the scores that are left, and compare them with the threshold itself.
//
// Bypassed counts the operations that the test does without: 2 in the example.
func PushDownThreshold(scores, threshold *graph.Node) (below *graph.Node, bypassed int) {
	p := &pushdown{budget: pushdownBudget}
	below = p.below(scores, threshold.Reshape())
	return below, p.bypassed
}

// pushdownBudget bounds the nodes that one pushdown visits. It follows each path apart, and they could be very many.
const pushdownBudget = 4096

type pushdown struct {
	bypassed int
	budget   int // the visits that are left
}

// spend takes one visit from the budget, and reports whether there was one left.
func (p *pushdown) spend() bool {
	p.budget--
	return p.budget >= 0
}

// below returns 1 where n is sure to be less than t, and else 0.
func (p *pushdown) below(n, t *graph.Node) *graph.Node {
	if p.spend() {
		if earlier := p.belowEarlier(n, t); earlier != nil {
			return earlier
		}
	}
	return n.Less(t).Cast(array.Float32)
}

// belowEarlier is below, tested on n's arguments. It returns nil if the threshold cannot move past n's operation.
func (p *pushdown) belowEarlier(n, t *graph.Node) *graph.Node {
	if x, bound := p.invert(n, loosened(t)); x != nil {
		p.bypassed++
		return p.below(x, bound)
	}
	switch o := n.Op.(type) {
	case op.Reshape, op.Transpose, op.Concat: // the results of the test move as the scores would
		args := make([]*graph.Node, len(n.Args))
		for i, arg := range n.Args {
			args[i] = p.below(arg, t)
		}
		return graph.Apply(o, args...)
	case op.Reduce:
		if o.With == op.Max { // the greatest is below t if all are
			return p.below(n.Args[0], t).Reduce(op.Min, o.Axis)
		}
	case op.Slice:
		if hoisted := hoistSlice(n); hoisted != nil {
			return p.below(hoisted, t)
		}
	}
	return nil
}

// loosened lowers a threshold a little, so that rounding cannot rule out a score which would reach it.
func loosened(t *graph.Node) *graph.Node {
	margin := t.Unary(op.Abs).Mul(t.Like(1e-5))
	return t.Sub(margin).Sub(t.Like(1e-30))
}

// invert returns an argument x of n, and a bound, such that n < t wherever x < bound. It returns nil if it knows none.
// Nothing is less than NaN, so a bound of NaN rules nothing out.
func (p *pushdown) invert(n, t *graph.Node) (x, bound *graph.Node) {
	if x, c, ok := n.WithNumber(op.Mul); ok && c > 0 {
		return x, t.Div(t.Like(c))
	}
	if x, c, ok := n.WithNumber(op.Div); ok && c > 0 {
		return x, t.Mul(t.Like(c))
	}
	if x, _, ok := n.WithNumber(op.Min); ok {
		return x, t
	}
	if x, c, ok := n.WithNumber(op.Max); ok { // max(x, c) can be below t only if c is
		return x, t.Like(c).Less(t).Where(t, t.Like(math.NaN()))
	}
	if x, c, ok := n.WithNumber(op.Pow); ok && c > 0 && p.isFraction(x) {
		return x, t.ReLU().Binary(op.Pow, t.Like(1/c))
	}
	switch {
	case n.Is(op.Sigmoid):
		odds := t.Div(t.Like(1).Sub(t).ReLU()) // infinite from t = 1 on
		return n.Args[0], odds.Unary(op.Log)
	case n.Is(op.Exp):
		return n.Args[0], t.Unary(op.Log)
	case n.Is(op.Sqrt):
		return n.Args[0], t.ReLU().Square()
	case p.isProductOfFractions(n):
		// The product is no more than either factor, so it is enough to test the cheaper one.
		a, b := n.Args[0], n.Args[1]
		if elementsPerScore(b) < elementsPerScore(a) {
			return b, t
		}
		return a, t
	}
	return nil, nil
}

func (p *pushdown) isProductOfFractions(n *graph.Node) bool {
	return n.Is(op.Mul) && n.Args[0].Type.Equal(n.Args[1].Type) && p.areFractions(n.Args)
}

// elementsPerScore estimates how many elements a test of n reads for each score: one, or all that a reduction folds.
func elementsPerScore(n *graph.Node) int {
	for n.Is(op.Pow) || n.Is(op.Sigmoid) || isView(n) {
		n = n.Args[0]
	}
	if r, reduces := n.Op.(op.Reduce); reduces {
		return n.Args[0].Shape[r.Axis]
	}
	return 1
}

func isView(n *graph.Node) bool {
	_, views := n.Op.(op.Viewer)
	return views
}

// isFraction reports whether every element is sure to lie from 0 to 1.
func (p *pushdown) isFraction(n *graph.Node) bool {
	if !p.spend() {
		return false
	}
	if x, c, ok := n.WithNumber(op.Pow); ok {
		return c > 0 && p.isFraction(x)
	}
	if x, c, ok := n.WithNumber(op.Min); ok {
		return c >= 0 && p.isFraction(x)
	}
	if x, c, ok := n.WithNumber(op.Max); ok {
		return c <= 1 && p.isFraction(x)
	}
	if hoisted := hoistSlice(n); hoisted != nil { // the slice may leave out what is no fraction, such as the boxes
		return p.isFraction(hoisted)
	}
	if keepsFractions(n) {
		return p.areFractions(n.Args)
	}
	return n.Is(op.Sigmoid) || isSoftmax(n)
}

func (p *pushdown) areFractions(nodes []*graph.Node) bool {
	for _, n := range nodes {
		if !p.isFraction(n) {
			return false
		}
	}
	return true
}

// keepsFractions reports whether n lies from 0 to 1 if its arguments do.
func keepsFractions(n *graph.Node) bool {
	switch o := n.Op.(type) {
	case op.Viewer, op.Concat:
		return true
	case op.Reduce:
		return o.With != op.Add
	}
	return n.Is(op.Mul) || n.Is(op.Sqrt)
}

// isSoftmax matches e / sum(e), where e is an exponential.
func isSoftmax(n *graph.Node) bool {
	if !n.Is(op.Div) {
		return false
	}
	e, total := n.Args[0], n.Args[1]
	sum, reduces := total.Op.(op.Reduce)
	return reduces && sum.With == op.Add && total.Args[0] == e && e.Is(op.Exp)
}

// hoistSlice swaps a slice with the operation before it, so that slice(f(x)) becomes f(slice(x)).
// It returns nil if n is no slice, or cannot be swapped.
func hoistSlice(n *graph.Node) *graph.Node {
	slice, isSlice := n.Op.(op.Slice)
	if !isSlice || slice.Step != 1 {
		return nil
	}
	sliceAlong := func(x *graph.Node, axis int) *graph.Node { return x.Slice(axis, slice.Start, slice.Size, 1) }
	x := n.Args[0]
	switch o := x.Op.(type) {
	case op.Unary:
		return sliceAlong(x.Args[0], slice.Axis).Unary(o)
	case op.Binary:
		if inner, _, ok := x.WithNumber(o); ok {
			return sliceAlong(inner, slice.Axis).Binary(o, x.Args[1])
		}
	case op.Transpose:
		return sliceAlong(x.Args[0], o.Order[slice.Axis]).Transpose(o.Order...)
	case op.Reshape:
		axes, ok := span{slice.Axis, slice.Axis + 1}.inArgument(x)
		if ok && axes.end == axes.first+1 { // the reshape leaves the axis whole
			return sliceAlong(x.Args[0], axes.first).Reshape(n.Shape...)
		}
	case op.Slice:
		if o.Axis == slice.Axis && o.Step == 1 {
			return x.Args[0].Slice(o.Axis, o.Start+slice.Start, slice.Size, 1)
		}
	case op.Concat:
		return graph.Concat(o.Axis, sliceParts(x.Args, o.Axis, slice)...)
	}
	return nil
}

// sliceParts returns what a slice keeps of each of the parts that are joined along an axis.
func sliceParts(parts []*graph.Node, axis int, slice op.Slice) (kept []*graph.Node) {
	if axis != slice.Axis {
		for _, part := range parts {
			kept = append(kept, part.Slice(slice.Axis, slice.Start, slice.Size, 1))
		}
		return kept
	}
	start := slice.Start // counted from the start of the part at hand
	for _, part := range parts {
		size := part.Shape[axis]
		first, end := max(start, 0), min(start+slice.Size, size)
		if first < end {
			kept = append(kept, part.Slice(axis, first, end-first, 1))
		}
		start -= size
	}
	return kept
}
