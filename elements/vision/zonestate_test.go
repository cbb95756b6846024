package vision_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

var opening = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// A shopWithState runs one zones file again and again, with the same state.
type shopWithState struct {
	t             *testing.T
	config, state string
}

func newShop(t *testing.T, config string) shopWithState {
	return shopWithState{t, zonesFile(t, config), filepath.Join(t.TempDir(), "shop.state")}
}

func (s shopWithState) zones() *vision.Zones { return &vision.Zones{Config: s.config, State: s.state} }

// run plays some seconds of a scene, which begin so long after opening time.
func (s shopWithState) run(what scene, after time.Duration, seconds int) []*buffers.Buffer {
	return pipelinetest.Run(s.t, timed(what.frames(5, seconds), after), &vision.Track{}, s.zones())
}

func timed(frames []*buffers.Buffer, after time.Duration) []*buffers.Buffer {
	for _, b := range frames {
		b.Source = "front"
		b.Time = opening.Add(after + b.PTS)
	}
	return frames
}

func nobody(float32) []buffers.Detection { return nil }

func waitingAt(x float32) scene {
	return func(float32) []buffers.Detection { return only(standing(x, 800)) }
}

func TestTotalsOutlastARestartAndARenaming(t *testing.T) {
	shop := newShop(t, street)
	shop.run(thereAndBack, 0, 8)
	write(t, shop.config, []byte(strings.Replace(street, `"gate"`, `"misspelt"`, 1)))
	shop.run(nobody, time.Minute, 1)
	write(t, shop.config, []byte(strings.Replace(street, `"west"`, `"home"`, 1)))
	got := shop.run(thereAndBack, time.Hour, 8)
	first, last := got[0], got[len(got)-1]
	if text := fmt.Sprint(first.Counts["gate"], last.CountsByClass["gate"], last.CountsSince["gate"].Time); text !=
		"map[east:1 home:2] map[car:map[east:0 home:2] person:map[east:2 home:2]] 2026-03-02 09:00:00 +0000 UTC" {
		t.Errorf("got %s", text)
	}
}

func TestAVisitOutlastsARestart(t *testing.T) {
	shop := newShop(t, ruled("bay", `"max_dwell": 25, "max_inside": 0`))
	wantEvents(t, shop.run(waitingAt(700), 0, 5), "enter", "crowd")
	second := shop.run(waitingAt(900), 22*time.Second, 5)
	wantEvents(t, second, "loiter")
	if slices.ContainsFunc(second, func(b *buffers.Buffer) bool { return b.Counts["bay"]["inside"] != 1 }) {
		t.Error("one was not always counted as inside")
	}
	wantEvents(t, shop.run(waitingAt(900), 30*time.Second, 1))

	last := shop.run(nobody, time.Minute, 5)
	wantEvents(t, last, "exit")
	e, _ := firstEvent(t, last, "exit")
	if *e.Dwell < 30.7 || *e.Dwell > 30.9 || last[len(last)-1].Counts["bay"]["inside"] != 0 {
		t.Errorf("it ended with a dwell of %v, and %v", *e.Dwell, last[len(last)-1].Counts)
	}
}

func TestAfterALongStopSomeoneInTheZoneIsNew(t *testing.T) {
	shop := newShop(t, ruled("bay", `"max_dwell": 60, "max_inside": 0`))
	shop.run(waitingAt(700), 0, 5)
	wantEvents(t, shop.run(waitingAt(700), time.Hour, 5), "exit", "enter", "crowd")
	wantEvents(t, shop.run(waitingAt(900), time.Hour+2*time.Minute, 5), "enter", "exit")
	wantEvents(t, shop.run(waitingAt(900), time.Hour+4*time.Minute, 5), "loiter")
}

// An outage is a source whose stream goes offline where a frame is nil.
type outage struct{ frames []*buffers.Buffer }

