// Package assign pairs rows with columns for the greatest total gain, where each row has few columns to choose from.
package assign

import (
	"math"
	"slices"
)

// An Option is a column that a row may take.
type Option struct {
	Column int
	Gain   float64
}

// None stands for no column, or no row.
const None = -1

// Best returns the column of each row, or None. It is the Hungarian method, by shortest augmenting paths. A search
// meets only the rows that compete for a column, so the time is linear while such groups stay small.
func Best(rows [][]Option, columns int) []int {
	s := solver{rows: rows, taken: slices.Repeat([]int{None}, len(rows)), profit: make([]float64, len(rows))}
	// Row i goes without by taking a column of its own, which gains nothing.
	s.spare, s.columns = columns, slices.Repeat([]column{{owner: None, distance: math.Inf(1)}}, columns+len(rows))
	for row := range rows {
		s.place(row)
	}
	for row, c := range s.taken {
		if c >= columns {
			s.taken[row] = None
		}
	}
	return s.taken
}

// For each row that is placed, profit + price is at least the gain of any option, and equals that of the one taken.
type solver struct {
	rows          [][]Option
	taken         []int
	profit        []float64
	columns       []column
	spare         int   // the first of the columns that stand for going without
	open, settled []int // the columns that a search has reached
}

type column struct {
	owner, from     int // the row that has it, and the one by which the search came
	price, distance float64
	isSettled       bool
}

// place gives a row a column, and may move rows that were placed before to make room.
//
// It runs Dijkstra's search over the columns, where distance is gain given up. Reaching a column that is taken leads on
// to its owner's other options, and the search ends at the first free column. Profits and prices are then adjusted so
// that the rule above still holds, and each row on the path moves to the column that it reached.
//
// For example, row 0 has column A for a gain of 5, and could have B for 4. Row 1 can have only A, for 3. The search
// goes from row 1 to A, to row 0, and to B, which is free. So row 1 takes A and row 0 takes B, for a total of 7.
func (s *solver) place(row int) {
	s.reachFrom(row, 0)
	end := s.settleNearest()
	for ; s.columns[end].owner != None; end = s.settleNearest() {
		s.reachFrom(s.columns[end].owner, s.columns[end].distance)
	}
	length := s.columns[end].distance
	s.profit[row] -= length
	for _, i := range s.settled {
		if c := &s.columns[i]; c.owner != None {
			c.price += length - c.distance
			s.profit[c.owner] -= length - c.distance
		}
	}
	for end != None {
		c := &s.columns[end]
		c.owner = c.from
		end, s.taken[c.from] = s.taken[c.from], end
	}
	for _, i := range append(s.open, s.settled...) {
		s.columns[i].distance, s.columns[i].isSettled = math.Inf(1), false
	}
	s.open, s.settled = s.open[:0], s.settled[:0]
}

func (s *solver) reachFrom(row int, distance float64) {
	reach := func(o Option) {
		c := &s.columns[o.Column]
		if d := distance + s.profit[row] + c.price - o.Gain; d < c.distance && !c.isSettled {
			if math.IsInf(c.distance, 1) {
				s.open = append(s.open, o.Column)
			}
			c.distance, c.from = d, row
		}
	}
	for _, o := range s.rows[row] {
		reach(o)
	}
	reach(Option{Column: s.spare + row})
}

func (s *solver) settleNearest() int {
	best := 0
	for i, c := range s.open {
		if s.columns[c].distance < s.columns[s.open[best]].distance {
			best = i
		}
	}
	nearest := s.open[best]
	s.open, s.settled = slices.Delete(s.open, best, best+1), append(s.settled, nearest)
	s.columns[nearest].isSettled = true
	return nearest
}
