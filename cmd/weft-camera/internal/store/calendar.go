package store

import "time"

// A Span is the length of the periods of a history.
type Span string

// The spans. A week begins on Monday.
const (
	Hour Span = "hour"
	Day  Span = "day"
	Week Span = "week"
)

const secondsADay = 24 * 60 * 60

// Edges returns when each period begins in a time zone, and when the last ends. They run from the start of one date to
// the end of another, or of their weeks. The dates are given as midnight in UTC, and are after 1970.
//
// It reads the zone's clock at each quarter of an hour. So a day has 23 or 25 hours when the clocks change, and one
// whose midnight was skipped begins when it did.
func Edges(by Span, from, to time.Time, zone *time.Location) (edges []time.Time) {
	if by == Week {
		from = from.AddDate(0, 0, -daysSinceMonday(from))
		to = to.AddDate(0, 0, 6-daysSinceMonday(to))
	}
	start, end := from.Unix(), to.Unix()+secondsADay
	var current period
	for t := from.Add(-24 * time.Hour).In(zone); ; t = t.Add(Quarter) { // no zone is a day ahead of UTC
		_, offset := t.Zone()
		clock := t.Unix() + int64(offset)
		if clock >= end {
			return append(edges, t)
		}
		if p := by.periodAt(clock, offset); clock >= start && p != current {
			edges = append(edges, t)
			current = p
		}
	}
}

func daysSinceMonday(date time.Time) int { return (int(date.Weekday()) + 6) % 7 }

// A period tells one hour, day or week from the next.
type period struct {
	number int64
	offset int // from UTC, which tells apart the two hours that have the same time when the clocks go back
}

// periodAt takes what a zone's clock shows, as seconds since 1970.
func (by Span) periodAt(clock int64, offset int) period {
	switch by {
	case Hour:
		return period{clock / 3600, offset}
	case Week:
		const sinceMonday = 3 // 1970 began on a Thursday
		return period{number: (clock/secondsADay + sinceMonday) / 7}
	}
	return period{number: clock / secondsADay}
}
