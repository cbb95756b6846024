package vision

import (
	"math"
	"time"

	"github.com/weft/weft/buffers"
)

// A zoneTrack is a track, as zones knows it.
type zoneTrack struct {
	id     int
	label  string
	anchor vector // its anchor point, when it was last seen
	seen   time.Duration
	visits map[string]zoneVisit // by name, in the zones that it has entered
	lines  map[string]lineState
}

// A zoneVisit is a track's time in a zone.
type zoneVisit struct {
	entered, left time.Duration
	isOut         bool // since left, though not yet far enough or long enough to be sure
}

// exitDelay is how long a track may be just outside a zone before it has left.
const exitDelay = 2 * time.Second

// step updates a visit, given how far outside the zone the track is, in margins. It reports whether the visit is over.
func (s *zoneVisit) step(isOut bool, margins float64, now time.Duration) (ended bool) {
	if !s.isOut {
		s.left = now
	}
	s.isOut = isOut
	return isOut && (margins > 1 || now-s.left >= exitDelay)
}

// A lineState is where a track is in relation to a line. Sides are 1 for right and -1 for left.
type lineState struct {
	side     int
	net      int  // crossings to the right less those to the left, since it was last clear of the line
	wasClear bool // ever
}

// step follows a track, and returns the side to which it has now crossed for sure, or 0.
//
// A crossing counts only once the track is clear of the line, which is more than margin away from it. Until then its
// crossings add up in net. So a box that jitters right, left and right over the line, and then moves off to the right,
// has crossed once. One that moves off to the left again, or walks around an end of the line, has not crossed.
func (p *lineState) step(line polygon, from, to vector, margin float64) (crossed int) {
	offset := line.offset(to)
	if side := int(math.Copysign(1, offset)); offset != 0 && side != p.side {
		if p.side != 0 && line.isBetweenEnds(from, to) {
			p.net += side
		}
		p.side = side
	}
	if math.Abs(offset) > margin {
		crossed = p.pending()
		p.net = 0
		p.wasClear = true
	}
	return crossed
}

// pending returns the side to which the track will have crossed if it now moves clear of the line, or 0.
func (p *lineState) pending() int {
	if p.net*p.side > 0 {
		return p.side
	}
	return 0
}

func (v *zoneTrack) enter(zone string) buffers.Event {
	return buffers.Event{Type: "enter", Zone: zone, Track: v.id, Label: v.label}
}

func (v *zoneTrack) exit(zone string) buffers.Event {
	s := v.visits[zone]
	delete(v.visits, zone)
	dwell := (s.left - s.entered).Seconds()
	return buffers.Event{Type: "exit", Zone: zone, Track: v.id, Label: v.label, Dwell: &dwell}
}

func (v *zoneTrack) cross(line string, side int) buffers.Event {
	direction := "right"
	if side < 0 {
		direction = "left"
	}
	return buffers.Event{Type: "cross", Line: line, Direction: direction, Track: v.id, Label: v.label}
}
