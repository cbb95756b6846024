package vision_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// reporting saves a model that reports rows of two corners, a score and a class.
func reporting(t *testing.T, rows ...[]float64) vision.Infer {
	return vision.Infer{
		Model: save(t, emit(batch(rows)), `{"input": {"color": "rgb"}, "head": {"type": "yolo-end-to-end"},
		"labels": ["cat", "dog", ""], "threshold": 0.6, "iou": 0.3}`),
	}
}

func TestNMSProperties(t *testing.T) {
	model := reporting(t,
		[]float64{1, 0, 11, 10, 0.8, 0}, // overlaps the next by 9/11
		[]float64{0, 0, 10, 10, 0.9, 0},
		[]float64{0, 0, 10, 10, 0.7, 1},
		[]float64{30, 0, 40, 10, 0.625, 2},
		[]float64{50, 0, 60, 10, 0.25, 7},
	)
	for name, c := range map[string]struct {
		nms  vision.NMS
		want []string
	}{
		"the card's":       {vision.NMS{}, []string{"cat", "dog", "2"}},
		"threshold":        {vision.NMS{Threshold: new(0.75)}, []string{"cat"}},
		"on the threshold": {vision.NMS{Threshold: new(0.625)}, []string{"cat", "dog", "2"}},
		"no threshold":     {vision.NMS{Threshold: new(0.0)}, []string{"cat", "dog", "2", "7"}},
		"iou":              {vision.NMS{IOU: new(0.85)}, []string{"cat", "cat", "dog", "2"}},
		"class-agnostic":   {vision.NMS{ClassAgnostic: true}, []string{"cat", "2"}},
		"classes":          {vision.NMS{Classes: []string{"dog"}, ClassAgnostic: true}, []string{"dog"}},
		"max-detections":   {vision.NMS{MaxDetections: 2}, []string{"cat", "dog"}},
	} {
		var got []string
		for _, d := range detect(t, &vision.Detector{Infer: model, NMS: c.nms}, grey(inputWidth, inputHeight, 0)) {
			got = append(got, d.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestBoxesGoBackToTheUprightFrame(t *testing.T) {
	model := reporting(t, []float64{4, 4, 32, 16, 0.9, 0})
	for _, c := range []struct {
		fit           string
		width, height int
		turn          buffers.Orientation
		want          buffers.Box
	}{
		{"stretch", 128, 128, buffers.Upright, buffers.Box{X: 8, Y: 16, Width: 56, Height: 48}},
		{"stretch", 96, 128, buffers.Rotate90, buffers.Box{X: 8, Y: 12, Width: 56, Height: 36}},
		{"letterbox", 128, 128, buffers.Upright, buffers.Box{X: 0, Y: 16, Width: 64, Height: 48}},
		{"letterbox", 32, 128, buffers.Rotate270, buffers.Box{X: 8, Y: 0, Width: 56, Height: 16}},
		{"letterbox-top-left", 96, 128, buffers.Upright, buffers.Box{X: 16, Y: 16, Width: 80, Height: 48}},
	} {
		frame := noise(
			buffers.Format{Pixels: buffers.I420, Width: c.width, Height: c.height, Orientation: c.turn},
			0,
			0,
		)
		frames := []*buffers.Buffer{frame}
		got := pipelinetest.Run(t, frames, &vision.Preprocess{Fit: c.fit}, new(model), &vision.NMS{})[0].Detections
		if !alike(got, []buffers.Detection{{Label: "cat", Score: 0.9, Box: c.want}}) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSenselessBoxesAreLeftOut(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	model := reporting(t,
		[]float64{0, 0, 10, 10, nan, 0},
		[]float64{nan, 0, 10, 10, 0.9, 0},
		[]float64{-inf, -inf, inf, inf, 0.9, 0},
		[]float64{10, 10, 0, 0, 0.9, 0},
		[]float64{5, 5, 5, 5, 0.9, 0},
		[]float64{70, 0, 80, 10, 0.9, 0},
		[]float64{0, 0, 10, 10, 0.7, 0},
	)
	want := []buffers.Detection{{Label: "cat", Score: 0.7, Box: buffers.Box{Width: 10, Height: 10}}}
	if got := detect(t, &vision.Detector{Infer: model}, grey(inputWidth, inputHeight, 0)); !alike(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// overlap counts pixels, for boxes with whole coordinates.
func overlap(a, b buffers.Box) float64 {
	var both, either float64
	for i := range inputWidth * inputHeight {
		x, y := float32(i%inputWidth), float32(i/inputWidth)
		covers := func(b buffers.Box) bool { return b.X <= x && x < b.X+b.Width && b.Y <= y && y < b.Y+b.Height }
		if covers(a) && covers(b) {
			both++
		}
		if covers(a) || covers(b) {
			either++
		}
	}
	return both / either
}

// Greedy suppression has one outcome: a candidate survives exactly if no better survivor overlaps it.
func TestSuppressionIsGreedy(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		number := func(low, high int) float32 { return float32(rapid.IntRange(low, high).Draw(rt, "number")) }
		var candidates []buffers.Detection
		var rows [][]float64
		for _, rank := range rapid.Permutation([]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}).Draw(rt, "ranks") {
			b, class := buffers.Box{
				X:      number(0, 12),
				Y:      number(0, 12),
				Width:  number(1, 20),
				Height: number(1, 20),
			}, int(
				number(0, 1),
			)
			candidates = append(
				candidates,
				buffers.Detection{
					Label: []string{"cat", "dog"}[class],
					Class: class,
					Score: float32(rank) / 16,
					Box:   b,
				},
			)
			rows = append(
				rows,
				[]float64{
					float64(b.X),
					float64(b.Y),
					float64(b.X + b.Width),
					float64(b.Y + b.Height),
					float64(rank) / 16,
					float64(class),
				},
			)
		}
		nms := vision.NMS{
			Threshold:     new(float64(number(0, 8)) / 16),
			IOU:           new(float64(number(0, 8)) / 8),
			ClassAgnostic: number(0, 1) == 1,
		}
		slices.SortFunc(candidates, func(a, b buffers.Detection) int { return cmp.Compare(b.Score, a.Score) })
		var want []buffers.Detection
		for _, d := range candidates {
			beats := func(better buffers.Detection) bool {
				return (nms.ClassAgnostic || better.Class == d.Class) && overlap(better.Box, d.Box) > *nms.IOU
			}
			if float64(d.Score) >= *nms.Threshold && !slices.ContainsFunc(want, beats) {
				want = append(want, d)
			}
		}
		if got := detect(
			t,
			&vision.Detector{Infer: reporting(t, rows...), NMS: nms},
			grey(inputWidth, inputHeight, 0),
		); !alike(
			got,
			want,
		) {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}
