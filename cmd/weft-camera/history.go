package main

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// mostPeriods bounds one history: its periods, times its shapes.
const mostPeriods = 50_000

// A history is what some shapes counted. Period i of each runs from edge i to the next.
type history struct {
	Edges  []time.Time `json:"edges"`
	Series []series    `json:"series"`
}

// A series is the history of one line or zone.
type series struct {
	Camera     string             `json:"camera"`
	Shape      string             `json:"shape"`
	Name       string             `json:"name"`
	Kind       store.Kind         `json:"kind"`
	Since      time.Time          `json:"since"`
	Deleted    time.Time          `json:"deleted,omitzero"`
	Directions buffers.Directions `json:"directions,omitzero"`
	// Counted is the labels that it counts now, or nil for all. Labels is those that it has ever counted.
	Counted []string `json:"counted"`
	Labels  []string `json:"labels"`
	Periods []period `json:"periods"`
	Total   period   `json:"total"`
}

// A period has its times in seconds. Missed is when the shape was there, and its camera was not watched.
type period struct {
	Watched float64 `json:"watched"`
	Missed  float64 `json:"missed"`

	Left  int64 `json:"left,omitempty"`
	Right int64 `json:"right,omitempty"`

	Entered int64 `json:"entered,omitempty"`
	// Average and Peak are of how many were inside, while it was watched.
	Average float64 `json:"average,omitempty"`
	Peak    int64   `json:"peak,omitempty"`
	// Stays is the visits that ended in the period.
	Stays       int64   `json:"stays,omitempty"`
	MeanStay    float64 `json:"mean_stay,omitempty"`
	LongestStay float64 `json:"longest_stay,omitempty"`
}

func (a *app) history(r *http.Request) (history, error) {
	edges, err := edgesAskedFor(r)
	if err != nil {
		return history{}, err
	}
	h := history{Edges: edges, Series: []series{}}
	camera, shape := r.FormValue("camera"), r.FormValue("shape")
	for _, c := range a.savedCameras() {
		for _, s := range c.Shapes {
			isAskedFor := (camera == "" || camera == c.ID) && (shape == "" || shape == s.ID)
			if isAskedFor && a.hasHistory(s, edges) {
				h.Series = append(h.Series, a.emptySeries(c, s))
			}
		}
	}
	if len(h.Series)*(len(edges)-1) > mostPeriods {
		const advice = "choose a shorter time, longer periods, or one camera"
		return history{}, refuse("that is over %d periods, for all its shapes together; %s", mostPeriods, advice)
	}
	label := r.FormValue("label")
	var filling errgroup.Group
	filling.SetLimit(2) // one adds up while the other reads
	for i := range h.Series {
		filling.Go(func() error { return a.fill(&h.Series[i], label, edges) })
	}
	return h, filling.Wait()
}

// hasHistory leaves out masks, and a deleted shape that counted nothing or was not there in those periods.
func (a *app) hasHistory(s store.Shape, edges []time.Time) bool {
	if s.IsDeleted() {
		wasThere := s.Deleted.After(edges[0]) && s.Since.Before(edges[len(edges)-1])
		return wasThere && len(labelsIn(a.store.Totals(s.ID))) > 0
	}
	return s.Kind != store.Mask
}

func (a *app) emptySeries(c store.Camera, s store.Shape) series {
	return series{
		Camera: c.ID, Shape: s.ID, Name: s.Name, Kind: s.Kind, Since: s.Since, Deleted: s.Deleted,
		Directions: s.Directions, Counted: a.countedBy(c, s), Labels: labelsIn(a.store.Totals(s.ID)),
	}
}

// labelsIn returns the labels of a shape's totals, sorted.
func labelsIn(totals map[string]store.Crossings) []string {
	labels := slices.AppendSeq([]string{}, maps.Keys(totals))
	slices.Sort(labels)
	return slices.DeleteFunc(labels, func(label string) bool { return label == store.AllLabels })
}

// fill gives a series its periods, for one label or for [store.AllLabels].
func (a *app) fill(s *series, label string, edges []time.Time) error {
	until := a.saver.until()
	if !s.Deleted.IsZero() {
		until = s.Deleted
	}
	tallies, err := a.store.Tallies(s.Shape, label, edges)
	if err != nil {
		return err
	}
	// wasThere returns for how long the shape has been there, between two times.
	wasThere := func(start, end time.Time) int64 {
		return max(min(end.UnixMilli(), until.UnixMilli())-max(start.UnixMilli(), s.Since.UnixMilli()), 0)
	}
	var total store.Tally
	s.Periods = make([]period, len(tallies))
	for i, t := range tallies {
		s.Periods[i] = periodOf(t, wasThere(edges[i], edges[i+1]))
		total.Add(t)
	}
	s.Total = periodOf(total, wasThere(edges[0], edges[len(edges)-1]))
	return nil
}

// periodOf takes a tally, and for how many milliseconds it could have been watched.
func periodOf(t store.Tally, couldWatch int64) period {
	return period{
		Watched:     math.Ceil(float64(t[store.Watched]) / 1000), // so that it is 0 only if nothing was
		Missed:      math.Round(float64(max(couldWatch-t[store.Watched], 0)) / 1000),
		Left:        t[store.Left],
		Right:       t[store.Right],
		Entered:     t[store.Entered],
		Average:     ratio(t[store.Occupied], t[store.Watched]),
		Peak:        t[store.Peak],
		Stays:       t[store.Stays],
		MeanStay:    ratio(t[store.Stayed], t[store.Stays]*1000),
		LongestStay: ratio(t[store.LongestStay], 1000),
	}
}

// ratio rounds to three places, and is 0 if the divisor is.
func ratio(dividend, divisor int64) float64 {
	if divisor == 0 {
		return 0
	}
	return math.Round(float64(dividend)/float64(divisor)*1000) / 1000
}

// crossingsSince has each line's crossings by its id, from the start of the quarter of an hour that is asked for.
func (a *app) crossingsSince(r *http.Request) (map[string]store.Crossings, error) {
	from, err := parseTime(r.FormValue("from"))
	if err != nil {
		return nil, err
	}
	edges := []time.Time{from, time.Now().Add(store.Quarter)}
	crossings := map[string]store.Crossings{}
	for _, c := range a.savedCameras() {
		for _, line := range c.ShapesOf(store.Line) {
			tallies, err := a.store.Tallies(line.ID, store.AllLabels, edges)
			if err != nil {
				return nil, err
			}
			crossings[line.ID] = store.Crossings{Left: tallies[0][store.Left], Right: tallies[0][store.Right]}
		}
	}
	return crossings, nil
}
