//go:build linux && cgo

package surfaces

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	_ "github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/libav"
	_ "github.com/weft/weft/elements/vision"
	_ "github.com/weft/weft/infer/opencl"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/pipeline"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	pipeline.Register[script]("script", "Pushes the frames that a test gives it.")
	pipeline.Register[tensorLog]("tensorlog", "Notes tensors, and reads no pixels.")
	pipeline.Register[pixelLog]("pixellog", "Notes pixels.")
	pipeline.Register[boxLog]("boxlog", "Notes detections, and reads no pixels.")
	pipeline.Register[hoarder]("hoarder", "Retains every frame, and reads no pixels.")
	goleak.VerifyTestMain(m)
}

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// A bench is what the elements of one pipeline share with their test. They find it in their context.
type bench struct {
	frames map[string][]*buffers.Buffer // for each script, by its name
	logs   map[string]*log              // for each sink, by its name
	// afterPush, if set, is called with each frame that a script has pushed.
	afterPush func(*buffers.Buffer)
}

type benchKey struct{}

func benchOf(h *pipeline.Host) *bench { return h.Context().Value(benchKey{}).(*bench) }

// A log is what has reached a sink, by stream.
type log struct {
	frames  map[string][]int64
	tensors map[string][][]float32
	pixels  map[string][][]byte

	detections [][]buffers.Detection // of all streams
}

// isCloseTo allows for the last bits of a tensor, which on the CPU depend on a frame's strides.
func (l *log) isCloseTo(other *log) bool {
	isClose := func(a, b float32) bool { return max(a-b, b-a) < 1e-3 }
	areClose := func(a, b []float32) bool { return slices.EqualFunc(a, b, isClose) }
	allAreClose := func(a, b [][]float32) bool { return slices.EqualFunc(a, b, areClose) }
	haveSameFrames := reflect.DeepEqual(l.frames, other.frames) && reflect.DeepEqual(l.pixels, other.pixels)
	return haveSameFrames && maps.EqualFunc(l.tensors, other.tensors, allAreClose)
}

var sinkNames = []string{"x", "y", "z"}

func newBench(frames map[string][]*buffers.Buffer) *bench {
	b := &bench{frames: frames, logs: map[string]*log{}}
	for _, name := range sinkNames {
		b.logs[name] = &log{
			frames: map[string][]int64{}, tensors: map[string][][]float32{}, pixels: map[string][][]byte{},
		}
	}
	return b
}

func parse(t tester, line string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return p
}

func (b *bench) run(ctx context.Context, p *pipeline.Pipeline) error {
	return p.Run(context.WithValue(ctx, benchKey{}, b))
}

// mustRun runs a line whose one script is named a.
func mustRun(t tester, frames []*buffers.Buffer, line string) (*bench, *pipeline.Pipeline) {
	t.Helper()
	b, p := newBench(map[string][]*buffers.Buffer{"a": frames}), parse(t, "script name=a ! "+line)
	if err := b.run(t.Context(), p); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return b, p
}

func wantPlan(t tester, p *pipeline.Pipeline, phrase string) {
	t.Helper()
	if plan := p.Plan().String(); !strings.Contains(plan, phrase) {
		t.Fatalf("%q is not in:\n%s", phrase, plan)
	}
}

// A script pushes its frames, and releases them all.
type script struct{ host *pipeline.Host }

func (*script) Rule() pipeline.Rule { return pipeline.Rule{Gives: buffers.KnownVideo} }

func (s *script) Start(h *pipeline.Host) error {
	s.host = h
	return nil
}

func (s *script) Run(_ context.Context, out pipeline.Output) (err error) {
	bench := benchOf(s.host)
	for i, b := range bench.frames[s.host.Name()] {
		b.Frame, b.PTS = int64(i), buffers.Fraction{Num: 10, Den: 1}.Period(int64(i))
		if err == nil {
			err = out.Push(b)
		}
		if b.Surface() != nil {
			b.Release()
		}
		if bench.afterPush != nil {
			bench.afterPush(b)
		}
	}
	return err
}

