// Package streams tests the runtime with programs such as its users write: streams that come, go and fail,
// and properties that change meanwhile.
package streams

import (
	"context"
	"fmt"
	"image"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/output"
	_ "github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

func TestMain(m *testing.M) {
	pipeline.Register[camera]("camera", "")
	goleak.VerifyTestMain(m)
}

// hangTime is how long a test waits before it calls something a hang.
const hangTime = time.Minute

// A camera gives grey frames, as fast as they are taken.
type camera struct {
	Frames int    `default:"-1"` // -1 is no end
	Media  string // in place of raw video
	Says   bool   // its rule has its format
	Spoils string // is in the Value of its third frame
}

func (c *camera) Rule() pipeline.Rule {
	rule := pipeline.Rule{Uses: pipeline.NoResults}
	if c.Says {
		rule.Gives = buffers.MustParseCaps(c.Media)
	}
	return rule
}

func (c *camera) Run(ctx context.Context, out pipeline.Output) error {
	for n := 0; n != c.Frames && ctx.Err() == nil; n++ {
		b := greyFrame(n)
		if c.Media != "" {
			b = buffers.FromBytes(buffers.Format{Media: c.Media}, []byte{1})
		}
		if n == 2 && c.Spoils != "" {
			b.Value = c.Spoils
		}
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func greyFrame(number int) *buffers.Buffer {
	const side, level = 16, 204 // which the meter scores as 0.8
	img := image.NewGray(image.Rect(0, 0, side, side))
	copy(img.Pix, slices.Repeat([]byte{level}, side*side))
	b := buffers.FromImage(img)
	b.Frame, b.PTS = int64(number), time.Duration(number)*time.Second/25
	return b
}

// meter writes a model with an open batch, which finds one object of a label, and scores it by the brightest pixel.
func meter(t testing.TB, label string, side int) string {
	half := float32(side) / 2
	m := onnxtest.New(13).Input("x", array.Float32, array.Open, 3, side, side).
		Initializer("box", array.Of([]float32{0, 0, half, half, 0, 0}, 1, 1, 6)).
		Initializer("mask", array.Of([]float32{0, 0, 0, 0, 1, 0}, 1, 1, 6)).
		Initializer("shape", array.Of([]int64{-1, 1, 1}, 3)).
		Node("ReduceMax", "x", "each", onnxtest.Attributes{"axes": []int{1, 2, 3}}).
		Node("Reshape", "each,shape", "brightest", nil).
		Node("Mul", "mask,brightest", "score", nil).
		Node("Add", "box,score", "y", nil).
		Output("y", array.Float32, array.Open, 1, 6)
	const card = `{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, "labels": [%q]}`
	path := filepath.Join(t.TempDir(), label)
	must(t, os.WriteFile(path+".onnx", m.Bytes(), 0o600))
	must(t, os.WriteFile(path+".json", fmt.Appendf(nil, card, label), 0o600))
	return path + ".onnx"
}

// A function is a filter that is shared by all streams.
type function struct {
	process func(*buffers.Buffer, pipeline.Output) error
}

func (f *function) Process(b *buffers.Buffer, out pipeline.Output) error { return f.process(b, out) }

// spoiler fails or panics where a camera's frame says so.
func spoiler() pipeline.Element {
	return pipeline.Named("spoiler", &function{func(b *buffers.Buffer, out pipeline.Output) error {
		switch b.Value {
		case "error":
			return fmt.Errorf("a bad frame")
		case "panic":
			panic("a worse frame")
		}
		return out.Push(b)
	}})
}

// A census counts the copies of itself that are open.
type census struct{ open *atomic.Int32 }

func (*census) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.PerSource} }

func (c *census) Start(*pipeline.Host) error {
	c.open.Add(1)
	return nil
}

func (*census) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

func (c *census) Close() error {
	c.open.Add(-1)
	return nil
}

// A journal is a sink that notes what it hears, by the stream's name.
type journal struct {
	consume func(*buffers.Buffer) // may be nil

	mu      sync.Mutex
	entries map[string][]string
}

func (j *journal) note(s buffers.Stream, entry any) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.entries == nil {
		j.entries = map[string][]string{}
	}
	j.entries[s.Name()] = append(j.entries[s.Name()], fmt.Sprint(entry))
	return nil
}

func (j *journal) StartStream(s buffers.Stream) error { return j.note(s, "start") }

func (j *journal) NextFile(s buffers.Stream, _ pipeline.Output) error { return j.note(s, "file") }

func (j *journal) EndStream(s buffers.Stream, _ pipeline.Output) error { return j.note(s, "end") }

func (j *journal) Consume(b *buffers.Buffer) error {
	if j.consume != nil {
		j.consume(b)
	}
	return j.note(b.Stream, b.Frame)
}

func (j *journal) of(name string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.entries[name], " ")
}

// whole is what a journal has of a stream that has lost nothing.
func whole(frames int) string {
	entries := []string{"start"}
	for n := range frames {
		entries = append(entries, fmt.Sprint(n))
	}
	return strings.Join(entries, " ") + " end"
}

func openFunnel() pipeline.Element { return pipeline.Named("all", &core.Funnel{Open: true}) }

func build(t *testing.T, chains ...pipeline.Chain) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.New(chains...)
	must(t, err)
	p.Log = slog.New(slog.DiscardHandler)
	return p
}

func branch(t *testing.T, p *pipeline.Pipeline, line string) *pipeline.Pipeline {
	t.Helper()
	b, err := p.Branch(line)
	must(t, err)
	return b
}

// start runs a pipeline, and returns the function that waits for its error.
func start(ctx context.Context, p *pipeline.Pipeline) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- p.Run(ctx) }()
	return sync.OnceValue(func() error { return <-done })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > hangTime {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %.600v, want %q in it", err, part)
		}
	}
}
