package streams

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[flakyCamera]("flakycamera", "")
	pipeline.Register[laggard]("laggard", "")
	pipeline.Register[threaded]("threaded", "")
	pipeline.Register[renamer]("renamer", "")
}

// A flakyCamera gives five frames, is away for a minute, and gives five more. Its timestamps show no gap.
type flakyCamera struct {
	ReturnsDark bool // so that the meter finds nothing after the outage
}

func (*flakyCamera) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.Live, Uses: pipeline.NoResults}
}

func (c *flakyCamera) Run(_ context.Context, out pipeline.Output) error {
	for n := range 10 {
		b := greyFrame(n)
		if n == 5 {
			time.Sleep(time.Minute)
		}
		if n >= 5 && c.ReturnsDark {
			clear(b.Planes[0].Data)
		}
		if err := out.Push(b); err != nil {
			return err
		}
		time.Sleep(40 * time.Millisecond)
	}
	return nil
}

// A laggard gives each frame up when the next comes, as a decoder of B-frames does.
type laggard struct{ held *buffers.Buffer }

func (*laggard) Rule() pipeline.Rule {
	return pipeline.Rule{Traits: pipeline.PerSource, Uses: pipeline.NoResults, Holds: 1}
}

func (l *laggard) Process(b *buffers.Buffer, out pipeline.Output) error {
	err := l.Flush(out)
	l.held = b.Retain()
	return err
}

func (l *laggard) Flush(out pipeline.Output) error {
	b := l.held
	if b == nil {
		return nil
	}
	l.held = nil
	defer b.Release()
	return out.Push(b)
}

// A threaded element has used a thread of its own and reads no events, like one of GStreamer's.
type threaded struct{}

func (*threaded) Rule() pipeline.Rule { return pipeline.Rule{Uses: pipeline.NoResults} }

func (*threaded) Start(h *pipeline.Host) error {
	h.Go(func() error { return nil })
	return nil
}

func (*threaded) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

type renamer struct{}

func (*renamer) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Source = "renamed"
	return out.Push(b)
}

// zonesOf returns a zones element with one zone, which is the whole frame.
func zonesOf(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), "zones.json")
	config := fmt.Appendf(nil, `{"zones":[{"name":%q,"points":[[0,0],[1,0],[1,1],[0,1]]}]}`, name)
	must(t, os.WriteFile(path, config, 0o600))
	return "zones config=" + pipeline.Quote(path)
}

// eachFrame runs a line with a fake clock, and tells a function of each buffer and how long the line had run by then.
func eachFrame(t *testing.T, line string, see func(*buffers.Buffer, time.Duration)) {
	synctest.Test(t, func(t *testing.T) {
		p, err := pipeline.Parse(line)
		must(t, err)
		began := time.Now()
		for b, err := range p.Frames(t.Context()) {
			must(t, err)
			see(b, time.Since(began))
		}
	})
}

func detectorOf(t *testing.T, properties string) string {
	model := pipeline.Quote(meter(t, "person", 16))
	return "preprocess ! infer threads=1 model=" + model + " " + properties + " ! nms"
}

