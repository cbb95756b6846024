package vision_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// openMeter is meter with an open batch. It takes the brightest sample along the given axes.
func openMeter(t testing.TB, axes ...int) string {
	m := onnxtest.New(13).Input("x", array.Float32, array.Open, 3, inputHeight, inputWidth).
		Initializer("box", array.Of([]float32{16, 8, 48, 24, 0, 0}, 1, 1, 6)).
		Initializer("mask", array.Of([]float32{0, 0, 0, 0, 1, 0}, 1, 1, 6)).
		Initializer("shape", array.Of([]int64{-1, 1, 1}, 3)).
		Node("ReduceMax", "x", "each", onnxtest.Attributes{"axes": append(axes, 1, 2, 3)}).
		Node("Reshape", "each,shape", "brightest", nil).
		Node("Mul", "mask,brightest", "score", nil).
		Node("Add", "box,score", "y", nil).Output("y", array.Float32, array.Open, 1, 6)
	return save(
		t,
		m,
		`{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, `+
			`"labels": ["light"], "threshold": 0}`,
	)
}

// levels returns a source's frames, each of one grey.
func levels(source string, greys ...byte) (frames []*buffers.Buffer) {
	for i, level := range greys {
		frames = append(frames, buffers.FromImage(grey(16, 16, level)))
		frames[i].Source, frames[i].Frame, frames[i].PTS = source, int64(i), time.Duration(i)*time.Second/10
	}
	return frames
}

// scored returns the levels that a meter found in each source's frames. Those that were repeated are in brackets.
func scored(t testing.TB, p *pipeline.Pipeline) map[string]string {
	found := map[string]string{}
	for b, err := range p.Frames(t.Context()) {
		if err != nil || len(b.Detections) != 1 {
			t.Errorf("got %v, %v", b, err)
			break
		}
		format := map[bool]string{false: "%v ", true: "(%v) "}[b.Flags.Has(buffers.Repeated)]
		found[strings.TrimPrefix(b.Source, "replay0")] += fmt.Sprintf(
			format,
			math.Round(255*float64(b.Detections[0].Score)),
		)
	}
	return found
}

func batches(p *pipeline.Pipeline) int64 { return p.Stats().Elements["infer0"].Counters["batches"] }

func TestAFileBatchesItsOwnFrames(t *testing.T) {
	model, greys, want := openMeter(t), make([]byte, 43), ""
	for i := range greys {
		greys[i], want = byte(5*i), want+fmt.Sprint(5*i, " ")
	}
	for _, size := range []int{2, 4, 20, 64} {
		p := build(
			t,
			&replay{levels("", greys...)},
			&vision.Preprocess{},
			&vision.Infer{Model: model, BatchSize: size, BatchTimeout: time.Hour},
			&vision.NMS{},
		)
		if got := scored(t, p)[""]; got != want || batches(p) != int64((len(greys)+size-1)/size) {
			t.Errorf("at size %d, %d batches gave %s", size, batches(p), got)
		}
		if plan := p.Plan().String(); !strings.Contains(plan, fmt.Sprintf("batches of up to %d", size)) {
			t.Errorf("the plan is\n%s", plan)
		}
	}
}

// A camera gives its frames a second apart, and then stays silent for a minute.
type camera struct{ frames []*buffers.Buffer }

func (c *camera) Run(ctx context.Context, out pipeline.Output) error {
	for _, frame := range c.frames {
		if err := out.Push(frame); err != nil {
			return err
		}
		time.Sleep(time.Second)
	}
	select {
	case <-ctx.Done():
	case <-time.After(time.Minute):
	}
	return nil
}

// The clock is synctest's, so the waits are exact.
func TestPipelinesShareBatchesAndWaitForNoSilentOne(t *testing.T) {
	model := openMeter(t)
	synctest.Test(t, func(t *testing.T) {
		var running sync.WaitGroup
		var all []*pipeline.Pipeline
		start := time.Now()
		greysByWant := map[string][]byte{"1 2 3 4 ": {1, 2, 3, 4}, "5 6 7 8 ": {5, 6, 7, 8}, "9 10 ": {9, 10}}
		for want, greys := range greysByWant {
			waits := &tap{func(b *buffers.Buffer) {
				if waited := time.Since(
					start,
				) - time.Duration(
					b.Frame,
				)*time.Second; waited != time.Duration(
					b.Frame/2,
				)*40*time.Millisecond {
					t.Errorf("frame %d waited %v", b.Frame, waited)
				}
			}}
			p := build(
				t,
				&camera{levels("a", greys...)},
				&vision.Preprocess{},
				&vision.Infer{Model: model, BatchSize: 3},
				&vision.NMS{},
				waits,
			)
			all = append(all, p)
			running.Go(func() {
				if got := scored(t, p)["a"]; got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			})
		}
		running.Wait()
		if n := batches(all[0]) + batches(all[1]) + batches(all[2]); n != 4 {
			t.Errorf("%d batches ran, want 4", n)
		}
	})
}

func TestAnAbortedStreamSpoilsNoBatch(t *testing.T) {
	model := openMeter(t)
	synctest.Test(t, func(t *testing.T) {
		line := func(level byte) *pipeline.Pipeline {
			return build(
				t,
				&camera{levels("a", level)},
				&vision.Preprocess{},
				&vision.Infer{Model: model, BatchSize: 4, BatchTimeout: time.Hour},
				&vision.NMS{},
			)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		go func() {
			for b, err := range line(1).Frames(ctx) {
				if err == nil {
					t.Errorf("got %v after the abort", b)
				}
			}
		}()
		if got := scored(t, line(2))["a"]; got != "2 " {
			t.Errorf("got %s", got)
		}
	})
}

func TestModelsThatCannotBatchRunFrameByFrame(t *testing.T) {
	models := map[string]string{"no open batch axis": meter(t), "not all of its outputs": openMeter(t, 0)}
	for why, model := range models {
		var log bytes.Buffer
		p := build(
			t,
			&replay{levels("", 30, 10, 20)},
			&vision.Preprocess{},
			&vision.Infer{Model: model, BatchSize: 40, BatchTimeout: time.Hour},
			&vision.NMS{},
		)
		p.Log = slog.New(slog.NewTextHandler(&log, nil))
		if got := scored(t, p)[""]; got != "30 10 20 " || batches(p) != 3 || strings.Count(log.String(), why) != 1 {
			t.Errorf("%d batches gave %s, with the log %q", batches(p), got, log.String())
		}
	}
}

func TestBatchingKeepsTheContract(t *testing.T) {
	model := openMeter(t)
	inputs := pipelinetest.Run(
		t,
		levels("", 1, 2, 3, 4, 5),
		&vision.Preprocess{Width: inputWidth, Height: inputHeight, Color: "rgb"},
	)
	pipelinetest.Check(t, func() pipeline.Element { return &vision.Infer{Model: model, BatchSize: 2} }, inputs...)
}
