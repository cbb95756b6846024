package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// A tracer is a traced element made of a function.
type tracer struct {
	rule   pipeline.Rule
	trace  func(*pipeline.Trace)
	traces int
}

func (e *tracer) Rule() pipeline.Rule { return e.rule }

func (e *tracer) Trace(t *pipeline.Trace) error {
	e.traces++
	e.trace(t)
	return nil
}

func topLeftPixel() *tracer {
	return &tracer{rule: pipeline.Rule{Attaches: pipeline.ModelInputs}, trace: func(t *pipeline.Trace) {
		t.Tensors = []tensor.Tensor{
			nn.Sample(t.Picture(), tensor.FromSlice([]float32{0, 0, 1, 1, 0, 0, 1, 1}, 1, 8), 1, 1, 0),
		}
	}}
}

func timesFrameNumber() *tracer {
	return &tracer{
		rule: pipeline.Rule{Reads: pipeline.AnyTensors, Attaches: pipeline.ModelOutputs},
		trace: func(t *pipeline.Trace) {
			number := t.Argument(func(b *buffers.Buffer, values []float32) error {
				values[0] = float32(b.Frame)
				return nil
			})
			t.Tensors = []tensor.Tensor{tensor.Multiply(t.Tensors[0], number)}
		},
	}
}

// sumToValue puts the sum of the first tensor in Value, and lets it escape.
func sumToValue(escaped *tensor.Tensor) *tracer {
	return &tracer{rule: pipeline.Rule{Reads: pipeline.AnyTensors}, trace: func(t *pipeline.Trace) {
		t.Result(func(b *buffers.Buffer, values []tensor.Tensor) error {
			sum, err := tensor.ToSlice[int32](tensor.Round(values[0]))
			b.Value, *escaped = fmt.Sprint(sum), values[0]
			return err
		}, tensor.Sum(t.Tensors[0]))
	}}
}

func greyFrame(number, side int) *buffers.Buffer {
	b := buffers.FromImage(
		&image.Gray{Pix: slices.Repeat([]byte{10}, side*side), Stride: side, Rect: image.Rect(0, 0, side, side)},
	)
	b.Frame = int64(number)
	return b
}

// growingFrames gives 50 frames, each of another size.
type growingFrames struct{}

func (*growingFrames) Run(_ context.Context, out pipeline.Output) error {
	for i := range 50 {
		if err := out.Push(greyFrame(i, 1+i)); err != nil {
			return err
		}
	}
	return nil
}

func TestTracedElementsCompileOnceFusedOrNot(t *testing.T) {
	for _, noFuse := range []bool{false, true} {
		var result, attached, cloned tensor.Tensor
		first, second, third := topLeftPixel(), timesFrameNumber(), sumToValue(&result)
		p := build(t, pipeline.Chain{&growingFrames{}, first, second, third, &pipeline.AppSink{Tensors: true}})
		p.NoFuse = noFuse
		for b, err := range p.Frames(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			if b.Value != fmt.Sprint([]int64{30 * b.Frame}) || result.Clone().Err() == nil {
				t.Errorf(
					"frame %d has %v; a result that is no longer lent reads as %v",
					b.Frame,
					b.Value,
					result.Clone(),
				)
			}
			attached, cloned = b.Tensors[0], b.Tensors[0].Clone()
		}
		if _, err := tensor.ToSlice[float32](attached); err == nil || !strings.Contains(err.Error(), "released") {
			t.Errorf("the tensor of a released buffer gave %v", err)
		}
		if got, err := tensor.ToSlice[int32](tensor.Round(cloned)); !slices.Equal(got, []int32{490, 490, 490}) {
			t.Errorf("its clone gave %v, %v", got, err)
		}
		if first.traces != 1 || second.traces != 1 || third.traces != 1 {
			t.Errorf("they were traced %d, %d and %d times", first.traces, second.traces, third.traces)
		}
	}
}

func TestEachShapeOfTensorIsTraced(t *testing.T) {
	var inputs []*buffers.Buffer
	for i := range 36 {
		inputs = append(inputs, greyFrame(0, 1))
		inputs[i].Tensors = []tensor.Tensor{tensor.FromSlice(slices.Repeat([]float32{2}, 1+i/3))}
	}
	e := sumToValue(new(tensor.Tensor))
	for i, b := range pipelinetest.Run(t, inputs, e) {
		if b.Value != fmt.Sprint([]int{2 * (1 + i/3)}) {
			t.Errorf("buffer %d has %v", i, b.Value)
		}
	}
	if e.traces != 12 {
		t.Errorf("12 shapes made %d traces", e.traces)
	}
}

func TestAFusedRunBlamesTheRightElement(t *testing.T) {
	refusal := errors.New("refused")
	for want, trace := range map[string]func(*pipeline.Trace){
		"reshape": func(t *pipeline.Trace) { t.Tensors[0] = tensor.Reshape(t.Tensors[0], 5) },
		"picture": func(t *pipeline.Trace) { t.Tensors[0] = t.Picture() },
		"no value": func(t *pipeline.Trace) {
			t.Result(func(*buffers.Buffer, []tensor.Tensor) error { return nil }, tensor.Tensor{})
		},
		"refused": func(t *pipeline.Trace) { t.Argument(func(*buffers.Buffer, []float32) error { return refusal }) },
		"late": func(t *pipeline.Trace) {
			t.Result(func(*buffers.Buffer, []tensor.Tensor) error { return errors.New("late") })
		},
	} {
		guilty := &tracer{rule: pipeline.Rule{Reads: pipeline.AnyTensors}, trace: trace}
		run, err := pipeline.Compose(t.Context(), topLeftPixel(), guilty, sumToValue(new(tensor.Tensor)))
		if err == nil {
			err = run(greyFrame(0, 1))
		}
		failure, ok := errors.AsType[*pipeline.Error](err)
		if !ok || failure.Element != "tracer1" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q from tracer1", err, want)
		}
	}
}

func TestCompose(t *testing.T) {
	run, err := pipeline.Compose(t.Context(), topLeftPixel(), timesFrameNumber(), sumToValue(new(tensor.Tensor)))
	if err != nil {
		t.Fatal(err)
	}
	if b := greyFrame(3, 4); run(b) != nil || b.Value != "[90]" {
		t.Errorf("got %v", b.Value)
	}
	if run(buffers.FromBytes(buffers.Format{Media: "video/x-h264"}, []byte{1})) == nil {
		t.Error("it took a coded frame")
	}
}
