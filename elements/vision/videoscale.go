package vision

import (
	"cmp"
	"math"
	"math/big"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VideoScale]("videoscale",
		`Scales frames, and their detections, to the size that is wanted downstream.

Sampling is bilinear. Given only a width or a height, it keeps the proportions. Pixels that are not square are given
the pixel-aspect-ratio that keeps the picture's shape; ask for 1/1 to make them square. A change of height deinterlaces.

	... ! videoscale ! video/x-raw,width=640 ! ...`)
}

// VideoScale changes the size of raw frames.
type VideoScale struct{ redrawer }

// Rule implements [pipeline.Ruled].
func (*VideoScale) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: buffers.KnownVideo, Changes: []string{"width", "height", "pixel-aspect-ratio"},
		Uses: pipeline.NoResults, Memory: allocator.Anywhere, Traits: redrawing,
	}
}

// Process implements [pipeline.Filter].
func (e *VideoScale) Process(b *buffers.Buffer, out pipeline.Output) error {
	return e.process(b, out, scaled)
}

var square = buffers.Fraction{Num: 1, Den: 1}

func scaled(f buffers.Format, wanted buffers.Caps) buffers.Format {
	if wanted.Fixate(f).Media != f.Media {
		return f
	}
	to := resized(reshaped(f, wanted), wanted)
	if to == f {
		return f
	}
	// Square pixels stay square, and the picture is stretched if both sides are given. Others keep its shape.
	if valueOf(f.PixelAspect) != 1 {
		to.PixelAspect = aspectKeepingShape(f, to.Width, to.Height)
		to.PixelAspect = wanted.Fixate(to).PixelAspect
	}
	if to.Height != f.Height {
		to = deinterlaced(to)
	}
	return to
}

// valueOf returns a pixel aspect ratio as a number.
func valueOf(aspect buffers.Fraction) float64 {
	aspect = cmp.Or(aspect, square)
	return float64(aspect.Num) / float64(aspect.Den)
}

// reshaped gives a format the nearest pixel aspect ratio that is wanted, and the width that then keeps its shape.
func reshaped(f buffers.Format, wanted buffers.Caps) buffers.Format {
	to := withMatrix(f)
	to.PixelAspect = cmp.Or(f.PixelAspect, square)
	to.PixelAspect = wanted.Fixate(to).PixelAspect
	stretch := valueOf(f.PixelAspect) / valueOf(to.PixelAspect)
	if stretch == 1 {
		return f
	}
	to.Width = max(int(math.Round(float64(f.Width)*stretch)), 1)
	return to
}

// aspectKeepingShape returns the pixel aspect ratio with which a frame of another size is shown in the same shape as f.
func aspectKeepingShape(f buffers.Format, width, height int) buffers.Fraction {
	aspect := big.NewRat(int64(f.PixelAspect.Num), int64(f.PixelAspect.Den))
	aspect.Mul(aspect, big.NewRat(int64(f.Width)*int64(height), int64(f.Height)*int64(width)))
	num, den := aspect.Num().Int64(), aspect.Denom().Int64()
	for max(num, den) > math.MaxUint16 { // all that H.264 and H.265 can store
		num = (num + 1) / 2
		den = (den + 1) / 2
	}
	return buffers.Fraction{Num: int(num), Den: int(den)}
}

// resized gives a format the nearest size that is wanted.
func resized(f buffers.Format, wanted buffers.Caps) buffers.Format {
	nearest := wanted.Fixate(f)
	if nearest.Width == f.Width && nearest.Height == f.Height {
		return f
	}
	// The side that must change most sets the scale, and the other follows if it may.
	scale := float64(nearest.Width) / float64(f.Width)
	if other := float64(nearest.Height) / float64(f.Height); math.Abs(math.Log(other)) > math.Abs(math.Log(scale)) {
		scale = other
	}
	to := withMatrix(f)
	to.Width = max(int(math.Round(float64(f.Width)*scale)), 1)
	to.Height = max(int(math.Round(float64(f.Height)*scale)), 1)
	nearest = wanted.Fixate(to)
	to.Width, to.Height = nearest.Width, nearest.Height
	return to
}
