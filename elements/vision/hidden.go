package vision

import (
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/stream"
)

func init() {
	stream.Hide(func(e *Preprocess) any { return divider(e.divide) })
	stream.Hide(func(e *Saliency) any { return divider(e.divide) })
	stream.Hide(func(e *Infer) any { return (*loadedModel)(e) })
	stream.Mark[MotionGate](stream.Sampler{})
	stream.Mark[VideoConvert](stream.Sampler{})
	stream.Mark[VideoScale](stream.Sampler{})
}

type divider func(*buffers.Buffer) int

func (d divider) Divide(b *buffers.Buffer) int { return d(b) }

// A loadedModel is how the pipeline, and the elements of other families, see an Infer.
type loadedModel Infer

func (e *loadedModel) Described() stream.Description {
	return stream.Description{Path: e.path, Card: e.card, Shape: slices.Clone(e.input.Shape)}
}

// InputType returns the type of the model's input, such as "float32[1,3,352,352]", or "" if the model is not at hand.
func (e *loadedModel) InputType() string {
	path, cached := models.Cached(e.Model)
	if !cached {
		path = e.Model
	}
	m, err := infer.Load(path)
	if err != nil || len(m.Inputs()) == 0 {
		return ""
	}
	return m.Inputs()[0].DType.String() + array.Shape(m.Inputs()[0].Shape).String()
}
