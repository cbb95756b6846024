package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"
)

// A Filter chooses events. What is left empty lets all through.
type Filter struct {
	Camera, Type, Label, Shape string
	// From is the first moment that counts, and To the first that does not.
	From, To time.Time
	// Before and After are the cursors of two events, which are themselves left out.
	Before, After string
}

// The errors of a search.
var (
	ErrNoEvent   = errors.New("there is no such event; it may have been deleted")
	ErrBadCursor = errors.New("before and after must be the cursor of an event")
)

// A place is where an event is in the order of all. The number tells those of one moment apart.
type place struct{ time, number int64 }

const cursorFormat = "%d_%d"

// bound returns the place at a cursor, or if that is "", the place to use in its stead.
func bound(cursor string, otherwise place) (p place, err error) {
	if cursor == "" {
		return otherwise, nil
	}
	if _, err := fmt.Sscanf(cursor, cursorFormat, &p.time, &p.number); err != nil {
		return p, ErrBadCursor
	}
	return p, nil
}

// Events returns the newest that pass a filter, the newest first.
func (s *Store) Events(f Filter, limit int) ([]Event, error) {
	after, afterErr := bound(f.After, place{math.MinInt64, 0})
	before, beforeErr := bound(f.Before, place{math.MaxInt64, math.MaxInt64})
	if afterErr != nil || beforeErr != nil {
		return nil, ErrBadCursor
	}
	earliest := max(after.time, nanosecondsOf(f.From))
	latest := before.time
	if !f.To.IsZero() {
		latest = min(latest, nanosecondsOf(f.To.Add(-time.Nanosecond)))
	}
	// The inner query reads only the index. SQLite walks it back from latest for each kind, and leaves a kind as soon
	// as its events are too old to be among the newest.
	return s.selectEvents(`
		WHERE number IN (
			SELECT number FROM events
			WHERE kind IN (
					SELECT id FROM event_kinds
					WHERE ? IN ('', camera) AND ? IN ('', type) AND ? IN ('', label) AND ? IN ('', shape))
				AND time BETWEEN ? AND ?
				AND (+time, number) > (?, ?) AND (+time, number) < (?, ?)
			ORDER BY time DESC, number DESC LIMIT ?)
		ORDER BY time DESC, number DESC`,
		f.Camera, f.Type, f.Label, f.Shape, earliest, latest,
		after.time, after.number, before.time, before.number, max(limit, 0))
}

// Event finds one by its id.
func (s *Store) Event(id string) (Event, error) {
	found, err := s.selectEvents("WHERE id = ?", id)
	if err != nil {
		return Event{}, err
	}
	if len(found) == 0 {
		return Event{}, ErrNoEvent
	}
	return found[0], nil
}

func (s *Store) selectEvents(clauses string, arguments ...any) (events []Event, err error) {
	read := func(row *sql.Rows) error {
		var e Event
		var at place
		err := row.Scan(&at.time, &at.number, jsonColumn{&e})
		e.Cursor = fmt.Sprintf(cursorFormat, at.time, at.number)
		events = append(events, e)
		return err
	}
	err = s.eachRow(read, "SELECT time, number, details FROM events "+clauses, arguments...)
	return events, err
}

// EventLabels returns the labels that events have had, sorted.
func (s *Store) EventLabels() ([]string, error) {
	labels := []string{}
	read := func(row *sql.Rows) error {
		var label string
		err := row.Scan(&label)
		labels = append(labels, label)
		return err
	}
	err := s.eachRow(read, "SELECT DISTINCT label FROM event_kinds WHERE label != '' ORDER BY label")
	return labels, err
}
