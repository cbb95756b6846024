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
		s.endTracks(allTracks)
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

// takeOverVisits gives a new track the visits of the nearest one that is awaited in a zone where it stands.
func (s *zoneCounter) takeOverVisits(v *zoneTrack, box buffers.Box) {
	var former *zoneTrack
	anchor := s.within(anchorPoint(box))
	distanceTo := func(other *zoneTrack) float64 { return centreOf(other.box).minus(centreOf(box)).length() }
	for _, key := range slices.Sorted(maps.Keys(s.tracks)) {
		other := s.tracks[key]
		isCandidate := other.isAwaited && areAlike(other.label, v.label)
		if isCandidate && s.isInZoneOf(other, anchor, s.marginOf(box)) {
			if former == nil || distanceTo(other) < distanceTo(former) {
				former = other
			}
		}
	}
	if former != nil {
		v.visits, former.visits = former.visits, v.visits
		former.isAwaited = false
		s.isBehind = true
	}
}

// isInZoneOf reports whether a point is in a zone that a track has entered, or within a margin of it.
func (s *zoneCounter) isInZoneOf(v *zoneTrack, point vector, margin float64) bool {
	for name := range v.visits {
		if zone := s.shapeNamed(name).polygon; zone.contains(point) || zone.distance(point) <= margin {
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
