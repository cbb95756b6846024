//go:build cgo

package vision_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

// linesOf returns what jsonsink writes for a file, after the given elements.
func linesOf(t *testing.T, file, elements string, noFuse bool) []byte {
	t.Helper()
	results := filepath.Join(t.TempDir(), "results.jsonl")
	p := parse(
		t,
		"filesrc location="+pipeline.Quote(
			file,
		)+" ! decodebin ! "+elements+" ! jsonsink location="+pipeline.Quote(
			results,
		),
	)
	p.NoFuse = noFuse
	if err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return read(t, results)
}

// pan returns a clip that moves over a photo.
func pan(t *testing.T, frames int, filters string) string {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	ffmpeg(
		t,
		nil,
		"-i",
		testenv.Shared(t, "media/images/astronaut.png"),
		"-vf",
		"loop=-1:1,setpts=N/10/TB,"+filters,
		"-r",
		"10",
		"-frames:v",
		fmt.Sprint(frames),
		"-pix_fmt",
		"yuv420p",
		"-c:v",
		"libx264",
		"-preset",
		"ultrafast",
		path,
	)
	return path
}

func TestEveryCardAgreesWithNoFuse(t *testing.T) {
	clip := pan(t, 2, "crop=448:448:8*n:0")
	cards, _ := filepath.Glob(testenv.Shared(t, "models/*.json"))
	for _, path := range cards {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if c, err := card.Read(path); err != nil || c.Head.Type == "classes" || c.Head.Type == "speech" {
				t.Skip("it is no detector's")
			}
			t.Parallel()
			model, cached := models.Cached(models.Default)
			if found, _ := filepath.Glob(strings.TrimSuffix(path, "json") + "[ot]*"); len(found) > 0 {
				model = found[0]
			} else if !cached {
				testenv.Missing(t, "the default model")
			}
			line := "preprocess ! infer model=" + pipeline.Quote(
				model,
			) + " card=" + pipeline.Quote(
				path,
			) + " ! nms threshold=0.3"
			compare(t, linesOf(t, clip, line, true), linesOf(t, clip, line, false), identical...)
		})
	}
}

func TestSpelledOutConversionsAgreeWithNoFuse(t *testing.T) {
	clip, model := pan(t, 3, "crop=448:448:8*n:0"), pipeline.Quote(testenv.Shared(t, "models/ultraface_rfb320.onnx"))
	line := "videoconvert ! videoscale ! video/x-raw,format=RGB,width=320,height=240 ! " +
		"preprocess ! infer model=" + model + " ! nms"
	compare(t, linesOf(t, clip, line, true), linesOf(t, clip, line, false), "--iou=0.95")
}

func TestBatchedFacesEqualUnbatched(t *testing.T) {
	clip, line := pan(
		t,
		5,
		"crop=448:448:8*n:0",
	), "preprocess ! infer model="+pipeline.Quote(
		testenv.Shared(t, "models/yunet_n_dynamic.onnx"),
	)
	compare(
		t,
		linesOf(t, clip, line+" ! nms", false),
		linesOf(t, clip, line+" batch-size=3 batch-timeout=1h ! nms", false),
		identical...)
}

func TestTheGateStaysShutOnACodedClip(t *testing.T) {
	const still = "scale=384:216,eq=brightness=0.006*t:contrast=1+0.01*t:eval=frame,noise=alls=12:allf=t"
	if repeated := bytes.Count(linesOf(t, pan(t, 60, still), "motiongate", false), []byte("repeated")); repeated < 55 {
		t.Errorf("%d of 60 frames were repeated", repeated)
	}
}
