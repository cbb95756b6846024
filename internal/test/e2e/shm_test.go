//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weft/weft/pipeline"
)

func (d desk) totals(name string) (totals pipeline.Totals) {
	d.Helper()
	d.must(json.Unmarshal([]byte(d.read(name)), &totals))
	return totals
}

// descriptors returns how many of a kind a process has open.
func (p *process) descriptors(kind string) (n int) {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.Process.Pid))
	for _, fd := range open {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, kind) {
			n++
		}
	}
	return n
}

func (p *process) untilLines(n int) *process {
	p.desk.Helper()
	return p.until("wrote enough", func() bool { return strings.Count(p.stdout.String(), "\n") >= n })
}

func TestFullHDCrossesProcessesWithoutACopy(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.tool("ffmpeg", "-v error -f lavfi -i color=red:s=1920x1080,drawgrid=x=7 -vf hue=h=n"+
		" -frames 6 -c:v libx264 -preset ultrafast clip.mp4")
	writer := d.command("pipe-launch --stats w.json filesrc location=clip.mp4 ! decodebin" +
		" ! preprocess ! infer model=colours.onnx ! nms ! tee name=t" +
		" ! shmsink socket-path=s max-buffers=2 max-wait=1m  t. ! jsonsink  t. ! filesink location=w.yuv").start()
	reader := d.command("pipe-launch --stats r.json shmsrc socket-path=s timeout=0" +
		" ! tee name=t ! jsonsink  t. ! filesink location=r.yuv")
	reader.exits(0).prints(`"label":"red"`, `"width":1920`)
	writer.exits(0)
	if w, r := d.totals("w.json"), d.totals("r.json"); w.Copies+r.Copies+w.Dropped != 0 || r.Frames != 6 {
		t.Errorf("the writer counts %+v, and the reader %+v", w, r)
	}
	if writer.stdout.String() != reader.stdout.String() || d.read("w.yuv") != d.read("r.yuv") {
		t.Errorf("the pixels or the results differ:\n%s\n%s", &writer.stdout, &reader.stdout)
	}
}

const liveWriter = "videotestsrc is-live=true ! video/x-raw,width=64,height=48,framerate=200/1" +
	" ! tee name=t ! jsonsink  t. ! shmsink socket-path=s max-buffers=4"

func TestStalledAndKilledReadersLeaveNothingBehind(t *testing.T) {
	d := newDesk(t)
	writer := d.command("pipe-launch --stats w.json " + liveWriter).start().untilLines(1)
	if info, err := os.Stat(d.path("s")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v; error %v", info, err)
	}
	sockets := writer.descriptors("socket:")
	for range 3 {
		reader := d.command("pipe-launch shmsrc socket-path=s is-live=true ! jsonsink").
			start().untilLines(3).signal(syscall.SIGSTOP)
		writer.untilLines(strings.Count(writer.stdout.String(), "\n") + 30)
		reader.signal(syscall.SIGKILL).exits(-1)
		writer.until("closed the connection", func() bool { return writer.descriptors("socket:") == sockets })
	}
	writer.signal(syscall.SIGINT).exits(0, "dropped for it")
	if _, err := os.Lstat(d.path("s")); err == nil || d.totals("w.json").Dropped == 0 {
		t.Errorf("the socket is still there, or nothing was dropped: %+v", d.totals("w.json"))
	}
}

// With no queue, the writer's pool has only what its one reader may hold, and the frame that it is drawing.
func TestAKilledReadersFramesAreUsedAgain(t *testing.T) {
	d := newDesk(t)
	const held = 4
	writer := d.command(fmt.Sprint("pipe-launch videotestsrc ! video/x-raw,width=64,height=48"+
		" ! shmsink socket-path=s sync=true max-wait=0 max-buffers=", held)).start()
	for round := range 3 {
		reader := d.command("pipe-launch shmsrc socket-path=s timeout=0 ! jsonsink").start().untilLines(1)
		sockets := writer.descriptors("socket:")
		reader.signal(syscall.SIGSTOP)
		writer.until("warned", func() bool { return strings.Count(writer.stderr.String(), "dropped for it") > round })
		reader.signal(syscall.SIGKILL).exits(-1)
		writer.until("closed the connection", func() bool { return writer.descriptors("socket:") < sockets })
	}
	if frames := writer.descriptors("/memfd:weft"); frames < held || frames > 2*held {
		t.Errorf("the writer has %d frames", frames)
	}
	writer.signal(syscall.SIGINT).exits(0)
}

func TestAStalledReaderDoesNotHoldAFileBack(t *testing.T) {
	d := newDesk(t)
	writer := d.command("pipe-launch --stats w.json videotestsrc num-buffers=200" +
		" ! tee name=t ! jsonsink  t. ! shmsink socket-path=s max-wait=50ms").start()
	d.must(syscall.Mkfifo(d.path("pipe"), 0o600))
	pipe, err := os.OpenFile(d.path("pipe"), os.O_RDWR, 0) // which nobody reads
	d.must(err)
	defer pipe.Close()
	reader := d.command("pipe-launch shmsrc socket-path=s timeout=0 ! filesink location=pipe").start()
	if lines := len(d.results(writer.exits(0).stdout.String())); lines != 200 || d.totals("w.json").Dropped < 150 {
		t.Errorf("the other branch got %d frames; %+v", lines, d.totals("w.json"))
	}
	reader.signal(syscall.SIGKILL).exits(-1)
}

func TestAKilledWriterFailsItsReaderAndIsReplaced(t *testing.T) {
	d := newDesk(t)
	for range 2 {
		writer := d.command("pipe-launch " + liveWriter).start()
		reader := d.command("pipe-launch shmsrc socket-path=s timeout=0 ! jsonsink").start().untilLines(3)
		d.command("pipe-launch "+liveWriter).exits(1, "another writer is using s")
		writer.signal(syscall.SIGKILL).exits(-1)
		reader.exits(1, "the writer at s went away without ending its stream")
	}
}
