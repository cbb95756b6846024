//go:build opencv

package opencv

import (
	"bytes"
	"errors"
	"image"
	"testing"

	"gocv.io/x/gocv"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/vision" // for videoconvert
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// failure returns the error that ends a chain.
func failure(t *testing.T, chain ...pipeline.Element) error {
	t.Helper()
	if _, ok := chain[0].(pipeline.Source); !ok {
		chain = append([]pipeline.Element{&core.VideoTestSrc{NumBuffers: 1}}, chain...)
	}
	p, err := pipeline.New(append(chain, &core.FakeSink{}))
	if err != nil {
		return err
	}
	return p.Run(t.Context())
}

func TestFunctions(t *testing.T) {
	input := noise(buffers.BGR, 2, 2, 1)
	copy(input.Bytes(), []byte{1, 1, 1, 2, 2, 2, 99, 3, 3, 3, 4, 4, 4})
	input.PTS, input.Detections, input.Format.Orientation = 7, []buffers.Detection{{Label: "cat"}}, buffers.Rotate90
	inputs := []*buffers.Buffer{input}

	invert := func(m *gocv.Mat, _ *buffers.Buffer) error { return gocv.BitwiseNot(*m, m) }
	grey := func(m *gocv.Mat, _ *buffers.Buffer) (gocv.Mat, error) {
		result := gocv.NewMat()
		return result, gocv.CvtColor(*m, &result, gocv.ColorBGRToGray)
	}
	crop := func(m *gocv.Mat, _ *buffers.Buffer) (gocv.Mat, error) { return m.Region(image.Rect(1, 0, 2, 2)), nil }
	same := func(m *gocv.Mat, _ *buffers.Buffer) (gocv.Mat, error) { return *m, nil }
	look := func(*gocv.Mat, *buffers.Buffer) error { return nil }

	for name, c := range map[string]struct {
		element func() pipeline.Element
		want    []byte
	}{
		"inspect": {func() pipeline.Element { return &Inspect{Func: look} }, tight(input)},
		"draw": {
			func() pipeline.Element { return &Draw{Func: invert} },
			[]byte{254, 254, 254, 253, 253, 253, 252, 252, 252, 251, 251, 251},
		},
		"new": {
			func() pipeline.Element { return &Map{Func: grey, Gives: buffers.Gray8, KeepsGeometry: true} },
			[]byte{1, 2, 3, 4},
		},
		"region": {func() pipeline.Element { return &Map{Func: crop} }, []byte{2, 2, 2, 4, 4, 4}},
		"same":   {func() pipeline.Element { return &Map{Func: same} }, tight(input)},
	} {
		t.Run(name, func(t *testing.T) {
			pipelinetest.Check(t, c.element, inputs...)
			got := pipelinetest.Run(t, inputs, c.element())[0]
			if !bytes.Equal(tight(got), c.want) {
				t.Errorf("got %v, want %v", tight(got), c.want)
			}
			if isKept := len(got.Detections) == 1; isKept == (name == "region") {
				t.Errorf("the detections are %v", got.Detections)
			}
			if got.PTS != 7 || got.Format.Orientation != buffers.Rotate90 {
				t.Errorf("the metadata was lost: %v, %+v", got.Format, got.Meta)
			}
		})
	}
}

func TestThePlannerConvertsAndDrawCopiesNothing(t *testing.T) {
	var inspected, drawn *byte
	var mean gocv.Scalar
	got := pipelinetest.Run(t, nil,
		&core.VideoTestSrc{NumBuffers: 1, Pattern: "red"},
		&core.CapsFilter{Caps: framesOf(buffers.I420)},
		&Inspect{Pixels: buffers.RGB, Func: func(m *gocv.Mat, frame *buffers.Buffer) error {
			inspected, mean, frame.Value = &planeOf(*m).Data[0], m.Mean(), "seen"
			return nil
		}},
		&Draw{Pixels: buffers.RGB, Func: func(m *gocv.Mat, _ *buffers.Buffer) error {
			drawn = &planeOf(*m).Data[0]
			return nil
		}})
	if mean.Val1 < 250 || mean.Val3 > 5 || got[0].Value != "seen" {
		t.Errorf("saw the colour %v, and passed on %v", mean, got[0].Value)
	}
	if drawn != inspected {
		t.Error("the frame was copied")
	}
}

func TestMistakesInFunctions(t *testing.T) {
	for want, e := range map[string]pipeline.Element{
		"Func is nil": &Draw{},
		"I420":        &Inspect{Pixels: buffers.I420},
		"use opencv.Map": &Draw{Func: func(m *gocv.Mat, _ *buffers.Buffer) error {
			return gocv.CvtColor(*m, m, gocv.ColorBGRToGray)
		}},
		"a GRAY8 frame": &Map{Gives: buffers.Gray8, Func: func(m *gocv.Mat, _ *buffers.Buffer) (gocv.Mat, error) {
			return m.Clone(), nil
		}},
		"no luck": &Map{Func: func(*gocv.Mat, *buffers.Buffer) (gocv.Mat, error) {
			return gocv.Mat{}, errors.New("no luck")
		}},
	} {
		wantError(t, failure(t, e), want)
	}
}
