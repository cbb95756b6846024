//go:build opencv

package main

import (
	"bytes"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/opencv"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestLabel(t *testing.T) {
	const side = 40
	format := buffers.Format{Media: buffers.RawVideo, Pixels: buffers.BGR, Width: side, Height: side}
	frame := buffers.New(format, nil, buffers.Plane{Data: make([]byte, side*side*3), Stride: side * 3})
	frame.Detections = []buffers.Detection{{Label: "cat", Box: buffers.Box{X: 10, Y: 20, Width: 20, Height: 10}}}

	drawn := pipelinetest.Run(t, []*buffers.Buffer{frame}, &opencv.Draw{Func: label})[0].Planes[0]
	at := func(x, y int) []byte { return drawn.Data[y*drawn.Stride+x*3:][:3] }
	edge, inside := at(10, 25), at(20, 25)
	if !bytes.Equal(edge, []byte{0, 255, 0}) || !bytes.Equal(inside, []byte{0, 0, 0}) {
		t.Errorf("the box's edge is %v and its inside %v, want green and black", edge, inside)
	}
}
