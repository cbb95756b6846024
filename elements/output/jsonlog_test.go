//go:build cgo && unix

package output_test

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// logLive runs a live line into a file, with a frame before each step and one after the last.
func logLive(t *testing.T, name string, steps ...func()) {
	source := &core.AppSrc{IsLive: true}
	p := must(pipeline.New(pipeline.Chain{source, &output.JSONSink{Location: name}}))
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	for i, step := range append(steps, source.End) {
		if err := source.PushBuffer(t.Context(), frame(buffers.Meta{})); err != nil {
			break
		}
		for p.Stats().Frames <= int64(i) {
			time.Sleep(time.Millisecond)
		}
		step()
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func countResults(t *testing.T, name string) int {
	t.Helper()
	return len(pipelinetest.Run(t, nil, &output.JSONSrc{Location: name}))
}

func TestALiveLineAddsToItsFileAndMendsIt(t *testing.T) {
	const whole = `{"source":"a","frame":0,"pts":0}`
	for before, want := range map[string]int{
		whole + "\n":              1,
		whole:                     1,
		whole + "\n" + whole[:20]: 1,
		whole + "\n{":             1,
		whole + "\n\x00\x00":      1,
		whole[:5]:                 0,
	} {
		name := filepath.Join(t.TempDir(), "r.jsonl")
		writeOld(t, name, []byte(before))
		logLive(t, name)
		logLive(t, name)
		if got := countResults(t, name); got != want+2 {
			t.Errorf("after %q there are %d results, want %d", before, got, want+2)
		}
	}
}

func TestALiveLineKeepsTextThatIsNotItsOwn(t *testing.T) {
	name := filepath.Join(t.TempDir(), "notes")
	writeOld(t, name, []byte("a note"))
	logLive(t, name)
	if got := string(must(os.ReadFile(name))); !strings.HasPrefix(got, "a note\n{") {
		t.Errorf("the file has %q", got)
	}
}

func TestALiveLineSurvivesRotationAndRemoval(t *testing.T) {
	folder := t.TempDir()
	name := filepath.Join(folder, "r.jsonl")
	wantOne := func(name string) {
		if got := countResults(t, name); got != 1 {
			t.Errorf("%s has %d results, want 1", name, got)
		}
	}
	logLive(t, name,
		func() { _ = os.Rename(name, name+".1") },
		func() { wantOne(name + ".1"); wantOne(name); _ = os.Truncate(name, 0) },
		func() { wantOne(name); _ = os.RemoveAll(folder) })
	wantOne(name)
}

func TestLiveLinesShareAFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "r.jsonl")
	steps := make([]func(), 49)
	for i := range steps {
		steps[i] = func() {}
	}
	var lines sync.WaitGroup
	for range 4 {
		lines.Go(func() { logLive(t, name, steps[:49:49]...) })
	}
	lines.Wait()
	if got := countResults(t, name); got != 200 {
		t.Errorf("there are %d results, want 200", got)
	}
}

func TestUnreadOutputStopsNoClipAndLosesNoEvent(t *testing.T) {
	path := footage(t, "a.mp4", "-c:v libx264")
	unread := pipeAsStdout(t)
	wordy := &scriptedModel{func(int64) buffers.Results {
		return buffers.Results{
			Detections: []buffers.Detection{{Label: strings.Repeat("x", 100_000)}},
			Events:     []buffers.Event{{Type: "cross"}},
		}
	}}
	sink := endlessClip(t)
	finished := make(chan struct{})
	p := must(pipeline.New(
		(&camera{path: path}).live(wordy, sink, &flushed{finished}, &output.JSONSink{})))
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	<-finished
	if got := len(pictures(t, sink.Location)); got != 100 {
		t.Errorf("the clip has %d frames, want 100", got)
	}
	lines, results := bufio.NewReader(unread), 0
	for crossings := 0; crossings < 100; results++ {
		crossings += strings.Count(must(lines.ReadString('\n')), `"cross"`)
	}
	if err := <-ended; err != nil || int64(results)+p.Stats().Dropped != 100 || results == 100 {
		t.Errorf("%d results came, and %d were dropped: %v", results, p.Stats().Dropped, err)
	}
}

// flushed tells when the stream has ended for the elements before it.
type flushed struct{ done chan struct{} }

func (*flushed) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

func (f *flushed) Flush(pipeline.Output) error {
	close(f.done)
	return nil
}

// markedAsFile is a live source that finds that it reads a file, as one at an HTTP address may.
type markedAsFile struct{ frames []*buffers.Buffer }

func (*markedAsFile) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Live} }

func (s *markedAsFile) Run(_ context.Context, out pipeline.Output) error {
	out.MarkAsFile()
	for _, b := range s.frames {
		b.Source = ""
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func TestAFileFromALiveSourceWaitsForASlowPipe(t *testing.T) {
	pipe := pipeAsStdout(t)
	wordy := frame(buffers.Meta{Results: buffers.Results{
		Detections: []buffers.Detection{{Label: strings.Repeat("x", 200_000)}},
	}})
	source := &markedAsFile{slices.Repeat([]*buffers.Buffer{wordy}, 30)}
	p := must(pipeline.New(pipeline.Chain{source, &output.JSONSink{}}))
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	for p.Stats().Elements["jsonsink0"].Buffers < 7 { // which is more than may wait
		time.Sleep(time.Millisecond)
	}
	lines := bufio.NewReader(pipe)
	for read := int64(0); read+p.Stats().Dropped < 30; read++ {
		must(lines.ReadString('\n'))
	}
	if err := <-ended; err != nil || p.Stats().Dropped != 0 {
		t.Errorf("%d results were dropped: %v", p.Stats().Dropped, err)
	}
}
