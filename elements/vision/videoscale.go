package vision

import (
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VideoScale]("videoscale",
		`Scales frames, and their detections, to the size that is wanted downstream.

Sampling is bilinear. Given only a width or a height, it keeps the proportions.

	... ! videoscale ! video/x-raw,width=640 ! ...`)
}

// VideoScale changes the size of raw frames.
type VideoScale struct{ redrawer }

// Rule implements [pipeline.Ruled].
func (*VideoScale) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: buffers.KnownVideo, Changes: []string{"width", "height"},
		Uses: pipeline.NoResults, Traits: redrawing,
	}
}

// Process implements [pipeline.Filter].
func (e *VideoScale) Process(b *buffers.Buffer, out pipeline.Output) error {
	return e.process(b, out, scaled)
}

func scaled(f buffers.Format, wanted buffers.Caps) buffers.Format {
	nearest := wanted.Fixate(f)
	if nearest.Media != f.Media || nearest.Width == f.Width && nearest.Height == f.Height {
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
