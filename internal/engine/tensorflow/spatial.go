package tensorflow

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func (c call) isChannelsFirst() bool { return c.choice("data_format", "NHWC", "NCHW") == "NCHW" }

// onPictures gives f input i as [N,H,W,C], and returns its result in the node's data_format again.
func onPictures(i int, f func(c call, x *graph.Node) *graph.Node) operator {
	return func(c call) *graph.Node {
		x := c.Arg(i)
		switch {
		case x.Rank() != 4:
			return c.Failf("its input %d must have 4 axes, but is %v", i, x.Type)
		case c.isChannelsFirst():
			return f(c, x.ChannelsLast()).ChannelsFirst()
		}
		return f(c, x)
	}
}

// spatial parts a list, which has so many numbers for each of the four axes, into those for the height and the width,
// and those for the batch and the channels.
func (c call) spatial(list []int, each int) (pixels, others []int) {
	first := each
	if c.isChannelsFirst() {
		first = 2 * each
	}
	last := first + 2*each
	return list[first:last], slices.Concat(list[:first], list[last:])
}

// pair returns the height and the width from a list of a window's sizes or steps.
func (c call) pair(name string, list []int) [2]int {
	if len(list) == 4 && slices.Min(list) >= 1 && slices.Max(list) <= math.MaxInt32 {
		if pixels, others := c.spatial(list, 1); slices.Max(others) == 1 {
			return [2]int(pixels)
		}
	}
	c.Failf("its %s must be 4 positive numbers, with 1 for the batch and the channels, not %v", name, list)
	return [2]int{1, 1}
}

func (c call) pairOf(attribute string) [2]int { return c.pair(attribute, c.ints(attribute)) }

// window returns that of a convolution with weights [O,H,W,C].
func (c call) window(weights *graph.Node) op.Window {
	w := op.Window{Size: [2]int{weights.Size(1), weights.Size(2)}, Stride: c.pairOf("strides"), Dilation: [2]int{1, 1}}
	if len(c.ints("dilations")) > 0 {
		w.Dilation = c.pairOf("dilations")
	}
	return w
}

// border returns the padding for a window that slides over x.
func (c call) border(x *graph.Node, w op.Window) graph.Border {
	switch c.choice("padding", "VALID", "SAME", "EXPLICIT") {
	case "SAME":
		return x.SameBorder(w)
	case "EXPLICIT":
		amounts := c.ints("explicit_paddings")
		if len(amounts) == 8 && slices.Min(amounts) >= 0 && slices.Max(amounts) <= math.MaxInt32 {
			if p, others := c.spatial(amounts, 2); slices.Max(others) == 0 {
				return graph.Border{Before: [2]int{p[0], p[2]}, After: [2]int{p[1], p[3]}}
			}
		}
		c.Failf("its explicit_paddings must be 4 pairs, with 0 for the batch and the channels, not %v", amounts)
	}
	return graph.Border{}
}

// convolve takes a filter [H,W,C/groups,O].
func (c call) convolve(x, filter *graph.Node) *graph.Node {
	weights := filter.Transpose(3, 0, 1, 2)
	w := c.window(weights)
	groups := x.Size(3) / max(weights.Size(3), 1)
	return x.Conv(weights, nil, w, c.border(x, w), groups)
}

func conv(c call, x *graph.Node) *graph.Node { return c.convolve(x, c.Arg(1)) }

// depthwiseConv has a filter [H,W,C,M], which makes M results of each channel.
func depthwiseConv(c call, x *graph.Node) *graph.Node {
	filter := c.Arg(1)
	if filter.Rank() != 4 || filter.Size(2) != x.Size(3) {
		return c.Failf("the filter %v does not suit %d channels", filter.Type, x.Size(3))
	}
	return c.convolve(x, filter.Reshape(filter.Size(0), filter.Size(1), 1, filter.Size(2)*filter.Size(3)))
}

