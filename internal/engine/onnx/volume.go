package onnx

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// The kernels slide over two axes. A volume, [N,C,D,H,W], is handled as its slices and then along its depth.

// slicesOf returns the plane of the last two axes of a volume, for x that has lost the depth.
func (c call) slicesOf(x *graph.Node) plane { return c.planeOf(x, 1, 3) }

// depthOf returns the plane of the depth of a volume, for x that is [N,C,D].
func (c call) depthOf(x *graph.Node) plane { return c.planeOf(x, 0, 3) }

// columns turns a volume into [N*C,H*W,D].
func columns(x *graph.Node) *graph.Node {
	return x.Reshape(x.Size(0)*x.Size(1), x.Size(2), x.Size(3)*x.Size(4)).SwapAxes(1, 2)
}

// stacked turns a volume into [N,C*D,H,W].
func stacked(x *graph.Node) *graph.Node {
	return x.Reshape(x.Size(0), x.Size(1)*x.Size(2), x.Size(3), x.Size(4))
}

// pool applies f over the spatial axes of x. Every pool can take its axes one after another.
func (c call) pool(x *graph.Node, f func(plane) *graph.Node) *graph.Node {
	if x.Rank() != 5 {
		return f(c.whole(x))
	}
	if x.IsCounted() {
		return graph.Fail(graph.ErrCannotCount)
	}
	flat := f(c.slicesOf(stacked(x)))
	height, width := flat.Size(2), flat.Size(3)
	y := f(c.depthOf(columns(flat.Reshape(x.Size(0), x.Size(1), x.Size(2), height, width))))
	return y.SwapAxes(1, 2).Reshape(x.Size(0), x.Size(1), y.Size(2), height, width)
}

// convVolume makes channels of the slices under the window.
func (c call) convVolume(x, weights *graph.Node) *graph.Node {
	if graph.AnyCounted(c.Args...) {
		return graph.Fail(graph.ErrCannotCount)
	}
	depth := c.depthOf(columns(x))
	w := depth.window(depth.lift(columns(weights)))
	under := depth.unfold(w, depth.border(w), x.Like(0))
	batch, count := x.Size(0), under.Size(2)
	under = under.Reshape(batch, x.Size(1)*w.Size[1], count, x.Size(3), x.Size(4)).SwapAxes(1, 2)
	under = under.Reshape(batch*count, under.Size(2), x.Size(3), x.Size(4))
	y := c.slicesOf(under).conv(stacked(weights), c.Optional(2))
	return y.Reshape(batch, count, y.Size(1), y.Size(2), y.Size(3)).SwapAxes(1, 2)
}

// convTransposeVolume makes a channel for each slice of the weights, and then adds those up where they overlap.
func (c call) convTransposeVolume(x, weights *graph.Node) *graph.Node {
	batch, count, taps, groups := x.Size(0), x.Size(2), weights.Size(2), c.int("group", 1)
	planes := x.SwapAxes(1, 2).Reshape(batch*count, x.Size(1), x.Size(3), x.Size(4))
	flat := c.slicesOf(planes).convTranspose(stacked(weights), nil, groups)
	outputs, height, width := weights.Size(1)*groups, flat.Size(2), flat.Size(3)
	lines := flat.Reshape(batch, count, outputs, taps, height*width).Transpose(0, 2, 4, 3, 1)
	lines = lines.Reshape(batch*outputs*height*width, taps, count)
	identity := graph.Iota(taps).OneHot(-1, taps, x.Like(1), x.Like(0)).Unsqueeze(1)
	y := c.depthOf(lines).convTranspose(identity, nil, 1)
	y = y.Reshape(batch, outputs, height, width, y.Size(2)).MoveAxis(4, 2)
	if c.Has(2) {
		return y.Add(c.Arg(2).Along(y, 1))
	}
	return y
}

// unfold returns, for a plane of one axis, what lies under each tap of each window: [N,taps,windows,C].
func (p plane) unfold(w op.Window, b graph.Border, fill *graph.Node) *graph.Node {
	x := p.x.Pad([]int{0, 0, b.Before[1], 0}, []int{0, 0, b.After[1], 0}, fill)
	if x.Err == nil && span(w, 1) > x.Size(2) {
		return p.Failf("a window of %d does not fit in %d", span(w, 1), x.Size(2))
	}
	taps, count := w.Size[1], (x.Size(2)-span(w, 1))/w.Stride[1]+1
	return x.Pick(2, taps*count, func(i int) int { return i/count*w.Dilation[1] + i%count*w.Stride[1] }).
		Reshape(x.Size(0), taps, count, x.Size(3))
}
