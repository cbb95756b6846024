//go:build linux && cgo

package pipefleet_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/test/testenv"
)

var clipEvent = regexp.MustCompile(`"type":"clip","file":"([^"]+)"`)

// wantClips checks that results have so many clip events, and that each names a file of the batch's.
func (s site) wantClips(results string, count int) {
	s.Helper()
	events := clipEvent.FindAllStringSubmatch(s.read(results), -1)
	if len(events) != count {
		s.Errorf("%s has the clip events %q, want %d", results, events, count)
	}
	for _, event := range events {
		info, err := os.Stat(event[1])
		if err != nil || info.Size() == 0 || !strings.HasPrefix(event[1], s.path("out")) {
			s.Errorf("%s names %s, but the outputs are %q", results, event[1], s.outputs())
		}
	}
}

// clipLine makes a.mp4, and returns the start of a line that finds something in each of its frames.
func (s site) clipLine() string {
	s.ffmpeg("-f", "lavfi", "-i", "testsrc=size=64x64:rate=2", "-t", "3", "-g", "2", "-pix_fmt", "yuv420p", "a.mp4")
	return "filesrc location={input} ! decodebin ! preprocess ! infer model=" +
		testenv.Shared(s, "models/fastestdet.onnx") + " ! nms threshold=0 ! clipsink "
}

func TestABatchsClipEventsNameTheFinalPaths(t *testing.T) {
	s := newSite(t)
	s.worker("w", 1)
	line := s.clipLine() + "location={output}/{time}.mp4 ! jsonsink location={output}.jsonl"
	s.batch(line, "a.mp4").exits(0)
	s.wantClips("out/a.mp4.jsonl", 1)

	// As if a worker had died between the two outputs. The clip now gets another name.
	s.must(os.Remove(s.path("out/a.mp4.jsonl")))
	s.batch(strings.Replace(line, "{time}", "again-{time}", 1), "a.mp4").exits(0)
	s.wantClips("out/a.mp4.jsonl", 1)
}

func TestACutClipFailsItsFile(t *testing.T) {
	s := newSite(t)
	line := s.clipLine() + "location={output}/{time}.mp4"
	w := s.worker("w", 1)
	const largestFile = 1500 // bytes: enough for the log, and for the start of a clip
	s.must(unix.Prlimit(w.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: largestFile, Max: largestFile}, nil))
	s.batch(line, "a.mp4").exits(1, "0 done, 1 failed", "file too large")
	if s.outputs() != nil {
		t.Errorf("it left %q", s.outputs())
	}
}
