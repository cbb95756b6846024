package vision_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
)

var paints = []color.RGBA{{R: 255, A: 255}, {G: 255, A: 255}, {B: 255, A: 255}}

const colourCard = `{"input": {"color": "rgb", "std": 255, "fit": %q}, "head": {"type": %q}, ` +
	`"labels": ["red", "green", "blue"]}`

// colourist saves a classifier whose scores are the mean of each channel.
func colourist(t *testing.T) string {
	m := onnxtest.New(13).
		Input("x", array.Float32, array.Open, 3, 8, 8).
		Node("GlobalAveragePool", "x", "y", nil).
		Output("y", array.Float32, array.Open, 3, 1, 1)
	return save(t, m, fmt.Sprintf(colourCard, "stretch", "classes"))
}

// swatches returns a frame with so many tracked things in a row, painted in turn from the given colour on.
func swatches(number int64, count, firstPaint int) *buffers.Buffer {
	picture := image.NewRGBA(image.Rect(0, 0, 10*max(count, 1), 20))
	var things []buffers.Detection
	for i := range count {
		draw.Draw(
			picture,
			image.Rect(10*i, 5, 10*i+10, 15),
			image.NewUniform(paints[(firstPaint+i)%3]),
			image.Point{},
			draw.Src,
		)
		things = append(
			things,
			buffers.Detection{
				Label: "thing",
				Score: 0.1,
				Track: i + 1,
				Box:   buffers.Box{X: float32(10*i + 1), Y: 6, Width: 8, Height: 8},
			},
		)
	}
	b := buffers.FromImage(picture)
	b.Frame, b.PTS, b.Detections = number, time.Duration(number)*time.Second, things
	return b
}

// initials gives the first letter of each detection's classes.
func initials(t *testing.T, p *pipeline.Pipeline) (frames []string) {
	each(t, p, func(b *buffers.Buffer) {
		var text strings.Builder
		for _, d := range b.Detections {
			for _, c := range d.Classes {
				text.WriteString(c.Label[:1])
			}
			text.WriteString(".")
		}
		frames = append(frames, text.String())
	})
	return frames
}

func TestEachRegionIsClassified(t *testing.T) {
	for _, way := range []struct {
		noFuse bool
		batch  int
	}{{false, 1}, {true, 1}, {false, 4}} {
		frames := []*buffers.Buffer{
			swatches(0, 0, 0),
			swatches(1, 1, 0),
			swatches(2, 300, 0),
			swatches(3, 4, 1),
			swatches(4, 0, 0),
			swatches(5, 1, 2),
		}
		frames[3].Detections[1].Label, frames[3].Detections[2].Box.Width = "other", 3
		p := build(
			t,
			&replay{frames},
			&vision.Preprocess{Region: []string{"thing"}, MinSize: 4},
			&vision.Infer{Model: colourist(t), BatchSize: way.batch},
			&vision.Classify{},
		)
		p.NoFuse = way.noFuse
		want := []string{
			"",
			"r.",
			string(slices.Repeat([]byte("r.g.b."), 100)),
			"g.g.b.g.",
			"",
			"b.",
		} // those that are left out keep what their tracks had
		if got := initials(t, p); !slices.Equal(got, want) {
			t.Errorf("%+v: got %.20q", way, got)
		}
	}
}

func TestATrackKeepsItsClassesBetweenLooks(t *testing.T) {
	for interval, want := range map[string][]string{
		"2":  {"r.g.", "r.b.", "b.b.", "b.g.", "g.g."},
		"1s": {"r.g.", "g.b.", "b.r.", "r.g.", "g.b."},
		"0":  {"r.g.", "r.b.", "r.b.", "r.b.", "r.b."},
	} {
		var frames []*buffers.Buffer
		for n := range 5 {
			frames = append(frames, swatches(int64(n), 2, n))
			if n > 0 { // the second is lost, and another takes its place
				frames[n].Detections[1].Track = 7
			}
		}
		cropper := &vision.Preprocess{Region: []string{"thing"}}
		if err := cropper.ReclassifyInterval.UnmarshalText([]byte(interval)); err != nil {
			t.Fatal(err)
		}
		if got := initials(
			t,
			build(t, &replay{frames}, cropper, &vision.Infer{Model: colourist(t)}, &vision.Classify{}),
		); !slices.Equal(
			got,
			want,
		) {
			t.Errorf("at %s: got %q, want %q", interval, got, want)
		}
	}
}

