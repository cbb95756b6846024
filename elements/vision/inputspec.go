package vision

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/picture"
)

// An inputSpec is all that it takes to make a model's input from a picture.
type inputSpec struct {
	card.Input
	elementType
	channelsLast bool
	batched      bool
	// straightens says that a turned box is drawn straight. That suits a model whose answer has no places to map back.
	straightens bool
	readsText   bool
	// mayWiden says that a long line of text gets a wider input, rather than smaller letters.
	mayWiden bool
}

// missingSetting is a setting that neither the model, its card nor the element gives.
type missingSetting string

func (u missingSetting) Error() string { return "nothing says " + string(u) }

func plainInputSpec(in card.Input) (inputSpec, error) {
	if in.Width == 0 || in.Height == 0 || in.Color == "" {
		return inputSpec{}, errors.New("it needs width, height and color")
	}
	r := inputSpec{Input: in, elementType: elementType{dtype: tensor.Float32}, batched: true}
	return r, r.checkChannels()
}

func isChannels(size int) bool { return size == 1 || size == 3 }

// modelInputSpec takes the layout, the element type and any fixed size from the model's input.
func modelInputSpec(in card.Input, port infer.Port) (inputSpec, error) {
	r := inputSpec{Input: in, elementType: elementTypeOf(port)}
	shape := port.Shape
	r.batched = len(shape) == 4
	if r.batched {
		shape = shape[1:]
	}
	if len(shape) != 3 || !isChannels(shape[0]) && !isChannels(shape[2]) || !array.DType(r.dtype).IsNumber() {
		return r, fmt.Errorf("the model's input %v is not one picture of 1 or 3 channels", port)
	}
	channels, height, width := shape[0], shape[1], shape[2]
	r.channelsLast = !isChannels(channels)
	if r.channelsLast {
		height, width, channels = shape[0], shape[1], shape[2]
	}
	// One channel is grey, but a float model's scale is never guessed.
	if channels == 1 && (array.DType(r.dtype).IsInteger() || r.isScaled()) {
		r.Color = cmp.Or(r.Color, "gray")
	}
	r.Width = cmp.Or(r.Width, max(width, 0))
	r.Height = cmp.Or(r.Height, max(height, 0))
	switch {
	case r.Color == "":
		return r, missingSetting("how its input is coloured and scaled (input.color, mean and std)")
	case r.Width == 0 || r.Height == 0:
		return r, missingSetting("what size its input is (input.width and height)")
	case width > 0 && r.Width != width, height > 0 && r.Height != height:
		return r, fmt.Errorf("the size is given as %dx%d, but the model's input is %v", r.Width, r.Height, port)
	case r.channels() != channels:
		return r, fmt.Errorf("the color is given as %s, but the model's input is %v", r.Color, port)
	}
	return r, r.checkChannels()
}

// widthAxis counts from the end.
func (r inputSpec) widthAxis() int {
	if r.channelsLast {
		return -2
	}
	return -1
}

func (r inputSpec) leavesWidthOpen(port infer.Port) bool {
	return port.Shape[len(port.Shape)+r.widthAxis()] == array.Open
}

// textMargin, as a share of a line's height, is added around it. A finder's box is tight, and without a margin PP-OCR
// leaves out most spaces between words. With more, it starts to see the lines above and below.
const textMargin = 0.2

// drawnOf returns what the model is shown of a crop.
func (r inputSpec) drawnOf(c crop) crop {
	if !r.straightens {
		c.corners = nil
	}
	if r.readsText && c.corners != nil {
		c.corners = cornersInReadingOrder(c.corners)
		_, height := c.corners.Size()
		c.corners = withMargin(c.corners, textMargin*height)
	}
	return c
}

func (r inputSpec) isScaled() bool { return len(r.Mean)+len(r.Std) > 0 }

func (r inputSpec) channels() int {
	if r.Color == "gray" {
		return 1
	}
	return 3
}

func (r inputSpec) checkChannels() error {
	for _, numbers := range [][]float64{r.Mean, r.Std} {
		if len(numbers) > 1 && len(numbers) != r.channels() {
			const message = "mean and std need one number, or one for each of %d channels, not %v"
			return fmt.Errorf(message, r.channels(), numbers)
		}
	}
	return nil
}

func perChannel[T float32 | float64](values ...T) tensor.Tensor {
	return tensor.Astype(tensor.FromSlice(values, len(values), 1, 1), tensor.Float32)
}

// apply is the tensor function. The passes and the device make one pass over the pixels of it.
func (r inputSpec) apply(frame, placements tensor.Tensor) tensor.Tensor {
	x := nn.Sample(frame, placements, r.Width, r.Height, float32(r.Fill))
	switch r.Color {
	case "bgr":
		x = tensor.Take(x, tensor.FromSlice([]int32{2, 1, 0}), tensor.Axis(1))
	case "gray":
		luma := picture.BT601
		weights := perChannel(luma.Red, 1-luma.Red-luma.Blue, luma.Blue)
		x = tensor.Sum(tensor.Multiply(x, weights), tensor.Axis(1), tensor.KeepDims())
	}
	if len(r.Mean) > 0 {
		x = tensor.Subtract(x, perChannel(r.Mean...))
	}
	if len(r.Std) > 0 {
		x = tensor.Divide(x, perChannel(r.Std...))
	}
	if r.channelsLast {
		x = tensor.PermuteDims(x, 0, 2, 3, 1)
	}
	if !r.batched {
		x = tensor.Reshape(x, slices.Delete(x.Shape(), 0, min(1, len(x.Shape())))...)
	}
	if r.scale != 0 && r.isScaled() {
		return r.quantize(x)
	}
	if array.DType(r.dtype).IsByte() {
		bytes := elementType{dtype: r.dtype, scale: 1}
		if r.dtype == tensor.Int8 && !r.isScaled() { // the same quantisation as uint8, 128 lower
			bytes.zero = -128
		}
		return bytes.quantize(x)
	}
	return tensor.Astype(r.rounded(x), r.dtype)
}

// rounded brings values into the range of an input of wider integers.
func (r inputSpec) rounded(x tensor.Tensor) tensor.Tensor {
	dtype := array.DType(r.dtype)
	if !dtype.IsInteger() {
		return x
	}
	count := 1 << min(8*dtype.Size(), 24) // float32 has no more whole numbers in a row
	lowest := -count / 2
	if dtype.IsUnsigned() {
		lowest = 0
	}
	return tensor.Round(tensor.Clip(x, lowest, lowest+count-1))
}
