package output

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/elements/internal/nearby"
	"github.com/weft/weft/internal/text/spelling"
	"github.com/weft/weft/pipeline"
)

// clipCauses holds labels, and events such as "enter:yard" or "enter". None stands for all.
type clipCauses []string

// A shapeNamer is how this package sees a zones element.
type shapeNamer interface {
	Names() (zones, lines []string)
}

func parseClipCauses(h *pipeline.Host, on []string) (clipCauses, error) {
	labels := model.LabelsBefore(h)
	for _, cause := range on {
		switch {
		case slices.Contains(labels, cause):
		case isEventCause(cause):
			if err := checkShape(h, cause); err != nil {
				return nil, err
			}
		case strings.Contains(cause, ":"):
			return nil, pipeline.Invalidf("on has %q, but an event is enter:ZONE, exit:ZONE or cross:LINE, "+
				"or one of those words alone", cause)
		case labels != nil:
			return nil, pipeline.Invalidf("on has the unknown label %q%s", cause, spelling.Hint(cause, labels))
		}
	}
	return on, nil
}

func isEventCause(cause string) bool {
	kind, shape, hasShape := strings.Cut(cause, ":")
	return (kind == "enter" || kind == "exit" || kind == "cross") && (shape != "" || !hasShape)
}

// checkShape refuses an event at a zone or line that the zones elements upstream do not have.
func checkShape(h *pipeline.Host, cause string) error {
	kind, shape, hasShape := strings.Cut(cause, ":")
	namers := pipeline.AllUpstream[shapeNamer](h)
	if namers == nil {
		return h.Require(pipeline.Counts)
	}
	if !hasShape {
		return nil
	}
	var known []string
	noun := "zone"
	for _, namer := range namers {
		names, lines := namer.Names()
		if kind == "cross" {
			names, noun = lines, "line"
		}
		known = append(known, names...)
	}
	if slices.Contains(known, shape) {
		return nil
	}
	return pipeline.Invalidf("on has %q, but its sources have no %s named %q%s",
		cause, noun, shape, spelling.Hint(shape, known))
}

// needs returns the results of which some must come, for any clip to be recorded.
func (c clipCauses) needs() pipeline.Results {
	switch {
	case len(c) == 0:
		return pipeline.Detections | pipeline.Classes | pipeline.Events
	case slices.ContainsFunc(c, func(cause string) bool { return !isEventCause(cause) }):
		return pipeline.Detections | pipeline.Classes
	default:
		return pipeline.Counts
	}
}

func (c clipCauses) include(cause string) bool { return len(c) == 0 || slices.Contains(c, cause) }

// A clipScene is what one source has shown lately, so that only what is new counts.
type clipScene struct {
	age, pts time.Duration // age only grows, whatever timestamps do
	tracks   []sighting    // in order
	places   []sighting    // of what has no track
}

// A sighting is a track, or without one a box, where it was first seen.
type sighting struct {
	label       string
	track       int
	box         buffers.Box
	first, last time.Duration
}

const (
	mostSightings = 4096
	// samePlace is the least IoU of a box that has not moved. A detector's jitter stays well above it.
	samePlace = 0.6
)

// changes reports whether a frame has one of the events, or one of the labels on something new.
func (s *clipScene) changes(b *buffers.Buffer, causes clipCauses) (changed bool) {
	s.age, s.pts = s.age+max(b.PTS-s.pts, 0), b.PTS
	grid := nearby.For(s.places, func(t *sighting) buffers.Box { return t.box })
	for i, t := range s.places {
		grid.Add(i, t.box)
	}
	note := func(label string, track int, box buffers.Box) {
		switch seen := (sighting{label, track, box, s.age, s.age}); {
		case !causes.include(label):
		case track != 0:
			changed = s.noteTrack(seen) || changed
		default:
			changed = s.notePlace(seen, grid) || changed
		}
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
	s.tracks, s.places = s.remembered(s.tracks), s.remembered(s.places)
	return changed || slices.ContainsFunc(b.Events, func(e buffers.Event) bool {
		return e.Type != "clip" && (causes.include(e.Type) || causes.include(e.Type+":"+e.Zone+e.Line))
	})
}

func (s *clipScene) remembered(all []sighting) []sighting {
	all = slices.DeleteFunc(all, func(t sighting) bool { return s.age-t.last > t.memory() })
	return all[max(len(all)-mostSightings, 0):]
}

// noteTrack reports whether a track is new.
func (s *clipScene) noteTrack(seen sighting) bool {
	i, known := slices.BinarySearchFunc(s.tracks, seen, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(a.track, b.track), cmp.Compare(a.label, b.label))
	})
	if !known {
		s.tracks = slices.Insert(s.tracks, i, seen)
	}
	s.tracks[i].last = s.age
	return !known
}

// notePlace reports whether a box is new. Of several that it matches, it renews the earliest.
func (s *clipScene) notePlace(seen sighting, grid *nearby.Grid) bool {
	earliest := len(s.places)
	for i := range grid.Near(seen.box) {
		if seen.label == s.places[i].label && seen.isAt(s.places[i]) {
			earliest = min(earliest, i)
		}
	}
	isNew := earliest == len(s.places)
	if isNew {
		s.places = append(s.places, seen)
		grid.Add(earliest, seen.box)
	}
	s.places[earliest].last = s.age
	return isNew
}

func (s sighting) isAt(other sighting) bool {
	a, b := s.box, other.box
	shared := max(min(a.X+a.Width, b.X+b.Width)-max(a.X, b.X), 0) * max(min(a.Y+a.Height, b.Y+b.Height)-max(a.Y, b.Y), 0)
	return shared >= samePlace*(a.Width*a.Height+b.Width*b.Height-shared)
}

// memory is how long it may go unseen: a parked car that the detector often misses, long; a passer-by's path, briefly.
func (s sighting) memory() time.Duration {
	const shortest, longest = 5 * time.Second, 5 * time.Minute
	if s.track != 0 {
		return longest
	}
	return min(shortest+min(s.last-s.first, longest)*5, longest)
}

// dailyHours is a stretch of each day, in minutes from midnight. One that ends where it starts is the whole day.
type dailyHours struct{ from, to int }

func parseDailyHours(text string) (dailyHours, error) {
	if text == "" {
		return dailyHours{}, nil
	}
	start, end, _ := strings.Cut(strings.ReplaceAll(text, "24:00", "00:00"), "-")
	from, err1 := time.Parse("15:04", start)
	to, err2 := time.Parse("15:04", end)
	if err1 != nil || err2 != nil {
		return dailyHours{}, pipeline.Invalidf("hours is %q, but must be two times of day, such as 22:00-06:00", text)
	}
	return dailyHours{minuteOfDay(from), minuteOfDay(to)}, nil
}

func minuteOfDay(t time.Time) int { return t.Hour()*60 + t.Minute() }

func (h dailyHours) include(t time.Time) bool {
	minute := minuteOfDay(t)
	if h.from < h.to {
		return h.from <= minute && minute < h.to
	}
	return h.from <= minute || minute < h.to
}
