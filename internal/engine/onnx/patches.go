package onnx

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// patches returns [taps, windows]: the row-major position in an image of what lies under each tap of each window,
// or -1 where that is padding.
func (c call) patches(image array.Shape, kernel []int) *graph.Node {
	if len(kernel) != len(image) || len(image) == 0 || slices.Min(kernel) < 1 || slices.Max(kernel) > math.MaxInt32 {
		return c.Failf("a window of %v does not suit an image of %v", kernel, image)
	}
	table, taps, windows := graph.Iota(image.Len()).Reshape(image...), 1, 1
	for axis, size := range image {
		rest := image[axis+1:].Len()
		p := c.planeOf(table.Reshape(taps*windows, size, rest).SwapAxes(1, 2), axis, len(image))
		w := op.Window{Size: [2]int{1, kernel[axis]}, Stride: p.pair("strides", 1), Dilation: p.pair("dilations", 1)}
		table = p.unfold(w, p.overhang(w, p.border(w)), table.Like(-1))
		count := table.Size(2)
		table = table.Reshape(taps, windows, kernel[axis], count*rest).SwapAxes(1, 2)
		taps, windows = taps*kernel[axis], windows*count
	}
	return table.Reshape(taps, windows)
}

// maxima returns the index into x of the first element in each window that equals its maximum.
func (c call) maxima(x, pooled *graph.Node) *graph.Node {
	image, maps := x.Shape[2:], x.Shape[:2].Len()
	table := c.patches(image, c.ints("kernel_shape"))
	equal := x.Reshape(maps, image.Len()).Take(1, table).Equal(pooled.Reshape(maps, 1, table.Size(1)))
	taps := equal.Binary(op.And, table.Like(-1).Less(table)).ArgMax(1).Squeeze(1)
	indexes := table.TakeAt(taps, graph.Iota(table.Size(1)))
	if c.flag("storage_order") { // column-major
		reversed := slices.Clone(image)
		slices.Reverse(reversed)
		indexes = reverseAxes(graph.Iota(image.Len()).Reshape(reversed...)).Reshape(image.Len()).Take(0, indexes)
	}
	return indexes.Add(graph.Iota(maps).Mul(graph.Ints(image.Len())).Unsqueeze(1)).Reshape(pooled.Shape...)
}

func maxUnpool(c call) *graph.Node {
	x := c.Arg(0)
	if x.Rank() < 3 {
		return c.Failf("%v has no spatial axes", x.Type)
	}
	shape := slices.Clone(x.Shape)
	for i, size := range x.Shape[2:] {
		p := c.planeOf(x.Like(0).Broadcast(0, 0, size), i, x.Rank()-2)
		w := p.window(nil)
		b := p.border(w)
		shape[2+i] = (size-1)*w.Stride[1] + w.Size[1] - b.Before[1] - b.After[1]
	}
	// ONNX counts the indexes in the shape above, and ONNX Runtime and PyTorch in the stated one.
	if c.Has(2) && !slices.Equal(c.Ints(2), shape) {
		return c.Failf("an output_shape other than %v is %w, as engines differ on its meaning",
			shape, graph.ErrUnsupported)
	}
	choose := func(y *graph.Node) *graph.Node { return y.Reshape(y.Len()).Take(0, c.Arg(1)) }
	return x.Like(0).Broadcast(shape...).Replace(x, choose)
}

func col2Im(c call) *graph.Node {
	x, image := c.Arg(0), array.Shape(c.Ints(1))
	table := c.patches(image, c.Ints(2))
	if table.Err != nil {
		return table
	}
	if x.Rank() != 3 || x.Size(1)%table.Size(0) != 0 || x.Size(2) != table.Size(1) {
		return c.Failf("%v does not hold %d windows of %d elements", x.Type, table.Size(1), table.Size(0))
	}
	// What falls on padding goes to a spare element at the end.
	batch, channels := x.Size(0), x.Size(1)/table.Size(0)
	zeros := x.Like(0).Broadcast(batch, channels, image.Len()+1)
	updates := x.Reshape(batch, channels, table.Len())
	sums := graph.Apply(op.Put{Axis: 2, Combine: true, With: op.Add}, zeros, table.Reshape(table.Len()), updates)
	return sums.Slice(2, 0, image.Len(), 1).Reshape(append([]int{batch, channels}, image...)...)
}
