package main

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestContrast(t *testing.T) {
	frame := buffers.FromImage(&image.Gray{Pix: []byte{90, 110}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)})
	preprocess := &vision.Preprocess{Width: 2, Height: 1, Color: "gray"}
	frames := pipelinetest.Run(t, []*buffers.Buffer{frame}, preprocess, &Contrast{Gain: 3})
	got, err := tensor.ToSlice[float64](frames[0].Tensors[0])
	want := []float64{70, 130}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 0.01 }) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestContrastIsFused(t *testing.T) {
	model := pipeline.Quote(testenv.Shared(t, "models/ultraface_rfb320.onnx"))
	p, err := pipeline.Parse("videotestsrc ! preprocess ! contrast ! infer model=" + model + " ! nms ! fakesink")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := p.Explain(t.Context())
	for _, want := range []string{"contrast0 (fused with preprocess0)", "runs as one graph up to nms0"} {
		if err != nil || !strings.Contains(plan.String(), want) {
			t.Errorf("got %v and the plan\n%v\nwant %q", err, plan, want)
		}
	}
}