func TestWhoeverIsInViewLeavesWhenTheCameraDoes(t *testing.T) {
	detect, zones := detectorOf(t, ""), zonesOf(t, "room")
	count := detect + " ! track ! " + zones
	for name, line := range map[string]string{
		"a chain":          count,
		"queues":           "queue ! " + detect + " ! queue ! track ! queue ! " + zones + " ! queue",
		"a tee":            count + " ! tee name=t ! fakesink t. ! identity",
		"a funnel":         "funnel ! " + count,
		"a batch":          detectorOf(t, "batch-size=2 batch-timeout=8s") + " ! track ! " + zones,
		"repeats":          "motiongate ! " + detectorOf(t, "inference-interval=3") + " ! track ! " + zones,
		"dropped frames":   count + " ! videorate ! video/x-raw,framerate=5/1",
		"a thread":         count + " ! threaded",
		"another name":     count + " ! renamer ! queue",
		"a late result":    count + " ! laggard",
		"a zone before it": detect + " ! track ! " + zonesOf(t, "hall") + " ! " + zones,
	} {
		t.Run(name, func(t *testing.T) {
			var events []string
			var countsWhileAway map[string]map[string]int
			eachFrame(t, "flakycamera ! "+line, func(b *buffers.Buffer, now time.Duration) {
				isAway := now > time.Second && now < 10*time.Second
				if isAway {
					countsWhileAway = b.Counts
				}
				for _, e := range b.Events {
					if e.Zone != "room" {
						continue
					}
					events = append(events, fmt.Sprint(e.Type, e.Track))
					if e.Type == "exit" && e.Track == 1 {
						equal(t, isAway && !b.Stream.Online(), true)
						equal(t, *e.Dwell, 0.16)
						equal(t, b.PTS, 160*time.Millisecond)
					}
				}
			})
			equal(t, strings.Join(events, " "), "enter1 exit1 enter2 exit2")
			equal(t, len(countsWhileAway), strings.Count(line, "zones config"))
			for _, counts := range countsWhileAway {
				equal(t, counts["inside"], 0)
			}
		})
	}
}

func TestNothingIsRepeatedAcrossAnOutage(t *testing.T) {
	interval := detectorOf(t, "inference-interval=4")
	// For each frame, X is a person that the model found, x a repeated one, O nobody, and o a repeated nobody.
	for name, c := range map[string]struct{ line, want string }{
		"an interval":   {"flakycamera returns-dark=true ! " + interval, "XxxxXOoooO"},
		"a still scene": {"flakycamera ! motiongate ! " + detectorOf(t, ""), "XxxxxXxxxx"},
		"a held frame":  {"flakycamera returns-dark=true ! laggard ! " + detectorOf(t, ""), "XXXXoOOOOO"},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			eachFrame(t, c.line, func(b *buffers.Buffer, _ time.Duration) {
				letter := "O"
				if len(b.Detections) > 0 {
					letter = "X"
				}
				if b.Flags.Has(buffers.Repeated) {
					letter = strings.ToLower(letter)
				}
				got += letter
			})
			equal(t, got, c.want)
		})
	}
}

func TestABranchGoesOfflineAlone(t *testing.T) {
	line := "funnel name=all open=true ! " + detectorOf(t, "") + " ! track ! " + zonesOf(t, "room") + " ! queue"
	synctest.Test(t, func(t *testing.T) {
		p, err := pipeline.Parse(line)
		must(t, err)
		steady := branch(t, p, "videotestsrc name=steady is-live=true pattern=white"+
			" ! video/x-raw,width=16,height=16,framerate=2/1 ! all.")
		for _, camera := range []*pipeline.Pipeline{steady, branch(t, p, "flakycamera name=flaky ! all.")} {
			wait := start(t.Context(), camera)
			defer func() { _ = wait() }() // leaving the loop aborts it
		}
		inside := map[string]int{}
		for b, err := range p.Frames(t.Context()) {
			must(t, err)
			inside[b.Source] = b.Counts["room"]["inside"]
			if b.Flags.Has(buffers.EventsOnly) {
				sources := p.Stats().Sources
				equal(t, fmt.Sprint(inside), "map[flaky:0 steady:1]")
				equal(t, sources["steady"].Online && !sources["flaky"].Online, true)
				break
			}
		}
	})
}

func TestStatsSayWhyASourceHasFailed(t *testing.T) {
	p, err := pipeline.Parse("camera name=locked ! fakesink camera name=good frames=3 ! fakesink")
	must(t, err)
	p.Log = slog.New(slog.DiscardHandler)
	wantError(t, p.DisableSource("fakesink0", pipeline.ErrLoginRefused), `no source named "fakesink0"`)
	must(t, p.DisableSource("locked", pipeline.ErrLoginRefused))
	wantError(t, p.Run(t.Context()), "locked: login refused")
	locked, good := p.Stats().Sources["locked"], p.Stats().Sources["good"]
	equal(t, errors.Is(locked.Err, pipeline.ErrLoginRefused) && locked.Frames == 0, true)
	equal(t, good.Err == nil && good.Frames == 3, true)
}
