//go:build !race

package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/internal/test/testenv"
)

// A savedCamera is what the server says of one, against which the page's tests check what the page has sent.
type savedCamera struct {
	ID, Name, State, User, Fingerprint, Sleep string
	Classes                                   []string
	Muted, Encode                             bool
	MaxRate                                   int  `json:"max_rate"`
	HasPassword                               bool `json:"has_password"`
	Lines, Zones, Masks                       []store.Shape
}

func firstSaved(r running) savedCamera {
	r.Helper()
	return get[savedCamera](r, "cameras")[0]
}

// fillFolder saves a camera before the app starts, and whatever else some functions add.
func fillFolder(t *testing.T, folder string, c store.Camera, more ...func(*store.Store)) {
	t.Helper()
	s, err := store.Open(folder)
	must(t, err)
	defer s.Close()
	must(t, s.SaveCamera(c))
	for _, add := range more {
		add(s)
	}
	must(t, s.Flush())
}

// rtpCamera returns a camera that is offline until sendRTP sends to its port.
func rtpCamera(t *testing.T, name string, shapes ...store.Shape) (c store.Camera, port int) {
	t.Helper()
	c, port = store.NewCamera(name, nil), testenv.FreePort(t)
	c.Source, c.Shapes = fmt.Sprint("udp://127.0.0.1:", port), shapes
	return c, port
}

// launchOffline starts the app with one camera that sends nothing, and returns the address of its shapes' screen.
func launchOffline(t *testing.T, shapes ...store.Shape) (r running, screen string) {
	t.Helper()
	o := optionsFor(t)
	c, _ := rtpCamera(t, "Street", shapes...)
	fillFolder(t, o.data, c)
	return launch(t, o), "/?view=shapes&camera=" + c.ID
}

var drawnLongAgo = time.Date(2025, time.October, 1, 12, 0, 0, 0, time.UTC)

// lineAcross is one that people in the street's clip cross.
func lineAcross(name string) store.Shape {
	return store.Shape{ID: store.NewID(), Kind: store.Line, Since: drawnLongAgo, Drawing: store.Drawing{
		Name:       name,
		Points:     [][]float64{{0.6, 0.1}, {0.6, 0.95}},
		Directions: buffers.Directions{Left: "in", Right: "out"},
	}}
}

// zoneOverPath is one that people in the street's clip are always in.
func zoneOverPath(name string) store.Shape {
	return store.Shape{ID: store.NewID(), Kind: store.Zone, Since: drawnLongAgo, Drawing: store.Drawing{
		Name:   name,
		Points: [][]float64{{0.1, 0.25}, {0.35, 0.15}, {0.95, 0.2}, {0.95, 0.85}, {0.2, 0.6}},
	}}
}

// pastEvents adds crossings of a camera's first shape, a minute apart, up to a time. Every third is a car's.
func pastEvents(c store.Camera, newest time.Time, count int) func(*store.Store) {
	return func(s *store.Store) {
		for i := range count {
			e := store.Event{ID: store.NewID(), Camera: c.ID, Time: newest.Add(-time.Duration(i) * time.Minute)}
			e.Type, e.Label, e.Direction = store.Cross, []string{"car", "person", "person"}[i%3], "left"
			e.Shape, e.Line, e.Points = c.Shapes[0].ID, c.Shapes[0].Name, c.Shapes[0].Points
			e.Clip = "deleted.mp4"
			s.AddEvents(e)
		}
	}
}

// pastHour adds an hour of counts to a camera's line and zone, of which the first few quarters were watched.
// In each, some people went in, one went out, and the zone held two on average.
func pastHour(s *store.Store, c store.Camera, start time.Time, quarters int, people int64) {
	watched := store.Quarter.Milliseconds()
	tallies := map[store.Kind]store.Tally{
		store.Line: {store.Left: people, store.Right: 1},
		store.Zone: {
			store.Entered: people, store.Stays: people, store.Stayed: people * 40_000, store.LongestStay: 95_000,
			store.Occupied: 2 * watched, store.Peak: 5,
		},
	}
	for quarter := range quarters {
		at := start.Add(time.Duration(quarter) * store.Quarter)
		for _, shape := range c.Shapes {
			s.Count(shape.ID, "person", at, tallies[shape.Kind])
			s.Count(shape.ID, store.AllLabels, at, tallies[shape.Kind])
			s.Count(shape.ID, store.AllLabels, at, store.Tally{store.Watched: watched})
		}
	}
}
