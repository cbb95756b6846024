package vision_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestContract(t *testing.T) {
	frames := []*buffers.Buffer{
		noise(buffers.Format{Pixels: buffers.I420, Width: 33, Height: 17}, 7, 0),
		noise(buffers.Format{Pixels: buffers.RGB, Width: 8, Height: 8}, 0, 0),
	}
	preprocess := func() pipeline.Element {
		return &vision.Preprocess{Width: inputWidth, Height: inputHeight, Color: "rgb"}
	}
	model := meter(t)
	infer := func() pipeline.Element { return &vision.Infer{Model: model} }
	pipelinetest.Check(t, func() pipeline.Element { return &vision.VideoConvert{} }, frames...)
	pipelinetest.Check(t, func() pipeline.Element { return &vision.VideoScale{} }, frames...)
	pipelinetest.Check(t, func() pipeline.Element { return &vision.MotionGate{} }, frames...)
	pipelinetest.Check(t, preprocess, frames...)
	pipelinetest.Check(t, infer, pipelinetest.Run(t, frames, preprocess())...)
}

func TestEveryArrangementFindsTheSame(t *testing.T) {
	const white = "videotestsrc num-buffers=40 pattern=white ! video/x-raw,width=80,height=40 ! "
	model := pipeline.Quote(meter(t))
	for line, frames := range map[string]int{
		"preprocess ! INFER ! nms":                                                         40,
		"preprocess ! queue ! INFER ! queue ! nms":                                         40,
		"preprocess ! INFER ! identity ! nms":                                              40,
		"preprocess ! INFER threads=3 ! nms ! appsink tensors=true":                        40,
		"preprocess ! INFER ! video/x-raw,format=RGB ! nms":                                40,
		"videoconvert ! video/x-raw,format=BGR ! preprocess ! INFER ! nms":                 40,
		"preprocess fit=letterbox width=64 ! INFER ! preprocess ! INFER ! nms":             40,
		"preprocess ! tee name=t ! INFER ! nms ! fakesink t. ! INFER ! nms":                40,
		"funnel name=f " + white + "f. f. ! preprocess ! INFER ! nms":                      80,
		"preprocess ! INFER ! funnel name=f " + white + "preprocess ! INFER ! f. f. ! nms": 80,
	} {
		for _, noFuse := range []bool{false, true} {
			p, count := parse(t, white+strings.ReplaceAll(line, "INFER", "infer model="+model)), 0
			p.NoFuse = noFuse
			each(t, p, func(b *buffers.Buffer) {
				count++
				if !alike(b.Detections, metered(80, 40, 255)) {
					t.Fatalf("%s: got %v", line, b.Detections)
				}
			})
			if count != frames {
				t.Errorf("%s: got %d frames, want %d", line, count, frames)
			}
		}
	}
}

// The clock is synctest's, on which only the tap takes any time. The last frame may wait for one inference, and
// then takes another.
func TestASlowModelGivesRecentResults(t *testing.T) {
	model := meter(t)
	for _, delay := range []time.Duration{50 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond} {
		t.Run(delay.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const frames = 600
				p := build(
					t,
					&core.VideoTestSrc{NumBuffers: frames, IsLive: true, Pattern: "white"},
					wanting("width=32,height=32"),
					&vision.Preprocess{},
					&vision.Infer{Model: model},
					&tap{func(*buffers.Buffer) { time.Sleep(delay) }},
					&vision.NMS{},
				)
				start, last := time.Now(), int64(-1)
				for b, err := range p.Frames(t.Context()) {
					if err != nil {
						t.Fatal(err)
					}
					if age := time.Since(
						start,
					) - b.PTS; age >= time.Second || b.Frame <= last ||
						len(b.Detections) != 1 {
						t.Fatalf("frame %d, after %d, is %v old and has %v", b.Frame, last, age, b.Detections)
					}
					last = b.Frame
				}
				if s := p.Stats(); s.Dropped == 0 || s.Frames+s.Dropped != frames ||
					s.Frames < int64(19*time.Second/delay) {
					t.Errorf("%d frames came out and %d were dropped, of %d", s.Frames, s.Dropped, frames)
				}
			})
		})
	}
}
