//go:build cgo

package sleep

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

// hangTime is how long a test waits before it calls something a hang.
const hangTime = time.Minute

var seeds = flag.Int("seeds", 12, "how many random streams and lines are tried")

// folder holds the scenes and the model.
var folder string

func TestMain(m *testing.M) {
	var err error
	folder, err = os.MkdirTemp("", "weft-sleep-")
	if err != nil {
		panic(err)
	}
	if err := writeModel(); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		os.RemoveAll(folder)
		os.Exit(code)
	}))
}

func modelPath() string { return filepath.Join(folder, "visitor.onnx") }

// writeModel writes a detector that finds a visitor in the middle of any picture that has something white.
func writeModel() error {
	m := onnxtest.New(13).Input("x", array.Float32, 1, 3, 32, 64).
		Initializer("box", array.Of([]float32{16, 8, 48, 24, 0, 0}, 1, 1, 6)).
		Initializer("mask", array.Of([]float32{0, 0, 0, 0, 1, 0}, 1, 1, 6)).
		Node("ReduceMax", "x", "brightest", onnxtest.Attributes{"keepdims": 0}).
		Node("Mul", "mask,brightest", "score", nil).
		Node("Add", "box,score", "y", nil).
		Output("y", array.Float32, 1, 1, 6)
	const card = `{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, ` +
		`"labels": ["visitor"], "threshold": 0.9}`
	return cmp.Or(
		os.WriteFile(modelPath(), m.Bytes(), 0o600),
		os.WriteFile(filepath.Join(folder, "visitor.json"), []byte(card), 0o600),
	)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// chain joins elements and chains into one chain.
func chain(parts ...any) (all pipeline.Chain) {
	for _, part := range parts {
		if several, ok := part.(pipeline.Chain); ok {
			all = append(all, several...)
		} else {
			all = append(all, part)
		}
	}
	return all
}

func file(t testing.TB, s scene) pipeline.Element { return &core.FileSrc{Location: s.path(t)} }

func decoded(t testing.TB, s scene) pipeline.Chain { return chain(file(t, s), &libav.DecodeBin{}) }

func gate() pipeline.Element { return &vision.MotionGate{Sleep: true} }

func rate(num, den int) pipeline.Element {
	return &core.VideoRate{MaxRate: buffers.Fraction{Num: num, Den: den}}
}

func caps(t testing.TB, text string) pipeline.Element {
	t.Helper()
	parsed, err := buffers.ParseCaps(text)
	must(t, err)
	return &core.CapsFilter{Caps: parsed}
}

func detector(interval int) pipeline.Chain {
	return chain(&vision.Preprocess{}, &vision.Infer{Model: modelPath(), InferenceInterval: interval}, &vision.NMS{})
}

func gated() pipeline.Chain { return chain(gate(), detector(1)) }

// A result is what a sink got for one frame.
type result struct {
	place      // what no gate may change
	source     string
	isRepeated bool
	hasPicture bool
	checksum   uint32 // of the picture's brightness
	detections []buffers.Detection
}

type place struct {
	file          int
	frame         int64
	pts, duration time.Duration
	flags         buffers.Flags // without Repeated
	format        buffers.Format
}

type results []result

// A log is a sink that notes each frame. It looks at the pictures that come, but asks for none.
type log struct {
	traits  pipeline.Traits // beside its own
	offline func()          // is called as a stream goes offline

	mu     sync.Mutex
	all    results
	stream buffers.Stream // of the latest frame
}

// Rule has Records, so that a live source waits for a busy machine.
func (l *log) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Samples | pipeline.Records | l.traits}
}

func (l *log) Consume(b *buffers.Buffer) error {
	if b.Flags.Has(buffers.EventsOnly) {
		return nil
	}
	r := result{
		place:      place{b.FileNumber, b.Frame, b.PTS, b.Duration, b.Flags &^ buffers.Repeated, b.Format},
		source:     b.Source,
		isRepeated: b.Flags.Has(buffers.Repeated),
		hasPicture: len(b.Planes) > 0,
		detections: slices.Clone(b.Detections),
	}
	if r.hasPicture {
		luma, stored := b.Planes[0], b.StoredFormat()
		for y := range stored.Height {
			r.checksum = crc32.Update(r.checksum, crc32.IEEETable, luma.Data[y*luma.Stride:][:stored.Width])
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, r)
	l.stream = b.Stream
	return nil
}

func (l *log) StreamOffline(buffers.Stream, pipeline.Output) error {
	if l.offline != nil {
		l.offline()
	}
	return nil
}

func (l *log) latestStream() buffers.Stream {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stream
}

func (l *log) results() results {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.all)
}

// String has a letter for each frame, and a space before each key frame. With a picture, V has the visitor and o has
// nobody. With none, they are v and a dot.
func (all results) String() string {
	var text strings.Builder
	for _, r := range all {
		if r.flags.Has(buffers.KeyFrame) {
			fmt.Fprintf(&text, " %d:", r.frame)
		}
		letters := ".v"
		if r.hasPicture {
			letters = "oV"
		}
		text.WriteByte(letters[min(len(r.detections), 1)])
	}
	return text.String()
}

