package vision

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// marginOf returns how near to an edge a step may be the detector's jitter, which grows with the box.
func (s *zoneCounter) marginOf(box buffers.Box) float64 {
	return min(max(float64(box.Height)/10, s.size.y/100), s.size.y/25)
}

// step moves a track to where it was at some time, and makes the events of that step. A box that track has
// doubts about must be further past an edge to count.
func (s *zoneCounter) step(v *zoneTrack, box buffers.Box, doubt float64, at time.Duration) {
	from := v.anchor
	v.anchor = s.within(v.steady.follow(box, s.size, at))
	v.box = box
	v.seen = at
	margin := s.marginOf(box) * math.Sqrt(doubt)
	for i := range s.shapes {
		shape := &s.shapes[i]
		switch {
		case shape.Ignore:
		case shape.isLine:
			line := v.lines[shape.Name]
			s.cross(v, shape, line.step(shape.polygon, from, v.anchor, margin))
			v.lines[shape.Name] = line
		default:
			s.stepInZone(v, shape, margin)
		}
	}
}

func (s *zoneCounter) stepInZone(v *zoneTrack, zone *placedShape, margin float64) {
	isIn := zone.polygon.contains(v.anchor)
	visit, hasEntered := v.visits[zone.Name]
	if !hasEntered {
		if isIn && zone.isFor(v.label) { // from then on, a label that wavers does not end the visit
			v.visits[zone.Name] = zoneVisit{entered: v.seen, left: v.seen}
			s.emit(v.zoneEvent(enterEvent, zone.Name))
		}
		return
	}
	hasLeft := visit.step(!isIn, zone.polygon.distance(v.anchor)/margin, v.seen)
	beginsToLoiter := isIn && !visit.hasLoitered && zone.MaxDwell != nil && visit.dwell() > *zone.MaxDwell
	visit.hasLoitered = visit.hasLoitered || beginsToLoiter
	v.visits[zone.Name] = visit
	switch {
	case hasLeft:
		s.exit(v, zone.Name)
	case beginsToLoiter:
		s.emit(v.zoneEvent(loiterEvent, zone.Name))
	}
}

func (s *zoneCounter) emit(e buffers.Event) {
	s.events = append(s.events, e)
	s.isBehind = true
}

func (s *zoneCounter) exit(v *zoneTrack, zone string) {
	s.emit(v.zoneEvent(exitEvent, zone))
	delete(v.visits, zone)
}

// cross counts a crossing to a side, unless that is 0.
func (s *zoneCounter) cross(v *zoneTrack, line *placedShape, to side) {
	if to == 0 || !line.isFor(v.label) {
		return
	}
	s.totals[line.Name].add(v.label, to)
	direction := line.directionTo(to)
	s.emit(v.lineEvent(crossEvent, line.Name, direction))
	if line.OneWay != "" && direction != line.OneWay {
		s.emit(v.lineEvent(wrongWayEvent, line.Name, direction))
	}
}

// checkCrowds tells of each zone that has come to hold more than it may. It goes by those in view, as someone who was
// lost and then found under a new number is inside twice for a while. One crowd lasts until the zone has been within
// its limit for exitDelay, so someone who steps in and out raises no second alarm.
func (s *zoneCounter) checkCrowds() {
	for _, zone := range s.shapes {
		if zone.MaxInside == nil {
			continue
		}
		crowd := buffers.Event{Type: crowdEvent, Zone: zone.Name}
		inside := 0
		for _, v := range s.tracks {
			visit, hasEntered := v.visits[zone.Name]
			if !hasEntered {
				continue
			}
			inside++
			if v.seen == s.now && !v.isAwaited && !visit.isOut {
				crowd.Box = widenedOver(crowd.Box, v.box)
				crowd.Inside++
			}
		}
		total := s.totals[zone.Name]
		switch {
		case !total.IsCrowded && crowd.Inside > *zone.MaxInside:
			total.IsCrowded = true
			total.lastCrowded = s.now
			s.emit(crowd)
		case inside > *zone.MaxInside:
			total.lastCrowded = s.now
		case total.IsCrowded && s.now-total.lastCrowded >= exitDelay:
			total.IsCrowded = false
			s.isBehind = true
		}
	}
}

// widenedOver is union, where the first box may be none.
func widenedOver(all, one buffers.Box) buffers.Box {
	if all == (buffers.Box{}) {
		return one
	}
	return union(all, one)
}

// endAllTracks ends any crowd too.
func (s *zoneCounter) endAllTracks() {
	s.endTracks(func(*zoneTrack) bool { return true })
	for _, total := range s.totals {
		total.IsCrowded = false
	}
}

// endTracks ends the tracks that are gone, in the order of their numbers.
func (s *zoneCounter) endTracks(isGone func(*zoneTrack) bool) {
	var gone []int
	for key, v := range s.tracks {
		if isGone(v) {
			gone = append(gone, key)
		}
	}
	slices.Sort(gone)
	for _, key := range gone {
		s.endTrack(key)
	}
}

// endTrack forgets a track, which leaves its zones.
func (s *zoneCounter) endTrack(key int) {
	v := s.tracks[key]
	for _, name := range slices.Sorted(maps.Keys(v.visits)) {
		s.exit(v, name)
	}
	s.settleLinesOf(v)
	delete(s.tracks, key)
}

// settleLinesOf takes a track that will not be seen again. It has crossed a line if it was last seen just beyond it.
func (s *zoneCounter) settleLinesOf(v *zoneTrack) {
	for i := range s.shapes {
		if line := v.lines[s.shapes[i].Name]; s.shapes[i].isLine {
			s.cross(v, &s.shapes[i], line.atEnd())
		}
	}
	clear(v.lines)
}

func (s *zoneCounter) settleLines() {
	for _, key := range slices.Sorted(maps.Keys(s.tracks)) {
		s.settleLinesOf(s.tracks[key])
	}
}

// isSettled reports whether the end of the stream would bring no event.
func (s *zoneCounter) isSettled() bool {
	for _, v := range s.tracks {
		for _, line := range v.lines {
			if line.atEnd() != 0 {
				return false
			}
		}
		if len(v.visits) > 0 {
			return false
		}
	}
	return true
}
