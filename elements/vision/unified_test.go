package vision_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

func TestIntervalsAreCountedForEachSource(t *testing.T) {
	model, want := openMeter(t), map[string]string{"a": "1 (1) (1) 4 (4) ", "b": "6 (6) (6) 9 "}
	for _, noFuse := range []bool{false, true} {
		for _, size := range []int{1, 3} {
			funnel := pipeline.Ref("f")
			p, err := pipeline.New(
				pipeline.Chain{&replay{levels("a", 1, 2, 3, 4, 5)}, funnel},
				pipeline.Chain{&replay{levels("b", 6, 7, 8, 9)}, funnel},
				pipeline.Chain{
					pipeline.Named("f", &core.Funnel{}),
					&vision.Preprocess{},
					&vision.Infer{Model: model, InferenceInterval: 3, BatchSize: size},
					&vision.NMS{},
				},
			)
			if err != nil {
				t.Fatal(err)
			}
			p.NoFuse = noFuse
			if got := scored(t, p); !maps.Equal(got, want) {
				t.Errorf("with NoFuse %v and batches of %d: got %v, want %v", noFuse, size, got, want)
			}
		}
	}
}

func TestJSONSaysWhatIsRepeated(t *testing.T) {
	frames, path := levels("", 1, 2, 3, 4, 5), filepath.Join(t.TempDir(), "results")
	frames[3].File, frames[4].File = "next", "next" // which starts the count anew
	p := build(
		t,
		&replay{frames},
		&vision.Preprocess{},
		&vision.Infer{Model: meter(t), InferenceInterval: 2},
		&vision.NMS{},
		&output.JSONSink{Location: path},
	)
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	lines, _ := os.ReadFile(path)
	var got []bool
	for line := range strings.Lines(string(lines)) {
		got = append(got, strings.Contains(line, `"repeated":true`) && strings.Contains(line, "light"))
	}
	if fmt.Sprint(got) != "[false true false false true]" {
		t.Errorf("got %s", lines)
	}
}

func TestFramesAreDrawnOnlyForThoseWhoReadThem(t *testing.T) {
	const drawn = "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=160,height=90 ! " +
		"videoconvert ! videoscale ! video/x-raw,format=RGB,width=64,height=32 ! "
	detect, path := "preprocess ! infer model="+pipeline.Quote(
		meter(t),
	)+" ! nms ! ", filepath.Join(
		t.TempDir(),
		"frames",
	)
	run := func(line string) (written []byte, deferred int) {
		p := parse(t, strings.ReplaceAll(drawn+line, "FILE", "filesink location="+pipeline.Quote(path)))
		if err := p.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		written, _ = os.ReadFile(path)
		return written, strings.Count(p.Plan().String(), "draws nothing")
	}
	for _, line := range []string{detect + "fakesink", "queue ! motiongate ! " + detect + "fakesink"} {
		if _, deferred := run(line); deferred != 2 {
			t.Errorf("%s: %d converters draw nothing, want 2", line, deferred)
		}
	}
	want, _ := run("FILE")
	for _, line := range []string{detect + "FILE", "tee name=t ! FILE t. ! " + detect + "fakesink"} {
		if got, deferred := run(line); deferred != 0 || len(got) != 2*64*32*3 || !bytes.Equal(got, want) {
			t.Errorf("%s: %d converters draw nothing, and the file has %d bytes", line, deferred, len(got))
		}
	}
	each(t, parse(t, drawn+detect+"appsink"), func(b *buffers.Buffer) {
		if !bytes.Equal(b.Bytes()[:64*3], want[b.Frame*64*32*3:][:64*3]) {
			t.Errorf("appsink got other pixels in frame %d", b.Frame)
		}
	})
}

// halves saves a detector with a box for each channel and half of the picture, whose score is the mean there.
func halves(t testing.TB) string {
	var boxes []float32
	for i := range 6 {
		boxes = append(boxes, 0, float32(12+i%2*4), inputWidth, float32(16+i%2*4), 0, float32(i/2))
	}
	m := onnxtest.New(13).Input("x", array.Float32, array.Open, 3, inputHeight, inputWidth).
		Initializer("boxes", array.Of(boxes, 1, 6, 6)).
		Initializer("mask", array.Of([]float32{0, 0, 0, 0, 1, 0}, 1, 1, 6)).
		Initializer("shape", array.Of([]int64{0, 6, -1}, 3)).Node("Reshape", "x,shape", "halves", nil).
		Node("ReduceMean", "halves", "means", onnxtest.Attributes{"axes": []int{2}}).
		Node("Mul", "mask,means", "scores", nil).
		Node("Add", "boxes,scores", "y", nil).Output("y", array.Float32, array.Open, 6, 6)
	return save(
		t,
		m,
		`{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, `+
			`"labels": ["r", "g", "b"], "threshold": 0}`,
	)
}

