package vision_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// The models below take a square of this side. Each score is the sum of one window in it, so that is its saliency.
const windowSide = 64

var windows = map[string]image.Rectangle{"left": image.Rect(8, 20, 16, 28), "right": image.Rect(44, 34, 52, 42)}

// windowScores adds "scores", [1,2], to a model with the input "x". On mid-grey they are 0.8 and 0.008.
func windowScores(m *onnxtest.Model) *onnxtest.Model {
	weights := make([]float32, 2*windowSide*windowSide)
	for i := range windowSide * windowSide {
		if at := image.Pt(i%windowSide, i/windowSide); at.In(windows["left"]) {
			weights[2*i] = 1.6 / 64 / 255
		} else if at.In(windows["right"]) {
			weights[2*i+1] = 0.016 / 64 / 255
		}
	}
	return m.Initializer("weights", array.Of(weights, windowSide*windowSide, 2)).
		Node("Cast", "x", "real", onnxtest.Attributes{"to": 1}).
		Node("Flatten", "real", "flat", nil).Node("MatMul", "flat,weights", "scores", nil)
}

const windowCard = `{"input": {"color": "gray", "std": 1}, "head": {"type": %q}, ` +
	`"labels": ["left", "right"], "threshold": 0}`

func windowClassifier(t *testing.T, dtype array.DType, shape ...int) string {
	m := windowScores(onnxtest.New(13).Input("x", dtype, shape...)).Output("scores", array.Float32, 1, 2)
	return save(t, m, fmt.Sprintf(windowCard, "classes"))
}

// windowDetector finds both windows, as things of one class.
func windowDetector(t *testing.T) string {
	m := windowScores(onnxtest.New(13).Input("x", array.Float32, 1, 1, windowSide, windowSide)).
		Initializer("boxes", array.Of([]float32{8, 20, 16, 28, 0, 0, 44, 34, 52, 42, 0, 0}, 1, 2, 6)).
		Initializer("mask", array.Of([]float32{0, 0, 0, 0, 1, 0}, 1, 1, 6)).
		Node("Transpose", "scores", "column", nil).Node("Mul", "mask,column", "placed", nil).
		Node("Add", "boxes,placed", "y", nil).Output("y", array.Float32, 1, 2, 6)
	return save(t, m, fmt.Sprintf(windowCard, "yolo-end-to-end"))
}

// hotSpot returns the share of a frame's heat that lies in a box, and how far that heat's centre is from the box's.
func hotSpot(b *buffers.Buffer, box buffers.Box) (share, offset float64) {
	if b.Saliency == nil {
		return 0, 0
	}
	m := b.Saliency
	width, height := b.Format.Upright()
	var all, inside, sumX, sumY float64
	for i, level := range m.Heat {
		x := (float64(i%m.Width)+0.5)*float64(width)/float64(m.Width) - float64(box.X+box.Width/2)
		y := (float64(i/m.Width)+0.5)*float64(height)/float64(m.Height) - float64(box.Y+box.Height/2)
		heat := float64(level)
		all += heat
		if math.Abs(x) < float64(box.Width/2) && math.Abs(y) < float64(box.Height/2) {
			inside, sumX, sumY = inside+heat, sumX+heat*x, sumY+heat*y
		}
	}
	return inside / max(all, 1), math.Hypot(sumX, sumY) / max(inside, 1)
}

// around returns a window, with room for the smoothing, in a frame where the model's input is scaled and then moved.
func around(window string, scaleX, scaleY, x, y float32) buffers.Box {
	r := windows[window].Inset(-4)
	return buffers.Box{
		X:      x + scaleX*float32(r.Min.X),
		Y:      y + scaleY*float32(r.Min.Y),
		Width:  scaleX * float32(r.Dx()),
		Height: scaleY * float32(r.Dy()),
	}
}

// wantHeat checks that all of a frame's heat is centred on these boxes, in like amounts.
func wantHeat(t *testing.T, what any, b *buffers.Buffer, boxes ...buffers.Box) {
	t.Helper()
	total := 0.0
	for _, box := range boxes {
		share, offset := hotSpot(b, box)
		total += share
		if share < 0.7/float64(len(boxes)) || offset > float64(box.Width)/20 {
			t.Errorf("%v: %.2f of the heat is in %v, and %.1f pixels from its centre", what, share, box, offset)
		}
	}
	if total < 0.99 {
		t.Errorf("%v: %.2f of the heat is elsewhere", what, 1-total)
	}
}

// chequered has like detail everywhere, in squares of some side.
func chequered(width, height, side int) *image.Gray {
	picture := grey(width, height, 0)
	for i := range picture.Pix {
		picture.Pix[i] = byte(255 * ((i%width/side + i/width/side) % 2))
	}
	return picture
}

