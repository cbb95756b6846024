//go:build linux && cgo

package e2e

import "testing"

// A file of the default model's name comes before the model itself, so the examples run on the made-up one.
func TestExamples(t *testing.T) {
	d := newDesk(t)
	d.writeDetector()
	d.writeClip()
	d.write("objects", d.read("colours.onnx"))
	d.write("objects.json", `{
		"input": {"color": "rgb", "std": 255}, "head": {"type": "boxes", "scores": 0, "boxes": 1},
		"labels": ["person", "green", "blue"], "threshold": 0.8
	}`)
	d.tool("ffmpeg", "-v error -i clip.mp4 -frames:v 1 first.png")

	d.command("results clip.mp4").exits(0).prints("0s [{person 0", "500ms [{green 1")
	d.command("element clip.mp4").exits(0).prints(`"frame":29`, `"label":"blue"`)
	d.command("record clip.mp4").exits(1)
	d.tool("ffmpeg", "-v error -i clip.mp4 -c copy clip.ts")
	d.command("record clip.ts").exits(0)
	d.command("results clip.h264").exits(0).prints("0s [{person 0", "[{blue 2")
	d.command("structs clip.mp4").exits(0).prints("at most 1 people at once, in 30 frames")
	d.command("photo first.png").exits(0).prints("person", "{X:40 Y:30 Width:80 Height:60}")
}
