package vision

import (
	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VideoConvert]("videoconvert",
		`Converts frames to the pixel format and colorimetry that are wanted downstream.

Frames that already suit pass untouched. preprocess needs no conversion. HDR is tone-mapped on its way to RGB, grey or
a colorimetry such as bt709, and interlace-mode=progressive deinterlaces.

	... ! videoconvert ! video/x-raw,format=RGB ! filesink location=frames.rgb`)
}

// VideoConvert changes the pixel format and colorimetry of raw frames.
type VideoConvert struct{ redrawer }

// Rule implements [pipeline.Ruled].
func (*VideoConvert) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: buffers.KnownVideo, Changes: []string{"format", "colorimetry", "interlace-mode"},
		Uses: pipeline.NoResults, Memory: allocator.Anywhere, Traits: redrawing,
	}
}

// Process implements [pipeline.Filter].
func (e *VideoConvert) Process(b *buffers.Buffer, out pipeline.Output) error {
	return e.process(b, out, converted)
}

func converted(f buffers.Format, wanted buffers.Caps) buffers.Format {
	wanted = wanted.Intersect(buffers.KnownVideo)
	if wanted.IsEmpty() {
		return f
	}
	to := withMatrix(f)
	to.Pixels = wanted.Fixate(to).Pixels
	if modelOf(to) != modelOf(f) {
		to.Color = buffers.Color{}
	}
	to.Color = wanted.Fixate(withMatrix(to)).Color
	if wanted.Fixate(to).Interlace == buffers.Progressive {
		to = deinterlaced(to)
	}
	if to == withMatrix(f) {
		return f
	}
	return to
}
