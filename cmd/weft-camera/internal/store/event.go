package store

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/weft/weft/buffers"
)

// The types of event. All but Appear are those of the element zones. An Exit is counted, and not kept.
const (
	Appear   = "appear"
	Enter    = "enter"
	Exit     = "exit"
	Cross    = "cross"
	WrongWay = "wrong_way"
	Loiter   = "loiter"
	Crowd    = "crowd"
)

// ListedTypes returns those of the events that are kept, each with a thumbnail and a clip.
func ListedTypes() []string { return []string{Appear, Enter, Cross, WrongWay, Loiter, Crowd} }

// An Event is something that a camera saw. Its zone or line has the name that it had then, and its direction is a side.
type Event struct {
	ID     string `json:"id"`
	Camera string `json:"camera"`
	// Time is by this machine's clock.
	Time time.Time `json:"time"`
	buffers.Event
	// Shape is the id of its zone or line, and Points is where that was.
	Shape  string      `json:"shape,omitempty"`
	Points [][]float64 `json:"points,omitempty"`
	// Width and Height are those of the frame that its box is in.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`

	// Clip is a file in the camera's clip folder. It may since have been deleted.
	Clip string `json:"clip,omitempty"`
	// ClipAt is the seconds into the clip, and Offset the seconds since the event that began it.
	ClipAt float64 `json:"clip_at"`
	Offset float64 `json:"offset"`
	// Unsaved says that files could not be written at the time.
	Unsaved bool `json:"unsaved,omitempty"`

	// Cursor is its place among all events. A search fills it in.
	Cursor string `json:"cursor,omitempty"`
}

// Times are stored in nanoseconds, which reach from one of these to the other.
var startOfTime, endOfTime = time.Unix(0, math.MinInt64), time.Unix(0, math.MaxInt64)

func nanosecondsOf(t time.Time) int64 {
	switch {
	case t.Before(startOfTime):
		return math.MinInt64
	case t.After(endOfTime):
		return math.MaxInt64
	}
	return t.UnixNano()
}

func insertEvents(tx *sql.Tx, events []Event) error {
	addKind, err := tx.Prepare("INSERT OR IGNORE INTO event_kinds (camera, type, label, shape) VALUES (?, ?, ?, ?)")
	if err != nil {
		return err
	}
	defer addKind.Close()
	addEvent, err := tx.Prepare(`
		INSERT OR IGNORE INTO events (id, time, details, kind)
		SELECT ?, ?, ?, id FROM event_kinds WHERE camera = ? AND type = ? AND label = ? AND shape = ?`)
	if err != nil {
		return err
	}
	defer addEvent.Close()
	for _, e := range events {
		if _, err := addKind.Exec(e.Camera, e.Type, e.Label, e.Shape); err != nil {
			return err
		}
		_, err := addEvent.Exec(e.ID, nanosecondsOf(e.Time), jsonColumn{e}, e.Camera, e.Type, e.Label, e.Shape)
		if err != nil {
			return err
		}
	}
	return nil
}

// DeleteEvents deletes a camera's events from before a time, if that is set.
// It takes a few at once, so that searches go on meanwhile.
func (s *Store) DeleteEvents(ctx context.Context, camera string, before time.Time) error {
	const atOnce = 250
	if before.IsZero() {
		return nil
	}
	for ctx.Err() == nil {
		var deleted int64
		err := s.write(func(tx *sql.Tx) error {
			result, err := tx.Exec(`
				DELETE FROM events WHERE number IN (
					SELECT number FROM events
					WHERE kind IN (SELECT id FROM event_kinds WHERE camera = ?) AND time < ? LIMIT ?)`,
				camera, nanosecondsOf(before), atOnce)
			if err != nil {
				return err
			}
			deleted, err = result.RowsAffected()
			return err
		})
		if err != nil || deleted < atOnce {
			return err
		}
	}
	return ctx.Err()
}
