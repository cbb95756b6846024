//go:build opencv

package opencv

import (
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCapture(t *testing.T) {
	folder := t.TempDir()
	clip := filepath.Join(folder, "clip.mkv")
	ffmpeg := exec.Command(
		testenv.Tool(t, "ffmpeg"),
		"-f", "lavfi",
		"-i", "color=black:50x34:25,format=gbrp,geq=r=20*N:g=0:b=200",
		"-frames", "10",
		"-pix_fmt", "yuv420p",
		"-c:v", "libx264",
		"-bf", "2",
		clip,
	)
	if text, err := ffmpeg.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()

	pipelinetest.Check(t, func() pipeline.Element { return &Capture{Location: clip} })
	for _, location := range []string{clip, server.URL + "/clip.mkv"} {
		frames := pipelinetest.Run(t, nil, &Capture{Location: location})
		if len(frames) != 10 {
			t.Fatalf("%s gave %d frames, want 10", location, len(frames))
		}
		for n, frame := range frames {
			blue, red := float64(frame.Bytes()[0]), float64(frame.Bytes()[2])
			if math.Abs(blue-200) > 9 || math.Abs(red-20*float64(n)) > 9 ||
				frame.Format.FrameRate != (buffers.Fraction{Num: 25, Den: 1}) ||
				frame.Frame != int64(n) ||
				frame.PTS.Round(time.Millisecond) != time.Duration(n)*40*time.Millisecond {
				t.Errorf(
					"frame %d is %v, number %d at %v, with blue %v and red %v",
					n,
					frame.Format,
					frame.Frame,
					frame.PTS,
					blue,
					red,
				)
			}
		}
	}
	wantError(t, failure(t, &Capture{Location: clip, IsLive: true}), "stopped after 10 frames")
}

func TestWhatIsLive(t *testing.T) {
	for location, want := range map[string]bool{
		"0": true, "/dev/video2": true, "rtsp://camera.invalid/1": true,
		"0.mp4": false, "https://files.invalid/a.mp4": false,
	} {
		if got := (&Capture{Location: location}).Rule().Traits&pipeline.Live != 0; got != want {
			t.Errorf("%s: live is %v", location, got)
		}
	}
}

func TestCaptureErrors(t *testing.T) {
	wantError(t, failure(t, &Capture{Location: filepath.Join(t.TempDir(), "none.mp4")}), "no such file")
	wantError(t, failure(t, &Capture{Location: write(t, "words")}), "not a video")

	silent := httptest.NewServer(
		http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
	)
	defer silent.Close()
	url := strings.Replace(silent.URL, "://", "://me:secret@", 1) + "/secret?key=secret"
	err := failure(t, &Capture{Location: url, Timeout: 100 * time.Millisecond})
	wantError(t, err, "cannot open "+silent.URL+"/...: ")
	if err != nil && strings.Contains(err.Error(), "secret") {
		t.Errorf("the error has the password: %v", err)
	}
}

func TestACutFileIsAnError(t *testing.T) {
	for _, name := range []string{"clip.mkv", "clip.avi", "clip.mp4", "clip.ts"} {
		clip := filepath.Join(t.TempDir(), name)
		ffmpeg := exec.Command(
			testenv.Tool(t, "ffmpeg"),
			"-f", "lavfi",
			"-i", "testsrc2=s=160x120:d=2",
			"-movflags", "faststart",
			clip,
		)
		if text, err := ffmpeg.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		if err := failure(t, &Capture{Location: clip}); err != nil {
			t.Errorf("while it is whole: %v", err)
		}
		info, _ := os.Stat(clip)
		if err := os.Truncate(clip, info.Size()*2/3|1); err != nil {
			t.Fatal(err)
		}
		wantError(t, failure(t, &Capture{Location: clip}), name+": it is")
	}
}
