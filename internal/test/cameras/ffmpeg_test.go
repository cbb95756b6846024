//go:build cgo

package cameras_test

import (
	"bytes"
	"context"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/mockcamera"
)

// ffmpegSlots limits how many run at once, since each takes much CPU to start.
var ffmpegSlots = make(chan struct{}, 3*runtime.GOMAXPROCS(0))

// runFFmpeg returns the MD5 of each frame that ffmpeg decodes from an input, and its complaints.
func runFFmpeg(ctx context.Context, stdin []byte, frames int, input ...string) (hashes []string, log string) {
	ffmpegSlots <- struct{}{}
	defer func() { <-ffmpegSlots }()
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	arguments := slices.Concat(
		strings.Fields("-v error -nostdin -threads 1 -analyzeduration 500000 -fpsprobesize 0"),
		input,
		strings.Fields("-map 0:v:0 -fps_mode passthrough -autoscale 0 -flush_packets 1 -f framemd5"),
		[]string{"-frames:v", strconv.Itoa(frames), "-"},
	)
	ffmpeg := exec.CommandContext(ctx, "ffmpeg", arguments...)
	var complaints bytes.Buffer
	ffmpeg.Stdin = bytes.NewReader(stdin)
	ffmpeg.Stderr = &complaints
	output, _ := ffmpeg.Output() // the frames that it got before it failed count too
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); !strings.HasPrefix(line, "#") {
			hashes = append(hashes, fields[len(fields)-1])
		}
	}
	return hashes, complaints.String()
}

// playWithFFmpeg returns the numbers of the frames that ffmpeg gets from a camera of its own.
func playWithFFmpeg(t *testing.T, s scenario) (frames []int, log string) {
	t.Helper()
	camera := s.start(t)
	input := []string{"-timeout", "10000000"}
	if s.protocol == mockcamera.RTSP && s.rtspTransport() == "udp+tcp" {
		input = []string{"-timeout", "3000000"} // after which it falls back to TCP
	} else if s.protocol == mockcamera.RTSP {
		input = append(input, "-rtsp_transport", s.rtspTransport())
	}
	input = append(input, "-i", camera.URLWithLogin())
	hashes, log := runFFmpeg(t.Context(), nil, s.frames(), input...)
	return frameNumbers(clipHashes(t, camera.Clip()), hashes), log
}

// decodedClips holds a func() []string for each *mockcamera.Clip.
var decodedClips sync.Map

// clipHashes returns the MD5 of each frame of a clip.
func clipHashes(t *testing.T, clip *mockcamera.Clip) []string {
	t.Helper()
	decode, _ := decodedClips.LoadOrStore(clip, sync.OnceValue(func() []string {
		hashes, _ := runFFmpeg(t.Context(), clip.File, clip.Len(), "-f", clip.Format, "-i", "pipe:")
		return hashes
	}))
	hashes := decode.(func() []string)()
	if len(hashes) != clip.Len() {
		t.Fatalf("ffmpeg decoded %d frames of the %s clip", len(hashes), clip.Format)
	}
	return hashes
}

// TestFFmpegVerdicts shows that the cameras are ones that can be played. Other versions of FFmpeg differ a little.
func TestFFmpegVerdicts(t *testing.T) {
	if !*verdicts {
		t.Skip("it needs -verdicts")
	}
	t.Parallel()
	forEachQuirk(t, func(t *testing.T, protocol mockcamera.Protocol, q mockcamera.Quirk) {
		if q.NotForFFmpeg {
			t.Skip("ffmpeg would turn to an address that the camera does not hold")
		}
		failed := false
		for name, s := range variants(protocol, q) {
			got, log := playWithFFmpeg(t, s)
			if missed := missing(s.required(), got); len(missed) > 0 {
				failed = true
				t.Logf("%s: ffmpeg missed %d frames from %d on: %.300s", name, len(missed), missed[0], log)
			}
		}
		if expected := q.FFmpegFails&protocol != 0; failed != expected {
			t.Errorf("ffmpeg failed: %v; the table says: %v", failed, expected)
		}
	})
}
