package vision

import (
	"maps"
	"time"

	"github.com/weft/weft/buffers"
)

// A shapeTotal is what lasts of a line or a zone, in the form in which a state file has it.
type shapeTotal struct {
	Since buffers.Since `json:"since"`
	// Crossings is by label. They are kept by side, so that renaming a line's directions loses none.
	Crossings map[string]sideCounts `json:"crossings,omitempty"`
	IsCrowded bool                  `json:"crowded,omitempty"`

	lastCrowded time.Duration
	inside      map[string]int // by label; one that has been in the zone stays, as 0
}

type sideCounts struct {
	Left  int `json:"left"`
	Right int `json:"right"`
}

// clone copies what a state file has of it.
func (t *shapeTotal) clone() shapeTotal {
	return shapeTotal{Since: t.Since, Crossings: maps.Clone(t.Crossings), IsCrowded: t.IsCrowded}
}

func (t *shapeTotal) add(label string, to side) {
	if t.Crossings == nil {
		t.Crossings = map[string]sideCounts{}
	}
	counts := t.Crossings[label]
	if to == leftSide {
		counts.Left++
	} else {
		counts.Right++
	}
	t.Crossings[label] = counts
}

// insideKey is the one count that a zone has.
const insideKey = "inside"

// report gives a frame the events so far, and the counts after them, beside those of any zones element before this one.
func (s *zoneCounter) report(b *buffers.Buffer) {
	if s.isBehind {
		s.counts = s.count()
		s.isBehind = false
	}
	b.Events = append(b.Events, s.events...)
	s.events = nil
	b.Counts = withEntries(b.Counts, s.counts.Counts)
	b.CountsByClass = withEntries(b.CountsByClass, s.counts.CountsByClass)
	b.CountsSince = withEntries(b.CountsSince, s.counts.CountsSince)
}

// withEntries returns the entries of two maps, and changes neither. Those of the second prevail.
func withEntries[V any](first, second map[string]V) map[string]V {
	if len(first) == 0 {
		return second
	}
	both := maps.Clone(first)
	maps.Copy(both, second)
	return both
}

// count makes the counts of all shapes.
func (s *zoneCounter) count() buffers.Results {
	r := buffers.Results{
		Counts:        map[string]map[string]int{},
		CountsByClass: map[string]map[string]map[string]int{},
		CountsSince:   map[string]buffers.Since{},
	}
	for i := range s.shapes {
		shape := &s.shapes[i]
		if shape.Ignore {
			continue
		}
		total := s.totals[shape.Name]
		sum := shape.zeroCounts()
		byClass := map[string]map[string]int{}
		add := func(label, key string, n int) {
			if byClass[label] == nil {
				byClass[label] = shape.zeroCounts()
			}
			byClass[label][key] += n
			sum[key] += n
		}
		for _, label := range shape.Classes {
			byClass[label] = shape.zeroCounts()
		}
		if shape.isLine {
			for label, counts := range total.Crossings {
				add(label, shape.directionTo(leftSide), counts.Left)
				add(label, shape.directionTo(rightSide), counts.Right)
			}
		} else {
			for label, n := range s.countInside(shape.Name) {
				add(label, insideKey, n)
			}
		}
		r.Counts[shape.Name] = sum
		r.CountsByClass[shape.Name] = byClass
		r.CountsSince[shape.Name] = total.Since
	}
	return r
}

func (shape *placedShape) zeroCounts() map[string]int {
	if shape.isLine {
		return map[string]int{shape.directionTo(leftSide): 0, shape.directionTo(rightSide): 0}
	}
	return map[string]int{insideKey: 0}
}

// countInside counts how many of each label are in a zone now.
func (s *zoneCounter) countInside(zone string) map[string]int {
	total := s.totals[zone]
	if total.inside == nil {
		total.inside = map[string]int{}
	}
	for label := range total.inside {
		total.inside[label] = 0
	}
	for _, v := range s.tracks {
		if _, hasEntered := v.visits[zone]; hasEntered && !s.isAway {
			total.inside[v.label]++
		}
	}
	return total.inside
}
