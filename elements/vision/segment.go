package vision

import (
	"cmp"
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Segment]("segment",
		`Turns a segmenter's output into a mask: of the frame, or after "preprocess region=" of each object.

overlay draws masks, and jsonsink gives the area of each class.

	... ! preprocess ! infer model=deeplab.tflite ! segment ! overlay ! autovideosink`)
}

// Segment attaches a mask to each frame or detection.
type Segment struct {
	Threshold *float64 `doc:"for a model with one channel, the lowest score that is foreground; if unset, the card's, or else 0.5" min:"0" max:"1" live:"true"`

	outputReader
}

// Rule implements [pipeline.Ruled].
func (*Segment) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.ModelOutputs, Uses: pipeline.NoResults}
}

// Trace implements [pipeline.Traced].
func (e *Segment) Trace(t *pipeline.Trace) error {
	t.MayOverlap()
	model, outputs, err := e.untiledOutputs(t)
	if err != nil {
		return err
	}
	outputs.Card.Threshold = cmp.Or(e.Threshold, model.card.Threshold)
	grid, err := heads.Apply[heads.Segmenter](outputs)
	if err != nil {
		return model.cardMismatch("%w", err)
	}
	names, err := labelsOf(model, grid.ClassCount)
	if err != nil {
		return err
	}
	height, width := grid.Classes.Shape()[0], grid.Classes.Shape()[1]
	across, down := float32(width)/float32(outputs.Width), float32(height)/float32(outputs.Height)
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		c, _, err := cropOf(b)
		if err != nil {
			return err
		}
		// A letterbox's border is cut off.
		left, right := cells(c.to.X, c.to.Width, across, width)
		top, bottom := cells(c.to.Y, c.to.Height, down, height)
		mask := &buffers.Mask{Box: c.from, Width: right - left, Height: bottom - top, Labels: names}
		for y := top; y < bottom; y++ {
			mask.Classes = append(mask.Classes, bytesOf(values[0])[y*width:][left:right]...)
		}
		if c.object == wholeFrame {
			b.Mask = mask
		} else {
			b.Detections[c.object].Mask = mask
		}
		return nil
	}, grid.Classes)
	return nil
}

// cells returns those, of count in all, that a stretch of the input covers: at least one.
func cells(start, size, scale float32, count int) (first, end int) {
	first = min(int(math.Round(float64(start*scale))), count-1)
	end = int(math.Round(float64((start + size) * scale)))
	return first, min(max(end, first+1), count)
}
