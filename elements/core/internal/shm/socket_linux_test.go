package shm

import (
	"os"
	"testing"
)

// A plain file may take the path after listen has checked it, and refuses a connection as a stale socket does.
func TestRemoveStaleKeepsAPlainFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const contents = "not a socket"
	must(t, os.WriteFile(path, []byte(contents), 0o600))

	wantError(t, removeStale(path), "is not a socket")

	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != contents {
		t.Errorf("the file holds %q, want %q", got, contents)
	}
}
