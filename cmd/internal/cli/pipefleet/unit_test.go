//go:build linux && cgo

package pipefleet_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

// onPage returns the first group of a pattern's first match in the fleet's page.
func (s site) onPage(pattern string) string {
	s.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs/fleet.md"))
	s.must(err)
	match := regexp.MustCompile(pattern).FindSubmatch(page)
	if match == nil {
		s.Fatalf("the page has no %s", pattern)
	}
	return string(match[1])
}

func TestThePagesExamplesWriteWhereItsUnitCan(t *testing.T) {
	s := newSite(t)
	writable := s.onPage(`(?m)^ReadWritePaths=(.*)`)
	if made := s.onPage(`install -d -o weft -g weft -m 2775 (\S+)`); made != writable {
		t.Errorf("the page makes %s, and the unit writes in %s", made, writable)
	}
	results := s.onPage(`jsonsink location=(/[^"]+)`)
	batchFolder := s.onPage("```sh\ncd (\\S+).*\npipe-fleet batch")
	for _, name := range []string{results, batchFolder} {
		if !strings.HasPrefix(name, writable) {
			t.Errorf("an example writes %s", name)
		}
	}
	s.write("fleet.json", s.onPage("(?s)```json\n(.*?)```"))
	s.fleet("apply", "fleet.json").exits(0)
}

// The worker is another user, as under the unit, and the submitter has the usual umask.
func TestAWorkerOfAnotherUserCanWriteTheOutputs(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can run a worker as another user")
	}
	const weft = 65534
	s := newSite(t)
	s.must(os.Chmod(filepath.Dir(s.folder), 0o755))
	s.must(cmp.Or(os.Chown(s.folder, weft, weft), os.Chmod(s.folder, 0o775|os.ModeSetgid)))
	worker := s.fleet("worker", "--slots", "1")
	s.must(exec.Command("cp", worker.Path, s.path("pipe-fleet")).Run()) // it may lie in a private folder
	worker.Path = s.path("pipe-fleet")
	worker.SysProcAttr.Credential = &syscall.Credential{Uid: weft, Gid: weft}
	worker.start()
	s.write("june/1", "x")
	s.fleet("batch", "--out", "results/new", "filesrc location={input} ! filesink location={output}", "june/1").exits(0)
}
