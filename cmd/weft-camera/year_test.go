package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

var yearFolder = flag.String("year", "", "a `folder` in which BenchmarkAYear keeps its data, for the next run")

const yearCameras, yearEvents = 16, 1_000_000

var yearLabels = []string{"person", "bicycle", "car"}

// fillYear gives each camera two lines and two zones. Each has counted every label in every quarter of a year.
func fillYear(b *testing.B, folder string) {
	s, err := store.Open(folder)
	must(b, err)
	defer s.Close()
	settings, err := s.Settings()
	must(b, err)
	settings.KeepDays = 0
	must(b, s.SaveSettings(settings))

	start := time.Now().AddDate(-1, 0, 0).Truncate(store.Quarter)
	var cameras []store.Camera
	for i := range yearCameras {
		c := store.NewCamera(fmt.Sprint("Camera ", i+1), cameras)
		c.ID, c.Source = fmt.Sprint("c", i), fmt.Sprint("udp://127.0.0.1:", 45000+i)
		for j, kind := range []store.Kind{store.Line, store.Line, store.Zone, store.Zone} {
			points := [][]float64{{0.1, 0.2 * float64(j+1)}, {0.9, 0.5}, {0.5, 1}}[:2+j/2]
			drawing := store.Drawing{Name: fmt.Sprint(kind, " ", j+1), Points: points}
			c = c.WithShape(store.Shape{ID: fmt.Sprint(c.ID, "s", j), Kind: kind, Since: start, Drawing: drawing})
		}
		must(b, s.SaveCamera(c))
		cameras = append(cameras, c)
	}

	random := rand.New(rand.NewPCG(1, 2))
	quarters := int(time.Since(start) / store.Quarter)
	added := 0
	for quarter := range quarters {
		at := start.Add(time.Duration(quarter) * store.Quarter)
		for _, c := range cameras {
			countQuarter(s, c, at, random)
		}
		for ; added < (quarter+1)*yearEvents/quarters; added++ {
			at = at.Add(time.Second)
			s.AddEvents(randomEvent(cameras[random.IntN(yearCameras)], at, random))
		}
		if quarter%96 == 0 {
			must(b, s.Flush())
		}
	}
	must(b, s.Flush())
}

func countQuarter(s *store.Store, c store.Camera, at time.Time, random *rand.Rand) {
	for _, shape := range c.Shapes {
		s.CountWatched(shape.ID, at, store.Quarter.Milliseconds())
		var all store.Tally
		for _, label := range yearLabels {
			n := 1 + random.Int64N(20)
			t := store.Tally{store.Left: n, store.Right: 1 + random.Int64N(20)}
			if shape.Kind == store.Zone {
				t = store.Tally{
					store.Entered: n, store.Stays: n, store.Stayed: n * 40_000, store.LongestStay: 90_000,
					store.Occupied: n * 40_000, store.Peak: 1 + n/5,
				}
			}
			s.Count(shape.ID, label, at, t)
			all.Add(t)
		}
		s.Count(shape.ID, store.AllLabels, at, all)
	}
}

func randomEvent(c store.Camera, at time.Time, random *rand.Rand) store.Event {
	shape := c.Shapes[random.IntN(len(c.Shapes))]
	seen := buffers.Event{
		Type: store.Enter, Track: random.IntN(9999), Label: yearLabels[random.IntN(len(yearLabels))],
		Box: buffers.Box{X: 1000 * random.Float32(), Y: 500 * random.Float32(), Width: 100, Height: 300},
	}
	if shape.Kind == store.Line {
		seen.Type, seen.Direction = store.Cross, "left"
	}
	return store.Event{
		ID: store.NewID(), Camera: c.ID, Time: at, Event: named(seen, shape), Shape: shape.ID, Points: shape.Points,
		Width: 1920, Height: 1080, Clip: at.Format("2006-01-02_15-04-05") + ".mp4",
	}
}

// BenchmarkAYear times the start, and the slowest kinds of query, with a million events and a year of counts.
func BenchmarkAYear(b *testing.B) {
	o := optionsFor(b)
	if *yearFolder != "" {
		o.data = *yearFolder
	}
	if _, err := os.Stat(filepath.Join(o.data, "camera.db")); err != nil {
		fillYear(b, o.data)
	}
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			r := spawn(b, o)
			get[event](r, "events?limit=30")
			r.stop()
		}
	})

	r := launch(b, o)
	now := time.Now()
	first := now.AddDate(-1, 0, 0).Format(time.DateOnly)
	year := "&tz=Asia/Kathmandu&from=" + first + "&to=" + now.Format(time.DateOnly)
	spring := now.AddDate(0, -9, 0).UTC().Format(time.RFC3339)
	for _, query := range []string{
		"cameras", "filters", "counts?from=" + now.Add(-24*time.Hour).UTC().Format(time.RFC3339),
		"events?limit=50", "events?limit=1000", "events?limit=50&to=" + spring,
		"events?limit=50&camera=c3&label=car&shape=c3s2", "events?limit=50&type=crowd&label=person",
		"history?by=hour&shape=c3s2" + year, "history?by=day&camera=c3" + year, "history?by=hour&camera=c3" + year,
		"history?by=day" + year, "history?by=day&label=car" + year, "history?by=week" + year,
		"history.csv?by=hour&camera=c3" + year, "history.csv?by=day" + year, "history.csv?by=day&label=car" + year,
	} {
		b.Run(strings.Replace(query, year, "&a-year", 1), func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				began := time.Now()
				if status, answer := r.call("GET", query, nil); status != http.StatusOK {
					b.Fatal(status, answer)
				}
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
		})
	}
}
