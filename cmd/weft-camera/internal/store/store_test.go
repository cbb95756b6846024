package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/internal/test/testenv"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder string) *store.Store {
	t.Helper()
	s, err := store.Open(folder)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func cameraWithLine(name string) store.Camera {
	c := store.NewCamera(name, nil)
	drawing := store.Drawing{Name: "door", Points: [][]float64{{0, 0.5}, {1, 0.5}}}
	return c.WithShape(store.Shape{ID: store.NewID(), Kind: store.Line, Since: noon, Drawing: drawing})
}

// cross counts one crossing of a camera's line, with its event.
func cross(s *store.Store, c store.Camera, at time.Time) {
	s.Count(c.Shapes[0].ID, store.AllLabels, at, store.Tally{store.Left: 1})
	s.AddEvents(store.Event{ID: store.NewID(), Camera: c.ID, Time: at, Event: buffers.Event{Type: store.Cross}})
}

func TestAllIsThereAfterARestart(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a b?c#d%20e'") // none of which is SQLite's to read
	s := open(t, folder)
	door, yard := cameraWithLine("Door"), cameraWithLine("Yard")
	for _, c := range []store.Camera{door, yard, door} {
		must(t, s.SaveCamera(c))
		cross(s, c, noon)
	}
	must(t, s.Flush())
	if _, err := store.Open(folder); err == nil || !strings.Contains(err.Error(), "another copy") {
		t.Errorf("a second copy gives %v", err)
	}
	s.Close()

	s = open(t, folder)
	cameras, err := s.Cameras()
	if err != nil || !reflect.DeepEqual(cameras, []store.Camera{door, yard}) {
		t.Errorf("the cameras are %+v: %v", cameras, err)
	}
	events, err := s.Events(store.Filter{}, 10)
	if total := s.Totals(door.Shapes[0].ID)[store.AllLabels]; err != nil || len(events) != 3 || total.Left != 2 {
		t.Errorf("there are %d events, and %v crossings: %v", len(events), total, err)
	}
	if info, err := os.Stat(filepath.Join(folder, "camera.db")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v: %v", info, err)
	}
}

func TestARemovedCameraLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	s := open(t, folder)
	door, yard := cameraWithLine("Door"), cameraWithLine("Yard")
	door.Password = "hunter-2024"
	for _, c := range []store.Camera{door, yard} {
		must(t, s.SaveCamera(c))
		for range 600 {
			cross(s, c, noon)
		}
	}
	must(t, s.Flush())
	cross(s, door, noon) // which still waits
	must(t, s.RemoveCamera(door))
	must(t, s.Flush())

	file, err := os.ReadFile(filepath.Join(folder, "camera.db"))
	must(t, err)
	for _, trace := range []string{door.ID, door.Password, door.Shapes[0].ID} {
		if strings.Contains(string(file), trace) {
			t.Errorf("%s is still in the file", trace)
		}
	}
	if events, err := s.Events(store.Filter{}, 1000); err != nil || len(events) != 600 {
		t.Errorf("the other camera has %d events: %v", len(events), err)
	}
}

func TestOldEventsGoAndTheirCountsStay(t *testing.T) {
	s := open(t, t.TempDir())
	busy, quiet := cameraWithLine("Busy"), cameraWithLine("Quiet")
	cross(s, quiet, noon)
	for minute := range 2000 {
		cross(s, busy, noon.Add(time.Duration(minute)*time.Minute))
	}
	must(t, s.Flush())
	must(t, s.DeleteEvents(t.Context(), busy.ID, noon.Add(1990*time.Minute)))
	events, err := s.Events(store.Filter{}, 1000)
	if err != nil || len(events) != 11 || events[10].Camera != quiet.ID {
		t.Errorf("%d events are left: %v", len(events), err)
	}
	tallies, err := s.Tallies(busy.Shapes[0].ID, store.AllLabels, []time.Time{noon, noon.AddDate(0, 0, 2)})
	if err != nil || tallies[0][store.Left] != 2000 {
		t.Errorf("the counts are %v: %v", tallies, err)
	}
}

func TestADatabaseThatCannotBeReadIsLeftUntouched(t *testing.T) {
	for want, spoil := range map[string]func(path string) error{
		"cannot be read": func(path string) error { return os.WriteFile(path, []byte("not SQLite"), 0o600) },
		"has no version": func(path string) error { return os.Truncate(path, 0) },
		"format version 99": func(path string) error {
			db, err := sql.Open("sqlite", path)
			must(t, err)
			defer db.Close()
			_, err = db.Exec("PRAGMA user_version = 99")
			return err
		},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, "camera.db")
		open(t, folder).Close()
		must(t, spoil(path))
		before, _ := os.ReadFile(path)
		_, err := store.Open(folder)
		after, _ := os.ReadFile(path)
		if err == nil || !strings.Contains(err.Error(), want) || string(before) != string(after) {
			t.Errorf("got %v, want %q and the same file", err, want)
		}
	}
}

func TestTheFirstDatabaseStillOpens(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(filepath.Join(testenv.Root(), "api/fixtures/camera-2"))))
	s := open(t, folder)
	settings, settingsErr := s.Settings()
	cameras, camerasErr := s.Cameras()
	events, eventsErr := s.Events(store.Filter{Shape: "door", Label: "person"}, 9)
	hall, hallErr := s.Tallies("hall", "person", []time.Time{noon, noon.Add(store.Quarter)})
	must(t, errors.Join(settingsErr, camerasErr, eventsErr, hallErr))

	c, e := cameras[0], events[0]
	door, mask := c.ShapesOf(store.Line)[0], c.ShapesOf(store.Mask)[0]
	got := fmt.Sprintln(settings.KeepDays, settings.MQTT.URL, c.Name, c.Connection, c.AlertName, c.Paused) +
		fmt.Sprintln(door.Name, door.Directions, door.OneWay, mask.Points, c.Shapes[1].IsDeleted()) +
		fmt.Sprintln(e.ID, e.Time.Equal(noon), e.Box, e.Clip, e.ClipAt, s.Totals("door")["person"])
	const want = `0 mqtt://127.0.0.1 Front door {rtsp://127.0.0.1:1/stream admin hush } front-door true
Door {out in} right [[0 0] [0.2 0] [0.2 0.2]] true
i2kjmzeedwt3 true {1 2 3 4} 2030-01-02_12-00-00.mp4 2.5 {3 500}
`
	wantHall := store.Tally{
		store.Watched: 7000, store.Entered: 1, store.Stays: 2, store.Stayed: 3000, store.Occupied: 4000,
		store.LongestStay: 2500, store.Peak: 6,
	}
	if got != want || hall[0] != wantHall {
		t.Errorf("it has\n%s%v", got, hall)
	}
}
