package vision

import (
	"maps"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// This file has what a Zones does when no frame comes: for a moment, in an outage, or at the end.

// Wake implements [pipeline.Waker]. A frame has waited long enough, or else an outage has lasted too long for those
// who were in a zone to be awaited.
func (e *Zones) Wake(out pipeline.Output) error {
	if e.isCounting {
		return e.pushHeld(out)
	}
	e.counter.endAllTracks()
	return e.pushChanges(out)
}

func (e *Zones) pushHeld(out pipeline.Output) error {
	b := e.held
	if b == nil {
		return nil
	}
	e.held = nil
	defer b.Release()
	return out.Push(b)
}

// interrupt ends all tracks. With a state, their visits stay open, as frames may soon come again.
func (e *Zones) interrupt() {
	if e.shared.state == nil {
		e.counter.endAllTracks()
		return
	}
	if e.isCounting {
		e.counter.settleLines()
		e.save()
	}
}

// StreamOffline implements [pipeline.StreamWatcher]. Nobody is counted as inside, and any events bear the last frame's
// time.
func (e *Zones) StreamOffline(_ buffers.Stream, out pipeline.Output) error {
	if !e.isCounting {
		return nil
	}
	if err := e.pushHeld(out); err != nil {
		return err
	}
	e.interrupt()
	e.isCounting = false
	if !e.counter.isSettled() {
		e.counter.hideVisits()
		e.host.WakeAt(time.Now().Add(longestInterruption))
	}
	return e.pushChanges(out)
}

// Flush implements [pipeline.Flusher]. If the last frame has gone, the last events go in a buffer of their own.
func (e *Zones) Flush(out pipeline.Output) error {
	s := &e.counter
	if e.hasDetections && !e.hasTracks && len(s.counts.Counts) > 0 { // a recording may be so with good reason
		const advice = `so nothing was counted; is "track" missing?`
		e.host.Log().Warn("no detection of " + e.last.Source + " had a track, " + advice)
	}
	before := s.counts
	e.interrupt()
	if e.held == nil {
		return e.pushChanges(out)
	}
	s.report(e.held)
	e.held.Counts = maps.Clone(e.held.Counts)
	e.held.CountsByClass = maps.Clone(e.held.CountsByClass)
	for _, shape := range s.shapes {
		if !shape.isLine && !shape.Ignore { // the frame still shows them inside
			e.held.Counts[shape.Name] = before.Counts[shape.Name]
			e.held.CountsByClass[shape.Name] = before.CountsByClass[shape.Name]
		}
	}
	return e.pushHeld(out)
}

// pushChanges sends the events and counts for which no frame is left, if there are any.
func (e *Zones) pushChanges(out pipeline.Output) error {
	if !e.counter.isBehind {
		return nil
	}
	e.save()
	e.last.Flags = buffers.EventsOnly | buffers.Repeated
	e.last.Arrived = time.Time{} // it is a new buffer
	e.last.Events = nil
	e.counter.report(&e.last)
	return out.Push(&e.last)
}
