package vision

import (
	"math"
	"time"

	"github.com/weft/weft/buffers"
)

// The types of zones' events.
const (
	enterEvent, exitEvent, crossEvent      = "enter", "exit", "cross"
	loiterEvent, crowdEvent, wrongWayEvent = "loiter", "crowd", "wrong_way"
	unwatchedEvent                         = "unwatched"
)

// A zoneTrack is a track, as zones knows it.
type zoneTrack struct {
	id     int
	label  string
	box    buffers.Box // as it was last seen
	anchor vector
	steady steadyAnchor
	seen   time.Duration
	visits map[string]zoneVisit // by name, in the zones that it has entered
	lines  map[string]lineState

	// isAwaited says that it has not been seen since a break or a restart, so it may come back under another number.
	isAwaited bool
}

func newZoneTrack(id int) *zoneTrack {
	return &zoneTrack{id: id, visits: map[string]zoneVisit{}, lines: map[string]lineState{}}
}

// A zoneVisit is a track's time in a zone.
type zoneVisit struct {
	entered, left time.Duration
	isOut         bool // since left, though not yet far enough or long enough to be sure
	hasLoitered   bool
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

// dwell is in seconds.
func (s *zoneVisit) dwell() float64 { return (s.left - s.entered).Seconds() }

// A side is one of a line's two, as seen from its first point.
type side int

const leftSide, rightSide side = -1, 1

// A lineState is where a track is in relation to a line.
type lineState struct {
	side     side
	net      side // crossings to the right less those to the left, since it was last clear of the line
	wasClear bool // ever
}

// step follows a track, and returns the side to which it has now crossed for sure, or 0.
//
// A crossing counts only once the track is clear of the line, which is more than margin away from it. Until then its
// crossings add up in net. So a box that jitters right, left and right over the line, and then moves off to the right,
// has crossed once. One that moves off to the left again, or walks around an end of the line, has not crossed.
func (p *lineState) step(line polygon, from, to vector, margin float64) (crossed side) {
	offset := line.offset(to)
	if now := side(math.Copysign(1, offset)); offset != 0 && now != p.side {
		if p.side != 0 && line.isBetweenEnds(from, to) {
			p.net += now
		}
		p.side = now
	}
	if math.Abs(offset) > margin {
		crossed = p.pending()
		p.net = 0
		p.wasClear = true
	}
	return crossed
}

// pending returns the side to which the track will have crossed if it now moves clear of the line, or 0.
func (p *lineState) pending() side {
	if p.net*p.side > 0 {
		return p.side
	}
	return 0
}

// atEnd returns the side to which the track has crossed if it is never seen again, or 0.
func (p *lineState) atEnd() side {
	if !p.wasClear {
		return 0
	}
	return p.pending()
}

func (v *zoneTrack) event(kind string) buffers.Event {
	return buffers.Event{Type: kind, Track: v.id, Label: v.label, Box: v.box}
}

// zoneEvent tells of a visit that is still among the track's.
func (v *zoneTrack) zoneEvent(kind, zone string) buffers.Event {
	e := v.event(kind)
	e.Zone = zone
	if visit := v.visits[zone]; kind != enterEvent {
		e.Dwell = new(visit.dwell())
	}
	return e
}

func (v *zoneTrack) lineEvent(kind, line, direction string) buffers.Event {
	e := v.event(kind)
	e.Line = line
	e.Direction = direction
	return e
}
