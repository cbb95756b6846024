package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// A Viewer is an operation whose result is its argument's elements under other strides.
type Viewer interface {
	Op
	// View returns the result's view, given the argument's. It succeeds for every dense view.
	View(of array.View) (array.View, bool)
}

// evalView is generic so that no operation is boxed, which would allocate.
func evalView[V Viewer](v V, out array.Array, x array.Array) error {
	from, _ := v.View(array.Dense(x.Shape))
	array.Copy(out.DType, out.Data, array.Dense(out.Shape), x.Data, from)
	return nil
}

// Reshape gives the same elements another shape.
type Reshape struct{ Shape array.Shape }

// Infer implements Op.
func (r Reshape) Infer(in []array.Type) (array.Type, error) {
	out := array.Type{DType: in[0].DType, Shape: r.Shape}
	if out.Len() != in[0].Len() {
		return out, fmt.Errorf("%v holds another number of elements", r.Shape)
	}
	return out, nil
}

// View implements Viewer.
func (r Reshape) View(of array.View) (array.View, bool) { return of.Reshape(r.Shape) }

// Eval implements Op.
func (Reshape) Eval(out array.Array, in []array.Array) error {
	copy(out.Data, in[0].Data)
	return nil
}

// Transpose makes axis Order[i] of its argument axis i.
type Transpose struct{ Order []int }

// Infer implements Op.
func (t Transpose) Infer(in []array.Type) (array.Type, error) {
	out := array.Type{DType: in[0].DType, Shape: make(array.Shape, in[0].Rank())}
	for i := range max(out.Rank(), len(t.Order)) {
		at := slices.Index(t.Order, i)
		if at < 0 || len(t.Order) != out.Rank() {
			return out, fmt.Errorf("%v is not an order of its axes", t.Order)
		}
		out.Shape[at] = in[0].Shape[i]
	}
	return out, nil
}

// Inverse returns the transpose that undoes this one.
func (t Transpose) Inverse() Transpose {
	back := make([]int, len(t.Order))
	for i, axis := range t.Order {
		back[axis] = i
	}
	return Transpose{back}
}

// View implements Viewer.
func (t Transpose) View(of array.View) (array.View, bool) { return of.Transpose(t.Order), true }

// Eval implements Op.
func (t Transpose) Eval(out array.Array, in []array.Array) error { return evalView(t, out, in[0]) }

// Slice keeps Size elements of an axis, Step apart, from Start on. Step may be negative.
type Slice struct{ Axis, Start, Size, Step int }

// Infer implements Op.
func (s Slice) Infer(in []array.Type) (array.Type, error) {
	if err := checkAxis(in[0], s.Axis); err != nil {
		return in[0], err
	}
	n := in[0].Shape[s.Axis]
	last := float64(s.Start) + float64(s.Size-1)*float64(s.Step)
	if s.Size < 0 || s.Size > 0 && (s.Start < 0 || s.Start >= n || last < 0 || last >= float64(n)) {
		return in[0], fmt.Errorf("%d elements from %d, in steps of %d, do not fit axis %d",
			s.Size, s.Start, s.Step, s.Axis)
	}
	return array.Type{DType: in[0].DType, Shape: in[0].Shape.With(s.Axis, s.Size)}, nil
}

// View implements Viewer.
func (s Slice) View(of array.View) (array.View, bool) {
	return of.Slice(s.Axis, s.Start, s.Size, s.Step), true
}

// Eval implements Op.
func (s Slice) Eval(out array.Array, in []array.Array) error { return evalView(s, out, in[0]) }

// Broadcast repeats axes of size 1 to fill a shape of the same rank.
type Broadcast struct{ Shape array.Shape }

// Infer implements Op.
func (b Broadcast) Infer(in []array.Type) (array.Type, error) {
	out, err := broadcast([]array.Type{in[0], {Shape: b.Shape}})
	if err != nil || !slices.Equal(out.Shape, b.Shape) {
		return out, errors.New("it does not broadcast to " + b.Shape.String())
	}
	return out, nil
}

// View implements Viewer.
func (b Broadcast) View(of array.View) (array.View, bool) { return of.Broadcast(b.Shape), true }

// Eval implements Op.
func (b Broadcast) Eval(out array.Array, in []array.Array) error { return evalView(b, out, in[0]) }

// Identity gives its argument. It marks where a gradient is taken, or else Stops; or, if it has a Step, a value that a
// quantised model rounds to multiples of that, as Quantize does.
type Identity struct {
	Stops      bool
	Step       float64
	HalvesAway bool
}

// Infer implements Op.
func (Identity) Infer(in []array.Type) (array.Type, error) { return in[0], nil }

// View implements Viewer.
func (Identity) View(of array.View) (array.View, bool) { return of, true }

// Eval implements Op.
func (Identity) Eval(out array.Array, in []array.Array) error { return Reshape{}.Eval(out, in) }
