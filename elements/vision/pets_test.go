package vision_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// crossroads has lines and zones over the demo clip, which is MOTChallenge's PETS09-S2L1.
const crossroads = `{"lines": [
{"name": "west", "points": [[0.38, 0], [0.38, 1]]}, {"name": "east", "points": [[0.66, 0], [0.66, 1]]},
{"name": "north", "points": [[0, 0.45], [1, 0.45]]}, {"name": "slant", "points": [[0.2, 0.3], [0.8, 0.8]]}],
"zones": [
{"name": "sign", "points": [[0.3, 0.25], [0.65, 0.25], [0.65, 0.6], [0.3, 0.6]]},
{"name": "road", "points": [[0.6, 0.3], [1, 0.3], [1, 0.75], [0.6, 0.75]]},
{"name": "lawn", "points": [[0, 0.45], [0.5, 0.45], [0.5, 1], [0, 1]]}]}`

// petsFrames returns every so many frames of the clip, with no pixels.
func petsFrames(detections [][]buffers.Detection, step int) (frames []*buffers.Buffer) {
	for i := 0; i < len(detections); i += step {
		b := buffers.New(buffers.Format{Media: buffers.RawVideo, Pixels: "NONE", Width: 768, Height: 576}, nil)
		b.Frame = int64(i)
		b.PTS = time.Duration(i) * 100 * time.Millisecond
		b.Detections = detections[i]
		frames = append(frames, b)
	}
	return frames
}

// figuresOf returns each line's crossings, and each zone's mean dwell.
func figuresOf(frames []*buffers.Buffer) map[string]float64 {
	figures, visits := map[string]float64{}, map[string]float64{}
	for _, b := range frames {
		for _, e := range b.Events {
			switch e.Type {
			case "cross":
				figures[e.Line]++
			case "exit":
				visits[e.Zone]++
				figures[e.Zone] += (*e.Dwell - figures[e.Zone]) / visits[e.Zone]
			}
		}
	}
	return figures
}

func TestCountsAndDwellOnTheDemoClip(t *testing.T) {
	if isSlowBuild() {
		t.Skip("the model would take minutes")
	}
	config := zonesFile(t, crossroads)
	labels := readMOT(t, "PETS09-S2L1/gt.txt")
	for _, people := range labels {
		for i := range people {
			people[i].Track = people[i].Class
		}
	}
	want := figuresOf(pipelinetest.Run(t, petsFrames(labels, 1), &vision.Zones{Config: config}))

	var found [][]buffers.Detection
	const detecting = "filesrc location=%s ! decodebin ! preprocess ! infer model=%s ! nms classes=person threshold=0.1"
	line := fmt.Sprintf(detecting,
		pipeline.Quote(testenv.DemoClip(t)), pipeline.Quote(testenv.Shared(t, "zoo/yolox_nano_megvii.onnx")))
	each(t, parse(t, line), func(b *buffers.Buffer) { found = append(found, b.Detections) })
	for _, step := range []int{1, 2, 5} {
		got := figuresOf(pipelinetest.Run(t, petsFrames(found, step), &vision.Track{}, &vision.Zones{Config: config}))
		for _, name := range slices.Sorted(maps.Keys(want)) {
			t.Logf("at %d frames a second, %s is %.1f, and %.1f by the labels", 10/step, name, got[name], want[name])
			if math.Abs(got[name]/want[name]-1) > 0.2 {
				t.Errorf("%s is off by over a fifth", name)
			}
		}
	}
}
