//go:build cgo

package cameras_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/test/mockcamera"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// encodeClip writes a video with sound and B-frames, in the container that its name calls for.
func encodeClip(t *testing.T, name string, frames int, options ...string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	const encoding = "-v error -f lavfi -i testsrc2=s=160x120:r=25 -f lavfi -i sine=r=16000 " +
		"-c:a aac -c:v libx264 -g 10 -t %g"
	arguments := slices.Concat(strings.Fields(fmt.Sprintf(encoding, float64(frames)/25)), options, []string{path})
	if output, err := exec.Command(testenv.Tool(t, "ffmpeg"), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

// makeClip encodes a clip, and hashes its frames.
func makeClip(t *testing.T, name string, frames int, options ...string) (path string, hashes []string) {
	t.Helper()
	path = encodeClip(t, name, frames, options...)
	hashes, _ = runFFmpeg(t.Context(), nil, frames, "-i", path)
	if len(hashes) != frames {
		t.Fatalf("ffmpeg decoded %d frames of %d", len(hashes), frames)
	}
	return path, hashes
}

// untilRightFrames waits for so many more frames of a clip that loops.
func (v *viewer) untilRightFrames(clip []string, count int) {
	v.t.Helper()
	before := len(v.hashes())
	v.until("right frames came", func() bool {
		isWrong := func(hash string) bool { return !slices.Contains(clip, hash) }
		return len(slices.DeleteFunc(v.hashes()[before:], isWrong)) >= count
	})
}

func (v *viewer) expectRisingTimes() {
	v.t.Helper()
	times := v.timestamps()
	for i := 1; i < len(times); i++ {
		if times[i] <= times[i-1] || times[i]-times[i-1] > 5*time.Minute {
			v.fail("the time goes from %v to %v", times[i-1], times[i])
		}
	}
}

// It runs alone, or a mock camera might take one of the server's ports while that is down.
func TestEveryProtocolOfARealServerPlaysAcrossARestart(t *testing.T) {
	path, clip := makeClip(t, "clip.mp4", 50, "-bf", "0")
	server := testenv.StartMediaMTX(t, path)
	var viewers []*viewer
	for _, properties := range []string{
		server.URL, server.SecureURL + " tls-fingerprint=" + server.Fingerprint, server.RTMPURL, server.SRTURL,
	} {
		viewers = append(viewers, view(t, "uridecodebin name=door uri="+properties))
	}
	for _, v := range viewers {
		v.untilRightFrames(clip, 20)
	}
	server.Stop()
	for _, v := range viewers {
		v.until("it was offline", func() bool { return !v.pipeline.Stats().Sources["door"].Online })
	}
	server.Start()
	for _, v := range viewers {
		v.untilRightFrames(clip, 20)
		v.expectRisingTimes()
		if door := v.pipeline.Stats().Sources["door"]; !door.Online || door.Reconnects == 0 {
			v.fail("the statistics are %+v", door)
		}
	}
}

// A slowCounter is a sink that no camera would wait for.
type slowCounter struct{ frames, timed int }

func (c *slowCounter) Consume(b *buffers.Buffer) error {
	if c.frames == 0 {
		time.Sleep(time.Second)
	}
	c.frames++
	if !b.Time.IsZero() {
		c.timed++
	}
	return nil
}

func init() { pipeline.Register[slowCounter]("slowcounter", "") }

func TestAFileGivesEveryFrameOnceWhereverItIs(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"index last #1.mp4", "clip.flv", "clip.ts"} {
		path, clip := makeClip(t, name, 250)
		plainest := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { // it cannot start in the middle
			contents, _ := os.ReadFile(path)
			w.Header().Set("Content-Length", fmt.Sprint(len(contents)))
			_, _ = w.Write(contents)
		})
		server := httptest.NewServer(plainest)
		t.Cleanup(server.Close)
		fileURL := (&url.URL{Scheme: "file", Path: path}).String()
		for _, uri := range []string{path, fileURL, server.URL + "/video", server.URL + "/video.mp4"} {
			v := view(t, "uridecodebin uri="+pipeline.Quote(uri))
			v.until("it ended", v.hasEnded)
			if v.err != nil || !slices.Equal(v.hashes(), clip) {
				v.fail("it did not give FFmpeg's frames")
			}
		}
		p, err := pipeline.Parse("souphttpsrc location=" + server.URL + " ! decodebin ! slowcounter")
		if err == nil {
			err = p.Run(t.Context())
		}
		if got := *p.Element("slowcounter0").(*slowCounter); err != nil || got != (slowCounter{frames: len(clip)}) {
			t.Errorf("%s: a slow sink got %+v, and the error %v", name, got, err)
		}
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	path, _ := makeClip(t, "clip.flv", 250)
	contents, _ := os.ReadFile(path)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hush-hush/page.mp4":
			_, _ = io.WriteString(w, "<html>"+strings.Repeat("Please log in. ", 1000)+"</html>")
		case "/half":
			w.Header().Set("Content-Length", fmt.Sprint(len(contents)))
			_, _ = w.Write(contents[:len(contents)/2])
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for uri, words := range map[string]string{
		server.URL + "/hush-hush/page.mp4":    "not a video",
		server.URL + "/half?token=hush-hush":  "the download stopped after",
		server.URL + "/hush-hush/missing.mp4": "404",
		server.URL + "/hush-hush/live.m3u8":   "gst:uridecodebin",
		"ftp://hush-hush:hush-hush@127.0.0.1": "no source for ftp",
		"missing.mp4":                         "no such file",
	} {
		p, err := pipeline.Parse("uridecodebin uri=" + pipeline.Quote(uri) + " ! fakesink")
		if err == nil {
			err = p.Run(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q and no secret", uri, err, words)
		}
	}
}

// A spotter finds something in every frame.
type spotter struct{}

func (*spotter) Rule() pipeline.Rule {
	return pipeline.Rule{Adds: pipeline.Detections, Traits: pipeline.Blind | pipeline.HidesNothing}
}

func (*spotter) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Detections = []buffers.Detection{{Label: "person"}}
	return out.Push(b)
}

func init() { pipeline.Register[spotter]("spotter", "") }

func TestEveryKindOfStreamIsSkippedAndRecorded(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]scenario{
		"RTP":             {protocol: mockcamera.RTSP},
		"the other codec": {protocol: mockcamera.RTSP, quirks: []string{"says-h265-sends-h264", "stray-ssrc"}},
		"MPEG-TS":         {protocol: mockcamera.RTSP, quirks: []string{"mpegts-sound"}},
		"FLV":             {protocol: mockcamera.FLV, quirks: []string{"sound"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			camera, folder := s.start(t), t.TempDir()
			line := "uridecodebin timeout=10s uri=%s ! videorate max-rate=2 ! spotter ! clipsink location=%s"
			v := view(t, fmt.Sprintf(line, camera.URLWithLogin(), pipeline.Quote(folder+"/{source}-{time}.mp4")))
			v.untilMore(6)
			v.pipeline.Stop()
			v.until("it ended", v.hasEnded)
			clips, _ := filepath.Glob(folder + "/uridecodebin0-*.mp4")
			if v.err != nil || len(clips) != 1 || v.pipeline.Stats().Elements["decodebin0"].Counters["undecoded"] == 0 {
				v.fail("it wrote %q, and counted %v", clips, v.pipeline.Stats().Elements)
			}
			const frames = 3 * mockcamera.KeyInterval
			recorded, _ := runFFmpeg(t.Context(), nil, frames, "-i", clips[0])
			if !slices.Equal(recorded, clipHashes(t, camera.Clip())[:frames]) {
				v.fail("the clip does not have the camera's frames")
			}
		})
	}
}

func TestBothPadsOfEveryKindOfStream(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]scenario{
		"RTP":     {protocol: mockcamera.RTSP, quirks: []string{"sound"}},
		"MPEG-TS": {protocol: mockcamera.RTSP, quirks: []string{"mpegts-sound"}},
		"FLV":     {protocol: mockcamera.FLV, quirks: []string{"sound"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			camera := s.start(t)
			line := "uridecodebin name=d timeout=10s uri=%s d.audio_0 ! audioconvert ! fakesink name=ear " +
				"d.video_0 ! identity"
			v := view(t, fmt.Sprintf(line, camera.URLWithLogin()))
			v.untilRightFrames(clipHashes(t, camera.Clip()), 2*mockcamera.KeyInterval)
			v.until("sound came", func() bool { return v.pipeline.Stats().Elements["ear"].Buffers > 5 })
		})
	}
}
