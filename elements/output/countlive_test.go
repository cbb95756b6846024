package output_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// These tests run by synctest's clock, which starts at midnight UTC on 1 January 2000.

// A doorCamera shows one crossing a second for a while, and then fails or falls silent.
type doorCamera struct {
	seconds  int
	clockOff time.Duration
	failure  error
}

func (*doorCamera) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.MustParseCaps(buffers.RawVideo), Traits: pipeline.Live}
}

func (c *doorCamera) Run(ctx context.Context, out pipeline.Output) error {
	for range c.seconds {
		results := buffers.Results{Counts: doorTotals, Events: []buffers.Event{comesIn}}
		if err := out.Push(frame(buffers.Meta{Time: time.Now().Add(c.clockOff), Results: results})); err != nil {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
	if c.failure == nil {
		<-ctx.Done()
	}
	return c.failure
}

func minuteSink() *output.CountSink { return &output.CountSink{Period: time.Minute, TimeZone: "UTC"} }

func countLive(t *testing.T, camera *doorCamera) (stop func()) {
	return runLine(t, must(pipeline.New(pipeline.Chain{pipeline.Named("hall", camera), minuteSink()})))
}

func inCountBubble(t *testing.T, test func(*testing.T)) {
	inNewFolder(t, nil)
	synctest.Test(t, test)
}

func TestSilentCamerasGetTheirRowsOnTime(t *testing.T) {
	inCountBubble(t, func(t *testing.T) {
		all := pipeline.Ref("all")
		refused := errors.New("wrong password")
		p := must(pipeline.New(
			pipeline.Chain{pipeline.Named("all", &core.Funnel{}), minuteSink()},
			pipeline.Chain{pipeline.Named("hall", &doorCamera{seconds: 70, clockOff: -3 * time.Hour}), all},
			pipeline.Chain{pipeline.Named("never", &doorCamera{}), all},
			pipeline.Chain{pipeline.Named("failed", &doorCamera{seconds: 1, failure: refused}), all}))
		ended := make(chan error)
		go func() { ended <- p.Run(t.Context()) }()
		time.Sleep(2*time.Minute + 11*time.Second)
		bySource := map[string]string{}
		for _, row := range countRows("source name crossings status watched_seconds") {
			source, rest, _ := strings.Cut(row, ",")
			bySource[source] += rest + " "
		}
		wantText(t, bySource["hall"], "door,60,complete,60 door,10,partial,9 door,,away,0 ")
		wantText(t, bySource["never"], ",,away,0 ,,away,0 ,,away,0 ")
		wantText(t, bySource["failed"], "door,1,partial,0 door,,away,0 door,,away,0 ")
		p.Stop()
		if err := <-ended; !errors.Is(err, refused) {
			t.Errorf("got %v", err)
		}
	})
}

// A tillCamera shows someone for ten seconds, is away for seven minutes, and then shows nobody.
type tillCamera struct{}

func (*tillCamera) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.KnownVideo, Adds: pipeline.Detections | pipeline.Tracks, Traits: pipeline.Live}
}

func (*tillCamera) Run(ctx context.Context, out pipeline.Output) error {
	began := time.Now()
	show := func(people ...buffers.Detection) {
		results := buffers.Results{Detections: people}
		must(0, out.Push(frame(buffers.Meta{PTS: time.Since(began), Time: time.Now(), Results: results})))
		time.Sleep(time.Second)
	}
	for range 10 {
		show(buffers.Detection{Label: "person", Track: 1, Box: buffers.Box{X: 20, Y: 10, Width: 10, Height: 20}})
	}
	time.Sleep(7 * time.Minute)
	show()
	<-ctx.Done()
	return nil
}

// With a state, zones gives the exits of an outage five minutes after the last frame.
func TestAnExitDuringAnOutageLeavesItsPeriodAway(t *testing.T) {
	for period, want := range map[time.Duration][]string{
		3 * time.Minute: {"partial,1,0,", "away,,1,9", "partial,0,0,"},
		4 * time.Minute: {"partial,1,0,", "partial,0,1,9"},
		time.Hour:       {"partial,1,1,9"},
	} {
		inCountBubble(t, func(t *testing.T) {
			put("shop.json", `{"zones":[{"name":"till","points":[[0,0],[1,0],[1,1],[0,1]]}]}`)
			zones := &vision.Zones{Config: "shop.json", State: "shop.state"}
			sink := &output.CountSink{Period: period, TimeZone: "UTC"}
			stop := runLine(t, must(pipeline.New(pipeline.Chain{&tillCamera{}, zones, sink})))
			time.Sleep(7*time.Minute + 20*time.Second)
			stop()
			wantCounts(t, "status entries exits mean_dwell_seconds", want...)
		})
	}
}

func TestARestartContinuesWhatAKillLeft(t *testing.T) {
	inCountBubble(t, func(t *testing.T) {
		stop := countLive(t, &doorCamera{seconds: 100})
		time.Sleep(9*time.Second + 900*time.Millisecond)
		wantFailure(t, "appsrc ! countsink", "another run is writing counts.csv")
		left := filesIn(".")
		stop()
		for name, contents := range left {
			put(name, contents)
		}
		wantCounts(t, "crossings", "10")

		for _, down := range []time.Duration{20 * time.Second, 150 * time.Second} {
			time.Sleep(down)
			stop = countLive(t, &doorCamera{seconds: 3})
			time.Sleep(4 * time.Second)
			stop()
		}
		wantCounts(t, "start crossings status watched_seconds", "2000-01-01 00:00:00,13,partial,11",
			"2000-01-01 00:01:00,,away,0", "2000-01-01 00:02:00,,away,0", "2000-01-01 00:03:00,3,partial,2")
	})
}

func TestRowsWaitForADiskThatFails(t *testing.T) {
	inCountBubble(t, func(t *testing.T) {
		stop := countLive(t, &doorCamera{seconds: 130})
		time.Sleep(5200 * time.Millisecond)
		must(0, os.Rename("counts.csv", "kept"))
		must(0, os.Mkdir("counts.csv", 0o777))
		time.Sleep(3 * time.Minute)
		must(0, os.Remove("counts.csv"))
		must(0, os.Rename("kept", "counts.csv"))
		time.Sleep(time.Second)
		wantCounts(t, "crossings", "60", "60", "10")
		stop()
	})
}

func TestAFileThatIsChangedDuringARunIsSetAside(t *testing.T) {
	inCountBubble(t, func(t *testing.T) {
		stop := countLive(t, &doorCamera{seconds: 70})
		time.Sleep(65200 * time.Millisecond)
		saved := strings.ReplaceAll(textOf("counts.csv"), ",", ";")
		put("counts.csv", saved)
		time.Sleep(10 * time.Second)
		wantText(t, textOf(must(filepath.Glob("counts-*.csv"))[0]), saved)
		wantCounts(t, "start crossings", "2000-01-01 00:01:00,10")

		must(0, os.Remove("counts.csv"))
		stop()
		wantCounts(t, "start crossings", "2000-01-01 00:01:00,10")
	})
}
