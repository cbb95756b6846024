package onnx

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A plane is a call on [N,C,H,W], or on [N,C,W] taken as one row.
type plane struct {
	call
	axes       int         // 1 or 2
	first, all int         // the first of those, among all the spatial axes that the attributes describe
	x          *graph.Node // as [N,H,W,C]
}

func (c call) plane() plane { return c.whole(c.Arg(0)) }

// whole returns the plane of all the spatial axes of x.
func (c call) whole(x *graph.Node) plane {
	if x.Rank() != 3 && x.Rank() != 4 {
		c.Failf("the input must have one to three spatial axes, as many as any weights, and is %v", x.Type)
	}
	return c.planeOf(x, 0, min(max(x.Rank()-2, 1), 2))
}

func (c call) planeOf(x *graph.Node, first, all int) plane {
	p := plane{call: c, axes: 1, first: first, all: all}
	if x.Rank() >= 4 {
		p.axes = 2
	}
	p.x = p.lift(x)
	return p
}

// lift turns the input or the weights into four axes, channels last.
func (p plane) lift(x *graph.Node) *graph.Node {
	if p.axes == 1 {
		x = x.Unsqueeze(2)
	}
	return x.ChannelsLast()
}

// lower undoes lift.
func (p plane) lower(y *graph.Node) *graph.Node {
	y = y.ChannelsFirst()
	if p.axes == 1 {
		return y.Squeeze(2)
	}
	return y
}

// sizes returns an attribute of count values for each axis. They are least if it is absent or unsound.
func (p plane) sizes(name string, count, least int) []int {
	values := p.ints(name)
	if len(values) == count*p.all && slices.Min(values) >= least && slices.Max(values) <= math.MaxInt32 {
		var own []int
		for set := range slices.Chunk(values, p.all) {
			own = append(own, set[p.first:][:p.axes]...)
		}
		return own
	}
	if len(values) > 0 {
		p.Failf("%s %v does not suit %d spatial axes", name, values, p.all)
	}
	return slices.Repeat([]int{least}, count*p.axes)
}

func (p plane) pair(name string, least int) [2]int { return asPair(p.sizes(name, 1, least), least) }

func asPair(values []int, height int) [2]int {
	if len(values) == 1 {
		return [2]int{height, values[0]}
	}
	return [2]int(values)
}

// window returns the window of weights that have been lifted, or if they are nil, of a pool.
func (p plane) window(weights *graph.Node) op.Window {
	w := op.Window{Size: p.pair("kernel_shape", 1), Stride: p.pair("strides", 1), Dilation: p.pair("dilations", 1)}
	stated := len(p.ints("kernel_shape")) > 0
	if weights == nil {
		if !stated {
			p.Failf("its kernel_shape is missing")
		}
		return w
	}
	size := [2]int{weights.Size(1), weights.Size(2)}
	if weights.Len() == 0 && weights.Err == nil {
		p.Failf("its weights are empty")
	}
	if stated && size != w.Size && weights.Err == nil {
		p.Failf("its kernel_shape %v is not that of its weights, %v", p.ints("kernel_shape"), p.Arg(1).Type)
	}
	w.Size = size
	return w
}

const sameUpper, sameLower = "SAME_UPPER", "SAME_LOWER"

func (p plane) autoPad() string { return p.choice("auto_pad", "NOTSET", "VALID", sameUpper, sameLower) }

func (p plane) border(w op.Window) graph.Border {
	if mode := p.autoPad(); mode == sameUpper || mode == sameLower {
		p.needSizesUnder(w)
	}
	switch same := p.x.SameBorder(w); p.autoPad() {
	case sameUpper:
		return same
	case sameLower:
		return graph.Border{Before: same.After, After: same.Before}
	case "VALID":
		return graph.Border{}
	}
	pads := p.sizes("pads", 2, 0)
	return graph.Border{Before: asPair(pads[:p.axes], 0), After: asPair(pads[p.axes:], 0)}
}

// needSizesUnder fails if a window strides along a counted axis. It is for a border that then depends on the size.
func (p plane) needSizesUnder(w op.Window) {
	for i, stride := range w.Stride {
		if stride > 1 && !p.x.SizeOf(1+i).IsFixed() {
			p.Failf("%w", graph.ErrCannotCount)
		}
	}
}

func span(w op.Window, i int) int { return (w.Size[i]-1)*w.Dilation[i] + 1 }

// overhang widens a pool's border for ceil_mode, which keeps a last window that hangs over the end
// unless it starts beyond the input.
func (p plane) overhang(w op.Window, b graph.Border) graph.Border {
	if !p.flag("ceil_mode") {
		return b
	}
	p.needSizesUnder(w)
	for i, stride := range w.Stride {
		end := b.Before[i] + p.x.Size(1+i)
		room := end + b.After[i] - span(w, i)
		if extra := graph.Wrap(-room, stride); room+extra < end {
			b.After[i] += extra
		} else if extra == 0 { // even the last whole window starts beyond the input
			b.After[i] = max(b.After[i]-1, 0)
		}
	}
	return b
}
