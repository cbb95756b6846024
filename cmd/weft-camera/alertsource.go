package main

import (
	"context"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// followPeriod is how often an alertSource looks at its camera. The element mqttsink publishes only what has changed.
const followPeriod = 250 * time.Millisecond

// An alertSource begins the pipeline of an [alertSender]. It gives the frames with events that wait there. If the
// sender follows its camera, it also gives a steady run of frames while that is live.
type alertSource struct {
	sender *alertSender
	camera *camera

	began     time.Time
	frames    int64
	isOffline bool
}

// Rule is not live for a sender that follows its camera. The source then says itself when it is offline, and gets no
// queue, which would keep a buffer that has only events until a frame comes.
func (s *alertSource) Rule() pipeline.Rule {
	if s.sender.followsCamera {
		return pipeline.Rule{Gives: buffers.KnownVideo}
	}
	return pipeline.Rule{Gives: buffers.KnownVideo, Traits: pipeline.Live}
}

func (s *alertSource) Run(ctx context.Context, out pipeline.Output) (err error) {
	s.began = time.Now()
	var ticks <-chan time.Time
	if s.sender.followsCamera {
		ticks = time.Tick(followPeriod)
	}
	for err == nil {
		select {
		case b := <-s.sender.waiting:
			err = s.push(b, out)
		case <-ticks:
			err = s.follow(out)
		case <-ctx.Done():
			return s.finish(out)
		}
	}
	return err
}

func (s *alertSource) push(b *buffers.Buffer, out pipeline.Output) error {
	b.Frame, b.PTS = s.frames, time.Since(s.began)
	s.frames++
	return out.Push(b)
}

// follow tells the sink how the camera is now.
func (s *alertSource) follow(out pipeline.Output) error {
	now := s.camera.health.report()
	if s.sender.wantsCounts {
		if err := s.pushCounts(s.camera.app.countsOf(s.camera.settings(), now.scene), out); err != nil {
			return err
		}
	}
	wasOffline := s.isOffline
	s.isOffline = now.State != live
	if !s.isOffline {
		return s.push(blankFrame(), out)
	}
	if !wasOffline {
		out.MarkOffline(out.Stream().Name())
	}
	return nil
}

// pushCounts gives them as the element zones does in an outage, in a buffer that is no sign of life.
func (s *alertSource) pushCounts(counts buffers.Results, out pipeline.Output) error {
	b := blankFrame()
	b.Results = counts
	b.Flags = buffers.EventsOnly
	b.Events = []buffers.Event{{Type: "counts"}} // without an event, such a buffer is not delivered
	buffers.Attach(b, buffers.Shapes{})          // so that having no counts withdraws the sensors
	return s.push(b, out)
}

// finish gives what is left.
func (s *alertSource) finish(out pipeline.Output) error {
	for len(s.sender.waiting) > 0 {
		if err := s.push(<-s.sender.waiting, out); err != nil {
			return err
		}
	}
	if !s.sender.wantsCounts {
		return nil
	}
	switch cleanup(s.sender.cleanup.Load()) {
	case noCleanup:
		return s.follow(out)
	case abandonTopics:
		nobodyInside := s.camera.app.countsOf(s.camera.settings(), scene{})
		if err := s.pushCounts(nobodyInside, out); err != nil {
			return err
		}
	}
	return s.pushCounts(buffers.Results{}, out)
}

// countsOf returns a camera's counts as the element zones would, but with the crossings of all time.
func (a *app) countsOf(c store.Camera, now scene) buffers.Results {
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
