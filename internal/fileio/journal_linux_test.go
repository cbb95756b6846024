package fileio_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/fileio"
)

func TestAJournalIsALockAndLeavesNoTrace(t *testing.T) {
	name := filepath.Join(t.TempDir(), "new", "table")
	journal := must(fileio.OpenJournal(name))
	if _, err := fileio.OpenJournal(name); !errors.Is(err, fileio.ErrLocked) {
		t.Errorf("a second journal got %v", err)
	}
	must(0, journal.ReplaceFrom(0, []byte("head, long tail")))
	must(0, journal.ReplaceFrom(6, []byte("tail")))
	journal.Close()
	must(fileio.OpenJournal(name)).Close()
	if got := string(must(os.ReadFile(name))); got != "head, tail" {
		t.Errorf("the file has %q", got)
	}
	if files := must(os.ReadDir(filepath.Dir(name))); len(files) != 1 {
		t.Errorf("there are %v", files)
	}
}

func TestAFullDiskLeavesTheEndAsItWas(t *testing.T) {
	const room = 1 << 20
	name := filepath.Join(t.TempDir(), "table")
	journal := must(fileio.OpenJournal(name))
	defer journal.Close()
	whole := strings.Repeat("h", room-8) + "tail"
	must(0, journal.ReplaceFrom(0, []byte(whole)))

	var before syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: before.Max}))
	err := journal.ReplaceFrom(room-8, []byte("a tail that does not fit"))
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v", err)
	}
	if got := string(must(os.ReadFile(name))); got != whole {
		t.Errorf("the file ends with %q", got[room-10:])
	}
}

func TestAChangeThatWasCutOffIsRolledBack(t *testing.T) {
	name := filepath.Join(t.TempDir(), "table")
	rapid.Check(t, func(t *rapid.T) {
		const head = "head\n"
		before := rapid.StringMatching(`[a-c]{1,20}`).Draw(t, "before")
		after := rapid.StringMatching(`[a-c]{1,20}`).Draw(t, "after")
		written := rapid.IntRange(0, len(after)).Draw(t, "written")
		left := head + after[:written] + before[min(written, len(before)):]
		want := head + before
		if rapid.Bool().Draw(t, "someone has replaced the file since") {
			left = "another file"
			want = left
		}
		note := map[string]any{"Offset": len(head), "Before": []byte(before), "After": []byte(after)}
		must(0, os.WriteFile(fileio.DraftOf(name), must(json.Marshal(note)), 0o600))
		must(0, os.WriteFile(name, []byte(left), 0o600))

		must(fileio.OpenJournal(name)).Close()
		if got := string(must(os.ReadFile(name))); got != want {
			t.Fatalf("%q became %q, want %q", left, got, want)
		}
	})
}
