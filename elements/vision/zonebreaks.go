package vision

import (
	"maps"
	"slices"

	"github.com/weft/weft/buffers"
)

// advance moves the clock to a frame, and deals with a break before it.
func (s *zoneCounter) advance(b *buffers.Buffer) {
	wasRunning := s.timer.running
	elapsed := s.timer.tick(b)
	s.now += elapsed
	switch {
	case wasRunning && elapsed == 0: // the frames have started again
		s.endAllTracks()
	case isBreak(elapsed, s.period) && elapsed > longestMemory:
		report, _ := buffers.Attached[trackReport](b)
		s.endTracks(func(v *zoneTrack) bool {
			_, isActive := report.find(v.id)
			return !isActive
		})
	case isBreak(elapsed, s.period):
		s.resumed = s.now
		for _, v := range s.tracks {
			v.isAwaited = len(v.visits) > 0
		}
	}
	s.period = elapsed
}

// takeOverVisits gives a new track the visits of the nearest awaited one that it may be.
func (s *zoneCounter) takeOverVisits(v *zoneTrack, box buffers.Box) {
	var former *zoneTrack
	distanceTo := func(other *zoneTrack) float64 { return centreOf(other.box).minus(centreOf(box)).length() }
	for _, key := range slices.Sorted(maps.Keys(s.tracks)) {
		other := s.tracks[key]
		isNearest := former == nil || distanceTo(other) < distanceTo(former)
		if isNearest && s.mayBeBack(other, v.label, box) {
			former = other
		}
	}
	if former != nil {
		v.visits, former.visits = former.visits, v.visits
		former.isAwaited = false
		s.isBehind = true
	}
}

// mayBeBack reports whether a track is awaited, and may be what has appeared in one of its zones. After a long time,
// that is likelier to be a stranger, unless it is in the very same place.
func (s *zoneCounter) mayBeBack(v *zoneTrack, label string, box buffers.Box) bool {
	const samePlace = 0.3 // the least IoU
	if !v.isAwaited || !areAlike(v.label, label) {
		return false
	}
	if s.resumed-v.seen > longestMemory {
		return overlap(v.box, box) >= samePlace
	}
	anchor := s.within(anchorPoint(box))
	for name := range v.visits {
		if zone := s.shapeNamed(name).polygon; zone.contains(anchor) || zone.distance(anchor) <= s.marginOf(box) {
			return true
		}
	}
	return false
}

// hideVisits counts nobody as inside, though their visits have not ended, and tells of each zone that had someone.
func (s *zoneCounter) hideVisits() {
	for _, shape := range s.shapes {
		if inside := s.counts.Counts[shape.Name][insideKey]; inside > 0 && !shape.Ignore {
			s.emit(buffers.Event{Type: unwatchedEvent, Zone: shape.Name, Inside: inside})
		}
	}
	s.isAway = true
}