func (o *outage) Run(_ context.Context, out pipeline.Output) error {
	for _, b := range o.frames {
		if b == nil {
			out.MarkOffline("front")
		} else if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func TestWithAStateAVisitOutlastsAnOutage(t *testing.T) {
	frames := timed(waitingAt(700).frames(1, 24), 0)
	frames = slices.Concat(frames[:2], []*buffers.Buffer{nil}, frames[22:])
	sink := &eventSink{}
	p := build(t, &outage{frames}, &vision.Track{}, newShop(t, street).zones(), sink)
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	var inside []int
	for _, b := range sink.saw {
		inside = append(inside, b.Counts["bay"]["inside"])
	}
	wantEvents(t, sink.saw, "enter", "unwatched")
	if !slices.Equal(inside, []int{1, 1, 0, 1, 1}) {
		t.Errorf("inside were %v", inside)
	}
}

// An eventSink keeps the metadata of each buffer, and of those that bring only events too.
type eventSink struct{ saw []*buffers.Buffer }

func (*eventSink) Rule() pipeline.Rule {
	return pipeline.Rule{Uses: pipeline.Events, Traits: pipeline.Blind}
}

func (s *eventSink) Consume(b *buffers.Buffer) error {
	s.saw = append(s.saw, &buffers.Buffer{Meta: b.Meta})
	return nil
}

// Wherever a run is cut, each enter has one exit, and the last totals are the sum of all runs' events.
func TestEventsAndTotalsAgreeThroughRestarts(t *testing.T) {
	var visitors scene = func(at float32) []buffers.Detection {
		return only(standing(300+50*min(at, 20-at), 700), standing(650-30*at, 900))
	}
	rapid.Check(t, func(r *rapid.T) {
		shop := newShop(t, street)
		frames := timed(visitors.frames(5, 20), 0)
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(frames)), 1, 3).Draw(r, "cuts")
		slices.Sort(cuts)
		var got []*buffers.Buffer
		from := 0
		for _, to := range append(cuts, len(frames)) {
			got = append(got, pipelinetest.Run(t, frames[from:to], &vision.Track{}, shop.zones())...)
			from = to
		}
		got = append(got, shop.run(nobody, 20*time.Second, 5)...)
		sums := map[string]int{}
		for _, e := range eventsOf(got) {
			sums[e]++
		}
		gate := got[len(got)-1].Counts["gate"]
		agree := sums["cross east"] == gate["east"] && sums["cross west"] == gate["west"]
		if sums["enter"] != 2 || sums["exit"] != 2 || !agree {
			r.Fatalf("the events were %v, and the totals %v", sums, gate)
		}
	})
}

func TestEachSourceHasItsOwnState(t *testing.T) {
	shop := newShop(t, street)
	for run := 1; run <= 2; run++ {
		var frames []*buffers.Buffer
		quiet := scene(nobody).frames(5, 8)
		for i, b := range timed(scene(thereAndBack).frames(5, 8), 0) {
			quiet[i].Source = "back"
			frames = append(frames, b, quiet[i])
		}
		east := map[string]int{}
		for _, b := range pipelinetest.Run(t, frames, &vision.Track{}, shop.zones()) {
			east[b.Source] = b.Counts["gate"]["east"]
		}
		if east["front"] != run || east["back"] != 0 {
			t.Errorf("run %d ended with %v", run, east)
		}
	}
}

func TestExplainingStoresNothing(t *testing.T) {
	shop := newShop(t, street)
	p := build(t, &replay{timed(waitingAt(700).frames(5, 1), 0)}, &vision.Track{}, shop.zones(), &eventSink{})
	if _, err := p.Explain(t.Context()); err != nil {
		t.Fatal(err)
	}
	if files, _ := os.ReadDir(filepath.Dir(shop.state)); len(files) > 0 {
		t.Errorf("it made %v", files)
	}
}

func TestTheZonesFileIsNoState(t *testing.T) {
	config := zonesFile(t, street)
	p := build(t, &replay{}, &vision.Track{}, &vision.Zones{Config: config, State: config}, &eventSink{})
	wantError(t, p.Run(t.Context()), "cannot write", "reads")
}