func TestSaliencyLiesOnThePixelsThatAClassReads(t *testing.T) {
	model := windowClassifier(t, array.Float32, 1, 1, windowSide, windowSide)
	for fit, want := range map[string]buffers.Box{
		"stretch":            around("left", 8, 6, 0, 0),
		"letterbox":          around("left", 8, 8, 0, -64),
		"letterbox-top-left": around("left", 8, 8, 0, 0),
	} {
		var frames []*buffers.Buffer
		for orientation := range buffers.Orientation(8) {
			b := buffers.FromImage(chequered(512, 384, 16))
			if orientation >= buffers.Transpose {
				b = buffers.FromImage(chequered(384, 512, 16))
			}
			b.Format.Orientation, frames = orientation, append(frames, b)
		}
		line := []pipeline.Element{
			&vision.Preprocess{Fit: fit}, &vision.Infer{Model: model}, &vision.Classify{TopK: 2}, &vision.Saliency{},
		}
		for _, b := range pipelinetest.Run(t, frames, line...) {
			wantHeat(t, fmt.Sprint(fit, " ", b.Format.Orientation), b, want)
		}
	}
}

func TestSaliencyExplainsTheClassesAskedForWhateverTheInput(t *testing.T) {
	rounds := onnxtest.New(13).
		Input("exact", array.Float32, 1, 1, windowSide, windowSide).
		Node("Round", "exact", "whole", nil).
		Node("Cast", "whole", "integers", onnxtest.Attributes{"to": 6}).
		Node("Flatten", "integers", "x", nil)
	for name, model := range map[string]string{
		"integers inside": save(
			t, windowScores(rounds).Output("scores", array.Float32, 1, 2), fmt.Sprintf(windowCard, "classes"),
		),
		"planar floats":     windowClassifier(t, array.Float32, 1, 1, windowSide, windowSide),
		"interleaved bytes": windowClassifier(t, array.Uint8, 1, windowSide, windowSide, 1),
	} {
		for _, classes := range [][]string{{"right"}, {"left", "right"}} {
			var want []buffers.Box
			for _, class := range classes {
				want = append(want, around(class, 1, 1, 0, 0))
			}
			got := pipelinetest.Run(
				t,
				showing(chequered(64, 64, 1), nil),
				&vision.Preprocess{},
				&vision.Infer{Model: model},
				&vision.Classify{TopK: 2},
				&vision.Saliency{Classes: classes},
			)
			wantHeat(t, name, got[0], want...)
		}
	}
}

func TestSaliencyShowsEachDetectionAlike(t *testing.T) {
	left, right := around("left", 2, 2, 0, -16), around("right", 2, 2, 0, -16)
	for most, want := range map[int][]buffers.Box{0: {left, right}, 1: {left}} {
		for _, noFuse := range []bool{false, true} {
			p := build(
				t,
				&replay{showing(chequered(128, 96, 2), nil, nil)},
				&vision.Preprocess{Fit: "letterbox"},
				&vision.Infer{Model: windowDetector(t)},
				&vision.NMS{},
				&vision.Saliency{MaxResults: most},
			)
			p.NoFuse = noFuse
			each(t, p, func(b *buffers.Buffer) { wantHeat(t, most, b, want...) })
		}
	}
}

func TestSaliencyFollowsRegionsAndTiles(t *testing.T) {
	things := []buffers.Detection{
		sighting("thing", 10, 20, 64, 64),
		sighting("other", 0, 0, 64, 64),
		sighting("thing", 90, 40, 64, 64),
	}
	for _, reader := range [][]pipeline.Element{
		{&vision.Infer{Model: windowClassifier(t, array.Float32, 1, 1, windowSide, windowSide)}, &vision.Classify{}},
		{&vision.Infer{Model: windowDetector(t)}, &vision.NMS{Threshold: new(0.5)}},
	} {
		got := pipelinetest.Run(
			t,
			showing(chequered(160, 120, 1), things, nil),
			&vision.Preprocess{Region: []string{"thing"}},
			reader[0],
			reader[1],
			&vision.Saliency{},
		)
		wantHeat(
			t,
			"regions",
			got[0],
			around("left", 1, 1, 10, 20),
			around("left", 1, 1, 90, 40),
		)
		if got[1].Saliency != nil {
			t.Error("a frame with nothing to explain has a map")
		}
	}

	// The tiles are 320 wide, and the second starts at 256. What was found in the whole frame is forgotten.
	second := &tap{func(b *buffers.Buffer) {
		b.Detections = slices.DeleteFunc(b.Detections, func(d buffers.Detection) bool { return d.Box.X < 256 })
	}}
	got := pipelinetest.Run(
		t,
		showing(chequered(576, 320, 5), nil),
		&vision.Preprocess{Tiles: vision.Tiles{Columns: 2, Rows: 1}},
		&vision.Infer{Model: windowDetector(t)},
		&vision.NMS{Threshold: new(0.5)},
		second,
		&vision.Saliency{},
	)
	wantHeat(t, "tiles", got[0], around("left", 5, 5, 256, 0))
}

