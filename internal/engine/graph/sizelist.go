package graph

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A model reads a shape, picks from it, adds to it and joins the parts, to make the shape of a reshape or the end of a
// range. Where those integers depend on a count, their node holds each as a Size, so that such an operation can still
// tell what it is asked for. Any other operation computes them at run time.

// longestSizeList bounds the integers that are followed as sizes.
const longestSizeList = 4 * array.MaxRank

// SizeList returns an int64 list.
func SizeList(sizes ...Size) *Node {
	return sizesAs(array.Type{DType: array.Int64, Shape: array.Shape{len(sizes)}}, sizes)
}

func sizesAs(t array.Type, sizes []Size) *Node {
	if AllFixed(sizes...) {
		return Ints(capacities(sizes)...).Cast(t.DType).Reshape(t.Shape...)
	}
	elements := make([]*Node, len(sizes))
	for i, s := range sizes {
		elements[i] = s.Node()
	}
	plain := Stack(0, elements...).Cast(t.DType).Reshape(t.Shape...)
	return &Node{Type: t, counts: &counts{plain: plain, values: sizes}}
}

// AsSizes returns the elements of a few integers that are constant or come from a shape, or reports false.
func (n *Node) AsSizes() (sizes []Size, ok bool) {
	if n.IsCounted() {
		return slices.Clone(n.counts.values), n.counts.values != nil
	}
	if !n.IsConst() || !holdsSizes(n.Type) {
		return nil, false
	}
	value, err := n.Value()
	return FixedSizes(value.Ints()...), err == nil
}

func holdsSizes(t array.Type) bool {
	return (t.DType == array.Int64 || t.DType == array.Int32) && t.Len() <= longestSizeList
}

// applyToSizes returns an operation's result as sizes or as a constant, or nil if it cannot be told.
func applyToSizes(o op.Op, args []*Node) *Node {
	switch o := o.(type) {
	case op.Viewer, op.Take:
		return moveSizes(o, args, 0, 1)
	case op.Concat:
		return moveSizes(o, args, 0, len(args))
	case op.Where:
		return moveSizes(o, args, 1, 3)
	case op.Cast:
		sizes, ok := args[0].AsSizes()
		to := array.Type{DType: o.To, Shape: args[0].Shape}
		if ok && holdsSizes(to) && !slices.ContainsFunc(sizes, isHuge) {
			return sizesAs(to, sizes)
		}
	case op.Binary:
		return combineSizes(o, args[0], args[1])
	}
	return nil
}

// moveSizes is for an operation that only picks among the elements of the arguments from first up to end.
// It numbers those elements, and sees where the operation puts each number.
func moveSizes(o op.Op, args []*Node, first, end int) *Node {
	var all []Size
	numbered := slices.Clone(args)
	for i, arg := range args {
		if i < first || i >= end {
			if !arg.IsConst() {
				return nil
			}
			continue
		}
		sizes, ok := arg.AsSizes()
		if !ok {
			return nil
		}
		numbered[i] = Iota(len(sizes)).Add(Ints(len(all))).Reshape(arg.Shape...)
		all = append(all, sizes...)
	}
	numbers, err := Apply(o, numbered...).Value()
	if err != nil || !holdsSizes(numbers.Type) {
		return nil
	}
	var moved []Size
	for _, number := range numbers.Ints() {
		moved = append(moved, all[number])
	}
	return sizesAs(array.Type{DType: args[first].DType, Shape: numbers.Shape}, moved)
}

func combineSizes(f op.Binary, x, y *Node) *Node {
	t, _ := f.Infer([]array.Type{x.Type, y.Type})
	_, hasLeft := x.AsSizes()
	_, hasRight := y.AsSizes()
	if !hasLeft || !hasRight || t.Len() > longestSizeList {
		return nil
	}
	left, _ := x.Broadcast(t.Shape...).AsSizes()
	right, _ := y.Broadcast(t.Shape...).AsSizes()
	results := make([]Size, len(left))
	for i := range results {
		result, ok := combine(f, left[i], right[i])
		if !ok || isHuge(left[i]) || isHuge(right[i]) || isHuge(result) {
			return nil
		}
		results[i] = result
	}
	return sizesAs(t, results)
}

// isHuge reports whether a size may not fit 32 bits. The arithmetic of smaller ones never overflows.
func isHuge(s Size) bool { return s.Least() < -math.MaxInt32 || s.Most() > math.MaxInt32 }

// combine returns a comparison as 0 or 1. It reports false if the result is no Size.
func combine(f op.Binary, x, y Size) (result Size, ok bool) {
	gap := y.Minus(x)
	either := func(holds, fails bool) (Size, bool) {
		if holds {
			return Fixed(1), true
		}
		return Fixed(0), fails
	}
	switch f {
	case op.Add:
		return x.Plus(y), true
	case op.Sub:
		return x.Minus(y), true
	case op.Mul:
		return Product(x, y)
	case op.Div:
		if y.IsFixed() && y.constant > 0 && x.Least() >= 0 {
			return x.Over(y.constant), true
		}
	case op.Equal:
		return either(gap.Is(0), gap.Least() > 0 || gap.Most() < 0)
	case op.Less:
		return either(gap.Least() > 0, gap.Most() <= 0)
	case op.LessEqual:
		return either(gap.Least() >= 0, gap.Most() < 0)
	}
	return Size{}, false
}
