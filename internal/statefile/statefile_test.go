package statefile_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/weft/weft/internal/statefile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(ctx context.Context, name string) (*statefile.File[int], error) {
	return statefile.Open[int](ctx, name, slog.New(slog.DiscardHandler))
}

// increase adds one to the state of the source "door", and returns the sum.
func increase(ctx context.Context, t *testing.T, name string) int {
	t.Helper()
	f, err := open(ctx, name)
	must(t, err)
	f.Put("door", f.Get("door")+1)
	must(t, f.Close())
	return f.Get("door")
}

func TestAFileIsContinuedThroughALink(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("real", nil, 0o600))
	if err := os.Symlink("real", "link"); err != nil {
		t.Skip("this system has no links: ", err)
	}
	increase(t.Context(), t, "link")
	if got := increase(t.Context(), t, "real"); got != 2 {
		t.Errorf("got %d", got)
	}
	if info, err := os.Stat("real"); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("it is now %v, %v", info, err)
	}
	must(t, os.Remove("real"))
	if _, err := open(t.Context(), "link"); err == nil || !strings.Contains(err.Error(), "leads nowhere") {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotBeReadIsRefusedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		`{"lines": []}`:                      "no state file",
		`[1]`:                                "no state file",
		"{\n\"weft_state\": 1,":              "line 2",
		`{"weft_state": 2, "sources": []}`:   "a later Weft",
		`{"weft_state": 1, "sources": true}`: "sources cannot be a JSON bool",
	} {
		name := filepath.Join(t.TempDir(), "state")
		must(t, os.WriteFile(name, []byte(text), 0o600))
		_, err := open(t.Context(), name)
		if after, _ := os.ReadFile(name); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%s gave %v, and became %s", text, err, after)
		}
	}
	for _, name := range []string{t.TempDir(), filepath.Join(t.TempDir(), "misspelt", "state"), "-"} {
		if _, err := open(t.Context(), name); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestOnlyTheSamePipelineTakesOverAnOpenFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "state")
	inFleet := func(pipeline string) context.Context {
		return statefile.WithCarrier(t.Context(), statefile.NewCarrier(pipeline, nil))
	}
	frozen, err := open(inFleet("shop"), name)
	must(t, err)
	defer frozen.Close()
	for _, ctx := range []context.Context{t.Context(), inFleet("yard")} {
		if _, err := open(ctx, name); err == nil || !strings.Contains(err.Error(), "another pipeline") {
			t.Errorf("got %v", err)
		}
	}
	increase(inFleet("shop"), t, name)
}

func TestTheLaterOfDiskAndCarrierIsTaken(t *testing.T) {
	workers := []string{t.TempDir(), t.TempDir()}
	var copies statefile.Copies
	// The last heartbeat of the fourth run is lost, but the fifth is on the same disk.
	for run, worker := range []int{0, 1, 0, 1, 1} {
		t.Chdir(workers[worker])
		carrier := statefile.NewCarrier("shop", copies)
		if got := increase(statefile.WithCarrier(t.Context(), carrier), t, "state"); got != run+1 {
			t.Fatalf("run %d came to %d", run+1, got)
		}
		if run != 3 {
			copies = carrier.Copies()
		}
	}
}

func TestWritingIsTriedAgainAndItsFailureIsReported(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "disk")
	name := filepath.Join(folder, "state")
	must(t, os.Mkdir(folder, 0o700))
	warned := make(signalWriter, 2)
	f, err := statefile.Open[int](t.Context(), name, slog.New(slog.NewTextHandler(warned, nil)))
	must(t, err)
	must(t, os.RemoveAll(folder))
	f.Put("door", 41)
	<-warned
	must(t, os.Mkdir(folder, 0o700))
	for text := []byte(nil); !strings.Contains(string(text), "41"); text, _ = os.ReadFile(name) {
		time.Sleep(10 * time.Millisecond)
	}
	must(t, os.RemoveAll(folder))
	f.Put("door", 42)
	if err := f.Close(); err == nil || !strings.Contains(err.Error(), "cannot write "+name) {
		t.Errorf("got %v", err)
	}
}

// A signalWriter gets a value for each write.
type signalWriter chan struct{}

func (w signalWriter) Write(text []byte) (int, error) {
	w <- struct{}{}
	return len(text), nil
}
