package op

import (
	"errors"
	"math"

	"github.com/weft/weft/internal/engine/array"
)

var errEmptyAxis = errors.New("the axis is empty")

// Reduce folds an axis to size 1, with Add, Mul, Max or Min.
type Reduce struct {
	With Binary
	Axis int
}

// Infer implements Op.
func (r Reduce) Infer(in []array.Type) (array.Type, error) {
	if err := checkAxis(in[0], r.Axis); err != nil {
		return in[0], err
	}
	if in[0].Shape[r.Axis] == 0 && r.With != Add && r.With != Mul {
		return in[0], errEmptyAxis
	}
	_, err := r.With.Infer([]array.Type{in[0], in[0]})
	return array.Type{DType: in[0].DType, Shape: in[0].Shape.With(r.Axis, 1)}, err
}

// Eval implements Op.
func (r Reduce) Eval(out array.Array, in []array.Array) error {
	x := &in[0]
	_, size, inner := x.Shape.Around(r.Axis)
	for o := range out.Len() {
		first := o/inner*size*inner + o%inner
		switch {
		case size == 0 && r.With == Mul:
			out.SetInt(o, 1)
		case size == 0:
			out.SetInt(o, 0)
		case x.DType.IsFloat(): // rounds once, at the end
			total := x.Float(first)
			for i := 1; i < size; i++ {
				total = onFloats(r.With, total, x.Float(first+i*inner))
			}
			out.SetFloat(o, total)
		default:
			out.SetInt(o, x.Int(first))
			for i := 1; i < size; i++ {
				r.With.apply(&out, o, &out, o, x, first+i*inner)
			}
		}
	}
	return nil
}

// ArgMax folds an axis to the int64 index of its first greatest element. NaN counts as greatest.
type ArgMax struct{ Axis int }

// Infer implements Op.
func (a ArgMax) Infer(in []array.Type) (array.Type, error) {
	out, err := Reduce{Max, a.Axis}.Infer(in)
	out.DType = array.Int64
	return out, err
}

// Eval implements Op.
func (a ArgMax) Eval(out array.Array, in []array.Array) error {
	x := &in[0]
	_, size, inner := x.Shape.Around(a.Axis)
	for o := range out.Len() {
		first, best := o/inner*size*inner+o%inner, 0
		for i := 1; i < size; i++ {
			if sortsBefore(x, first+best*inner, first+i*inner) {
				best = i
			}
		}
		out.SetInt(o, int64(best))
	}
	return nil
}

// sortsBefore reports whether element i is less than element j, with NaN last.
func sortsBefore(x *array.Array, i, j int) bool {
	switch {
	case x.DType == array.Float32: // as scores are
		values := array.As[float32](x.Data)
		a, b := values[i], values[j]
		return a < b || math.IsNaN(float64(b)) && !math.IsNaN(float64(a))
	case x.DType.IsFloat():
		a, b := x.Float(i), x.Float(j)
		return a < b || math.IsNaN(b) && !math.IsNaN(a)
	case x.DType.IsUnsigned():
		return uint64(x.Int(i)) < uint64(x.Int(j))
	default:
		return x.Int(i) < x.Int(j)
	}
}
