package output

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// A countReader takes up a table where an earlier run left it.
type countReader struct {
	table *countTable
	// spans has the bytes that each series' latest period takes up in the file.
	spans map[*countSeries]byteSpan
	// finalUntil is the end of the last row that is not of its series' latest period.
	finalUntil int64
}

type byteSpan struct{ from, to int64 }

// read fills an empty table from a file. It returns where the rows of the open periods start. That is 0 if there are no
// rows, so that the header is written again with the first.
func (t *countTable) read(file io.Reader) (openFrom int64, _ error) {
	rows := csv.NewReader(file)
	rows.LazyQuotes = true // for a byte-order mark before a quoted header
	header, err := rows.Read()
	if errors.Is(err, io.EOF) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	header[0] = strings.Trim(header[0], byteOrderMark+`"`)
	if !slices.Equal(header, countColumns) {
		return 0, errors.New("its first line is not the header that countsink writes")
	}
	rows.LazyQuotes = false

	r := countReader{table: t, spans: map[*countSeries]byteSpan{}}
	for {
		from := rows.InputOffset()
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return r.reopenLastPeriods(), nil
		} else if err != nil {
			return 0, err
		}
		row, err := parseCountRow(cells)
		if err != nil {
			line, _ := rows.FieldPos(0)
			return 0, fmt.Errorf("line %d: %w", line, err)
		}
		r.addRow(row, byteSpan{from, rows.InputOffset()})
	}
}

func (r *countReader) addRow(row *countPeriod, span byteSpan) {
	s := r.table.seriesOf(row.countOrigin, row.isElapsed)
	s.lastFrame = later(s.lastFrame, row.lastFrame)
	if s.first.IsZero() || row.start.Before(s.first) {
		s.first = row.start
	}
	latest := r.spans[s]
	switch {
	case row.start.Before(s.latest.start): // someone has sorted the rows
		r.finalUntil = span.to
	case row.start.Equal(s.latest.start) && span.from == latest.to:
		s.latest.merge(row)
		r.spans[s] = byteSpan{latest.from, span.to}
	default:
		r.finalUntil = max(r.finalUntil, latest.to)
		s.latest = row
		r.spans[s] = span
	}
}

// merge adds a further row of the same period.
func (p *countPeriod) merge(row *countPeriod) {
	p.watched = max(p.watched, row.watched)
	p.lastFrame = later(p.lastFrame, row.lastFrame)
	for key, counted := range row.tallies {
		p.add(key, counted)
		p.mostInside[key.name] = max(p.mostInside[key.name], row.mostInside[key.name])
	}
}

// reopenLastPeriods opens the latest periods after which the file has no final row, and returns where they start.
func (r *countReader) reopenLastPeriods() int64 {
	maps.DeleteFunc(r.spans, func(_ *countSeries, span byteSpan) bool { return span.from < r.finalUntil })
	r.table.open = slices.SortedFunc(maps.Keys(r.spans), func(a, b *countSeries) int {
		return cmp.Compare(r.spans[a].from, r.spans[b].from)
	})
	if len(r.table.open) == 0 {
		return r.finalUntil
	}
	return r.spans[r.table.open[0]].from
}
