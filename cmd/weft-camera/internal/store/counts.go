package store

import (
	"database/sql"
	"errors"
	"math"
	"time"
)

// AllLabels stands for the count of all labels together.
const AllLabels = ""

// watchedLabel is that of the rows which say how long a shape was watched. That holds for every label, so it is kept
// once, in rows that are quick to read. No model's label has a line break.
const watchedLabel = "\nwatched"

// A series is what one shape counts of one label.
type series struct{ shape, label string }

// A seriesDay names a row of counts.
type seriesDay struct {
	series
	day int64
}

// dayTallies has some quarters of a day, by their number in it.
type dayTallies map[int64]Tally

// addToDay adds tallies to a row of counts, and to the totals.
func addToDay(tx *sql.Tx, row seriesDay, tallies dayTallies) error {
	stored := make([]byte, quartersADay) // which is an empty day
	const find = "SELECT quarters FROM counts WHERE shape = ? AND label = ? AND day = ?"
	err := tx.QueryRow(find, row.shape, row.label, row.day).Scan(&stored)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	var updated []byte
	var added Tally
	for quarter := range quartersADay {
		tally := tallies[quarter]
		added.Add(tally)
		stored, err = tally.addStored(stored, 1)
		if err != nil {
			return err
		}
		updated = appendTally(updated, tally)
	}
	_, err = tx.Exec(`
		REPLACE INTO counts VALUES (?1, ?2, ?3, ?4);
		INSERT INTO totals VALUES (?1, ?2, ?5, ?6)
			ON CONFLICT DO UPDATE SET to_left = to_left + ?5, to_right = to_right + ?6`,
		row.shape, row.label, row.day, updated, added[Left], added[Right])
	return err
}

// Tallies returns what a shape counted of a label between each of some times and the next, and how long it was watched.
// The times must be in order, and each counts as the start of its [Quarter].
func (s *Store) Tallies(shape, label string, edges []time.Time) ([]Tally, error) {
	// A slot ends at each edge, and one more never does. The first and the last take what nobody has asked for.
	var ends []int64
	for _, edge := range edges {
		ends = append(ends, quarterAt(edge))
	}
	ends = append(ends, math.MaxInt64)
	slots := make([]Tally, len(ends))
	for _, label := range []string{label, watchedLabel} {
		if err := s.addToSlots(series{shape, label}, slots, ends); err != nil {
			return nil, err
		}
	}
	return slots[1:len(edges)], nil
}

// addToSlots adds each quarter of a series to the first slot that it is before the end of.
func (s *Store) addToSlots(of series, slots []Tally, ends []int64) error {
	lastAskedFor := ends[len(ends)-2]
	days, err := s.storedDays(of, ends[0]/quartersADay, lastAskedFor/quartersADay)
	slot := 0
	for _, day := range days {
		quarter, dayEnd := day.number*quartersADay, (day.number+1)*quartersADay
		for quarter < dayEnd && err == nil {
			for quarter >= ends[slot] {
				slot++
			}
			runEnd := min(dayEnd, ends[slot])
			day.tallies, err = slots[slot].addStored(day.tallies, runEnd-quarter)
			quarter = runEnd
		}
	}
	return err
}

type storedDay struct {
	number  int64
	tallies []byte
}

// storedDays returns rows as they are, so that others may use the database while those are added up.
func (s *Store) storedDays(of series, first, last int64) (days []storedDay, err error) {
	read := func(row *sql.Rows) error {
		var day storedDay
		err := row.Scan(&day.number, &day.tallies)
		days = append(days, day)
		return err
	}
	const query = "SELECT day, quarters FROM counts WHERE shape = ? AND label = ? AND day BETWEEN ? AND ? ORDER BY day"
	err = s.eachRow(read, query, of.shape, of.label, first, last)
	return days, err
}

// LastWatched returns the start of the last saved [Quarter] in which a shape was watched, or zero if there is none.
func (s *Store) LastWatched(shape string) (last time.Time, err error) {
	read := func(row *sql.Rows) error {
		var day storedDay
		err := row.Scan(&day.number, &day.tallies)
		for quarter := int64(0); quarter < quartersADay && err == nil; quarter++ {
			var t Tally
			day.tallies, err = t.addStored(day.tallies, 1)
			if t[Watched] > 0 {
				last = time.Unix(0, 0).Add(time.Duration(day.number*quartersADay+quarter) * Quarter)
			}
		}
		return err
	}
	const query = "SELECT day, quarters FROM counts WHERE shape = ? AND label = ? ORDER BY day DESC LIMIT 1"
	err = s.eachRow(read, query, shape, watchedLabel)
	return last, err
}

// Crossings are those of a line, by the side on which they ended.
type Crossings struct {
	Left  int64 `json:"left"`
	Right int64 `json:"right"`
}

func (s *Store) loadTotals() error {
	s.pending.totals = map[string]map[string]Crossings{}
	read := func(row *sql.Rows) error {
		var of series
		var total Tally
		err := row.Scan(&of.shape, &of.label, &total[Left], &total[Right])
		s.pending.addToTotals(of, total)
		return err
	}
	return s.eachRow(read, "SELECT shape, label, to_left, to_right FROM totals")
}
