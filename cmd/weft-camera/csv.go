package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// A line has a row for each period and direction, and a zone one for each period.
var csvColumns = []string{
	"camera", "shape", "counts", "start", "end", "time_zone", "seconds_watched", "seconds_missed",
	"direction", "crossings",
	"entries", "average_inside", "most_inside", "stays_ended", "mean_stay_seconds", "longest_stay_seconds",
}

func (a *app) serveCSV(w http.ResponseWriter, r *http.Request) {
	h, err := a.history(r)
	if err != nil {
		writeError(w, err)
		return
	}
	const name = "%s %s to %s by %s.csv"
	first, last := h.Edges[0], h.Edges[len(h.Edges)-1].Add(-time.Second)
	nameDownload(w, "attachment", fmt.Sprintf(name,
		a.nameOf(r.FormValue("camera")), first.Format(time.DateOnly), last.Format(time.DateOnly), r.FormValue("by")))
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")

	fmt.Fprint(w, "\ufeff") // which tells Excel that it is UTF-8
	table := csvTable{Writer: csv.NewWriter(w)}
	for _, edge := range h.Edges {
		table.times = append(table.times, edge.Format("2006-01-02 15:04"))
		table.zones = append(table.zones, "UTC"+edge.Format("-07:00"))
	}
	table.row(csvColumns)
	for _, s := range h.Series {
		table.addSeries(a.nameOf(s.Camera), s, r.FormValue("label"))
	}
	table.Flush()
}

type csvTable struct {
	*csv.Writer
	times, zones []string // of each edge, as spreadsheets read them
}

func (t csvTable) row(shared []string, own ...string) {
	_ = t.Write(append(shared, own...)) // it fails only if the browser has gone
}

// addSeries has no rows for the time before a shape was drawn, or for the future. A gap's counts are empty, and not 0.
func (t csvTable) addSeries(camera string, s series, label string) {
	camera, shape := asText(camera), asText(s.Name)
	counts := asText(cmp.Or(label, s.contents()))
	drawing := store.Drawing{Directions: s.Directions}
	left, right := asText(drawing.DirectionTo("left")), asText(drawing.DirectionTo("right"))
	shared := make([]string, 0, len(csvColumns))
	for i, p := range s.Periods {
		if p == (period{}) {
			continue
		}
		isGap := p.Watched == 0 && p.Left+p.Right+p.Entered == 0
		count := func(n int64) string { return cellOf(float64(n), !isGap || n > 0) }
		shared = append(shared[:0], camera, shape, counts, t.times[i], t.times[i+1], t.zones[i],
			cellOf(p.Watched, true), cellOf(p.Missed, true))
		if s.Kind == store.Line {
			t.row(shared, left, count(p.Left), "", "", "", "", "", "")
			t.row(shared, right, count(p.Right), "", "", "", "", "", "")
		} else {
			t.row(shared, "", "", count(p.Entered), cellOf(p.Average, !isGap), count(p.Peak), count(p.Stays),
				cellOf(p.MeanStay, p.Stays > 0), cellOf(p.LongestStay, p.Stays > 0))
		}
	}
}

// contents says what is in a series' figures. That is more than it counts now, if its classes have changed.
func (s series) contents() string {
	if s.Counted == nil {
		return "everything"
	}
	text := strings.Join(s.Counted, ", ")
	isCounted := func(label string) bool { return slices.Contains(s.Counted, label) }
	if earlier := slices.DeleteFunc(slices.Clone(s.Labels), isCounted); len(earlier) > 0 {
		text += " (earlier also " + strings.Join(earlier, ", ") + ")"
	}
	return text
}

func cellOf(number float64, isKnown bool) string {
	if !isKnown {
		return ""
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

var (
	// formulaStart is where a spreadsheet may begin to compute: also after a semicolon, at which some split cells.
	formulaStart = regexp.MustCompile(`((?:^|;)[\s"]*)([=+\-@＝＋－＠])`)
	// valueLike is a name that a spreadsheet would turn into a number, a date or a truth value, such as 007 or 1/2.
	valueLike = regexp.MustCompile(`(?i)^(\d[^\pL]*|\d+e\d+|true|false)$`)
)

// asText puts an apostrophe wherever a spreadsheet would take a name for something else.
func asText(name string) string {
	if valueLike.MatchString(name) {
		name = "'" + name
	}
	return formulaStart.ReplaceAllString(name, "$1'$2")
}
