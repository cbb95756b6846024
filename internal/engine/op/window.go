package op

import (
	"errors"
	"fmt"
	"math"

	"github.com/weft/weft/internal/engine/array"
)

// A Window slides over the height and width of [N,H,W,C], never past the edge: padding is Pad's job.
type Window struct{ Size, Stride, Dilation [2]int }

func (w Window) slide(x array.Type, channels int) (array.Type, error) {
	if x.Rank() != 4 {
		return x, errors.New("the input must be [N,H,W,C]")
	}
	out := array.Type{DType: x.DType, Shape: x.Shape.With(3, channels)}
	for i := range 2 {
		least, most := min(w.Size[i], w.Stride[i], w.Dilation[i]), max(w.Size[i], w.Stride[i], w.Dilation[i])
		if least < 1 || most > math.MaxInt32 {
			return x, fmt.Errorf("size %v, stride %v or dilation %v is out of range", w.Size, w.Stride, w.Dilation)
		}
		span := (w.Size[i]-1)*w.Dilation[i] + 1
		if span > x.Shape[1+i] {
			return x, fmt.Errorf("a window of %d does not fit in %d", span, x.Shape[1+i])
		}
		out.Shape[1+i] = (x.Shape[1+i]-span)/w.Stride[i] + 1
	}
	return out, nil
}

// Corners returns, as [N,H,W,1], the first element under the window at each pixel of the result.
func (w Window) Corners(x array.View, out array.Shape) array.View {
	return x.Slice(1, 0, out[1], w.Stride[0]).Slice(2, 0, out[2], w.Stride[1]).Slice(3, 0, 1, 1)
}

// Taps returns, as [1,H,W,1], the offsets from a corner to each pixel under the window.
func (w Window) Taps(x array.View) array.View {
	x.Offset = 0
	rows := x.Slice(0, 0, 1, 1).Slice(1, 0, w.Size[0], w.Dilation[0])
	return rows.Slice(2, 0, w.Size[1], w.Dilation[1]).Slice(3, 0, 1, 1)
}

// Conv correlates [N,H,W,C] with weights [O,H,W,C/Groups], and adds a bias [O].
type Conv struct {
	Window
	Groups int
}

// Infer implements Op.
func (c Conv) Infer(in []array.Type) (array.Type, error) {
	x, w, bias := in[0], in[1], in[2]
	if !x.DType.IsNumber() {
		return x, undefinedFor(x.DType)
	}
	if w.Rank() != 4 || [2]int(w.Shape[1:3]) != c.Size || bias.Rank() != 1 || bias.Len() != w.Shape[0] {
		return x, errors.New("the weights must be [O,H,W,I], and the bias [O]")
	}
	out, err := c.slide(x, w.Shape[0])
	if err != nil {
		return x, err
	}
	if c.Groups < 1 || w.Shape[0]%c.Groups != 0 || x.Shape[3]%c.Groups != 0 || x.Shape[3]/c.Groups != w.Shape[3] {
		return x, fmt.Errorf("the weights do not fit %d channels in %d groups", x.Shape[3], c.Groups)
	}
	return out, sameDType(in)
}

// Eval implements Op.
func (c Conv) Eval(out array.Array, in []array.Array) error {
	x, w := &in[0], &in[1]
	corners, taps := c.Corners(array.Dense(x.Shape), out.Shape), c.Taps(array.Dense(x.Shape))
	outputs, area, depth := w.Shape[0], c.Size[0]*c.Size[1], w.Shape[3]
	for i := range out.Len() {
		o := i % outputs
		first := corners.At(i/outputs) + o/(outputs/c.Groups)*depth
		var sum dot
		if len(in) > 2 { // an IntegerConv has no bias
			sum = dot{in[2].Float(o), in[2].Int(o)}
		}
		for tap := range area {
			sum.add(x, first+taps.At(tap), w, (o*area+tap)*depth, 1, depth)
		}
		sum.store(&out, i)
	}
	return nil
}

// MaxPool takes the greatest element under the window, in each channel of [N,H,W,C].
type MaxPool struct{ Window }

// AlwaysMeetsInside reports whether no window can lie wholly in the padding around its input.
func (p MaxPool) AlwaysMeetsInside(pad Pad) bool {
	if p.Dilation != [2]int{1, 1} || pad.Before[0]+pad.After[0]+pad.Before[3]+pad.After[3] > 0 {
		return false
	}
	return max(pad.Before[1], pad.After[1]) < p.Size[0] && max(pad.Before[2], pad.After[2]) < p.Size[1]
}

// Infer implements Op.
func (p MaxPool) Infer(in []array.Type) (array.Type, error) {
	channels := 0
	if in[0].Rank() == 4 {
		channels = in[0].Shape[3]
	}
	return p.slide(in[0], channels)
}

// Eval implements Op.
func (p MaxPool) Eval(out array.Array, in []array.Array) error {
	x, channels := &in[0], out.Shape[3]
	corners, taps := p.Corners(array.Dense(x.Shape), out.Shape), p.Taps(array.Dense(x.Shape))
	for i := range out.Len() {
		first := corners.At(i/channels) + i%channels
		Max.apply(&out, i, x, first, x, first)
		for tap := range p.Size[0] * p.Size[1] {
			Max.apply(&out, i, &out, i, x, first+taps.At(tap))
		}
	}
	return nil
}