func (all results) where(keeps func(result) bool) results {
	return slices.DeleteFunc(slices.Clone(all), func(r result) bool { return !keeps(r) })
}

func (all results) of(source string) results {
	return all.where(func(r result) bool { return r.source == source })
}

// between returns those from one frame up to, but not including, another.
func (all results) between(from, to int) results {
	return all.where(func(r result) bool { return visit{from: from, to: to}.has(r.frame) })
}

func (all results) pictures() int { return len(all.where(func(r result) bool { return r.hasPicture })) }

func (all results) sightings() int {
	return len(all.where(func(r result) bool { return len(r.detections) > 0 }))
}

// wantSeen requires the visitor in each result of a visit, but for some frames at its start.
func (all results) wantSeen(t testing.TB, v visit, lateBy int) {
	t.Helper()
	during := all.between(v.from+lateBy, v.to)
	if len(during) == 0 || during.sightings() != len(during) {
		t.Errorf("the visit %+v was not all seen:%v", v, all)
	}
}

func (all results) wantNobody(t testing.TB, from, to int) {
	t.Helper()
	if all.between(from, to).sightings() > 0 {
		t.Errorf("someone is seen between %d and %d:%v", from, to, all)
	}
}

// wantAsleep requires that at most a tenth of some frames have a picture.
func (all results) wantAsleep(t testing.TB, from, to int) {
	t.Helper()
	during := all.between(from, to)
	if len(during) == 0 || during.pictures() > len(during)/10 {
		t.Errorf("it was awake between %d and %d:%v", from, to, all)
	}
}

func (all results) wantAwake(t testing.TB, from, to int) {
	t.Helper()
	during := all.between(from, to)
	if len(during) == 0 || during.pictures() != len(during) {
		t.Errorf("it slept between %d and %d:%v", from, to, all)
	}
}

// An outcome is a pipeline that has ended.
type outcome struct {
	results
	stats pipeline.Stats
	plan  string
}

func (o outcome) counted(counter string) (n int) {
	for _, e := range o.stats.Elements {
		n += int(e.Counters[counter])
	}
	return n
}

// wantWatching checks the statistics of a pipeline with one source.
func (o outcome) wantWatching(t testing.TB, want pipeline.Watching) {
	t.Helper()
	for _, source := range o.stats.Sources {
		if source.Watching != want {
			t.Errorf("it is watched by %q, want %q:%v", source.Watching, want, o.results)
		}
	}
}

func wantIn(t testing.TB, text, phrase string) {
	t.Helper()
	if !strings.Contains(text, phrase) {
		t.Errorf("%q is not in:\n%s", phrase, text)
	}
}

func build(t testing.TB, chains ...pipeline.Chain) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.New(chains...)
	must(t, err)
	p.Log = slog.New(slog.DiscardHandler)
	return p
}

func patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), hangTime)
	t.Cleanup(cancel)
	return ctx
}

// finish runs a pipeline that ends in the given log.
func finish(t testing.TB, p *pipeline.Pipeline, l *log) outcome {
	t.Helper()
	must(t, p.Run(patiently(t)))
	return outcome{l.results(), p.Stats(), p.Plan().String()}
}

// run ends a chain with a log, and runs it.
func run(t testing.TB, parts ...any) outcome {
	t.Helper()
	l := &log{}
	return finish(t, build(t, chain(chain(parts...), l)), l)
}

// packets returns a scene's coded frames.
func packets(t testing.TB, s scene) []*buffers.Buffer {
	t.Helper()
	var demuxer pipeline.Element = &libav.QTDemux{}
	if filepath.Ext(s.name) == ".ts" {
		demuxer = &libav.TSDemux{}
	}
	var all []*buffers.Buffer
	for b, err := range build(t, chain(file(t, s), demuxer)).Frames(patiently(t)) {
		must(t, err)
		kept := buffers.FromBytes(b.Format, bytes.Clone(b.Bytes()))
		kept.Frame, kept.PTS, kept.DTS, kept.Duration, kept.Flags = b.Frame, b.PTS, b.DTS, b.Duration, b.Flags
		all = append(all, kept)
	}
	return all
}

// A feed is a source of coded frames, as fast as they are taken.
type feed struct {
	packets []*buffers.Buffer
	traits  pipeline.Traits
	pushed  func(ctx context.Context, count int) // is called after each
}

func live(packets []*buffers.Buffer) *feed { return &feed{packets: packets, traits: pipeline.Live} }

func (f *feed) Rule() pipeline.Rule { return pipeline.Rule{Traits: f.traits} }

func (f *feed) Run(ctx context.Context, out pipeline.Output) error {
	for i, b := range f.packets {
		if ctx.Err() != nil {
			return nil
		}
		if err := out.Push(b.Retain()); err != nil {
			return err
		}
		if f.pushed != nil {
			f.pushed(ctx, i+1)
		}
	}
	return nil
}

// await returns once something holds, or the context has ended.
func await(ctx context.Context, holds func() bool) {
	for !holds() && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
}
