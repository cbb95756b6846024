package output

import "time"

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// A calendar cuts time into periods by the wall clock of a time zone. Its period divides a day, or is a week.
//
// When the clocks change, a period of up to an hour ends there. So the hour from 02:00, which Berlin has twice in one
// night of October, is two periods. A longer period grows or shrinks instead: that day has 25 hours.
type calendar struct {
	period time.Duration
	zone   *time.Location
}

// startOf returns the start of the period that holds a time.
func (c calendar) startOf(t time.Time) time.Time {
	t = t.Truncate(c.step())
	for !c.isBoundary(t) {
		t = t.Add(-c.step())
	}
	return t.In(c.zone)
}

// endOf returns the end of the period that holds a time, which is the start of the next.
func (c calendar) endOf(t time.Time) time.Time {
	t = t.Truncate(c.step()).Add(c.step())
	for !c.isBoundary(t) {
		t = t.Add(c.step())
	}
	return t.In(c.zone)
}

// step is the spacing of the times at which a period can start. Clocks change on a whole minute.
func (c calendar) step() time.Duration {
	if c.period%time.Minute == 0 {
		return time.Minute
	}
	return time.Second
}

func (c calendar) isBoundary(t time.Time) bool {
	before := t.Add(-c.step())
	if c.period <= time.Hour && c.offsetAt(before) != c.offsetAt(t) {
		return true
	}
	return c.roundedWallClock(t).After(c.roundedWallClock(before))
}

// roundedWallClock returns what the wall clock shows, rounded down to the period. Truncate counts from a Monday's
// midnight, so weeks start on Monday.
func (c calendar) roundedWallClock(t time.Time) time.Time {
	return t.Add(c.offsetAt(t)).Truncate(c.period)
}

func (c calendar) offsetAt(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}
