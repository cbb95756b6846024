package vision

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// A zoneCounter follows the tracks of one source through its zones and lines, and makes their events and counts.
type zoneCounter struct {
	config *ZoneConfig
	shapes []placedShape
	drawn  buffers.Shapes
	size   vector

	timer   frameTimer
	now     time.Duration
	period  time.Duration      // between the last two frames
	resumed time.Duration      // when frames last came back after a break
	tracks  map[int]*zoneTrack // by number; those from before a restart are under keys below 0
	totals  map[string]*shapeTotal
	events  []buffers.Event // not yet given to a frame

	counts   buffers.Results // never changed, since frames share it
	isBehind bool            // the counts must be made again
	isAway   bool            // the source is offline, so nobody counts as inside
}

// A placedShape is a shape, laid over a frame.
type placedShape struct {
	keyedShape
	polygon polygon
}

func newZoneCounter() zoneCounter {
	return zoneCounter{tracks: map[int]*zoneTrack{}, totals: map[string]*shapeTotal{}}
}

// longestAbsence is how long a track may go unseen where no track element says whether it is still active.
const longestAbsence = 3 * time.Second

// configure lays the shapes over a frame. Those whose names remain keep their counts, and zones the tracks in them.
// New ones count from a moment on.
func (s *zoneCounter) configure(config *ZoneConfig, source string, size vector, since buffers.Since) {
	before := s.shapes
	s.config = config
	s.drawn = config.shapesOf(source)
	s.shapes = nil
	for _, shape := range config.keyedShapesOf(source) {
		s.shapes = append(s.shapes, placedShape{shape, scale(shape.corners(), size)})
		if s.totals[shape.Name] == nil && !shape.Ignore {
			s.totals[shape.Name] = &shapeTotal{Since: since}
		}
	}
	for _, old := range before {
		now := s.shapeNamed(old.Name)
		if now == nil {
			delete(s.totals, old.Name)
		}
		if now == nil || !slices.Equal(now.polygon, old.polygon) { // a line that moves over someone is not crossed
			for _, v := range s.tracks {
				delete(v.lines, old.Name)
			}
		}
	}
	s.size = size
	s.isBehind = true
	s.leaveFormerZones()
}

// leaveFormerZones ends the visits to zones that are no longer there.
func (s *zoneCounter) leaveFormerZones() {
	for _, key := range slices.Sorted(maps.Keys(s.tracks)) {
		v := s.tracks[key]
		for _, name := range slices.Sorted(maps.Keys(v.visits)) {
			if shape := s.shapeNamed(name); shape == nil || shape.isLine {
				s.exit(v, name)
			}
		}
	}
}

// shapeNamed returns a line, or a zone that counts, or nil.
func (s *zoneCounter) shapeNamed(name string) *placedShape {
	at := slices.IndexFunc(s.shapes, func(shape placedShape) bool { return shape.Name == name && !shape.Ignore })
	if at < 0 {
		return nil
	}
	return &s.shapes[at]
}

func (s *zoneCounter) has(name string) bool { return s.shapeNamed(name) != nil }

// observe takes in a frame, sets aside the detections that are to be ignored, and tells the others their zones.
func (s *zoneCounter) observe(b *buffers.Buffer) {
	s.advance(b)
	s.setAsideIgnored(b)
	report, isReported := buffers.Attached[trackReport](b)
	// Known tracks go first, so that a new one takes over no visit of someone who is there under the old number.
	var newcomers []*buffers.Detection
	for i := range b.Detections {
		d := &b.Detections[i]
		d.Zones = slices.DeleteFunc(d.Zones, s.has)
		switch v := s.tracks[d.Track]; {
		case d.Track <= 0:
			d.Zones = s.appendZones(d.Zones, d.Label, s.within(anchorPoint(d.Box)))
		case v == nil:
			newcomers = append(newcomers, d)
		default:
			s.follow(v, d, report)
		}
	}
	for _, d := range newcomers {
		s.admit(d, report)
	}
	s.endTracks(func(v *zoneTrack) bool {
		_, isActive := report.find(v.id)
		switch {
		case v.isAwaited:
			return s.now-s.resumed > longestAbsence
		case isReported:
			return !isActive && v.seen != s.now
		default:
			return s.now-v.seen > longestAbsence
		}
	})
	s.checkCrowds()
}

// setAsideIgnored removes the detections that stand in an ignore zone, and ends their tracks.
func (s *zoneCounter) setAsideIgnored(b *buffers.Buffer) {
	isIgnored := make([]bool, len(b.Detections))
	for i, d := range b.Detections {
		isIgnored[i] = s.ignores(d.Label, d.Box)
	}
	for i, d := range b.Detections { // a face on a poster goes with its person
		for ancestor := range b.Ancestors(d) {
			isIgnored[i] = isIgnored[i] || isIgnored[ancestor]
		}
	}
	kept := b.Detections[:0]
	for i, d := range b.Detections {
		if !isIgnored[i] {
			kept = append(kept, d)
			continue
		}
		b.Ignored = append(b.Ignored, d)
		if d.Track > 0 && s.tracks[d.Track] != nil {
			s.endTrack(d.Track)
		}
	}
	b.Detections = kept
}

func (s *zoneCounter) ignores(label string, box buffers.Box) bool {
	anchor := s.within(anchorPoint(box))
	isInIgnoreZone := func(shape placedShape) bool { return shape.Ignore && shape.holds(label, anchor) }
	return slices.ContainsFunc(s.shapes, isInIgnoreZone)
}

// holds reports whether the shape is a zone for a label, and has a point in it.
func (shape *placedShape) holds(label string, anchor vector) bool {
	return !shape.isLine && shape.isFor(label) && shape.polygon.contains(anchor)
}

// appendZones adds the names of the zones that an object stands in.
func (s *zoneCounter) appendZones(names []string, label string, anchor vector) []string {
	for _, shape := range s.shapes {
		if !shape.Ignore && shape.holds(label, anchor) {
			names = append(names, shape.Name)
		}
	}
	return names
}

// within moves a point just within the frame, so that a zone which reaches the edge holds it.
func (s *zoneCounter) within(p buffers.Point) vector {
	const inset = 0.01
	x := min(max(float64(p.X), inset), s.size.x-inset)
	y := min(max(float64(p.Y), inset), s.size.y-inset)
	return vector{x, y}
}

// admit begins to follow a track, from where it was before it had a number.
func (s *zoneCounter) admit(d *buffers.Detection, report trackReport) {
	v := newZoneTrack(d.Track)
	v.label = d.Label
	s.tracks[d.Track] = v
	s.takeOverVisits(v, d.Box)
	active, _ := report.find(d.Track)
	for _, place := range active.path {
		if s.ignores(d.Label, place.box) {
			continue
		}
		s.step(v, place.box, 1, s.now-(report.now-place.time))
	}
	s.follow(v, d, report)
}

// follow moves a track to its detection.
func (s *zoneCounter) follow(v *zoneTrack, d *buffers.Detection, report trackReport) {
	active, _ := report.find(d.Track)
	s.isBehind = s.isBehind || v.label != d.Label
	v.label = d.Label
	v.isAwaited = false
	s.step(v, d.Box, max(active.doubt, 1), s.now)
	d.Zones = s.appendZones(d.Zones, d.Label, v.anchor)
}
