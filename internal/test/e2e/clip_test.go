//go:build linux && cgo

package e2e

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/internal/test/testenv"
)

const recordRed = " ! decodebin ! preprocess ! infer model=colours.onnx ! nms" +
	" ! clipsink on=red post-roll=1h location=clip.mp4 ! jsonsink"

// newRedDesk writes red.mp4: a minute at ten frames a second.
func newRedDesk(t *testing.T) desk {
	d := newDesk(t)
	d.writeDetector()
	d.tool("ffmpeg", "-v error -f lavfi -i color=red:s=64x48:r=10:d=60 -c:v libx264 -preset ultrafast -g 10 red.mp4")
	return d
}

// playable returns how many frames ffprobe decodes, and fails if it complains.
func (d desk) playable(name string) int {
	d.Helper()
	args := strings.Fields("-v warning -count_frames -show_entries stream=nb_read_frames -of csv=p=0")
	ffprobe := exec.Command(testenv.Tool(d, "ffprobe"), append(args, d.path(name))...)
	text, _ := ffprobe.CombinedOutput() // a failure is no number
	frames, err := strconv.Atoi(strings.TrimSpace(string(text)))
	d.must(err)
	return frames
}

func TestClipsOutlastSignals(t *testing.T) {
	d := newRedDesk(t)
	const line = "pipe-launch filesrc location=red.mp4 ! qtdemux ! identity sync=true" + recordRed
	p := d.command(line).start()
	p.untilWritten(&p.stdout, `"frame":13,`).signal(os.Interrupt).exits(0).
		prints(`"events":[{"type":"clip","file":"clip.mp4"}]`)
	if got, want := d.playable("clip.mp4"), len(d.results(p.stdout.String())); got != want {
		t.Errorf("after SIGINT the clip has %d frames of %d", got, want)
	}
	p = d.command(line).start()
	p.untilWritten(&p.stdout, `"frame":25,`).signal(os.Kill).exits(-1)
	if got, seen := d.playable("clip-2.mp4"), strings.Count(p.stdout.String(), "\n"); got < seen-10 {
		t.Errorf("after SIGKILL the clip has %d frames of %d", got, seen)
	}
}

func TestDetectionOutlastsAFullDisk(t *testing.T) {
	d := newRedDesk(t)
	p := d.command("pipe-launch filesrc location=red.mp4" + recordRed)
	p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 8 && exec "$@"`, "sh"}, p.Args...)
	p.exits(1, "a clip of filesrc0 is cut or missing", "file too large")
	kept, seen := d.playable("clip.mp4"), len(d.results(p.stdout.String()))
	if kept == 0 || kept >= 600 || seen != 600 {
		t.Errorf("of 600 frames, %d were kept and %d seen", kept, seen)
	}
}

func TestUnreadMessagesStopNoClip(t *testing.T) {
	d := newRedDesk(t)
	reader, writer, err := os.Pipe()
	d.must(err)
	defer reader.Close()
	defer writer.Close()
	go func() { _, _ = writer.Write(make([]byte, 1<<20)) }() // which fills the pipe, and ends with it
	p := d.command("pipe-launch -v filesrc location=red.mp4" + recordRed + " location=r.jsonl")
	p.Stderr = writer
	p.exits(0)
	if got := d.playable("clip.mp4"); got != 600 {
		t.Errorf("the clip has %d frames", got)
	}
}
