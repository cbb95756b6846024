package vision_test

import (
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// isSlowBuild reports whether this build has the race detector, or lacks the assembly kernels.
func isSlowBuild() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-race" || s.Key == "-tags" && strings.Contains(s.Value, "purego")
	})
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// save writes a model and, unless that is empty, its card, and returns the model's path.
func save(t testing.TB, m *onnxtest.Model, cardText string) string {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "model.onnx"), m.Bytes())
	if cardText != "" {
		write(t, card.Beside(path), []byte(cardText))
	}
	return path
}

// echo returns a model whose output is its input.
func echo(dtype array.DType, shape ...int) *onnxtest.Model {
	return onnxtest.New(13).Input("x", dtype, shape...).Node("Identity", "x", "y", nil).Output("y", dtype, shape...)
}

// The input of the models that emit and meter return.
const inputWidth, inputHeight = 64, 32

// emit returns a model that gives these outputs for any picture. They hang on its input, so that nothing folds.
func emit(outputs ...array.Array) *onnxtest.Model {
	m := onnxtest.New(13).Input("x", array.Float32, 1, 3, inputHeight, inputWidth).
		Node("ReduceMax", "x", "brightest", onnxtest.Attributes{"keepdims": 0}).
		Node("Sub", "brightest,brightest", "zero", nil)
	for i, a := range outputs {
		values, y := fmt.Sprint("values", i), fmt.Sprint("y", i)
		m.Initializer(values, a).Node("Add", values+",zero", y, nil).Output(y, array.Float32, a.Shape...)
	}
	return m
}

// meter saves a detector that finds the middle of any picture, with the brightest sample over 255 as its score.
func meter(t testing.TB) string {
	m := onnxtest.New(13).Input("x", array.Float32, 1, 3, inputHeight, inputWidth).
		Initializer("box", array.Of([]float32{16, 8, 48, 24, 0, 0}, 1, 1, 6)).
		Initializer("mask", array.Of([]float32{0, 0, 0, 0, 1, 0}, 1, 1, 6)).
		Node("ReduceMax", "x", "brightest", onnxtest.Attributes{"keepdims": 0}).
		Node("Mul", "mask,brightest", "score", nil).
		Node("Add", "box,score", "y", nil).Output("y", array.Float32, 1, 1, 6)
	return save(
		t,
		m,
		`{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, `+
			`"labels": ["light"], "threshold": 0}`,
	)
}

func grey(width, height int, level byte) *image.Gray {
	return &image.Gray{
		Pix:    slices.Repeat([]byte{level}, width*height),
		Stride: width,
		Rect:   image.Rect(0, 0, width, height),
	}
}

func detect(t testing.TB, d *vision.Detector, img image.Image) []buffers.Detection {
	t.Helper()
	found, err := d.Detect(t.Context(), img)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func parse(t testing.TB, line string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func build(t testing.TB, chain ...pipeline.Element) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.New(chain)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// each runs a pipeline to its end, and lends every frame to a function.
func each(t testing.TB, p *pipeline.Pipeline, use func(*buffers.Buffer)) {
	t.Helper()
	for frame, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		use(frame)
	}
}

func valuesOf(t interface{ Fatal(...any) }, x tensor.Tensor) []float64 {
	values, err := tensor.ToSlice[float64](x)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

// replay is a source whose format is known only once its frames flow.
type replay struct{ frames []*buffers.Buffer }

func (r *replay) Run(_ context.Context, out pipeline.Output) error {
	for _, frame := range r.frames {
		if err := out.Push(frame); err != nil {
			return err
		}
	}
	return nil
}

// A tap shows each buffer to a function on its way.
type tap struct{ see func(*buffers.Buffer) }

func (e *tap) Process(b *buffers.Buffer, out pipeline.Output) error {
	e.see(b)
	return out.Push(b)
}
