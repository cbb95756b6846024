package op

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// Concat joins its arguments along an axis.
type Concat struct{ Axis int }

// Infer implements Op.
func (c Concat) Infer(in []array.Type) (array.Type, error) {
	if err := checkAxis(in[0], c.Axis); err != nil {
		return in[0], err
	}
	rest, total := in[0].Shape.With(c.Axis, 0), 0
	for _, t := range in {
		if t.Rank() != len(rest) || !slices.Equal(t.Shape.With(c.Axis, 0), rest) {
			return t, fmt.Errorf("the shapes may differ only along axis %d", c.Axis)
		}
		total += t.Shape[c.Axis]
	}
	return array.Type{DType: in[0].DType, Shape: rest.With(c.Axis, total)}, sameDType(in)
}

// Eval implements Op.
func (c Concat) Eval(out array.Array, in []array.Array) error {
	start := 0
	for _, x := range in {
		size := x.Shape[c.Axis]
		place := array.Dense(out.Shape).Slice(c.Axis, start, size, 1)
		array.Copy(out.DType, out.Data, place, x.Data, array.Dense(x.Shape))
		start += size
	}
	return nil
}

// Pad surrounds its first argument with copies of its second, which has one element.
type Pad struct{ Before, After []int }

// Infer implements Op.
func (p Pad) Infer(in []array.Type) (array.Type, error) {
	out := array.Type{DType: in[0].DType, Shape: slices.Clone(in[0].Shape)}
	if len(p.Before) != out.Rank() || len(p.After) != out.Rank() || in[1].Len() != 1 {
		return out, errors.New("it needs two amounts for each axis, and one value")
	}
	for axis := range out.Shape {
		before, after := p.Before[axis], p.After[axis]
		if min(before, after) < 0 || max(before, after) > math.MaxInt32 {
			return out, fmt.Errorf("cannot pad axis %d by %d and %d", axis, before, after)
		}
		out.Shape[axis] += before + after
	}
	return out, sameDType(in)
}

// Interior returns the part of the result's view that holds the argument.
func (p Pad) Interior(v array.View) array.View {
	for axis, before := range p.Before {
		v = v.Slice(axis, before, v.Size[axis]-before-p.After[axis], 1)
	}
	return v
}

// Eval implements Op.
func (p Pad) Eval(out array.Array, in []array.Array) error {
	whole := array.Dense(out.Shape)
	array.Copy(out.DType, out.Data, whole, in[1].Data, array.View{})
	array.Copy(out.DType, out.Data, p.Interior(whole), in[0].Data, array.Dense(in[0].Shape))
	return nil
}

// Take picks along an axis of its first argument by its second, a list of indexes.
// Negative indexes count from the end.
type Take struct{ Axis int }

// Infer implements Op.
func (t Take) Infer(in []array.Type) (array.Type, error) {
	if err := checkAxis(in[0], t.Axis); err != nil {
		return in[0], err
	}
	if !in[1].DType.IsInteger() || in[1].Rank() != 1 {
		return in[0], errors.New("the indexes must be a list of integers")
	}
	return array.Type{DType: in[0].DType, Shape: in[0].Shape.With(t.Axis, in[1].Len())}, nil
}

// Eval implements Op.
func (t Take) Eval(out array.Array, in []array.Array) error {
	outer, size, inner := in[0].Shape.Around(t.Axis)
	count, run := in[1].Len(), inner*out.DType.Size()
	if inner == 1 && in[1].DType == array.Int64 && outer > 1 {
		if gather := gathers[run]; gather != nil {
			return gather(out.Data, in[0].Data, array.As[int64](in[1].Data), size)
		}
	}
	for i := range count {
		index, err := IndexAt(&in[1], i, size)
		if err != nil {
			return err
		}
		for o := range outer {
			copy(out.Data[(o*count+i)*run:][:run], in[0].Data[(o*size+index)*run:])
		}
	}
	return nil
}

// gathers take single elements, by their size, from each of many rows. That is a channel shuffle with channels last.
var gathers = map[int]func(out, in []byte, indexes []int64, size int) error{
	1: gather[uint8], 2: gather[uint16], 4: gather[uint32], 8: gather[uint64],
}

func gather[T any](out, in []byte, indexes []int64, size int) error {
	for _, index := range indexes {
		if _, err := Index(index, size); err != nil {
			return err
		}
	}
	to, from, count := array.As[T](out), array.As[T](in), len(indexes)
	for ; len(to) > 2*count; to, from = to[3*count:], from[3*size:] { // three rows share each index, and its check
		to0, to1, to2 := to[:count], to[count:][:count], to[2*count:][:count]
		from0, from1, from2 := from[:size], from[size:][:size], from[2*size:][:size]
		for i, index := range indexes {
			at := int(index) + int(index>>63)&size
			to0[i], to1[i], to2[i] = from0[at], from1[at], from2[at]
		}
	}
	for i := range to {
		index := indexes[i%count]
		to[i] = from[i/count*size+int(index)+int(index>>63)&size]
	}
	return nil
}

// IndexAt is Index, for element i of a list.
func IndexAt(list *array.Array, i, size int) (int, error) {
	index := list.Int(i)
	if index < 0 && list.DType.IsUnsigned() {
		return 0, fmt.Errorf("index %d is out of range for an axis of %d", uint64(index), size)
	}
	return Index(index, size)
}

// Index resolves an index into an axis of the given size. A negative one counts from the end.
func Index(index int64, size int) (int, error) {
	if index < -int64(size) || index >= int64(size) {
		return 0, fmt.Errorf("index %d is out of range for an axis of %d", index, size)
	}
	if index < 0 {
		index += int64(size)
	}
	return int(index), nil
}