func TestASecondDetectorAddsWhatItFindsInEachRegion(t *testing.T) {
	frames := []*buffers.Buffer{swatches(0, 2, 0), swatches(1, 2, 0)}
	p := build(
		t,
		&replay{frames},
		&vision.Preprocess{Region: []string{"thing"}},
		&vision.Infer{Model: meter(t), InferenceInterval: 2},
		&vision.NMS{},
	)
	each(t, p, func(b *buffers.Buffer) {
		var got strings.Builder
		for _, d := range b.Detections {
			fmt.Fprint(&got, d.Label, d.Box, " ")
		}
		if want := "light{3 8 4 4} light{13 8 4 4} thing{1 6 8 8} thing{11 6 8 8} "; got.String() != want {
			t.Errorf("frame %d: got %s", b.Frame, got.String())
		}
	})
}

func TestAWholeFrameGetsItsBestClasses(t *testing.T) {
	picture := image.NewRGBA(image.Rect(0, 0, 8, 8))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{51, 102, 204, 255}), image.Point{}, draw.Src)
	p := build(
		t,
		&replay{[]*buffers.Buffer{buffers.FromImage(picture)}},
		&vision.Preprocess{},
		&vision.Infer{Model: colourist(t)},
		&vision.Classify{TopK: 5, Threshold: new(0.3)},
	)
	each(t, p, func(b *buffers.Buffer) {
		if got := fmt.Sprintf(
			"%.2v",
			b.Classes,
		); got != "[{bl 02 0.8 mo} {gr 01 0.4 mo}]" ||
			b.Classes[0].Model != "model" {
			t.Errorf("got %v", b.Classes)
		}
	})
}

func TestAMaskLeavesOutTheLetterbox(t *testing.T) {
	for _, shape := range [][]int{{1, 3, 6, 6}, {1, 6, 6, 3}} {
		model := save(t, echo(array.Float32, shape...), fmt.Sprintf(colourCard, "letterbox", "mask"))
		each(
			t,
			build(
				t,
				&replay{[]*buffers.Buffer{swatches(0, 3, 0)}},
				&vision.Preprocess{},
				&vision.Infer{Model: model},
				&vision.Segment{},
			),
			func(b *buffers.Buffer) {
				if m := b.Mask; m.Width != 6 || m.Height != 4 || m.Box != (buffers.Box{Width: 30, Height: 20}) ||
					fmt.Sprintf("%d %v", m.Classes[6:12], m.Labels) != "[0 0 1 1 2 2] [red green blue]" {
					t.Errorf("%v: got %+v", shape, m)
				}
			},
		)
	}
}

func TestCascadesRefuseWhatCannotWork(t *testing.T) {
	detector, classifier := "videotestsrc ! preprocess ! infer model="+pipeline.Quote(
		meter(t),
	), " ! infer model="+pipeline.Quote(
		colourist(t),
	)
	for line, want := range map[string]string{
		detector + " ! nms ! preprocess region=ligth" + classifier + " ! classify": `no label "ligth"; ` +
			`did you mean "light"`,
		detector + " ! classify":                                 "which the element nms reads",
		"videotestsrc ! preprocess" + classifier + " ! nms":      "which the element classify reads",
		"videotestsrc ! preprocess tiles=2x2 region=a ! infer":   "either region or tiles",
		"videotestsrc ! preprocess tiles=3by2 ! infer":           "such as 3x2",
		"videotestsrc ! preprocess reclassify-interval=soon ! a": "a number of frames, or a time",
	} {
		p, err := pipeline.Parse(line + " ! fakesink")
		if err == nil {
			err = p.Run(t.Context())
		}
		wantError(t, err, want)
	}
}

func TestStateIsKeptForEachSource(t *testing.T) {
	m := onnxtest.New(13).Input("x", array.Float32, 1, 3, 2, 2).Input("before", array.Float32, array.Open, 1).
		Node("ReduceMax", "x", "now", onnxtest.Attributes{"keepdims": 0}).
		Node("Add", "before,now", "sum", nil).Output("sum", array.Float32, 1, 1)
	model := save(t, m, `{"input": {"color": "rgb"}, "head": {"type": "classes"}, "state": {"before": "sum"}}`)
	var frames []*buffers.Buffer
	for i, source := range []string{"a", "b", "a", "b", "a"} {
		frames = append(frames, buffers.FromImage(grey(2, 2, byte(1+i%2*9))))
		frames[i].Source = source
	}
	frames[4].File = "next"
	var got []string
	each(
		t,
		build(t, &replay{frames}, &vision.Preprocess{}, &vision.Infer{Model: model}, &vision.Classify{}),
		func(b *buffers.Buffer) {
			got = append(got, fmt.Sprintf("%.0f", b.Classes[0].Score))
		},
	)
	if want := []string{"1", "10", "2", "20", "1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
