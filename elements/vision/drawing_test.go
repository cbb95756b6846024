package vision_test

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func sighting(label string, x, y, width, height float32) buffers.Detection {
	return buffers.Detection{Label: label, Score: 0.9, Box: buffers.Box{X: x, Y: y, Width: width, Height: height}}
}

// showing returns a frame of a picture for each list of detections, ten a second.
func showing(picture image.Image, found ...[]buffers.Detection) (frames []*buffers.Buffer) {
	for n, detections := range found {
		b := buffers.FromImage(picture)
		b.Frame, b.PTS, b.Detections = int64(n), time.Duration(n)*time.Second/10, detections
		frames = append(frames, b)
	}
	return frames
}

func uprightOf(t *testing.T, b *buffers.Buffer) *image.RGBA {
	t.Helper()
	img, err := b.Image()
	if err != nil {
		t.Fatal(err)
	}
	return img.(*image.RGBA)
}

func speckled(width, height int) *image.Gray {
	picture := grey(width, height, 0)
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // it never fails
	return picture
}

// levelsIn counts the different ones in a part of a frame.
func levelsIn(img *image.RGBA, r image.Rectangle) int {
	seen := map[color.RGBA]bool{}
	for i := range r.Dx() * r.Dy() {
		seen[img.RGBAAt(r.Min.X+i%r.Dx(), r.Min.Y+i/r.Dx())] = true
	}
	return len(seen)
}

func TestDrawingElementsKeepTheContract(t *testing.T) {
	face := []buffers.Detection{sighting("face", 8, 8, 20, 20)}
	frames := showing(speckled(64, 48), face, nil, face)
	pipelinetest.Check(t, func() pipeline.Element { return &vision.Overlay{} }, frames...)
	pipelinetest.Check(t, func() pipeline.Element { return &vision.Redact{} }, frames...)
}

func TestBoxesThatAreNowhereDrawNothing(t *testing.T) {
	nan, picture := float32(math.NaN()), speckled(64, 48)
	frames := showing(picture, []buffers.Detection{
		sighting(
			"a",
			nan,
			1,
			9,
			9,
		),
		sighting("b", 1, 1, 9, nan),
		sighting("c", 9, 9, 0, 9),
		sighting("d", 30, 30, -9, -9),
		sighting("e", 1e9, -1e9, 9, 9),
	})
	if got := pipelinetest.Run(t, frames, &vision.Redact{}, &vision.Overlay{})[0]; !bytes.Equal(
		uprightOf(t, got).Pix,
		uprightOf(t, frames[0]).Pix,
	) {
		t.Error("the picture changed")
	}
}

func TestOverlayIsUprightHoweverTheFrameIsStored(t *testing.T) {
	var want []byte
	for orientation := range buffers.Orientation(8) {
		frames := showing(grey(121, 121, 40), []buffers.Detection{sighting("人 Fußgänger", -5, 30, 60, 50)})
		frames[0].Format.Orientation = orientation
		got := uprightOf(t, pipelinetest.Run(t, frames, &vision.Overlay{})[0])
		if want == nil {
			want = got.Pix
		}
		if !bytes.Equal(got.Pix, want) || levelsIn(got, image.Rect(2, 20, 50, 29)) < 10 {
			t.Errorf("%v: the label is absent, or not as on an upright frame", orientation)
		}
	}
}

func TestOverlayDrawsEachKindOfResult(t *testing.T) {
	before, now, other := sighting(
		"dog",
		20,
		100,
		40,
		60,
	), sighting(
		"dog",
		120,
		100,
		40,
		60,
	), sighting(
		"dog",
		240,
		100,
		40,
		60,
	)
	before.Track, now.Track, other.Track = 3, 3, 4
	now.Keypoints = []buffers.Point{{X: 140.5, Y: 110.5}}
	now.Mask = &buffers.Mask{Box: now.Box, Width: 1, Height: 2, Classes: []uint8{0, 1}}
	frames := showing(
		image.NewRGBA(image.Rect(0, 0, 320, 240)),
		[]buffers.Detection{before},
		[]buffers.Detection{other, now},
	)
	frames[1].Classes = []buffers.Class{{Label: "park", Score: 0.5}}
	frames[1].Mask = &buffers.Mask{
		Box:     buffers.Box{X: 200, Width: 120, Height: 40},
		Width:   2,
		Height:  1,
		Classes: []uint8{0, 7},
	}
	buffers.Attach(frames[1], buffers.Shapes{{Name: "gate", Line: true, Points: [][2]float64{{0.1, 0.9}, {0.9, 0.9}}}})
	drawn := pipelinetest.Run(t, frames, &vision.Overlay{})
	first, second, bare := uprightOf(t, drawn[0]), uprightOf(t, drawn[1]), color.RGBA{A: 255}
	for what, at := range map[string]image.Point{
		"box": {120, 120}, "label": {121, 95}, "keypoint": {140, 110}, "object's mask": {140, 145}, "trail": {90, 160},
		"frame's mask": {300, 20}, "frame's class": {3, 5}, "line": {250, 216}, "line's name": {33, 208},
	} {
		if second.RGBAAt(at.X, at.Y) == bare {
			t.Errorf("there is no %s at %v", what, at)
		}
	}
	if second.RGBAAt(140, 122) != bare || second.RGBAAt(220, 20) != bare {
		t.Error("a mask's background is tinted")
	}
	if colour := first.RGBAAt(20, 120); second.RGBAAt(120, 120) != colour || second.RGBAAt(240, 120) == colour {
		t.Error("a track's colour is not its own")
	}
}

