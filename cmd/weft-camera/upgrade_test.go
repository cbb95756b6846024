package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
)

// writeReleased writes a file as the first release did.
func writeReleased(t *testing.T, path string, items []object) []byte {
	t.Helper()
	text, _ := json.MarshalIndent(object{"version": 1, "items": items}, "", "\t")
	must(t, os.WriteFile(path, text, 0o600))
	return text
}

func TestAKillInMidMigrationLosesNothing(t *testing.T) {
	t.Parallel()
	o := optionsFor(t)
	var events []object
	for i := range 1000 {
		at := time.Date(2020, 1, 2, 8, 0, 0, 1, time.FixedZone("", 3600)).Add(-time.Duration(i/2) * time.Minute)
		events = append(events, object{
			"id": store.NewID(), "camera": "a", "time": at, "type": "cross", "line": fmt.Sprint("line ", i%2),
			"direction": "left", "track": i + 1, "label": "person", "offset": 1.5,
		})
	}
	line := shape{"line 0", acrossStreet} // and the other has been deleted
	cameras := []object{{"id": "a", "name": "Door", "source": silentCamera(t), "lines": []shape{line}}}
	writeReleased(t, filepath.Join(o.data, "settings.json"), cameras)
	saved := writeReleased(t, filepath.Join(o.data, "events.json"), events)

	// Each of these is killed as soon as it has begun to write the database, unless that is done by then.
	for range 3 {
		command := commandFor(o)
		must(t, command.Start())
		for end := time.Now().Add(time.Minute); time.Now().Before(end); {
			if made, _ := filepath.Glob(filepath.Join(o.data, "camera.db*")); made != nil {
				break
			}
		}
		must(t, command.Process.Kill())
		_ = command.Wait() // it was killed
	}

	var want struct{ Items []object }
	must(t, json.Unmarshal(saved, &want))
	got := get[object](launch(t, o), "events?limit=1000")
	if len(got) != len(want.Items) {
		t.Fatalf("there are %d events", len(got))
	}
	for i, e := range want.Items {
		for key, value := range e {
			if !reflect.DeepEqual(got[i][key], value) {
				t.Fatalf("event %d was %v, and is %v", i, e, got[i])
			}
		}
	}
}
