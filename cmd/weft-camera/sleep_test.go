package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weft/weft/cmd/weft-camera/internal/store"
	"github.com/weft/weft/pipeline"
)

// startApp is launch with no server, for a test that looks at a camera's pipeline.
func startApp(t *testing.T, o options) *app {
	t.Helper()
	a, err := openApp(o)
	must(t, err)
	t.Cleanup(a.close)
	must(t, a.chooseDetector(t.Context()))
	must(t, a.start())
	return a
}

func (c *camera) watching() pipeline.Watching {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pipeline == nil {
		return ""
	}
	return c.pipeline.Stats().Sources[c.id].Watching
}

func TestACameraSleepsByDefaultOnlyIfSizesCanWakeIt(t *testing.T) {
	t.Parallel()
	still := func(name, noise string, rate ...string) string {
		path := filepath.Join(t.TempDir(), name)
		arguments := []string{
			"-i", street(t, "1"), "-vf", "trim=end_frame=1,loop=124:1,setpts=N/12.5/TB,noise=allf=t:alls=" + noise,
			"-c:v", "libx264", "-preset", "ultrafast", "-g", "12",
		}
		ffmpeg(t, append(append(arguments, rate...), path)...)
		return path
	}
	constantRate := []string{"-b:v", "2M", "-minrate", "2M", "-maxrate", "2M", "-bufsize", "500k"}
	a := startApp(t, optionsFor(t, still("quiet.mp4", "0"), still("noisy.mp4", "6", constantRate...)))
	quiet, noisy := a.list()[0], a.list()[1]
	await(t, "the quiet camera to sleep", func() bool { return quiet.watching() == pipeline.BySizes })
	await(t, "the noisy one to be judged", func() bool { return noisy.watching() != "" })
	if way := noisy.watching(); way != pipeline.ByPixels {
		t.Errorf("the noisy camera is watched by %s", way)
	}

	// Those who stand there enter a zone that is drawn around them, in a frame that was not decoded.
	must(t, a.addShape(quiet.id, newShape{"all", store.Zone, store.Drawing{
		Name: "all", Points: [][]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}},
	}}))
	var entered []store.Event
	await(t, "someone to enter", func() bool {
		entered, _ = a.store.Events(store.Filter{Type: store.Enter}, 1)
		return len(entered) > 0
	})
	thumbnail, err := os.ReadFile(a.store.ThumbnailFile(entered[0]))
	must(t, err)
	picture := decodeJPEG(t, thumbnail)
	if brightnessAt(picture, 0.5, 0.5) == brightnessAt(picture, 0.1, 0.9) || quiet.watching() != pipeline.BySizes {
		t.Errorf("the thumbnail is blank, or the camera is watched by %s", quiet.watching())
	}

	must(t, a.patchCamera(noisy.id, []byte(`{"sleep":"deep"}`)))
	await(t, "the noisy one to sleep", func() bool { return noisy.watching() == pipeline.ByKeyFrames })
}
