package output

import (
	"bytes"
	"slices"
	"time"
)

const (
	// longestWatchedGap is the longest time between two frames that counts as watched. A camera is offline after it.
	longestWatchedGap = 5 * time.Second
	// mostAwayPeriods is how many periods of one outage get rows of their own. A longer outage is one long period.
	mostAwayPeriods = 10_000
)

// A countTable has the part of a table of counts that can still change: each source's latest period, which is open.
// In the file, the rows of the open periods come last, and each save writes them again. All rows before them are final.
type countTable struct {
	calendar calendar
	series   map[countOrigin]*countSeries
	open     []*countSeries // those whose latest period is open, in the order of their rows
	final    bytes.Buffer   // rows that have become final since the last save
	hasNews  bool           // an event or a new period has come since then
}

// A countSeries is the periods of one source.
type countSeries struct {
	latest    *countPeriod // of a new series, it has no start yet
	first     time.Time    // the start of the first period that the file had
	lastFrame time.Time
	isRunning bool // a stream of this run feeds it
}

// seriesOf returns a source's series, which is new if it has none.
func (t *countTable) seriesOf(origin countOrigin, isElapsed bool) *countSeries {
	s := t.series[origin]
	if s == nil {
		s = &countSeries{latest: &countPeriod{countOrigin: origin, isElapsed: isElapsed}}
		t.series[origin] = s
	}
	return s
}

func (t *countTable) calendarOf(s *countSeries) calendar {
	if s.latest.isElapsed {
		return calendar{t.calendar.period, time.UTC}
	}
	return t.calendar
}

// periodForFrame advances a series to a frame's time, and counts the time since its last frame as watched, if that is
// short. It returns the open period. That never goes back, even if the clock does, so no period is written twice.
func (t *countTable) periodForFrame(s *countSeries, at time.Time) *countPeriod {
	watchedFrom := at
	if at.Sub(s.lastFrame) <= longestWatchedGap {
		watchedFrom = s.lastFrame
	}
	s.lastFrame = at
	t.advance(s, watchedFrom, at)
	p := t.openPeriod(s)
	p.watch(watchedFrom, at)
	return p
}

// openPeriod returns a series' latest period. If its rows are final, what is left of that period gets more.
func (t *countTable) openPeriod(s *countSeries) *countPeriod {
	if !slices.Contains(t.open, s) {
		t.begin(s, s.latest.start, s.latest.end)
	}
	return s.latest
}

// advance ends each period of a series that is over at a time. The source has been watched from watchedFrom until then.
func (t *countTable) advance(s *countSeries, watchedFrom, to time.Time) {
	c := t.calendarOf(s)
	if s.latest.start.IsZero() {
		t.begin(s, c.startOf(to), c.endOf(to))
	}
	for !to.Before(s.latest.end) {
		s.latest.watch(watchedFrom, to)
		start := s.latest.end.In(c.zone)
		end := c.endOf(start)
		if to.Sub(start)/c.period > mostAwayPeriods {
			end = c.startOf(to)
		}
		t.begin(s, start, end)
	}
}

// advanceTogether advances some series to the last frame of any of them. So a camera that went away during a recording
// of several, and never came back, gets its rows.
func (t *countTable) advanceTogether(all []*countSeries) {
	var end time.Time
	for _, s := range all {
		end = later(end, s.lastFrame)
	}
	for _, s := range all {
		t.advance(s, end, end)
	}
}

// begin opens a series' next period. That makes its last one final, and also any period that is over and whose source
// is gone, which would otherwise stay at the end of the file for ever.
func (t *countTable) begin(s *countSeries, start, end time.Time) {
	var stillOpen []*countSeries
	for _, other := range t.open {
		isLeftBehind := !other.isRunning && !other.latest.end.After(start)
		if other == s || isLeftBehind {
			other.latest.writeRows(&t.final)
		} else {
			stillOpen = append(stillOpen, other)
		}
	}
	s.latest = s.latest.emptyCopy(start, end)
	stillOpen = append(stillOpen, s)
	t.open = stillOpen
	t.hasNews = true
}

// takeRows returns the rows that have become final since it was last called, and the rows of the open periods.
func (t *countTable) takeRows() (final, open []byte) {
	final = t.final.Bytes()
	t.final = bytes.Buffer{}
	t.hasNews = false
	var text bytes.Buffer
	for _, s := range t.open {
		s.latest.writeRows(&text)
	}
	return final, text.Bytes()
}
