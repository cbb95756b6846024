package main

import (
	"context"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// countsPeriod is how often a feed gives the counts. The element mqttsink publishes only those that have changed.
const countsPeriod = 250 * time.Millisecond

// A feed is the source of an outlet's pipeline. It gives the frames with events that wait there.
type feed struct {
	outlet *outlet
	// counted, if set, is the camera whose counts it gives too. The feed is then offline whenever that is.
	counted *camera

	began     time.Time
	frames    int64
	isOffline bool
}

func (*feed) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: buffers.KnownVideo, Traits: pipeline.Live}
}

func (f *feed) Run(ctx context.Context, out pipeline.Output) (err error) {
	f.began = time.Now()
	var ticks <-chan time.Time
	if f.counted != nil {
		ticks = time.Tick(countsPeriod)
	}
	for err == nil {
		select {
		case b := <-f.outlet.waiting:
			err = f.push(b, out)
		case <-ticks:
			err = f.pushCounts(out)
		case <-ctx.Done():
			return f.finish(out)
		}
	}
	return err
}

func (f *feed) push(b *buffers.Buffer, out pipeline.Output) error {
	b.Frame, b.PTS = f.frames, time.Since(f.began)
	f.frames++
	return out.Push(b)
}

func (f *feed) pushCounts(out pipeline.Output) error {
	now := f.counted.health.report()
	b := blankFrame()
	b.Results = f.counted.app.countsOf(f.counted.settings(), now.sight)
	buffers.Attach(b, buffers.Shapes{}) // so that no counts means no shapes, and their sensors are withdrawn
	wasOffline := f.isOffline
	f.isOffline = now.State != live
	if f.isOffline {
		b.Flags = buffers.EventsOnly
	}
	err := f.push(b, out)
	if f.isOffline && !wasOffline {
		out.MarkOffline(out.Stream().Name())
	}
	return err
}

// finish gives what is left.
func (f *feed) finish(out pipeline.Output) error {
	for len(f.outlet.waiting) > 0 {
		if err := f.push(<-f.outlet.waiting, out); err != nil {
			return err
		}
	}
	if f.counted == nil {
		return nil
	}
	if !f.outlet.withdraws.Load() {
		return f.pushCounts(out)
	}
	b := blankFrame()
	b.Flags = buffers.EventsOnly
	buffers.Attach(b, buffers.Shapes{})
	return f.push(b, out)
}

// countsOf returns a camera's counts as the element zones would, but with the crossings of all time.
func (a *app) countsOf(c store.Camera, now sight) buffers.Results {
	r := buffers.Results{
		Counts:        map[string]map[string]int{},
		CountsByClass: map[string]map[string]map[string]int{},
		CountsSince:   map[string]buffers.Since{},
	}
	for _, s := range c.ShapesOf(store.Line, store.Zone) {
		totals := a.store.Totals(s.ID)
		countOf := func(label string) map[string]int {
			if s.Kind == store.Zone {
				return map[string]int{"inside": now.inside[s.ID][label]}
			}
			total := totals[label]
			return map[string]int{s.DirectionTo("left"): int(total.Left), s.DirectionTo("right"): int(total.Right)}
		}
		r.Counts[s.Name] = countOf(store.AllLabels)
		r.CountsSince[s.Name] = buffers.Since{Time: s.Since.UTC().Truncate(time.Second)}
		r.CountsByClass[s.Name] = map[string]map[string]int{}
		for _, label := range labelsIn(totals) {
			r.CountsByClass[s.Name][label] = countOf(label)
		}
	}
	return r
}