func TestRedactIsAsCoarseAtAnySize(t *testing.T) {
	for _, side := range []int{20, 75, 400} {
		s, picture := float32(side), speckled(3*side, 2*side)
		frames := showing(
			picture,
			[]buffers.Detection{sighting("face", s/2, s/2, s, s), sighting("dog", 2*s, s/2, s, s)},
		)
		got, was := uprightOf(
			t,
			pipelinetest.Run(t, frames, &vision.Redact{Classes: []string{"face"}})[0],
		), uprightOf(
			t,
			frames[0],
		)
		if levels := levelsIn(
			got,
			image.Rect(0, 0, side, side).Add(image.Pt(side/2, side/2)).Inset(-side/6),
		); levels > 36 {
			t.Errorf("a face of %d pixels and its margin keep %d levels", side, levels)
		}
		if row := got.PixOffset(2*side, side); !bytes.Equal(got.Pix[row:][:4*side], was.Pix[row:][:4*side]) {
			t.Error("the dog is covered")
		}
	}
}

func TestRedactHolds(t *testing.T) {
	face, beside := sighting("face", 20, 20, 40, 40), sighting("face", 40, 20, 40, 40)
	seen := map[rune][]buffers.Detection{'f': {face}, 'F': {face}, 'b': {beside}, '2': {face, beside}}
	// Frames F and R are repeated, so no detector has seen them, and # is one in which the face is covered.
	for script, want := range map[string]string{
		".f....": ".###..", "f.f...": "#####.", "fFFFFF.": "######.", "f.RRRR.": "######.", "2bbb": "###.",
		"..RR.": "..##.",
	} {
		var found [][]buffers.Detection
		for _, step := range script {
			found = append(found, seen[step])
		}
		frames, got := showing(speckled(120, 80), found...), ""
		for i, step := range script {
			if slices.Contains([]rune("FR"), step) {
				frames[i].Flags = buffers.Repeated
			}
		}
		for _, b := range pipelinetest.Run(t, frames, &vision.Redact{Hold: 250 * time.Millisecond}) {
			got += map[bool]string{true: "#", false: "."}[levelsIn(uprightOf(t, b), image.Rect(20, 20, 30, 60)) < 36]
		}
		if got != want {
			t.Errorf("%s is covered as %s, want %s", script, got, want)
		}
	}
}

func TestRedactFollowsWhatItLostSightOf(t *testing.T) {
	found := make([][]buffers.Detection, 8)
	for n := range 4 {
		found[n] = []buffers.Detection{sighting("face", float32(20+10*n), 20, 40, 40)}
	}
	last := pipelinetest.Run(t, showing(speckled(200, 80), found...), &vision.Redact{})[7]
	if levels := levelsIn(uprightOf(t, last), image.Rect(90, 20, 130, 60)); levels > 36 {
		t.Errorf("where the face has gone, %d levels are left", levels)
	}
}

func TestRedactRefusesAnUnknownLabel(t *testing.T) {
	p := build(
		t,
		&replay{},
		&vision.Preprocess{},
		&vision.Infer{Model: meter(t)},
		&vision.NMS{},
		&vision.Redact{Classes: []string{"ligth"}},
	)
	var failure error
	for _, failure = range p.Frames(t.Context()) {
		break
	}
	wantError(t, failure, `no label "ligth"`, `"light"`)
}
