package vision_test

import (
	"fmt"
	"image"
	"strings"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// A redrawing is a user's element that gives each frame's metadata to a new picture.
type redrawing struct {
	width               int
	movesBoxes, forgets bool
	traits              pipeline.Traits
}

func (e *redrawing) Rule() pipeline.Rule { return pipeline.Rule{Traits: e.traits} }

func (e *redrawing) Process(b *buffers.Buffer, out pipeline.Output) error {
	frame := buffers.FromImage(speckled(e.width, 80))
	if !e.forgets {
		frame.Inherit(b)
	}
	if e.movesBoxes {
		frame.Detections[0].Box.X /= 2
	}
	return out.Push(frame)
}

// A scribble is a user's element that draws on the frame itself.
type scribble struct{}

func (*scribble) Process(b *buffers.Buffer, out pipeline.Output) error {
	if err := out.MakeWritable(b); err != nil {
		return err
	}
	b.Bytes()[0]++
	return out.Push(b)
}

func TestBoxesDoNotOutliveAUsersChangeOfGeometry(t *testing.T) {
	for name, c := range map[string]struct {
		change, reader pipeline.Element
		want           string
	}{
		"a crop":                    {&redrawing{width: 60}, &vision.Overlay{}, "before redrawing0 do not fit"},
		"a crop that nothing minds": {&redrawing{width: 60}, &scribble{}, "0 boxes"},
		"a crop that moves them":    {&redrawing{width: 60, movesBoxes: true}, &vision.Redact{}, "1 boxes"},
		"a flip": {
			&redrawing{width: 120, traits: pipeline.Displaces}, &vision.Track{}, "before redrawing0",
		},
		"perhaps a flip, and redact":  {&redrawing{width: 120}, &vision.Redact{}, "the trait Alters"},
		"a frame without the results": {&redrawing{width: 120, forgets: true}, &vision.Redact{}, "lost on the way"},
		"other colours":               {&redrawing{width: 120}, &vision.Overlay{}, "1 boxes"},
		"other colours, and redact":   {&redrawing{width: 120, traits: pipeline.Alters}, &vision.Redact{}, "1 boxes"},
		"a drawing, and redact":       {&scribble{}, &vision.Redact{}, "the trait Alters"},
	} {
		frames := showing(speckled(120, 80), []buffers.Detection{sighting("face", 20, 20, 30, 30)})
		var got string
		for b, err := range build(t, &replay{frames}, c.change, c.reader).Frames(t.Context()) {
			got = fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(len(b.Detections), " boxes")
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRedactCoversWhatIsPastMaxDetections(t *testing.T) {
	model := save(t, emit(batch([][]float64{{0, 0, 16, 16, 0.9, 0}, {48, 16, 64, 32, 0.8, 0}}, 1, 2, 6)),
		`{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, "labels": ["face"]}`)
	got := pipelinetest.Run(t, showing(speckled(256, 128), nil),
		&vision.Preprocess{}, &vision.Infer{Model: model}, &vision.NMS{MaxDetections: 1},
		&vision.VideoScale{}, wanting("width=128,height=64"), &vision.Redact{})[0]
	if levels := levelsIn(uprightOf(t, got), image.Rect(96, 32, 128, 64)); len(got.Detections) != 1 || levels > 36 {
		t.Errorf("there are %d detections, and the second face keeps %d levels", len(got.Detections), levels)
	}
}

func TestRedactFailsClosedWhileRunning(t *testing.T) {
	model := save(t, emit(batch([][]float64{{0, 0, 16, 16, 0.9, 0}}, 1, 1, 6)),
		`{"input": {"color": "rgb", "std": 255}, "head": {"type": "yolo-end-to-end"}, "labels": ["face", "car"]}`)
	detector := "videotestsrc is-live=true ! preprocess ! infer model=" + pipeline.Quote(model) + " ! nms name=nms"
	parent, ended := parse(t, "funnel name=all open=true ! redact classes=face ! fakesink"), make(chan error, 2)
	go func() { ended <- parent.Run(t.Context()) }()
	branch := func(line string) *pipeline.Pipeline {
		b, err := parent.Branch(line + " ! all.")
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	wantError(t, branch("videotestsrc").Run(t.Context()), "redact0", "no detector")
	wantError(t, branch(detector+" classes=car").Run(t.Context()), `redact0 is to cover "face"`)

	sound := branch(detector)
	go func() { ended <- sound.Run(t.Context()) }()
	wantError(t, sound.Set("nms", "classes", "car"), `redact0 is to cover "face"`)
	if err := sound.Set("nms", "classes", "car,face"); err != nil {
		t.Error(err)
	}
	parent.Stop()
	for range 2 {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestMasksBlackOutTheirPolygonsForTheirSources(t *testing.T) {
	masks := zonesFile(t, `{"zones": [{"name": "street", "points": [[0, 0], [1, 0], [0, 1]]},
		{"name": "window", "source": "other", "points": [[0.8, 0.8], [1, 0.8], [1, 1], [0.8, 1]]}]}`)
	frames := showing(grey(100, 100, 200), nil, nil)
	frames[1].Source = "other"
	for i, b := range pipelinetest.Run(t, frames, &vision.Redact{Masks: masks}) {
		got := uprightOf(t, b)
		for p := range 100 * 100 {
			x, y := p%100, p/100
			isMasked := x+y <= 99 || i == 1 && x >= 80 && y >= 80
			if isBlack := got.RGBAAt(x, y).G == 0; isBlack != isMasked {
				t.Fatalf("in frame %d, the pixel at %d, %d is %v", i, x, y, got.RGBAAt(x, y))
			}
		}
	}
}