func TestAPlainPictureHasNoHeat(t *testing.T) {
	got := pipelinetest.Run(
		t,
		showing(grey(99, 77, 131), nil),
		&vision.Preprocess{},
		&vision.Infer{Model: windowDetector(t)},
		&vision.NMS{},
		&vision.Saliency{},
	)
	if hottest := slices.Max(got[0].Saliency.Heat); hottest != 0 {
		t.Errorf("got a heat of %d", hottest)
	}
}

func TestSaliencyRefusesWhatItCannotExplain(t *testing.T) {
	detector := "preprocess ! infer model=" + pipeline.Quote(windowDetector(t))
	classifier := " ! infer model=" + pipeline.Quote(
		windowClassifier(t, array.Float32, 1, 1, windowSide, windowSide),
	) + " ! classify"
	floored := windowScores(
		onnxtest.New(13).Input("x", array.Float32, 1, 1, windowSide, windowSide),
	).Node("Floor", "scores", "y", nil).
		Output("y", array.Float32, 1, 2)
	for line, want := range map[string]string{
		"saliency":               `needs "preprocess ! infer"`,
		detector + " ! saliency": "needs nms or classify",
		detector + " ! nms ! saliency classes=lefty":        `no label "lefty"`,
		"preprocess tiles=2x2" + classifier + " ! saliency": "leave out preprocess's tiles",
		"preprocess ! infer model=" + pipeline.Quote(save(t, floored, fmt.Sprintf(windowCard, "classes"))) +
			" ! classify ! saliency": "has no gradient",
		"preprocess" + classifier + " ! all. videotestsrc num-buffers=1 ! preprocess fit=letterbox" +
			classifier + " ! funnel name=all ! saliency": "different properties",
	} {
		wantError(t, parse(t, "videotestsrc num-buffers=1 ! "+line+" ! fakesink").Run(t.Context()), want)
	}
}

func TestAnExplainedModelStaysWhileWhatIsExplainedChanges(t *testing.T) {
	in, model := &core.AppSrc{}, windowClassifier(t, array.Float32, 1, 1, windowSide, windowSide)
	p := build(t, in, &vision.Preprocess{}, &vision.Infer{Model: model}, &vision.Classify{TopK: 2}, &vision.Saliency{})
	go func() {
		defer in.End()
		wantError(t, p.Set("infer0", "model", model), "cannot change while saliency0 explains it")
		if err := errors.Join(
			p.Set("saliency0", "classes", "right"),
			in.Push(t.Context(), chequered(64, 64, 1), nil),
		); err != nil {
			t.Error(err)
		}
	}()
	each(t, p, func(b *buffers.Buffer) { wantHeat(t, "changed", b, around("right", 1, 1, 0, 0)) })
}

func TestOverlayDrawsHeatUprightAndNowhereElse(t *testing.T) {
	picture := image.NewRGBA(image.Rect(0, 0, 80, 80))
	draw.Draw(picture, picture.Rect, image.Black, image.Point{}, draw.Src)
	for _, source := range []image.Image{picture, &image.YCbCr{
		Y: make([]byte, 80*80), Cb: slices.Repeat([]byte{128}, 40*40), Cr: slices.Repeat([]byte{128}, 40*40),
		YStride: 80, CStride: 40, SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: picture.Rect,
	}} {
		for orientation := range buffers.Orientation(8) {
			frames := showing(source, nil)
			frames[0].Format.Orientation, frames[0].Saliency = orientation, &buffers.Heatmap{
				Width:  4,
				Height: 2,
				Heat:   []uint8{0, 255, 0, 0, 0, 0, 0, 0},
			}
			got := uprightOf(t, pipelinetest.Run(t, frames, &vision.Overlay{})[0])
			if hot := got.RGBAAt(30, 10); hot.R < 160 || hot.G < 150 || hot.B > 60 {
				t.Errorf("%T, %v: the hot cell is %v, not yellow", source, orientation, hot)
			}
			for _, at := range []image.Point{{5, 10}, {55, 10}, {30, 65}} {
				if cold := got.RGBAAt(at.X, at.Y); cold != (color.RGBA{A: 255}) {
					t.Errorf("%T, %v: %v is %v", source, orientation, at, cold)
				}
			}
		}
	}
}

func TestSkippedFramesRepeatTheLastMap(t *testing.T) {
	frames := showing(chequered(64, 64, 1), nil, nil, nil)
	got := pipelinetest.Run(
		t,
		frames,
		&vision.Preprocess{},
		&vision.Infer{Model: windowDetector(t), InferenceInterval: 2},
		&vision.NMS{},
		&vision.Saliency{},
	)
	if got[0].Saliency == nil || got[1].Saliency != got[0].Saliency || got[2].Saliency == got[0].Saliency {
		t.Errorf("the maps are at %p, %p and %p", got[0].Saliency, got[1].Saliency, got[2].Saliency)
	}
}
