package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/testenv"
)

// A smallDisk is a file system of 8 MB, which only one app has.
type smallDisk struct {
	running
	path string // by which the test reaches it
}

// spawnOnFullDisk starts the app on a copy of its data folder, on a disk that is full.
func spawnOnFullDisk(t *testing.T, o options) smallDisk {
	t.Helper()
	const script = `mount -t tmpfs -o size=8m none "$0" && cp -a "$1"/. "$0" && shift &&
		{ cat /dev/zero >"$0/filler" 2>/dev/null; exec "$@"; }`
	original := o.data
	o.data = t.TempDir()
	unshare := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", script, o.data, original}
	if exec.Command(unshare[0], append(unshare[1:], "true")...).Run() != nil {
		t.Skip("this system lets no process mount a file system of its own")
	}
	r := spawn(t, o, unshare...)
	return smallDisk{r, fmt.Sprintf("/proc/%d/root%s", r.pid, o.data)}
}

func (r running) awaitFullDisk() {
	r.Helper()
	r.await("the page to tell of it", func() bool { return strings.Contains(r.problems(), "The disk is full") })
}

func TestOnAFullDiskCountingGoesOnAndIsSavedLater(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, street(t, "3"))
	r := launch(t, o)
	door := r.draw(r.camera().ID, "line", "door", acrossStreet)
	r.stop()

	disk := spawnOnFullDisk(t, o)
	r = disk.running
	disk.awaitFullDisk()
	before, full := crossingsOf(r.camera()), time.Now()
	r.await("a few crossings", func() bool { return crossingsOf(r.camera()) > before+2 })
	r.refused("PATCH", door, object{"name": "gate"}, http.StatusInsufficientStorage, "disk is full")
	if c := r.camera(); c.State != live || c.Lines[0].Name != "door" {
		t.Errorf("the camera is %+v", c)
	}

	crossed := crossingsOf(r.camera())
	must(t, os.Remove(filepath.Join(disk.path, "filler")))
	r.await("the crossings to be saved", func() bool {
		total := r.recently("shape=door").Total
		return int(total.Left+total.Right) >= crossed
	})
	events := get[event](r, "events?limit=1000&type=cross&from="+full.Format(time.RFC3339Nano))
	if first := events[len(events)-1]; !first.Unsaved || first.ClipState == clipDeleted {
		t.Errorf("the first event on the full disk is %+v", first)
	}
	r.change("PATCH", door, object{"name": "gate"})
	r.await("zones to save who is inside again", func() bool {
		visits, _ := os.ReadFile(filepath.Join(disk.path, "cameras", r.camera().ID, "visits.state"))
		return strings.Contains(string(visits), `"crossings"`)
	})
}

func TestAReleasedFolderOpensOnAFullDisk(t *testing.T) {
	t.Parallel()
	o := optionsFor(t, street(t, "1"))
	must(t, os.CopyFS(o.data, os.DirFS(filepath.Join(testenv.Root(), "api/fixtures/camera"))))
	disk := spawnOnFullDisk(t, o)
	disk.awaitFullDisk()
	disk.await("someone to appear", func() bool {
		return len(get[event](disk.running, "events?limit=1&type=appear")) > 0
	})
	disk.refused("PATCH", "cameras/"+disk.camera().ID, object{"name": "Hall"}, http.StatusInsufficientStorage, "full")
	database := filepath.Join(disk.path, "camera.db")
	if _, err := os.Stat(database); err == nil {
		t.Error("there is a database")
	}

	must(t, os.Remove(filepath.Join(disk.path, "filler")))
	disk.await("the database", func() bool {
		_, err := os.Stat(database)
		return err == nil
	})
	cameras, old := get[status](disk.running, "cameras"), get[event](disk.running, "events?limit=9&type=enter")
	if len(cameras) != 2 || len(old) != 1 {
		t.Errorf("there are %d cameras, and %d old events", len(cameras), len(old))
	}
}

func TestLoweringALimitMakesRoomOnAFullDisk(t *testing.T) {
	t.Parallel()
	o, cameras := folderOfTenDays(t)
	disk := spawnOnFullDisk(t, o)
	disk.awaitFullDisk()
	disk.change("PATCH", "settings", object{"keep_days": 1})
	disk.change("DELETE", "cameras/"+cameras[0].ID, nil)
	disk.await("all to be well", func() bool {
		return disk.problems() == "" && len(get[event](disk.running, "events?limit=9")) == 1
	})
}