// padAndConv and resizePadAndConv are what TensorFlow's optimize_for_inference makes of such neighbours.
func padAndConv(c call, x *graph.Node) *graph.Node { return c.convolve(c.mirrored(x, 1), c.Arg(2)) }

func resizePadAndConv(c call, x *graph.Node) *graph.Node {
	x = c.resized(x, bilinear, sampling{alignsCorners: c.flag("resize_align_corners", false)})
	return c.convolve(c.mirrored(x, 2), c.Arg(3))
}

// convTranspose is the gradient of a convolution, from whose result it goes back to the sizes in input 0.
// The filter, the strides and the padding are those of that convolution.
func convTranspose(c call, x *graph.Node) *graph.Node {
	sizes, weights := c.Ints(0), c.Arg(1).Transpose(2, 0, 1, 3)
	if weights.Err != nil {
		return weights
	}
	shape := array.Shape{x.Size(0), 0, 0, weights.Size(0)}
	if len(sizes) == 4 {
		var others []int
		sizes, others = c.spatial(sizes, 1)
		if others[1] != weights.Size(0) {
			return c.Failf("the filter %v does not give %d channels", c.Arg(1).Type, others[1])
		}
	}
	if len(sizes) != 2 {
		return c.Failf("its output cannot have the sizes %v", sizes)
	}
	copy(shape[1:], sizes)
	result := graph.Input(array.Type{DType: x.DType, Shape: shape}) // only its shape is used
	if result.Err != nil {
		return result
	}
	w := c.window(weights)
	border := c.border(result, w)
	for i, size := range sizes {
		span := (w.Size[i]-1)*w.Dilation[i] + 1
		covered := (x.Size(1+i)-1)*w.Stride[i] + span
		spare := border.Before[i] + size + border.After[i] - covered // what no window reaches
		if spare < 0 || spare >= w.Stride[i] {
			return c.Failf("a convolution of the sizes %v would not give %v", sizes, c.Arg(2).Type)
		}
		border.After[i] -= spare
	}
	return x.ConvTranspose(weights, nil, w, border, 1)
}

func (c call) poolWindow(sizes, strides []int) op.Window {
	return op.Window{Size: c.pair("ksize", sizes), Stride: c.pair("strides", strides), Dilation: [2]int{1, 1}}
}

func maxPool(c call, x *graph.Node) *graph.Node {
	w := c.poolWindow(c.ints("ksize"), c.ints("strides"))
	return x.MaxPool(w, c.border(x, w))
}

func maxPoolV2(c call, x *graph.Node) *graph.Node {
	w := c.poolWindow(c.Ints(1), c.Ints(2))
	return x.MaxPool(w, c.border(x, w))
}

// averagePool leaves the padding out of each mean.
func averagePool(c call, x *graph.Node) *graph.Node {
	if !x.DType.IsFloat() {
		return c.Failf("it is not defined for %v", x.DType)
	}
	w := c.poolWindow(c.ints("ksize"), c.ints("strides"))
	return x.AveragePool(w, c.border(x, w), graph.Border{})
}

func patches(c call, x *graph.Node) *graph.Node {
	w := op.Window{Size: c.pairOf("ksizes"), Stride: c.pairOf("strides"), Dilation: c.pairOf("rates")}
	b := c.border(x, w)
	x = x.Pad([]int{0, b.Before[0], b.Before[1], 0}, []int{0, b.After[0], b.After[1], 0}, x.Like(0)).Patches(w)
	return x.Reshape(x.Size(0), x.Size(1), x.Size(2), x.Size(3)*x.Size(4))
}

func (c call) block() [2]int {
	size := c.int("block_size", 0)
	return [2]int{size, size}
}

func depthToSpace(c call, x *graph.Node) *graph.Node { return x.DepthToSpace(c.block(), 1) }

func spaceToDepth(c call, x *graph.Node) *graph.Node { return x.SpaceToDepth(c.block()) }
