//go:build linux && cgo

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const threeFrames = " videotestsrc num-buffers=3 ! jsonsink"

func TestWaysToWriteALine(t *testing.T) {
	d := newDesk(t)
	d.write("line.txt", "\xef\xbb\xbf# three frames\r\nvideotestsrc num-buffers=3 # no more\r\n  ! jsonsink\r\n")
	each(d, map[string][]string{
		"many arguments": {"pipe-launch" + threeFrames},
		"one argument":   {"pipe-launch", threeFrames},
		"flags before":   {"pipe-launch -e --no-fuse" + threeFrames},
		"flags after":    {"pipe-launch" + threeFrames + " -e"},
		"spaced caps":    {"pipe-launch videotestsrc num-buffers=3 !", "video/x-raw, width=(int)320", "!", "jsonsink"},
		"file":           {"pipe-launch -f line.txt"},
	}, func(d desk, args []string) {
		p := d.command(args[0], args[1:]...).exits(0, "pipe-launch: 3 frames in ")
		if all := d.results(p.stdout.String()); len(all) != 3 || all[2].Frame != 2 || all[2].Source != "videotestsrc0" {
			d.Errorf("got %+v", all)
		}
	})
}

func TestHowMuchIsSaid(t *testing.T) {
	d := newDesk(t)
	if said := d.command("pipe-launch -q" + threeFrames).exits(0).stderr.String(); said != "" {
		t.Errorf("-q said %q", said)
	}
	said := d.command("pipe-launch" + threeFrames).exits(0).stderr.String()
	if strings.Count(said, "\n") != 1 || strings.Contains(said, "\r") {
		t.Errorf("more than a summary: %q", said)
	}
	d.command("pipe-launch -v"+threeFrames).exits(0, "from=videotestsrc0 to=jsonsink0", "width=320")
	d.command("pipe-launch -q filesrc location=absent ! fakesink").exits(1, "absent")
}

func TestVariablesStayWithinOneValue(t *testing.T) {
	d := newDesk(t)
	d.write("line.txt", `videotestsrc num-buffers=1 ! jsonsink location=${OUT} # not ${UNSET}`)
	for _, name := range []string{
		"a ! filesink location=b", `c" name="d`, `e' f`, `g\`, "h\n# i", "${OUT} $(j) `k`", " l=m ", "猫, (n)",
	} {
		p := d.command("pipe-launch -f line.txt")
		p.Env = append(p.Env, "OUT="+name)
		p.exits(0)
		if all := d.results(d.read(name)); len(all) != 1 {
			t.Errorf("%q holds %+v", name, all)
		}
		d.must(os.Remove(d.path(name)))
	}
	if left, _ := os.ReadDir(d.folder); len(left) != 1 {
		t.Errorf("other files were written: %v", left)
	}
}

func TestStats(t *testing.T) {
	d := newDesk(t)
	d.command("pipe-launch --stats stats.json" + threeFrames).exits(0)
	var fields map[string]any
	d.must(json.Unmarshal([]byte(d.read("stats.json")), &fields))
	const want = "[copies downloads dropped elements frame_downloads frame_uploads frames " +
		"latency_ms packets_lost reconnects sources uploads]"
	if got := fmt.Sprint(slices.Sorted(maps.Keys(fields))); got != want {
		t.Errorf("the keys are %s, want %s", got, want)
	}
	if s := d.stats(); s.Frames != 3 || s.Sources["videotestsrc0"].Frames != 3 || s.Elements["jsonsink0"].Buffers != 3 {
		t.Errorf("got %+v", s)
	}

	d.command("pipe-launch --stats stats.json filesrc location=absent ! fakesink").exits(1)
	if s := d.stats(); s.Frames != 0 || len(s.Sources) != 1 {
		t.Errorf("after a failure, got %+v", s)
	}

	for _, flag := range []string{"--stats", "--dot"} {
		p := d.command("pipe-launch"+threeFrames, flag, "absent/file").exits(1, flag+": open absent/file")
		if p.stdout.has("frame") {
			t.Errorf("it ran, though %s could not be written", flag)
		}
		d.command("pipe-launch"+threeFrames, flag, "/dev/full").exits(1, flag, "no space left")
	}
}

func TestExplain(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	const line = " videotestsrc is-live=true" + detect + " location=results.jsonl"
	d.command("pipe-launch --explain --dot plan.dot"+line).exits(0).
		prints("thread 1 videotestsrc0 (live)", "width=320", "thread 2 queue0 (added", "nms0 (fused with preprocess0)")
	d.wantIn(d.read("plan.dot"), "digraph", `"infer0" -> "nms0"`)
	if _, err := os.Stat(d.path("results.jsonl")); err == nil {
		t.Error("a sink was started")
	}
	if p := d.command("pipe-launch --explain --no-fuse" + line).exits(0).prints("nms0"); p.stdout.has("fused") {
		t.Errorf("--no-fuse gave:\n%s", &p.stdout)
	}
}

// onTerminal runs a process with its standard error, and perhaps its output, on a terminal. It returns all that was
// shown.
func (p *process) onTerminal(outputToo bool) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	p.desk.must(err)
	defer screen.Close()
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	p.desk.must(cmp.Or(err, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)))
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	p.desk.must(err)
	p.Stderr = terminal
	if outputToo {
		p.Stdout = terminal
	}
	p.start()
	terminal.Close()
	shown, _ := io.ReadAll(screen) // ends in an error, once the process has gone
	p.exits(0)
	return string(shown)
}

func TestStatusLine(t *testing.T) {
	d := newDesk(t)
	const line, erase = " videotestsrc num-buffers=45 ! identity sync=true ! jsonsink", "\r\x1b[K"
	shown := d.command("pipe-launch -v" + line).onTerminal(false)
	d.wantIn(shown, "% ", "fps", "\x1b[Kpipe-launch: 45 frames in")
	for drawn := range strings.SplitSeq(shown, erase) {
		if at := strings.Index(drawn, "fps"); at >= 0 && strings.Contains(drawn[at:], "pipe-launch:") {
			t.Errorf("a message was written over the status: %q", drawn)
		}
	}
	if shown := d.command("pipe-launch" + line).onTerminal(true); strings.Contains(shown, erase) {
		t.Errorf("a status was drawn among the results: %q", shown)
	}
}

func TestInspect(t *testing.T) {
	d := newDesk(t)
	d.command("pipe-inspect").exits(0).
		prints("core appsink", "libav avdec_av1", "output clipsink", "rtp h264parse", "vision classify")
	d.command("pipe-inspect udpsrc").exits(0).prints("udpsrc (rtp)", "Gives: ", "port", "to 65535; default ")
	d.command("pipe-inspect nms").exits(0).prints("Takes: ", "with a model's outputs", "threshold")
	d.command("pipe-inspect --devices").exits(0).prints("cpu")
	d.command("pipe-inspect udpsorc").exits(2, `pipe-inspect: unknown element "udpsorc"; did you mean "udpsrc"?`)
}
