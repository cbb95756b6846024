package main

import (
	"context"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// feedPeriod is how often a feed looks at its camera. The element mqttsink publishes only what has changed.
const feedPeriod = 250 * time.Millisecond

// A feed is the source of an outlet's pipeline. It gives the frames with events that wait there, and if the outlet
// follows its camera, a steady run of frames while that is live.
type feed struct {
	outlet *outlet
	camera *camera

	began     time.Time
	frames    int64
	isOffline bool
}

// Rule is not live for an outlet that follows its camera. The feed then says itself when it is offline, and gets no
// queue, which would keep a buffer that has only events until a frame comes.
func (f *feed) Rule() pipeline.Rule {
	if f.outlet.followsCamera {
		return pipeline.Rule{Gives: buffers.KnownVideo}
	}
	return pipeline.Rule{Gives: buffers.KnownVideo, Traits: pipeline.Live}
}

func (f *feed) Run(ctx context.Context, out pipeline.Output) (err error) {
	f.began = time.Now()
	var ticks <-chan time.Time
	if f.outlet.followsCamera {
		ticks = time.Tick(feedPeriod)
	}
	for err == nil {
		select {
		case b := <-f.outlet.waiting:
			err = f.push(b, out)
		case <-ticks:
			err = f.follow(out)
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

// follow tells the sink how the camera is now.
func (f *feed) follow(out pipeline.Output) error {
	now := f.camera.health.report()
	if f.outlet.wantsCounts {
		if err := f.pushCounts(f.camera.app.countsOf(f.camera.settings(), now.sight), out); err != nil {
			return err
		}
	}
	wasOffline := f.isOffline
	f.isOffline = now.State != live
	if !f.isOffline {
		return f.push(blankFrame(), out)
	}
	if !wasOffline {
		out.MarkOffline(out.Stream().Name())
	}
	return nil
}

// pushCounts gives them as the element zones does in an outage, in a buffer that is no sign of life.
func (f *feed) pushCounts(counts buffers.Results, out pipeline.Output) error {
	b := blankFrame()
	b.Results = counts
	b.Flags = buffers.EventsOnly
	b.Events = []buffers.Event{{Type: "counts"}} // without an event, such a buffer is not delivered
	buffers.Attach(b, buffers.Shapes{})          // so that having no counts withdraws the sensors
	return f.push(b, out)
}

// finish gives what is left.
func (f *feed) finish(out pipeline.Output) error {
	for len(f.outlet.waiting) > 0 {
		if err := f.push(<-f.outlet.waiting, out); err != nil {
			return err
		}
	}
	switch {
	case !f.outlet.wantsCounts:
		return nil
	case f.outlet.withdraws.Load():
		return f.pushCounts(buffers.Results{}, out)
	}
	return f.follow(out)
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
