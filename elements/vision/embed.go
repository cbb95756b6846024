package vision

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/heads"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Embed]("embed",
		`Turns a model's output into an embedding: of the frame, or after "preprocess region=" of each object.

An embedding has the length 1, so the dot product of two is their cosine similarity.

	... ! nms ! track ! preprocess region=person ! infer model=osnet.onnx ! embed ! jsonsink`)
}

// Embed attaches a vector of length 1 to each frame or detection.
type Embed struct{ outputReader }

// Rule implements [pipeline.Ruled].
func (*Embed) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.ModelOutputs, Uses: pipeline.NoResults}
}

// leastLength keeps a vector of zeros from being divided by 0.
const leastLength = 1e-12

// Trace implements [pipeline.Traced].
func (e *Embed) Trace(t *pipeline.Trace) error {
	t.MayOverlap()
	model, outputs, err := e.untiledOutputs(t)
	if err != nil {
		return err
	}
	features, err := heads.Apply[heads.Embedder](outputs)
	if err != nil {
		return model.cardMismatch("%w", err)
	}
	length := tensor.Sqrt(tensor.Sum(tensor.Square(features)))
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		c, _, err := cropOf(b)
		if err != nil {
			return err
		}
		embedding := finiteCopy(floatsOf(values[0]))
		if c.object == wholeFrame {
			b.Embedding = embedding
		} else {
			b.Detections[c.object].Embedding = embedding
		}
		return nil
	}, tensor.Divide(features, tensor.Maximum(length, leastLength)))
	return nil
}
