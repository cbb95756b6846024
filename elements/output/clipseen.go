package output

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/boxes/nearby"
)

const (
	// mostSeenObjects bounds each of the two lists of a seenObjects.
	mostSeenObjects = 4096
	// samePlace is the least IoU of a box that has not moved. A detector's jitter stays well above it.
	samePlace = 0.6
)

// seenObjects is what one source has shown lately, so that only a new object triggers a clip, and a parked car does
// not record for ever.
//
// An object is known by its track, or without one by its place, and not by its label: a detector may call one vehicle
// a car in this frame and a truck in the next. It is new in the first frame in which its label is a trigger, and a box
// of any label then keeps it known. What a classifier says of it, such as "fallen", is new by itself.
type seenObjects struct {
	now     time.Duration // how much video there has been; it only grows, whatever timestamps do
	lastPTS time.Duration

	tracked   []seenObject // sorted by track, then class
	untracked []seenObject // the oldest first
}

type seenObject struct {
	class       string // from a classifier; empty for the detected object itself
	track       int
	box         buffers.Box   // where it was first seen, or with a track, last
	first, last time.Duration // when it was seen, by seenObjects.now
}

// update takes the next frame, and reports whether it has a new object with a label that is one of the triggers.
func (s *seenObjects) update(b *buffers.Buffer, on triggers) (hasNew bool) {
	s.now += max(b.PTS-s.lastPTS, 0)
	s.lastPTS = b.PTS
	if b.Format.Media == buffers.RawAudio { // vad gives every window the class "speech", whether or not there is any
		return false
	}
	grid := nearby.For(s.untracked, func(o *seenObject) nearby.Box { return nearby.Box(o.box) })
	for i, o := range s.untracked {
		grid.Add(i, nearby.Box(o.box))
	}
	note := func(label string, o seenObject) {
		isKnown := s.renew(o, grid)
		if !isKnown && on.include(label) {
			hasNew = hasNew || !s.isStrayOfTrack(o)
			s.add(o, grid)
		}
	}
	for _, d := range b.Detections {
		note(d.Label, seenObject{track: d.Track, box: d.Box})
		for _, c := range d.Classes {
			note(c.Label, seenObject{class: c.Label, track: d.Track, box: d.Box})
		}
	}
	for _, c := range b.Classes {
		note(c.Label, seenObject{class: c.Label})
	}
	s.tracked = s.prune(s.tracked)
	s.untracked = s.prune(s.untracked)
	return hasNew
}

// prune removes the objects that have gone unseen for too long, and then the first ones if there are still too many.
func (s *seenObjects) prune(objects []seenObject) []seenObject {
	objects = slices.DeleteFunc(objects, func(o seenObject) bool { return s.now-o.last > o.timeout() })
	excess := max(len(objects)-mostSeenObjects, 0)
	return objects[excess:]
}

// renew notes that an object is seen again, and reports whether it was known. The grid indexes s.untracked.
func (s *seenObjects) renew(o seenObject, grid *nearby.Grid) (isKnown bool) {
	if o.track != 0 {
		i, isKnown := s.findTracked(o)
		if isKnown {
			s.tracked[i].last = s.now
			s.tracked[i].box = o.box
		}
		return isKnown
	}
	// A parked car may be at the edge of one known place and in the middle of another, so all are renewed.
	for i := range grid.Near(nearby.Box(o.box)) {
		known := &s.untracked[i]
		if o.class == known.class && isSamePlace(o.box, known.box) {
			known.last = s.now
			isKnown = true
		}
	}
	return isKnown
}

// isStrayOfTrack reports whether a box has no track, and is where a known track last was. The tracker passes on such
// boxes, as when a parked car has a low score for a frame.
func (s *seenObjects) isStrayOfTrack(o seenObject) bool {
	return o.track == 0 && slices.ContainsFunc(s.tracked, func(known seenObject) bool {
		return o.class == known.class && isSamePlace(o.box, known.box)
	})
}

// add takes an object that is not known.
func (s *seenObjects) add(o seenObject, grid *nearby.Grid) {
	o.first = s.now
	o.last = s.now
	if o.track != 0 {
		i, _ := s.findTracked(o)
		s.tracked = slices.Insert(s.tracked, i, o)
		return
	}
	grid.Add(len(s.untracked), nearby.Box(o.box))
	s.untracked = append(s.untracked, o)
}

// findTracked returns where an object is in s.tracked, or would be.
func (s *seenObjects) findTracked(o seenObject) (index int, found bool) {
	return slices.BinarySearchFunc(s.tracked, o, func(a, b seenObject) int {
		return cmp.Or(cmp.Compare(a.track, b.track), cmp.Compare(a.class, b.class))
	})
}

// isSamePlace holds for two empty boxes too, which is what the classes of a whole frame have.
func isSamePlace(a, b buffers.Box) bool {
	width := min(a.X+a.Width, b.X+b.Width) - max(a.X, b.X)
	height := min(a.Y+a.Height, b.Y+b.Height) - max(a.Y, b.Y)
	intersection := max(width, 0) * max(height, 0)
	union := a.Width*a.Height + b.Width*b.Height - intersection
	return intersection >= samePlace*union
}

// timeout is how long an object may go unseen before it counts as new. Without a track, that grows with its stay:
// long for a parked car that the detector often misses, and short for each box along a passer-by's path.
func (o seenObject) timeout() time.Duration {
	const shortest, longest = 5 * time.Second, 5 * time.Minute
	if o.track != 0 {
		return longest
	}
	stay := min(o.last-o.first, longest)
	return min(shortest+5*stay, longest)
}
