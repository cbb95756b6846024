package graph

import (
	"fmt"
	"math"

	"github.com/weft/weft/internal/engine/array"
)

// tabulate returns a constant list, each element of which set stores.
func tabulate(dtype array.DType, size int, set func(a *array.Array, i int)) *Node {
	t := array.Type{DType: dtype, Shape: array.Shape{size}}
	if err := t.Check(); err != nil {
		return Fail(err)
	}
	a := array.New(t)
	for i := range size {
		set(&a, i)
	}
	return Const(a)
}

// Table returns the constant list of value(0) to value(size-1).
func Table(dtype array.DType, size int, value func(i int) float64) *Node {
	return tabulate(dtype, size, func(a *array.Array, i int) { a.SetFloat(i, value(i)) })
}

// Iota returns the int64 list from 0 to size-1.
func Iota(size int) *Node {
	return tabulate(array.Int64, size, func(a *array.Array, i int) { a.SetInt(i, int64(i)) })
}

// Range returns the list from start up to limit, delta apart. The three have one element each.
func Range(start, limit, delta *Node) *Node {
	length, err := rangeLength(start, limit, delta)
	if err != nil {
		return Failf("the length of a range: %w", err)
	}
	return IotaTo(length).Cast(start.DType).Mul(delta.Reshape()).Add(start.Reshape())
}

func rangeLength(start, limit, delta *Node) (Size, error) {
	if AnyCounted(start, limit, delta) {
		sizes, ok := Stack(0, limit.Sub(start).Reshape(), delta.Reshape()).AsSizes()
		if !ok || sizes[0].Least() < 0 || !sizes[1].IsFixed() || sizes[1].Least() < 1 || isHuge(sizes[1]) {
			return Size{}, ErrCannotCount
		}
		return sizes[0].Steps(sizes[1].Most()), nil
	}
	wide := func(n *Node) *Node { return n.Reshape().Cast(array.Float64) }
	steps, err := wide(limit).Sub(wide(start)).Div(wide(delta)).Known()
	if err != nil {
		return Size{}, err
	}
	length := math.Ceil(steps.Float(0))
	if !(math.Abs(length) <= math.MaxInt32) {
		return Size{}, fmt.Errorf("it cannot have %v elements", length)
	}
	return Fixed(max(int(length), 0)), nil
}

// Pick gives an axis another size, where element i is the old element index(i).
func (n *Node) Pick(axis, size int, index func(i int) int) *Node {
	if failed := n.resized(axis, size); failed != nil {
		return failed
	}
	return n.Take(axis, tabulate(array.Int64, size, func(a *array.Array, i int) { a.SetInt(i, int64(index(i))) }))
}

// resized returns an error node if the axis cannot have that size, and else nil.
func (n *Node) resized(axis, size int) *Node {
	if failed := n.lacking(axis); failed != nil {
		return failed
	}
	return Failed(Input(array.Type{DType: n.DType, Shape: n.Shape.With(n.Axis(axis), size)}))
}

// OneHot adds an axis of depth elements to integers, which is on at their value and off elsewhere.
func (n *Node) OneHot(axis, depth int, on, off *Node) *Node {
	n = n.Cast(array.Int64).Unsqueeze(axis)
	return n.Equal(Iota(depth).Along(n, axis)).Where(on.Reshape(), off.Reshape())
}