// A resultLog notes each frame's results, and reads no pixels.
type resultLog struct{ frames []buffers.Meta }

func (*resultLog) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func (l *resultLog) Consume(b *buffers.Buffer) error {
	l.frames = append(l.frames, b.Meta)
	return nil
}

func drawLine(t *rapid.T, model string) func() []pipeline.Chain {
	f := buffers.Format{
		Pixels: rapid.SampledFrom(pixelFormats).
			Draw(t, "pixels"),
		Width:       rapid.IntRange(32, 90).Draw(t, "width"),
		Height:      rapid.IntRange(32, 90).Draw(t, "height"),
		Orientation: buffers.Orientation(rapid.SampledFrom([]int{0, 0, 2, 5}).Draw(t, "orientation")),
	}
	frames := levels("", make([]byte, 7)...)
	for i, b := range frames {
		painted := paint(noise(f, 3, 0), func(c int, x, y float64) float64 { return float64(90+8*i+9*c) + 10*x + 20*y })
		b.Format, b.Planes = painted.Format, painted.Planes
	}
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{
		"queue", "tee", "videorate", "videoconvert", "format=RGB", "format=NV12", "format=BGRx", "format=GRAY8",
		"width=64,height=32", "width=32,height=64", "width=40,height=32", "width=100,height=50",
	}), 0, 4).Draw(t, "steps")
	fit, split := rapid.SampledFrom([]string{"stretch", "letterbox", "letterbox-top-left"}).
		Draw(t, "fit"),
		rapid.Bool().
			Draw(t, "split")
	infer := vision.Infer{
		Model:             model,
		InferenceInterval: rapid.IntRange(1, 3).Draw(t, "interval"),
		BatchSize:         rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "batch"),
	}
	threshold := rapid.SampledFrom([]float64{0, 0.3, 0.5}).Draw(t, "threshold")
	return func() []pipeline.Chain {
		chains, line := []pipeline.Chain{nil}, pipeline.Chain{&replay{frames}}
		for i, step := range steps {
			switch kind, _, _ := strings.Cut(step, "="); kind {
			case "queue":
				line = append(line, &core.Queue{})
			case "tee":
				line = append(line, pipeline.Named(fmt.Sprint("t", i), &core.Tee{}))
				chains = append(chains, pipeline.Chain{pipeline.Ref(fmt.Sprint("t", i)), &core.FakeSink{}})
			case "videorate":
				line = append(line, &core.VideoRate{MaxRate: buffers.Fraction{Num: 5, Den: 1}})
			case "videoconvert":
				line = append(line, &vision.VideoConvert{})
			case "format":
				line = append(line, &vision.VideoConvert{}, wanting(step))
			default:
				line = append(line, &vision.VideoScale{}, wanting(step))
			}
		}
		line = append(line, &vision.Preprocess{Fit: fit}, new(infer))
		if split {
			line = append(line, &core.Queue{})
		}
		chains[0] = append(line, &vision.NMS{Threshold: &threshold}, &resultLog{})
		return chains
	}
}

func TestRandomLinesAgreeWithNoFuse(t *testing.T) {
	const slack = 0.02 // drawing rounds to bytes, and smooths the chroma
	model := halves(t)
	rapid.Check(t, func(rt *rapid.T) {
		line := drawLine(rt, model)
		var runs [2][]buffers.Meta
		var threshold float32
		for i := range runs {
			chains := line()
			p, err := pipeline.New(chains...)
			if err != nil {
				rt.Fatal(err)
			}
			p.NoFuse = i == 1
			if err := p.Run(t.Context()); err != nil {
				rt.Fatal(err)
			}
			end := chains[0][len(chains[0])-2:]
			threshold, runs[i] = float32(*end[0].(*vision.NMS).Threshold), end[1].(*resultLog).frames
		}
		if len(runs[0]) != len(runs[1]) || len(runs[0]) == 0 {
			rt.Fatalf("%d frames came out fused, and %d not", len(runs[0]), len(runs[1]))
		}
		for i := range 2 * len(runs[0]) {
			a, b := runs[i%2][i/2], runs[1-i%2][i/2]
			if a.Frame != b.Frame || a.Flags != b.Flags || threshold == 0 && len(a.Detections) == 0 {
				rt.Fatalf("got %+v and %+v", a, b)
			}
			for _, d := range a.Detections {
				matched := d.Score < threshold+slack
				for _, e := range b.Detections {
					matched = matched ||
						d.Class == e.Class && d.Box == e.Box && max(d.Score-e.Score, e.Score-d.Score) < slack
				}
				if !matched {
					rt.Fatalf("in frame %d, %v is not among %v", a.Frame, d, b.Detections)
				}
			}
		}
	})
}
