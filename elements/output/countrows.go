package output

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// countColumns has only whole numbers, since a spreadsheet that expects a decimal comma reads 12.5 as a date.
var countColumns = strings.Fields(`start utc_offset source name direction class crossings entries exits most_inside
	mean_dwell_seconds status watched_seconds period_seconds last_frame_ms file`)

var countHeader = byteOrderMark + strings.Join(countColumns, ",") + "\n"

// offsetLayout starts with letters, since a spreadsheet would take +01:00 for a formula.
const offsetLayout = "UTC-07:00"

// The values of the column "status".
const (
	statusComplete      = "complete"
	statusPartial       = "partial"
	statusAway          = "away"
	statusClockWentBack = "clock went back"
)

// writeRows adds the period's rows to some text.
func (p *countPeriod) writeRows(text *bytes.Buffer) {
	table := csv.NewWriter(text)
	shared := p.sharedCells()
	for _, key := range p.rowKeys() {
		_ = table.Write(cellsOf(countColumns, shared, p.cellsFor(key))) // to memory
	}
	table.Flush()
}

// rowKeys returns the keys in order. A row with no class only stands in until there is one with a class, so each event
// is in one row, and a column can be summed. Where no shape is known, one row with no name still gives the status.
func (p *countPeriod) rowKeys() []countKey {
	keys := maps.Clone(p.tallies)
	for key := range p.tallies {
		standIn := countKey{name: key.name, direction: key.direction}
		if key != standIn && keys[standIn] == (tally{}) {
			delete(keys, standIn)
		}
	}
	if len(keys) == 0 {
		return []countKey{{}}
	}
	return slices.SortedFunc(maps.Keys(keys), func(a, b countKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.direction, b.direction), cmp.Compare(a.class, b.class))
	})
}

// sharedCells returns the cells that are the same in all the period's rows.
func (p *countPeriod) sharedCells() csvRow {
	row := csvRow{
		"source": p.source, "file": p.file, "status": p.status(),
		"watched_seconds": fmt.Sprintf("%.0f", p.watched.Seconds()),
		"period_seconds":  fmt.Sprint(p.end.Unix() - p.start.Unix()),
	}
	if p.isElapsed {
		seconds := p.start.Unix()
		row["start"] = fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	} else {
		row["start"] = p.start.Format(time.DateTime)
		row["utc_offset"] = p.start.Format(offsetLayout)
	}
	if !p.lastFrame.IsZero() {
		row["last_frame_ms"] = fmt.Sprint(p.lastFrame.Sub(p.start).Milliseconds())
	}
	return row
}

func (p *countPeriod) status() string {
	unwatched := p.end.Sub(p.start) - p.watched
	switch {
	case p.isAway():
		return statusAway
	case p.clockWentBack:
		return statusClockWentBack
	case unwatched < time.Second/2: // it rounds to nothing, and a video's last frame comes just before its end
		return statusComplete
	default:
		return statusPartial
	}
}

func (p *countPeriod) cellsFor(key countKey) csvRow {
	row := csvRow{"name": key.name, "direction": key.direction, "class": key.class}
	counted := p.tallies[key]
	switch {
	case key.name == "":
	case key.direction != "":
		row["crossings"] = strconv.Itoa(counted.count)
	default:
		row["entries"] = strconv.Itoa(counted.count)
		row["exits"] = strconv.Itoa(counted.exits)
		row["most_inside"] = strconv.Itoa(p.mostInside[key.name])
		if counted.exits > 0 {
			row["mean_dwell_seconds"] = fmt.Sprintf("%.0f", counted.dwell/float64(counted.exits))
		}
	}
	if p.isAway() { // a zero would say that nobody came, but the stays that the outage cut short still have their exits
		for _, column := range []string{"crossings", "entries", "exits", "most_inside"} {
			if row[column] == "0" {
				delete(row, column)
			}
		}
	}
	return row
}

// parseCountRow is the reverse of writeRows for one row. It returns a period that has only that row.
func parseCountRow(cells []string) (*countPeriod, error) {
	row := csvRow{}
	for i, column := range countColumns {
		if !utf8.ValidString(cells[i]) {
			return nil, errors.New("it is not UTF-8 text")
		}
		row[column] = cells[i]
	}
	start, err := parseCountStart(row["start"], row["utc_offset"])
	if err != nil {
		return nil, err
	}
	numbers, err := parseCountNumbers(row)
	if err != nil {
		return nil, err
	}
	p := &countPeriod{
		countOrigin:   countOrigin{row["source"], row["file"]},
		start:         start,
		end:           time.Unix(start.Unix()+int64(numbers["period_seconds"]), 0),
		isElapsed:     row["utc_offset"] == "",
		watched:       time.Duration(numbers["watched_seconds"]) * time.Second,
		clockWentBack: row["status"] == statusClockWentBack,
		tallies:       map[countKey]tally{},
		mostInside:    map[string]int{row["name"]: numbers["most_inside"]},
	}
	if row["last_frame_ms"] != "" {
		p.lastFrame = start.Add(time.Duration(numbers["last_frame_ms"]) * time.Millisecond)
	}
	if row["name"] != "" {
		p.tallies[countKey{row["name"], row["direction"], row["class"]}] = tally{
			count: numbers["crossings"] + numbers["entries"],
			exits: numbers["exits"],
			dwell: float64(numbers["mean_dwell_seconds"]) * float64(numbers["exits"]),
		}
	}
	return p, nil
}

func parseCountStart(start, offset string) (time.Time, error) {
	if offset == "" {
		var hours, minutes, seconds int64
		if _, err := fmt.Sscanf(start+"\n", "%d:%d:%d\n", &hours, &minutes, &seconds); err != nil {
			return time.Time{}, fmt.Errorf("its start, %.40q, has no utc_offset, and is not like 01:30:00", start)
		}
		return time.Unix(3600*hours+60*minutes+seconds, 0).UTC(), nil
	}
	written := start + " " + offset
	t, err := time.Parse(time.DateTime+" "+offsetLayout, written)
	if err != nil {
		return t, fmt.Errorf("its start, %.40q, is not like 2026-03-01 08:00:00 UTC+01:00", written)
	}
	return t, nil
}

// parseCountNumbers returns a row's numbers by column. An empty cell is 0.
func parseCountNumbers(row csvRow) (map[string]int, error) {
	numbers := map[string]int{}
	for _, column := range []string{
		"crossings", "entries", "exits", "most_inside", "mean_dwell_seconds",
		"watched_seconds", "period_seconds", "last_frame_ms",
	} {
		number, err := strconv.Atoi(cmp.Or(row[column], "0"))
		if err != nil || number < 0 {
			return nil, fmt.Errorf("its %s, %.40q, is not a whole number from 0 up", column, row[column])
		}
		numbers[column] = number
	}
	return numbers, nil
}
