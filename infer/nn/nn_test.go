package nn_test

import (
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func ExampleSoftmax() {
	logits := tensor.FromSlice([]float32{0, 0, 1000, 1002}, 2, 2)
	shares, err := tensor.ToSlice[float32](nn.Softmax(logits, -1))
	fmt.Printf("%.2f %v\n", shares, err)
	// Output: [0.50 0.50 0.12 0.88] <nil>
}

func near(x tensor.Tensor, want []float64, tolerance float64) bool {
	got, err := tensor.ToSlice[float64](x)
	return err == nil && slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

func TestActivationsMatchTheirFormulas(t *testing.T) {
	both := func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		return []tensor.Tensor{nn.Sigmoid(in[0]), nn.Softmax(in[0], 0)}, nil
	}
	compiled := infer.Compile(both)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32Range(-200, 200), 1, 40).Draw(t, "values")
		var sigmoid, softmax []float64
		for _, v := range values {
			sum := 0.0
			for _, other := range values {
				sum += math.Exp(float64(other) - float64(v))
			}
			sigmoid, softmax = append(sigmoid, 1/(1+math.Exp(-float64(v)))), append(softmax, 1/sum)
		}
		for _, run := range []infer.Func{both, compiled.Run} {
			got, err := run(tensor.FromSlice(values))
			if err != nil || !near(got[0], sigmoid, 1e-5) || !near(got[1], softmax, 1e-5) {
				t.Fatalf("they differ from %v and %v, or fail: %v", sigmoid, softmax, err)
			}
		}
	})
}

// cropper attaches parts of each frame, at 2x2.
type cropper struct{ placements tensor.Tensor }

func (*cropper) Rule() pipeline.Rule { return pipeline.Rule{Attaches: pipeline.ModelInputs} }

func (e *cropper) Trace(t *pipeline.Trace) error {
	t.Tensors = []tensor.Tensor{nn.Sample(t.Picture(), e.placements, 2, 2, 9)}
	return nil
}

func TestSample(t *testing.T) {
	frame := buffers.FromImage(
		&image.Gray{Pix: []byte{0, 10, 20, 30, 40, 50, 60, 70}, Stride: 4, Rect: image.Rect(0, 0, 4, 2)},
	)
	placements := tensor.FromSlice([]float32{
		0, 0, 4, 2, 0, 0, 2, 2, // all of it
		2, 0, 2, 2, 0, 0, 2, 2, // its right half
		0, 0, 4, 2, 0, 1, 2, 1, // all of it, in the bottom row
		90, -90, 2, 2, 0, 0, 2, 2, // outside, which takes the nearest pixel
	}, 4, 8)
	var want []float64
	for _, plane := range [][]float64{{5, 25, 45, 65}, {20, 30, 60, 70}, {9, 9, 25, 45}, {30, 30, 30, 30}} {
		want = append(want, slices.Repeat(plane, 3)...)
	}
	got := pipelinetest.Run(t, []*buffers.Buffer{frame}, &cropper{placements})[0].Tensors[0]
	if !near(got, want, 0.05) || got.String() != "float32[4,3,2,2]" {
		t.Error(tensor.ToSlice[float32](got))
	}
	if nn.Sample(placements, placements, 2, 2, 0).Err() == nil {
		t.Error("it sampled what is no picture")
	}
}
