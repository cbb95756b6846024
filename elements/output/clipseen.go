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
// not record for ever. An object is known by its label and track, or without a track by its label and place.
type seenObjects struct {
	now     time.Duration // how much video there has been; it only grows, whatever timestamps do
	lastPTS time.Duration

	tracked   []seenObject // sorted by track, then label
	untracked []seenObject // the oldest first
}

type seenObject struct {
	label       string
	track       int
	box         buffers.Box   // where it was first seen
	first, last time.Duration // when it was seen, by seenObjects.now
}

// update takes the next frame, and reports whether it has a new object with a label that is one of the triggers.
func (s *seenObjects) update(b *buffers.Buffer, triggers clipTriggers) (hasNew bool) {
	s.now += max(b.PTS-s.lastPTS, 0)
	s.lastPTS = b.PTS
	grid := nearby.For(s.untracked, func(o *seenObject) nearby.Box { return nearby.Box(o.box) })
	for i, o := range s.untracked {
		grid.Add(i, nearby.Box(o.box))
	}
	note := func(label string, track int, box buffers.Box) {
		if !triggers.include(label) {
			return
		}
		o := seenObject{label: label, track: track, box: box, first: s.now, last: s.now}
		var isNew bool
		if track != 0 {
			isNew = s.noteTracked(o)
		} else {
			isNew = s.noteUntracked(o, grid)
		}
		hasNew = hasNew || isNew
	}
	for _, d := range b.Detections {
		note(d.Label, d.Track, d.Box)
		for _, c := range d.Classes {
			note(c.Label, d.Track, d.Box)
		}
	}
	for _, c := range b.Classes {
		note(c.Label, 0, buffers.Box{})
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

// noteTracked reports whether an object's track is new.
func (s *seenObjects) noteTracked(o seenObject) (isNew bool) {
	i, known := slices.BinarySearchFunc(s.tracked, o, func(a, b seenObject) int {
		return cmp.Or(cmp.Compare(a.track, b.track), cmp.Compare(a.label, b.label))
	})
	if !known {
		s.tracked = slices.Insert(s.tracked, i, o)
	}
	s.tracked[i].last = s.now
	return !known
}

// noteUntracked reports whether an object's place is new. Of several that it matches, it renews the oldest.
// The grid indexes s.untracked.
func (s *seenObjects) noteUntracked(o seenObject, grid *nearby.Grid) (isNew bool) {
	oldest := len(s.untracked)
	for i := range grid.Near(nearby.Box(o.box)) {
		known := &s.untracked[i]
		if o.label == known.label && isSamePlace(o.box, known.box) {
			oldest = min(oldest, i)
		}
	}
	if oldest < len(s.untracked) {
		s.untracked[oldest].last = s.now
		return false
	}
	grid.Add(len(s.untracked), nearby.Box(o.box))
	s.untracked = append(s.untracked, o)
	return true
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
