package vision

import (
	"maps"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// A site is the zones and lines of one source, and who moves among them.
type site struct {
	config   *ZoneConfig
	shapes   buffers.Shapes
	size     vector
	polygons []polygon // for each shape

	watch    stopwatch
	now      time.Duration
	visitors map[int]*visitor
	events   []buffers.Event           // not yet given to a frame
	counts   map[string]map[string]int // never changed, since frames share it
}

// longestAbsence is how long a track may go unseen where no track element says whether it lives.
const longestAbsence = time.Second

// configure lays the shapes over a frame. Those whose names remain keep their counts, and zones their visitors.
func (s *site) configure(config *ZoneConfig, source string, size vector) {
	before, old := s.counts, s.shapes
	s.config, s.shapes, s.polygons, s.counts = config, config.shapesOf(source), nil, map[string]map[string]int{}
	for _, shape := range s.shapes {
		s.polygons = append(s.polygons, scale(shape.Points, size))
		if kept := before[shape.Name]; shape.Line {
			s.counts[shape.Name] = map[string]int{"left": kept["left"], "right": kept["right"]}
		} else if !shape.Ignore {
			s.counts[shape.Name] = map[string]int{"inside": kept["inside"]}
		}
	}
	for _, shape := range old {
		_, isZone := s.counts[shape.Name]["inside"]
		isSame := func(now buffers.Shape) bool { return now.Name == shape.Name && slices.Equal(now.Points, shape.Points) }
		hasMoved := shape.Line && (size != s.size || !slices.ContainsFunc(s.shapes, isSame))
		for _, id := range slices.Sorted(maps.Keys(s.visitors)) {
			v := s.visitors[id]
			if _, stays := v.stays[shape.Name]; stays && !isZone {
				s.events = append(s.events, v.exit(shape.Name))
			}
			if hasMoved { // a line that moves over someone is not crossed
				delete(v.passages, shape.Name)
			}
		}
	}
	s.size = size
}

// observe takes in a frame, sets aside the detections that are to be ignored, and tells the others their zones.
func (s *site) observe(b *buffers.Buffer) {
	lap := s.watch.lap(b)
	if s.now += lap; lap == 0 {
		s.dismiss(everyone)
	}
	kept := b.Detections[:0]
	for _, d := range b.Detections {
		foot := s.footOf(d.Box)
		if !s.locate(&d, foot) {
			b.Ignored = append(b.Ignored, d)
			continue
		}
		kept = append(kept, d)
		if d.Track != 0 {
			s.follow(&d, foot)
		}
	}
	b.Detections = kept
	ids, isKnown := buffers.Attached[living](b)
	s.dismiss(func(v *visitor) bool {
		_, lives := slices.BinarySearch(ids, v.id)
		return v.seen != s.now && !lives && (isKnown || s.now-v.seen > longestAbsence)
	})
}

// footOf returns where a box stands. That is just within the frame, so that a zone which reaches the edge holds it.
func (s *site) footOf(b buffers.Box) vector {
	const inset = 0.01
	return vector{min(max(float64(b.X+b.Width/2), inset), s.size.x-inset), min(max(float64(b.Y+b.Height), inset), s.size.y-inset)}
}

// locate names a detection's zones, and reports whether it is to be kept.
func (s *site) locate(d *buffers.Detection, foot vector) bool {
	d.Zones = slices.DeleteFunc(d.Zones, s.has)
	for i, shape := range s.shapes {
		if shape.Line || !s.polygons[i].contains(foot) {
			continue
		}
		if shape.Ignore {
			if v := s.visitors[d.Track]; v != nil {
				s.part(v)
			}
			return false
		}
		d.Zones = append(d.Zones, shape.Name)
	}
	return true
}

func (s *site) has(name string) bool { return s.counts[name] != nil }

func (s *site) follow(d *buffers.Detection, foot vector) {
	v := s.visitors[d.Track]
	if v == nil {
		v = &visitor{id: d.Track, label: d.Label, stays: map[string]stay{}, passages: map[string]passage{}}
		s.visitors[d.Track] = v
	}
	// Within this of an edge, a step may be the detector's jitter, which grows with the box.
	margin := min(max(float64(d.Box.Height)/10, s.size.y/100), s.size.y/25)
	for i, shape := range s.shapes {
		name := shape.Name
		switch present, entered := v.stays[name]; {
		case shape.Ignore:
		case shape.Line:
			p := v.passages[name]
			if side := p.step(s.polygons[i], v.foot, foot, margin); side != 0 {
				s.events = append(s.events, v.cross(name, side))
			}
			v.passages[name] = p
		case entered:
			ended := present.hasEnded(!slices.Contains(d.Zones, name), s.polygons[i].distance(foot)/margin, s.now)
			if v.stays[name] = present; ended {
				s.events = append(s.events, v.exit(name))
			}
		case slices.Contains(d.Zones, name):
			v.stays[name], s.events = stay{entered: s.now, left: s.now}, append(s.events, v.enter(name))
		}
	}
	v.foot, v.seen = foot, s.now
}

func everyone(*visitor) bool { return true }

func (s *site) dismiss(isGone func(*visitor) bool) {
	var gone []int
	for id, v := range s.visitors {
		if isGone(v) {
			gone = append(gone, id)
		}
	}
	slices.Sort(gone)
	for _, id := range gone {
		s.part(s.visitors[id])
	}
}

// part forgets a visitor. It leaves its zones, and has crossed a line if it was last seen just beyond it.
func (s *site) part(v *visitor) {
	for _, shape := range s.shapes {
		if _, entered := v.stays[shape.Name]; entered {
			s.events = append(s.events, v.exit(shape.Name))
		} else if p := v.passages[shape.Name]; shape.Line && p.wasClear && p.pending() != 0 {
			s.events = append(s.events, v.cross(shape.Name, p.side))
		}
	}
	delete(s.visitors, v.id)
}

// isSettled reports whether the end of the stream would bring no event.
func (s *site) isSettled() bool {
	for _, v := range s.visitors {
		for _, p := range v.passages {
			if p.wasClear && p.pending() != 0 {
				return false
			}
		}
		if len(v.stays) > 0 {
			return false
		}
	}
	return true
}

// report gives a frame the events so far, and the counts after them.
func (s *site) report(b *buffers.Buffer) {
	if len(s.events) > 0 {
		s.counts = maps.Clone(s.counts)
	}
	add := func(name, key string, n int) {
		if _, counted := s.counts[name][key]; counted {
			s.counts[name] = maps.Clone(s.counts[name])
			s.counts[name][key] += n
		}
	}
	for _, e := range s.events {
		switch e.Type {
		case "enter":
			add(e.Zone, "inside", 1)
		case "exit":
			add(e.Zone, "inside", -1)
		default:
			add(e.Line, e.Direction, 1)
		}
	}
	b.Events, s.events = append(b.Events, s.events...), nil
	if len(b.Counts) == 0 {
		b.Counts = s.counts
	} else {
		b.Counts = maps.Clone(b.Counts)
		maps.Copy(b.Counts, s.counts)
	}
}
