package store

import (
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"
)

// mostPendingEvents bounds those that wait for a disk with room. Past it, the oldest are lost. Counts never are.
const mostPendingEvents = 10_000

// pending is the events and counts that have yet to be written. Its lock is never held while the disk is waited for.
type pending struct {
	mu sync.Mutex
	batch
	totals map[string]map[string]Crossings // by shape and label, whether they are written or not
}

type batch struct {
	events []Event
	days   map[seriesDay]dayTallies
}

func (b *batch) addEvents(events []Event) {
	b.events = append(b.events, events...)
	b.events = b.events[max(len(b.events)-mostPendingEvents, 0):]
}

func (b *batch) addTally(row seriesDay, quarter int64, t Tally) {
	if b.days == nil {
		b.days = map[seriesDay]dayTallies{}
	}
	if b.days[row] == nil {
		b.days[row] = dayTallies{}
	}
	t.Add(b.days[row][quarter])
	b.days[row][quarter] = t
}

func (b *batch) write(tx *sql.Tx) error {
	for row, tallies := range b.days {
		if err := addToDay(tx, row, tallies); err != nil {
			return err
		}
	}
	return insertEvents(tx, b.events)
}

func (p *pending) addToTotals(of series, t Tally) {
	if of.label == watchedLabel {
		return
	}
	if p.totals[of.shape] == nil {
		p.totals[of.shape] = map[string]Crossings{}
	}
	total := p.totals[of.shape][of.label]
	p.totals[of.shape][of.label] = Crossings{total.Left + t[Left], total.Right + t[Right]}
}

func (p *pending) take() batch {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.batch
	p.batch = batch{}
	return taken
}

// putBack takes a batch that could not be written.
func (p *pending) putBack(older batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	older.addEvents(p.events)
	for row, tallies := range p.days {
		for quarter, t := range tallies {
			older.addTally(row, quarter, t)
		}
	}
	p.batch = older
}

// AddEvents keeps some for the next [Store.Flush].
func (s *Store) AddEvents(events ...Event) {
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	s.pending.addEvents(events)
}

// Count adds to what a shape has counted of a label, or of [AllLabels], at some moment.
// It shows in [Store.Totals] at once, and in [Store.Tallies] after the next [Store.Flush].
func (s *Store) Count(shape, label string, at time.Time, t Tally) {
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	of, quarter := series{shape, label}, quarterAt(at)
	s.pending.addTally(seriesDay{of, quarter / quartersADay}, quarter%quartersADay, t)
	s.pending.addToTotals(of, t)
}

// CountWatched adds to the milliseconds for which a shape's camera has given frames, in the quarter of some moment.
func (s *Store) CountWatched(shape string, at time.Time, milliseconds int64) {
	s.Count(shape, watchedLabel, at, Tally{Watched: milliseconds})
}

// Totals has each label that a shape has ever counted, and [AllLabels], with the crossings of all time.
func (s *Store) Totals(shape string) map[string]Crossings {
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	return maps.Clone(s.pending.totals[shape])
}

// Flush writes the events and counts that wait. If it fails, they go on waiting.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.pending.take()
	if len(taken.events) > 0 || len(taken.days) > 0 {
		if err := transact(s.db, taken.write); err != nil {
			s.pending.putBack(taken)
			return err
		}
	}
	if s.inMemory {
		return s.moveToDisk()
	}
	return nil
}

// CheckWritable is [Store.Flush], and fails on a full disk even if nothing waits.
func (s *Store) CheckWritable() error {
	if err := s.Flush(); err != nil {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("REPLACE INTO settings SELECT * FROM settings")
		return err
	})
}

func (p *pending) forget(c Camera) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = slices.DeleteFunc(p.events, func(e Event) bool { return e.Camera == c.ID })
	for _, shape := range c.Shapes {
		delete(p.totals, shape.ID)
		maps.DeleteFunc(p.days, func(row seriesDay, _ dayTallies) bool { return row.shape == shape.ID })
	}
}
