package pipeline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

const liveCamera = "videotestsrc is-live=true name=%s ! video/x-raw,width=8,height=8,framerate=10/1 ! all."

// A census counts the copies of itself that are open.
type census struct {
	passes
	open *atomic.Int32
}

func (*census) Rule() rule                   { return rule{Traits: pipeline.PerSource} }
func (c *census) Start(*pipeline.Host) error { c.open.Add(1); return nil }
func (c *census) Close() error               { c.open.Add(-1); return nil }

func start(ctx context.Context, p *pipeline.Pipeline) <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.Run(ctx) }()
	return done
}

func branch(t *testing.T, p *pipeline.Pipeline, line string) *pipeline.Pipeline {
	t.Helper()
	b, err := p.Branch(line)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestSourcesComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var open atomic.Int32
		out := &sink{}
		p := build(t, chain{pipeline.Named("all", &core.Funnel{Open: true}), &core.Queue{}, &census{open: &open}, out})
		done, steady := start(t.Context(), p), start(t.Context(), branch(t, p, fmt.Sprintf(liveCamera, "steady")))
		for i := range 20 {
			ctx, abort := context.WithCancel(t.Context())
			b := branch(t, p, fmt.Sprintf(liveCamera, fmt.Sprint("guest", i)))
			ended := start(ctx, b)
			time.Sleep(450 * time.Millisecond)
			if got := p.Stats().Sources; len(got) != 2 || got[fmt.Sprint("guest", i)].Frames != 5 || open.Load() != 2 {
				t.Fatalf("got %+v, and %d copies", got, open.Load())
			}
			[]func(){b.Stop, abort}[i%2]()
			if err := <-ended; errors.Is(err, context.Canceled) != (i%2 == 1) {
				t.Fatal(err)
			}
			abort()
			synctest.Wait()
		}
		wantError(
			t,
			branch(t, p, fmt.Sprintf(liveCamera, "steady")).Run(t.Context()),
			`a source named "steady" is running already`,
		)
		wantError(t, branch(t, p, "filesrc location=/nowhere ! all.").Run(t.Context()), "no such file")
		time.Sleep(50 * time.Millisecond)
		if s := p.Stats(); len(s.Sources) != 1 || s.Sources["steady"].Frames != 91 || s.Frames != 191 ||
			open.Load() != 1 {
			t.Errorf("got %+v, and %d copies", s, open.Load())
		}
		p.Stop()
		if err := errors.Join(<-done, <-steady); err != nil || open.Load() != 0 {
			t.Errorf("got %v, and %d copies", err, open.Load())
		}
		wantError(t, branch(t, p, fmt.Sprintf(liveCamera, "late")).Run(t.Context()), "has stopped")
	})
}

func TestABranchNeedsAnOpenFunnel(t *testing.T) {
	p := parse(t, "videotestsrc ! funnel name=all ! fakesink")
	for _, line := range []string{"videotestsrc ! all.", "videotestsrc ! fakesink"} {
		_, err := p.Branch(line)
		wantError(t, err, "open=true")
	}
}

func TestOneLiveSourceFailsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken, out := &source{
			script: ruled(rule{Traits: pipeline.Live}),
			run:    func(context.Context, output) error { return errBroken },
		}, &sink{}
		err := build(
			t,
			chain{broken, &sink{}},
			chain{&core.VideoTestSrc{IsLive: true, NumBuffers: 5}, out},
		).Run(t.Context())
		if !errors.Is(err, errBroken) || len(out.got) != 5 {
			t.Errorf("got %v, and %d frames", err, len(out.got))
		}
	})
}

// A labeller writes a word on each buffer.
type labeller struct {
	Word  string `live:"true" choices:"old,new"`
	Fixed int
}

func (e *labeller) Process(b buffer, out output) error {
	b.Value = e.Word
	return out.Push(b)
}

func TestSetChangesALiveProperty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &sink{}
		p := build(t, chain{&core.VideoTestSrc{IsLive: true, NumBuffers: 2}, &labeller{Word: "old"}, out})
		done := start(t.Context(), p)
		synctest.Wait()
		wantError(t, p.Set("labeller0", "word", "other"), "it must be one of old, new")
		wantError(t, p.Set("labeller0", "fixed", "1"), "fixed cannot change while the pipeline runs")
		wantError(t, p.Set("labeler0", "word", "new"), `did you mean "labeller0"`)
		if err := errors.Join(p.Set("labeller0", "word", "new"), <-done); err != nil ||
			out.got[0].Value != "old" || out.got[1].Value != "new" {
			t.Errorf("got %v and %+v", err, out.got)
		}
		wantError(t, p.Set("labeller0", "word", "old"), "has stopped")
	})
}

func TestTheTimelineShowsThreadsOverlapping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(b buffer, out output) error { time.Sleep(time.Millisecond); return out.Push(b) }
		p := build(
			t,
			chain{&source{formats: frames(2)}, &filter{process: slow}, &core.Queue{}, &filter{process: slow}, &sink{}},
		)
		var text bytes.Buffer
		p.Timeline = &text
		run(t, p)
		var events []struct {
			Name, Ph string
			Ts, Dur  float64
			Tid      int
		}
		if err := json.Unmarshal(text.Bytes(), &events); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range events {
			if e.Ph == "X" {
				got = append(got, fmt.Sprint(e.Name, " ", e.Tid, e.Ts, e.Dur))
			}
		}
		slices.Sort(got)
		want := []string{
			"filter0 1 0 1000",
			"filter0 1 1000 1000",
			"filter1 3 1000 1000",
			"filter1 3 2000 1000",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
