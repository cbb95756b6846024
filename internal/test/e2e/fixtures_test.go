//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

const (
	detect = " ! preprocess ! infer model=colours.onnx ! nms ! jsonsink"

	coloursCard = `{
		"input": {"color": "rgb", "mean": 0, "std": 255},
		"head": {"type": "boxes", "scores": 0, "boxes": 1},
		"labels": ["red", "green", "blue"], "threshold": 0.8, "iou": 0.5
	}`
	clipFrames = 30
)

// writeDetector writes colours.onnx and its card. It finds one box, in the middle, labelled with the picture's colour.
func (d desk) writeDetector() {
	d.write("colours.json", coloursCard)
	d.write("colours.onnx", string(onnxtest.New(13).
		Input("picture", array.Float32, 1, 3, 32, 32).
		Initializer("row", array.Of([]int64{1, 1, 3}, 3)).
		Initializer("middle", array.Of([]float32{0.25, 0.25, 0.75, 0.75}, 1, 1, 4)).
		Node("GlobalAveragePool", "picture", "means", nil).
		Node("Reshape", "means,row", "scores", nil).
		Node("Identity", "middle", "boxes", nil).
		Output("scores", array.Float32, 1, 1, 3).
		Output("boxes", array.Float32, 1, 1, 4).
		Bytes()))
}

// writeClip writes clip.mp4: a second of H.264 at 160x120, whose thirds are red, green and blue.
func (d desk) writeClip() {
	d.Helper()
	const third = ":s=160x120:r=30,trim=end_frame=10"
	d.tool("ffmpeg", "-v error -filter_complex "+
		"color=red"+third+"[r];color=lime"+third+"[g];color=blue"+third+"[b];[r][g][b]concat=3"+
		" -r 30 -c:v libx264 -g 10 -bf 0 -pix_fmt yuv420p -movflags faststart clip.mp4")
}

// A result is a line from jsonsink.
type result struct {
	Source        string
	Frame         int
	Width, Height int
	Detections    []buffers.Detection
}

func (d desk) results(text string) (all []result) {
	d.Helper()
	for line := range strings.Lines(text) {
		var r result
		d.must(json.Unmarshal([]byte(line), &r))
		all = append(all, r)
	}
	return all
}

// wantColours checks what the detector found in the clip.
func (d desk) wantColours(text string, frames int) {
	d.Helper()
	all := d.results(text)
	if len(all) != frames {
		d.Fatalf("there are %d results, want %d", len(all), frames)
	}
	for _, r := range all {
		label, box := []string{"red", "green", "blue"}[r.Frame/10], buffers.Box{X: 40, Y: 30, Width: 80, Height: 60}
		if len(r.Detections) != 1 || r.Detections[0].Label != label || r.Detections[0].Box != box {
			d.Fatalf("got %+v, want %s at %+v", r, label, box)
		}
	}
}

// stats reads what "--stats stats.json" wrote.
func (d desk) stats() (s pipeline.Stats) {
	d.Helper()
	d.must(json.Unmarshal([]byte(d.read("stats.json")), &s))
	return s
}
