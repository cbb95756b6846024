package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

const frameRate = 10

// A video is the NAL units of each frame. Every tenth is a key frame.
type video [][][]byte

// encodeVideos gives one scene at several sizes: a red square crosses the picture in four seconds, and is gone for
// four.
func encodeVideos() (videos []video, err error) {
	for _, size := range []string{"320x240", "160x120", "320x180", "200x200"} {
		ffmpeg := exec.Command("ffmpeg", "-v", "error", "-filter_complex",
			fmt.Sprintf("color=black:s=320x240:r=%d:d=8[ground];color=red:s=80x60:r=%[1]d[square];", frameRate)+
				"[ground][square]overlay=x=t*100-80:y=90:shortest=1,scale="+size,
			"-c:v", "libx264", "-preset", "ultrafast", "-g", "10", "-x264-params", "aud=1", "-f", "h264", "-")
		ffmpeg.Stderr = os.Stderr
		stream, err := ffmpeg.Output()
		if err != nil {
			return nil, fmt.Errorf("ffmpeg: %w", err)
		}
		const delimiter = "\x00\x00\x00\x01\x09"
		var frames video
		for _, frame := range bytes.Split(stream, []byte(delimiter))[1:] {
			var units h264.AnnexB
			if err := units.Unmarshal(append([]byte(delimiter), frame...)); err != nil {
				return nil, err
			}
			frames = append(frames, units)
		}
		videos = append(videos, frames)
	}
	return videos, nil
}

// writeScene writes zones that the square passes through, and a detector which finds it: each cell of a grid has a
// box, whose scores are the cell's colour.
func writeScene(folder string) error {
	const side, cells = 16, 16 * 16
	var boxes []float32
	for cell := range cells {
		x, y := (float32(cell%side)+0.5)/side, (float32(cell/side)+0.5)/side
		boxes = append(boxes, x-0.2, y-0.2, x+0.2, y+0.2)
	}
	pooling := onnxtest.Attributes{"kernel_shape": []int{2, 2}, "strides": []int{2, 2}}
	for name, contents := range map[string]string{
		"zones.json": `{"lines": [{"name": "middle", "points": [[0.5, 0], [0.5, 1]]}],
			"zones": [{"name": "left", "points": [[0.2, 0], [0.4, 0], [0.4, 1], [0.2, 1]]}]}`,
		"spots.json": `{"input": {"color": "rgb", "mean": 0, "std": 255},
			"head": {"type": "boxes", "scores": 0, "boxes": 1},
			"labels": ["red", "green", "blue"], "threshold": 0.8, "iou": 0.1}`,
		"spots.onnx": string(onnxtest.New(13).
			Input("picture", array.Float32, 1, 3, 2*side, 2*side).
			Initializer("rows", array.Of([]int64{1, 3, cells}, 3)).
			Initializer("grid", array.Of(boxes, 1, cells, 4)).
			Node("AveragePool", "picture", "means", pooling).
			Node("Reshape", "means,rows", "colours", nil).
			Node("Transpose", "colours", "scores", onnxtest.Attributes{"perm": []int{0, 2, 1}}).
			Node("Identity", "grid", "boxes", nil).
			Output("scores", array.Float32, 1, cells, 3).
			Output("boxes", array.Float32, 1, cells, 4).
			Bytes()),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(contents), 0o666); err != nil {
			return err
		}
	}
	return nil
}
