package onnx

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// deformConv samples what lies under each displaced tap, and convolves those as the channels of one pixel.
func deformConv(c call) *graph.Node {
	p, weights, offsets, sets := c.plane(), c.Arg(1), c.Arg(2), c.int("offset_group", 1)
	if p.axes != 2 || offsets.Rank() != 4 || sets < 1 || p.x.Size(3)%sets != 0 {
		return c.Failf("%v is not pictures whose channels make %d groups for the offsets %v",
			c.Arg(0).Type, sets, offsets.Type)
	}
	w := p.window(p.lift(weights))
	batch, channels := p.x.Size(0), p.x.Size(3)
	height, width := offsets.Size(2), offsets.Size(3)
	taps := w.Size[0] * w.Size[1]
	offsets = offsets.Widened().Reshape(batch*sets, w.Size[0], w.Size[1], 2, height, width)
	axes, border := make([][]graph.Tap, 2), p.border(w)
	for i, size := range []int{height, width} {
		room := border.Before[i] + p.x.Size(1+i) + border.After[i] - span(w, i)
		if room < 0 || room/w.Stride[i]+1 != size {
			return c.Failf("the offsets %v are not one set for each window", c.Arg(2).Type)
		}
		at := offsets.Slice(3, i, 1, 1).Squeeze(3)
		steps := func(axis, step int) *graph.Node {
			return graph.Iota(at.Size(axis)).Mul(graph.Ints(step)).Along(at, axis)
		}
		regular := steps(1+i, w.Dilation[i]).Add(steps(3+i, w.Stride[i])).Sub(graph.Ints(border.Before[i]))
		axes[i] = at.Add(regular.Cast(at.DType)).LinearTaps()
	}
	pictures := c.Arg(0).Reshape(batch*sets, channels/sets, p.x.Size(1), p.x.Size(2)).ChannelsLast()
	under := pictures.Blend(op.Add, graph.Iota(batch*sets).Reshape(batch*sets, 1, 1, 1, 1), axes...).
		Reshape(batch, sets, taps, height*width, channels/sets)
	if c.Has(4) {
		under = under.Mul(c.Arg(4).Reshape(batch, sets, taps, height*width, 1))
	}
	dense := op.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
	pixels := under.Transpose(0, 3, 1, 4, 2).Reshape(batch, height, width, channels*taps)
	pointwise := weights.Reshape(weights.Size(0), 1, 1, weights.Size(1)*taps)
	return pixels.Conv(pointwise, c.Optional(3), dense, graph.Border{}, c.int("group", 1)).ChannelsFirst()
}
