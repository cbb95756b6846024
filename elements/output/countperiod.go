package output

import (
	"maps"
	"time"

	"github.com/weft/weft/buffers"
)

// A countOrigin is what was counted: a source, and for video with no clock, its file.
type countOrigin struct{ source, file string }

// A countKey tells the rows of one period apart. A zone has no direction.
type countKey struct{ name, direction, class string }

// A tally is what one row counts.
type tally struct {
	count int // crossings of a line, or entries to a zone
	exits int
	dwell float64 // the seconds of all those exits together
}

// A countPeriod is what one source showed in one period. All its names are as [asName] gives them.
type countPeriod struct {
	countOrigin
	start, end time.Time
	// isElapsed says that the times are places in a video, which starts at [videoStart].
	isElapsed bool

	watched       time.Duration
	lastFrame     time.Time // zero if there was none
	clockWentBack bool      // it also has the counts of frames that were dated before its start

	tallies    map[countKey]tally
	mostInside map[string]int // by zone
}

// videoStart stands for the first moment of a video that has no clock.
var videoStart = time.Unix(0, 0).UTC()

// emptyCopy returns a period with the same rows, in which nothing has been watched yet.
func (p *countPeriod) emptyCopy(start, end time.Time) *countPeriod {
	empty := &countPeriod{
		countOrigin: p.countOrigin, start: start, end: end, isElapsed: p.isElapsed,
		tallies: map[countKey]tally{}, mostInside: map[string]int{},
	}
	for key := range p.tallies {
		empty.tallies[key] = tally{}
	}
	return empty
}

func (p *countPeriod) isAway() bool { return p.lastFrame.IsZero() && p.watched == 0 }

// watch adds the part of a span of time that lies in the period.
func (p *countPeriod) watch(from, to time.Time) {
	from = later(from, p.start)
	if to.After(p.end) {
		to = p.end
	}
	if to.After(from) {
		p.watched = min(p.watched+to.Sub(from), p.end.Sub(p.start))
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// addFrame counts a frame's events. Its Counts only tell which rows there are, and how full each zone is: they are
// totals, which may have begun before this run.
func (p *countPeriod) addFrame(b *buffers.Buffer, at time.Time, names nameCells) {
	if p.lastFrame.IsZero() && len(b.Counts) > 0 {
		// The empty rows were copied from the period before, and a shape may have been removed since.
		maps.DeleteFunc(p.tallies, func(_ countKey, counted tally) bool { return counted == tally{} })
	}
	p.lastFrame = later(p.lastFrame, later(at, p.start))
	for shape, counts := range b.Counts {
		for direction, count := range counts {
			key := countKey{name: names.of(shape)}
			if direction == "inside" {
				p.mostInside[key.name] = max(p.mostInside[key.name], count)
			} else {
				key.direction = names.of(direction)
			}
			p.add(key, tally{})
			for class := range b.CountsByClass[shape] {
				key.class = names.of(class)
				p.add(key, tally{})
			}
		}
	}
	p.addEvents(b.Events, names)
}

func (p *countPeriod) addEvents(events []buffers.Event, names nameCells) {
	for _, e := range events {
		p.addEvent(e, names)
	}
}

func (p *countPeriod) addEvent(e buffers.Event, names nameCells) {
	zone := countKey{name: names.of(e.Zone), class: names.of(e.Label)}
	switch {
	case e.Type == "cross" && e.Line != "":
		p.add(countKey{names.of(e.Line), names.of(e.Direction), names.of(e.Label)}, tally{count: 1})
	case e.Type == "enter" && e.Zone != "":
		p.add(zone, tally{count: 1})
	case e.Type == "exit" && e.Zone != "" && e.Dwell != nil:
		p.add(zone, tally{exits: 1, dwell: *e.Dwell})
	}
}

func (p *countPeriod) add(key countKey, more tally) {
	sum := p.tallies[key]
	sum.count += more.count
	sum.exits += more.exits
	sum.dwell += more.dwell
	p.tallies[key] = sum
}

// nameCells remembers the results of [asName], since every frame has the same names.
type nameCells map[string]string

func (cells nameCells) of(name string) string {
	cell, isKnown := cells[name]
	if !isKnown {
		cell = asName(name)
		cells[name] = cell
	}
	return cell
}
