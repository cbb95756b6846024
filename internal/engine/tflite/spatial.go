package tflite

import (
	"math"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// The options of every operator with a window start with these fields. Each pair has its width first.
const paddingField, stridesField = 0, 1

func (c call) pair(field int, otherwise int32) [2]int {
	return [2]int{c.options.intOr(field+1, otherwise), c.options.intOr(field, otherwise)}
}

func (c call) padsToSame() bool { return c.options.enum(paddingField) == 0 }

func (c call) border(w op.Window) graph.Border {
	if c.padsToSame() {
		return c.Arg(0).SameBorder(w)
	}
	return graph.Border{}
}

func (c call) convolve(weights *graph.Node, dilationsField, groups int) *graph.Node {
	w := windowOf(weights, c.pair(stridesField, 0))
	w.Dilation = c.pair(dilationsField, 1)
	return c.Arg(0).Conv(weights, c.Optional(2), w, c.border(w), groups)
}

func windowOf(weights *graph.Node, stride [2]int) op.Window {
	return op.Window{Size: [2]int{weights.Size(1), weights.Size(2)}, Stride: stride, Dilation: [2]int{1, 1}}
}

func conv(c call) *graph.Node {
	return c.convolve(c.Arg(1), 4, c.Arg(0).Size(3)/max(c.Arg(1).Size(3), 1))
}

func depthwiseConv(c call) *graph.Node {
	return c.convolve(c.Arg(1).Transpose(3, 1, 2, 0), 5, c.Arg(0).Size(3))
}

func (c call) poolWindow() op.Window {
	const filterField = 3
	return op.Window{Size: c.pair(filterField, 0), Stride: c.pair(stridesField, 0), Dilation: [2]int{1, 1}}
}

func maxPool(c call) *graph.Node {
	w := c.poolWindow()
	return c.Arg(0).MaxPool(w, c.border(w))
}

func averagePool(c call) *graph.Node {
	x, w := c.Arg(0), c.poolWindow()
	if !x.DType.IsFloat() {
		return c.Failf("it is not defined for %v", x.DType)
	}
	return x.AveragePool(w, c.border(w), graph.Border{})
}

func transposeConv(c call) *graph.Node {
	shape, weights, x := c.Ints(0), c.Arg(1), c.Arg(2)
	if len(shape) != 4 || min(shape[1], shape[2]) < 1 || max(shape[1], shape[2]) > math.MaxInt32 {
		return c.Failf("its output cannot have the shape %v", shape)
	}
	w := windowOf(weights, c.pair(stridesField, 0))
	var border graph.Border
	for i, stride := range w.Stride {
		size := shape[1+i]
		if c.padsToSame() && stride > 0 { // as for the convolution from the output to the input
			border.Before[i] = max((size-1)/stride*stride+w.Size[i]-size, 0) / 2
		}
		border.After[i] = (x.Size(1+i)-1)*stride + w.Size[i] - size - border.Before[i]
	}
	return x.ConvTranspose(weights, c.Optional(3), w, border, 1)
}

func depthToSpace(c call) *graph.Node {
	return c.Arg(0).DepthToSpace([2]int{c.options.int(0), c.options.int(0)}, 1)
}

func spaceToDepth(c call) *graph.Node {
	return c.Arg(0).SpaceToDepth([2]int{c.options.int(0), c.options.int(0)})
}

// An axisResizer gives one axis of x another size.
type axisResizer func(x *graph.Node, axis, size int, source graph.Source) *graph.Node

// resize gives f each of the two axes in turn. The option half_pixel_centers follows align_corners.
func (c call) resize(alignCorners int, f axisResizer) *graph.Node {
	x, sizes := c.Arg(0), c.Ints(1)
	if x.Rank() != 4 || len(sizes) != 2 {
		return c.Failf("cannot resize %v to %v", x.Type, sizes)
	}
	for i, size := range sizes {
		from, to := float64(x.Size(1+i)), float64(size)
		source := graph.Asymmetric(to / from)
		if c.options.flag(alignCorners) {
			source = graph.AlignCorners(from, to)
		} else if c.options.flag(alignCorners + 1) {
			source = graph.HalfPixel(to / from)
		}
		x = f(x, 1+i, size, source)
	}
	return x
}

func resizeBilinear(c call) *graph.Node {
	return c.resize(2, func(x *graph.Node, axis, size int, source graph.Source) *graph.Node {
		return x.Interpolate(axis, size, source, graph.Linear())
	})
}

func resizeNearest(c call) *graph.Node {
	round := math.Floor
	if c.options.flag(0) || c.options.flag(1) {
		round = math.Round
	}
	return c.resize(0, func(x *graph.Node, axis, size int, source graph.Source) *graph.Node {
		return x.Nearest(axis, size, source, round)
	})
}
