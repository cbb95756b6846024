package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/internal/test/testenv"
)

func releasedFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(filepath.Join(testenv.Root(), "api/fixtures/camera"))))
	return folder
}

func TestAReleasedFolderIsReadOnceAndKeepsAllForEver(t *testing.T) {
	folder := releasedFolder(t)
	for _, name := range []string{"camera.db.partial", "camera.db.partial-journal"} { // as a kill leaves them
		must(t, os.WriteFile(filepath.Join(folder, name), []byte("SQLite format 3\x00 and no more"), 0o600))
	}
	s := open(t, folder)
	settings, err := s.Settings()
	if err != nil || settings.KeepDays != 0 || !settings.HasHadCamera {
		t.Errorf("the settings are %+v: %v", settings, err)
	}
	cameras, err := s.Cameras()
	must(t, err)
	hall := cameras[0].ShapesOf(store.Zone)[0]
	events, err := s.Events(store.Filter{Shape: hall.ID}, 10)
	if err != nil || len(events) != 1 || events[0].Zone != hall.Name || len(cameras[0].Shapes) != 2 {
		t.Errorf("the events are %+v, of %+v: %v", events, cameras, err)
	}
	must(t, s.RemoveCamera(cameras[0]))
	s.Close()

	if cameras, err := open(t, folder).Cameras(); err != nil || len(cameras) != 0 {
		t.Errorf("the cameras are then %+v: %v", cameras, err)
	}
	for _, name := range []string{"settings.json", "events.json"} {
		before, _ := os.ReadFile(filepath.Join(testenv.Root(), "api/fixtures/camera", name))
		if after, err := os.ReadFile(filepath.Join(folder, name)); err != nil || string(after) != string(before) {
			t.Errorf("%s has changed: %v", name, err)
		}
	}
}

func TestANewFolderKeepsEventsForAMonth(t *testing.T) {
	settings, err := open(t, t.TempDir()).Settings()
	if err != nil || settings.KeepDays != 30 || settings.HasHadCamera {
		t.Errorf("the settings are %+v: %v", settings, err)
	}
}

func TestReleasedFilesThatCannotBeReadStopTheMigration(t *testing.T) {
	for _, name := range []string{"settings.json", "events.json"} {
		for text, want := range map[string]string{
			`{"version":2,"items":{}}`:                "format version 2",
			`{"version":1,"it`:                        "damaged",
			`{"version":1,"items":[{"id":"../../"}]}`: "damaged",
		} {
			folder := releasedFolder(t)
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
			_, err := store.Open(folder)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s as %s gives %v", name, text, err)
			}
			if made, _ := filepath.Glob(filepath.Join(folder, "camera.db*")); made != nil {
				t.Errorf("it has made %s, so the mended file would not be read", made)
			}
		}
	}
}
