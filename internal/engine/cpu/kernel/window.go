package kernel

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// A Grid is pixels of contiguous channels: the strides of the batch, the height and the width.
type Grid struct{ Batch, Row, Pixel int }

// A WindowSpec describes a depthwise convolution or a max pool, with no padding.
type WindowSpec struct {
	Batch, Height, Width, Channels int // of the result
	Size, Stride, Dilation         [2]int
	In, Out                        Grid
	// Ring says that the input holds only the rows under the window: row y lies at y mod Size[0].
	Ring bool
	// Weights is [Channels,Size[0],Size[1]], and Bias [Channels]. For a max pool both are nil.
	Weights, Bias []float32
	// Bytes says that the input is uint8. The weights are then whole numbers, and a Scaling stands in for the bias.
	// The weights fit an int16, and the sums are exact below 2^24. A max pool of bytes gives bytes.
	Bytes    bool
	Epilogue Epilogue // without a residual
	Tiling   Tiling
}

// A Window slides over each channel by itself. Its lanes are channels, and its tiles are pixels along a row.
type Window struct {
	spec            WindowSpec
	args            windowArgs
	taps            [][]int32 // for each row at which the window can start in a ring
	loop            func(windowArgs)
	inLen, outLen   int // of one row of the result
	inSize, outSize int // of an element
}

// A windowShape selects a loop. That takes runs of span neighbouring taps, which share their loads;
// a window that no loop fits is taken one tap at a time.
type windowShape struct {
	span, stride, pixels int
	pools, bytes         bool
}

// A tile is where its first pixel lies, from the start of a row.
type tile struct{ in, out int32 }

// windowArgs is one row of the result.
type windowArgs struct {
	in, out         []byte
	weights         []float32
	tiles           []tile
	taps            []int32 // of each run
	channels        int
	inStep, outStep int
	epilogue        Epilogue
	scaling         Scaling
}

// NewWindow plans a window, and packs its weights.
func NewWindow(s WindowSpec) *Window {
	leastStride := min(s.In.Batch, s.In.Row, s.In.Pixel, s.Out.Batch, s.Out.Row, s.Out.Pixel)
	if leastStride < 0 || !s.Epilogue.fits(s.Bytes) || s.Epilogue == KeepingSums {
		panic("kernel: negative stride, or an epilogue that does not fit")
	}
	set := active.fitting(s.Channels)
	shape := windowShape{span: 1, stride: 1, pixels: tilePixels(s.Width, s.Tiling)}
	shape.pools, shape.bytes = s.Weights == nil, s.Bytes
	if shape.pools && shape.bytes {
		s.Epilogue.Narrowing = NewNarrowing(0, 0, 255)
	}
	a := windowArgs{channels: s.Channels, inStep: s.In.Pixel * s.Stride[1], outStep: s.Out.Pixel, epilogue: s.Epilogue}
	if !shape.pools && (s.Size[1] == 3 || s.Size[1] == 5) && s.Stride[1] <= 2 && s.Dilation[1] == 1 {
		shape.span, shape.stride, a.inStep = s.Size[1], s.Stride[1], s.In.Pixel
	}
	for x := 0; x < s.Width; x += shape.pixels {
		x := min(x, s.Width-shape.pixels) // the last tile overlaps the one before
		a.tiles = append(a.tiles, tile{int32(x * s.Stride[1] * s.In.Pixel), int32(x * s.Out.Pixel)})
	}
	if !shape.pools {
		a.weights = packDepthwise(s, set.lanes)
	}
	w := &Window{spec: s, args: a, loop: set.window(shape), taps: [][]int32{s.taps(shape.span, 0)}}
	for top := 1; s.Ring && top < s.Size[0]; top++ {
		w.taps = append(w.taps, s.taps(shape.span, top))
	}
	w.inSize, w.outSize = shape.inSize(), s.Epilogue.ResultSize()
	w.spec.Weights, w.spec.Bias = nil, nil
	w.inLen = int(slices.Max(w.taps[0])) + ((s.Width-1)*s.Stride[1]+shape.span-1)*s.In.Pixel + s.Channels
	w.outLen = (s.Width-1)*s.Out.Pixel + s.Channels
	return w
}

// taps returns where each run starts, for a window whose first row is at top.
func (s *WindowSpec) taps(span, top int) (taps []int32) {
	for y := range s.Size[0] {
		for x := 0; x < s.Size[1]; x += span {
			taps = append(taps, int32((top+y)%s.Size[0]*s.Dilation[0]*s.In.Row+x*s.Dilation[1]*s.In.Pixel))
		}
	}
	return taps
}

// tilePixels returns the tile that covers a row at the least cost: a pixel each, and about one more for each tile.
func tilePixels(width int, tiling Tiling) int {
	sizes, best := [Tilings - 1]int{1, 5, 6, 7, 8}, 1
	if tiling > 0 && sizes[tiling-1] <= width {
		return sizes[tiling-1]
	}
	for _, pixels := range sizes {
		if pixels <= width && ceilDiv(width, pixels)*(pixels+1) <= ceilDiv(width, best)*(best+1) {
			best = pixels
		}
	}
	return best
}

func (s windowShape) inSize() int {
	if s.bytes {
		return 1
	}
	return 4
}

// packDepthwise gives, for each vector of channels, its bias and then each tap.
// The last vector ends at the last channel.
func packDepthwise(s WindowSpec, lanes int) []float32 {
	area, filled := s.Size[0]*s.Size[1], min(s.Channels, lanes)
	packed := Aligned(ceilDiv(s.Channels, lanes) * lanes * (area + 1))
	for first := 0; first < s.Channels; first += lanes {
		channel, to := min(first, s.Channels-filled), packed[first*(area+1):]
		if !s.Bytes {
			copy(to[:filled], s.Bias[channel:])
		}
		packVector(to[lanes:], lanes, s.Weights[channel*area:], 1, area, area, filled)
	}
	return packed
}

// Parts returns the number of independent parts of the work: the rows of the result.
func (w *Window) Parts() int { return w.spec.Batch * w.spec.Height }

// Run computes the parts from first up to end. Out does not overlap in. Only a convolution of bytes needs a scaling.
func (w *Window) Run(out, in []byte, scaling Scaling, first, end int) {
	s, a := &w.spec, w.args
	if s.Bytes && a.weights != nil {
		a.scaling = scaling.within(s.Channels)
	}
	for part := first; part < end; part++ {
		n, y := part/s.Height, part%s.Height
		w.row(&a, out[(n*s.Out.Batch+y*s.Out.Row)*w.outSize:], in[n*s.In.Batch*w.inSize:], y)
	}
}

// Row computes row y of the result for one picture of floats, at the start of out.
func (w *Window) Row(out, in []float32, y int) {
	if w.spec.Bytes {
		panic("kernel: a window of bytes is given floats")
	}
	a := w.args
	w.row(&a, array.Bytes(out), array.Bytes(in), y)
}

func (w *Window) row(a *windowArgs, out, in []byte, y int) {
	top := y * w.spec.Stride[0]
	if w.spec.Ring {
		a.taps = w.taps[top%len(w.taps)]
	} else {
		a.taps, in = w.taps[0], in[top*w.spec.In.Row*w.inSize:]
	}
	a.in, a.out = within(in, w.inLen*w.inSize), within(out, w.outLen*w.outSize)
	call(w.loop, a)
}
