package op

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
)

// Put undoes a Take: it gives its first argument with the slices of its third at the indexes of its second.
// They go in one after another, and replace what is there unless they are to be combined With it.
type Put struct {
	Axis    int
	Combine bool
	With    Binary
}

// Infer implements Op.
func (p Put) Infer(in []array.Type) (array.Type, error) {
	taken, err := Take{p.Axis}.Infer(in[:2])
	if err == nil && !taken.Equal(in[2]) {
		err = errors.New("the updates must be " + taken.String())
	}
	if err == nil && p.Combine {
		_, err = p.With.Infer([]array.Type{taken, taken})
	}
	return in[0], err
}

// Eval implements Op.
func (p Put) Eval(out array.Array, in []array.Array) error {
	isInPlace := len(out.Data) > 0 && &out.Data[0] == &in[0].Data[0] // as when a cache is appended to
	if !isInPlace {
		copy(out.Data, in[0].Data)
	}
	outer, size, inner := out.Shape.Around(p.Axis)
	updates, count, width := &in[2], in[1].Len(), out.DType.Size()
	for i := range count {
		index, err := IndexAt(&in[1], i, size)
		if err != nil {
			return err
		}
		for o := range outer {
			to, from := (o*size+index)*inner, (o*count+i)*inner
			if !p.Combine {
				copy(out.Data[to*width:][:inner*width], updates.Data[from*width:])
			}
			for j := 0; j < inner && p.Combine; j++ {
				p.With.apply(&out, to+j, &out, to+j, updates, from+j)
			}
		}
	}
	return nil
}