type logger struct{ log *log }

func (l *logger) Start(h *pipeline.Host) error {
	l.log = benchOf(h).logs[h.Name()]
	return nil
}

type tensorLog struct{ logger }

func (*tensorLog) Rule() pipeline.Rule {
	return pipeline.Rule{Reads: pipeline.AnyTensors, Traits: pipeline.Blind}
}

func (l *tensorLog) Consume(b *buffers.Buffer) error {
	l.log.frames[b.Source] = append(l.log.frames[b.Source], b.Frame)
	for _, x := range b.Tensors {
		values, err := tensor.ToSlice[float32](x)
		if err != nil {
			return err
		}
		l.log.tensors[b.Source] = append(l.log.tensors[b.Source], slices.Clone(values))
	}
	return nil
}

type pixelLog struct{ logger }

func (l *pixelLog) Consume(b *buffers.Buffer) error {
	l.log.frames[b.Source] = append(l.log.frames[b.Source], b.Frame)
	var packed []byte
	for i, layout := range picture.LayoutOf(string(b.Format.Pixels)).Planes {
		rowBytes, rows := layout.Size(b.Format.Width, b.Format.Height)
		for y := range rows {
			packed = append(packed, b.Planes[i].Data[y*b.Planes[i].Stride:][:rowBytes]...)
		}
	}
	l.log.pixels[b.Source] = append(l.log.pixels[b.Source], packed)
	return nil
}

type boxLog struct{ logger }

func (*boxLog) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func (l *boxLog) Consume(b *buffers.Buffer) error {
	l.log.detections = append(l.log.detections, b.Detections)
	return nil
}

// A hoarder does not say that it holds anything.
type hoarder struct{ kept []*buffers.Buffer }

func (*hoarder) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func (h *hoarder) Process(b *buffers.Buffer, out pipeline.Output) error {
	h.kept = append(h.kept, b.Retain())
	return out.Push(b)
}

func (h *hoarder) Close() error {
	for _, b := range h.kept {
		b.Release()
	}
	return nil
}

// noise returns a frame on Go's heap, whose rows have gaps.
func noise(f buffers.Format, seed int) *buffers.Buffer {
	f.Media = buffers.RawVideo
	f.FrameRate = buffers.Fraction{Num: 10, Den: 1}
	random := rand.NewChaCha8([32]byte{byte(seed)})
	var planes []buffers.Plane
	for _, layout := range picture.LayoutOf(string(f.Pixels)).Planes {
		rowBytes, rows := layout.Size(f.Width, f.Height)
		plane := buffers.Plane{Data: make([]byte, (rowBytes+3)*rows), Stride: rowBytes + 3}
		_, _ = random.Read(plane.Data)
		planes = append(planes, plane)
	}
	return buffers.New(f, nil, planes...)
}

func noises(count int) (frames []*buffers.Buffer) {
	for i := range count {
		frames = append(frames, noise(buffers.Format{Pixels: buffers.I420, Width: 40, Height: 30}, i))
	}
	return frames
}

// mirror returns the start of a chain whose model gives its own input, doubled, on a device that is yet to be added.
func mirror(t *testing.T) string {
	model := onnxtest.New(13).Input("x", array.Float32, 1, 3, 12, 16).
		Node("Add", "x,x", "y", nil).Output("y", array.Float32, 1, 3, 12, 16)
	return "preprocess mean=0 std=1 color=rgb ! infer name=model model=" + save(t, model.Bytes(), "") + " device="
}

// save returns the quoted path of a model, with a card beside it unless that is empty.
func save(t *testing.T, model []byte, card string) string {
	path := filepath.Join(t.TempDir(), "model")
	err := os.WriteFile(path+".onnx", model, 0o600)
	if err == nil && card != "" {
		err = os.WriteFile(path+".json", []byte(card), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return pipeline.Quote(path + ".onnx")
}

// unnamed lets a line have a chain twice.
func unnamed(chain string) string { return strings.Replace(chain, "name=model ", "", 1) }
