package core_test

import (
	"image"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// frames returns n small frames at a rate.
func frames(n int, rate buffers.Fraction) (all []*buffers.Buffer) {
	for i := range int64(n) {
		b := buffers.FromImage(image.NewGray(image.Rect(0, 0, 4, 2)))
		b.Format.FrameRate, b.Frame, b.PTS = rate, i, rate.Period(i)
		all = append(all, b)
	}
	return all
}

func perSecond(n int) buffers.Fraction { return buffers.Fraction{Num: n, Den: 1} }

func numbers(all []*buffers.Buffer) (frames []int64) {
	for _, b := range all {
		frames = append(frames, b.Frame)
	}
	return frames
}

func parse(t *testing.T, line string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	p.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	return p
}

// collect returns the metadata and formats of what a pipeline gives.
func collect(t *testing.T, p *pipeline.Pipeline) (all []*buffers.Buffer) {
	t.Helper()
	for b, err := range p.Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, &buffers.Buffer{Format: b.Format, Meta: b.Meta})
	}
	return all
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %s", err, want)
	}
}

// inFolder makes a new folder the working one, and writes files in it: a name, its contents, and so on.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func like[E any](e E) func() pipeline.Element {
	return func() pipeline.Element { return new(e) }
}

func TestContract(t *testing.T) {
	inFolder(t, "a.bin", "first", "b.bin", "second")
	for name, newElement := range map[string]func() pipeline.Element{
		"appsrc":       func() pipeline.Element { return &core.AppSrc{} },
		"queue":        func() pipeline.Element { return &core.Queue{} },
		"short queue":  func() pipeline.Element { return &core.Queue{MaxSizeBuffers: 1} },
		"multifilesrc": func() pipeline.Element { return &core.MultiFileSrc{Location: "*.bin"} },
		"capsfilter":   like(core.CapsFilter{Caps: buffers.MustParseCaps("video/x-raw")}),
		"fakesink":     like(core.FakeSink{}),
		"filesink":     like(core.FileSink{Location: "out"}),
		"filesrc":      like(core.FileSrc{Location: "a.bin"}),
		"funnel":       like(core.Funnel{}),
		"identity":     like(core.Identity{}),
		"tee":          like(core.Tee{}),
		"videorate":    like(core.VideoRate{MaxRate: perSecond(10)}),
		"videotestsrc": like(core.VideoTestSrc{}),
		"live frames":  like(core.VideoTestSrc{IsLive: true}),
	} {
		t.Run(name, func(t *testing.T) { pipelinetest.Check(t, newElement, frames(50, perSecond(30))...) })
	}
}

func TestSyncKeepsTheStreamsPace(t *testing.T) {
	for line, want := range map[string]time.Duration{
		"videotestsrc num-buffers=31 ! fakesink":                      0,
		"videotestsrc num-buffers=31 ! fakesink sync=true":            time.Second,
		"videotestsrc num-buffers=31 ! identity sync=true ! fakesink": time.Second,
		"videotestsrc num-buffers=31 is-live=true ! fakesink":         time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			if err := parse(t, line).Run(t.Context()); err != nil || time.Since(start) != want {
				t.Errorf("%s took %v, want %v; error %v", line, time.Since(start), want, err)
			}
		})
	}
}

func TestFunnelKeepsEachSourcesOrder(t *testing.T) {
	next := map[string]int64{}
	const line = "funnel name=f  videotestsrc name=a num-buffers=20 ! f.  videotestsrc name=b num-buffers=30 ! f."
	for _, b := range collect(t, parse(t, line)) {
		if b.Frame != next[b.Source] {
			t.Fatalf("frame %d of %s came in place of %d", b.Frame, b.Source, next[b.Source])
		}
		next[b.Source]++
	}
	if next["a"] != 20 || next["b"] != 30 {
		t.Errorf("got %v", next)
	}
}

func TestMissingConverterNamesItsImport(t *testing.T) {
	_, err := pipeline.Parse("videotestsrc ! video/x-raw,width=8 ! video/x-raw,width=9 ! fakesink")
	wantError(
		t,
		err,
		`videoscale is not linked into this program; add: import _ "github.com/weft/weft/elements/vision"`,
	)
}
