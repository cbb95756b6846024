package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Head]("head", `Gives each frame a class, by a layer trained on the output of the model before it.

	... ! preprocess ! infer model=backbone.onnx ! head location=pets ! jsonsink`)
}

// Head classifies frames by a saved layer, which is compiled as one graph with the model.
type Head struct {
	Location string `doc:"the folder that training wrote" required:"true"`
}

// Rule says that it belongs after infer.
func (*Head) Rule() pipeline.Rule { return pipeline.Rule{Reads: pipeline.ModelOutputs} }

// Trace implements [pipeline.Traced].
func (e *Head) Trace(t *pipeline.Trace) error {
	var l layer
	if err := l.load(e.Location); err != nil {
		return err
	}
	logits := nn.Linear(featuresOf(t.Tensors), l.weights, nn.Bias(l.bias))
	scores := tensor.Reshape(nn.Softmax(logits, -1), len(l.labels))
	if err := scores.Err(); err != nil {
		return fmt.Errorf("%s was not trained on this model: %w", e.Location, err)
	}
	t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
		scores, err := tensor.ToSlice[float32](values[0])
		if err != nil {
			return err
		}
		if best := slices.Index(scores, slices.Max(scores)); best >= 0 { // unless they are NaN
			b.Classes = append(b.Classes, buffers.Class{
				Label: l.labels[best],
				Class: best,
				Score: scores[best],
				Model: filepath.Base(e.Location),
			})
		}
		return nil
	}, scores)
	return nil
}
