//go:build linux && cgo

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

func TestWhatIsInstalledTellsItsVersionAndCompletes(t *testing.T) {
	d := newDesk(t)
	output := func(folder, program string, args ...string) string {
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir = folder
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	output(testenv.Root(), "scripts/install", bin, d.path("a prefix"))
	for _, name := range []string{"pipe-fleet", "pipe-inspect", "pipe-launch", "pipe-model", "weft-camera"} {
		version := output(d.folder, "a prefix/bin/"+name, "--version")
		d.wantIn(version, strings.TrimPrefix(name, "weft-")+" version (devel)")
	}
	for _, script := range []string{
		"bash-completion/completions/pipe-launch",
		"zsh/site-functions/_pipe-launch",
		"fish/vendor_completions.d/pipe-launch.fish",
	} {
		d.wantIn(d.read("a prefix/share/"+script), "__complete")
	}
	d.command("pipe-launch __complete -q udpsrc ! rtph264d").exits(0).prints("rtph264depay")
	d.command("pipe-inspect __complete udp").exits(0).prints("udpsrc")
	d.command("pipe-model __complete pull yu").exits(0).prints("yunet")
}
