//go:build cgo

package cameras_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/pipeline"
)

// streamedForms has FFmpeg's options for each container that both cameras and files come in.
var streamedForms = map[string]string{
	"a.ts":           "",
	"a.flv":          "",
	"live.mkv":       "-live 1",
	"fragmented.mp4": "-movflags frag_keyframe+empty_moov",
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// An export is served in pieces, with no length, at an address that does not look like a file's.
type export struct {
	contents    []byte
	pause       time.Duration // after each tenth
	burst       int           // how many tenths come first, with no pause
	disposition string
	breaksFirst bool // the first reply breaks off half way

	requests atomic.Int64
}

func (e *export) serve(t *testing.T) (uri string) {
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	return pipeline.Quote(server.URL + "/export?id=7")
}

func (e *export) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	isFirst := e.requests.Add(1) == 1
	w.Header().Set("Content-Disposition", e.disposition)
	for i, piece := range slices.Collect(slices.Chunk(e.contents, len(e.contents)/10+1)) {
		if e.breaksFirst && isFirst && i == 5 {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write(piece)
		_ = http.NewResponseController(w).Flush()
		if i >= e.burst {
			time.Sleep(e.pause)
		}
	}
}

func (e *export) expectReadOnce(t *testing.T, clip []string) {
	t.Helper()
	requests := int64(1)
	if e.breaksFirst {
		requests++
	}
	v := view(t, "uridecodebin uri="+e.serve(t))
	v.until("it ended", func() bool { return v.hasEnded() || e.requests.Load() > requests })
	if !v.hasEnded() || v.err != nil || !slices.Equal(v.hashes(), clip) {
		v.fail("it did not give each frame once, in %d requests", e.requests.Load())
	}
}

func (e *export) expectReadAgain(t *testing.T, properties string) {
	t.Helper()
	v := view(t, "uridecodebin uri="+e.serve(t)+" "+properties)
	v.until("it connected again", func() bool { return v.hasEnded() || e.requests.Load() > 1 && len(v.hashes()) > 0 })
	if v.hasEnded() {
		v.fail("it was taken for a file")
	}
}

func TestAStreamOfNoStatedLengthIsToldByItsPace(t *testing.T) {
	t.Parallel()
	for name, options := range streamedForms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, clip := makeClip(t, name, 25, strings.Fields(options)...)
			contents := readFile(t, path)
			(&export{contents: contents}).expectReadOnce(t, clip)
			(&export{contents: contents, pause: 100 * time.Millisecond}).expectReadAgain(t, "")
		})
	}
}

func TestALongExportNeedOnlyOutrunItsTimestamps(t *testing.T) {
	t.Parallel()
	for name, options := range streamedForms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The 100 frames play for 80 s.
			slowed := "-an -vf setpts=20*PTS -r 1.25 -g 2 -bf 0 -t 80 " + options
			path, clip := makeClip(t, name, 100, strings.Fields(slowed)...)
			(&export{contents: readFile(t, path), pause: 80 * time.Millisecond}).expectReadOnce(t, clip)
		})
	}
}

func TestAFileThatSaysSoMayComeSlowly(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		frames               int
		options, disposition string
	}{
		"index last.mp4":  {frames: 20, options: "-qp 0 -vf noise=alls=50:allf=t"}, // more than a pipe goes back over
		"index first.mp4": {frames: 10, options: "-movflags faststart"},
		"finished.mkv":    {frames: 10},
		"attachment.ts":   {frames: 10, disposition: `Attachment; filename="a.ts"`},
		"photo.jpg":       {frames: 1, options: "-an -c:v mjpeg"},
		"photo.png":       {frames: 1, options: "-an -c:v png -pix_fmt gray"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := encodeClip(t, name, c.frames, strings.Fields(c.options)...)
			fromDisk := view(t, "uridecodebin uri="+pipeline.Quote(path))
			fromDisk.until("it ended", fromDisk.hasEnded)
			e := &export{contents: readFile(t, path), pause: 70 * time.Millisecond, disposition: c.disposition}
			e.expectReadOnce(t, fromDisk.hashes())
		})
	}
}

func TestAnExportThatBreaksOffGivesNoFrameTwice(t *testing.T) {
	t.Parallel()
	path, clip := makeClip(t, "a.ts", 100)
	(&export{contents: readFile(t, path), breaksFirst: true}).expectReadOnce(t, clip)
}

func TestACameraMayStartWithABurst(t *testing.T) {
	t.Parallel()
	path := encodeClip(t, "a.flv", 100)
	(&export{contents: readFile(t, path), burst: 7, pause: 400 * time.Millisecond}).expectReadAgain(t, "")
}

func TestIsLiveOverridesTheReply(t *testing.T) {
	t.Parallel()
	path, clip := makeClip(t, "a.ts", 25)
	contents := readFile(t, path)
	(&export{contents: contents, disposition: "attachment"}).expectReadAgain(t, "is-live=true")
	slow := &export{contents: contents, pause: 100 * time.Millisecond}
	v := view(t, "uridecodebin is-live=false uri="+slow.serve(t))
	v.until("it ended", v.hasEnded)
	if v.err != nil || !slices.Equal(v.hashes(), clip) {
		v.fail("it did not give each frame once")
	}
}
