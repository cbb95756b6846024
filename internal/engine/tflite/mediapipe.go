package tflite

import (
	"math"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// The options of MediaPipe's own operators are C structs of int32. Each pair has its width first.
const (
	customPadding    = 0
	customStrides    = 1
	customFilter     = 3
	customActivation = 5

	customSame = 1 // a padding
)

func (c call) customInt(i int) int {
	if len(c.custom) < 4*(i+1) {
		c.Failf("its options are missing")
		return 0
	}
	return int(flatbuffers.GetInt32(c.custom[4*i:]))
}

func (c call) customPair(i int) [2]int { return [2]int{c.customInt(i + 1), c.customInt(i)} }

func transposeConvBias(c call) *graph.Node {
	x, w := c.Arg(0), windowOf(c.Arg(1), c.customPair(customStrides))
	var border graph.Border
	for i, stride := range w.Stride {
		if c.customInt(customPadding) == customSame && stride > 0 {
			total := max(w.Size[i]-(x.Size(1+i)-1)%stride-1, 0)
			border.Before[i], border.After[i] = total/2, total-total/2
		}
	}
	return x.ConvTranspose(c.Arg(1), c.Arg(2), w, border, 1)
}

// customWindow returns a pooling's window, and the number of pixels under it.
func (c call) customWindow() (w op.Window, taps int) {
	const mostTaps = 1024
	w = op.Window{Size: c.customPair(customFilter), Stride: c.customPair(customStrides), Dilation: [2]int{1, 1}}
	taps = w.Size[0] * w.Size[1]
	if min(w.Size[0], w.Size[1]) < 1 || taps > mostTaps {
		c.Failf("a window of %v is not supported", w.Size)
		return op.Window{}, 1
	}
	return w, taps
}

// maxPoolWithArgmax also gives the place of each maximum within its window, as a float that is a tenth too large.
func maxPoolWithArgmax(c call) *graph.Node {
	x := c.Arg(0)
	w, count := c.customWindow()
	var border graph.Border
	if c.customInt(customPadding) == customSame {
		border = x.SameBorder(w)
	}
	pooled := x.MaxPool(w, border)
	if pooled.Err != nil {
		return pooled
	}
	before := []int{0, border.Before[0], border.Before[1], 0}
	after := []int{0, border.After[0], border.After[1], 0}
	x = x.Pad(before, after, x.Like(math.Inf(-1)))
	taps := make([]*graph.Node, count)
	for i := range taps {
		rows := x.Slice(1, i/w.Size[1], pooled.Size(1), w.Stride[0])
		taps[i] = rows.Slice(2, i%w.Size[1], pooled.Size(2), w.Stride[1])
	}
	places := graph.Stack(0, taps...).ArgMax(0).Squeeze(0).Cast(array.Float32)
	return c.Several(c.activate(pooled, c.customInt(customActivation)), places.Add(places.Like(0.1)))
}

// maxUnpool puts each value back in its place within a window of zeros.
func maxUnpool(c call) *graph.Node {
	x, places := c.Arg(0), c.Arg(1)
	w, taps := c.customWindow()
	if w.Stride != w.Size {
		return c.Failf("a stride of %v is not supported with a window of %v", w.Stride, w.Size)
	}
	chosen := places.Unary(op.Floor).Unsqueeze(3).Equal(graph.Iota(taps).Cast(places.DType).Unsqueeze(1))
	byTap := chosen.Where(x.Unsqueeze(3), x.Like(0))
	return byTap.Reshape(x.Size(0), x.Size(1), x.Size(2), taps*x.Size(3)).DepthToSpace(w.Size, 1)
}
