package vision_test

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline/pipelinetest"
)

var (
	unpainted   = color.RGBA{A: 255}
	firstColour = color.RGBA{60, 230, 110, 255}
)

// overlaid draws some detections on a black frame of 320 by 240.
func overlaid(t *testing.T, found ...buffers.Detection) *image.RGBA {
	t.Helper()
	frames := showing(image.NewRGBA(image.Rect(0, 0, 320, 240)), found)
	return uprightOf(t, pipelinetest.Run(t, frames, &vision.Overlay{FontSize: 14})[0])
}

func wantColours(t *testing.T, got *image.RGBA, want map[image.Point]color.RGBA) {
	t.Helper()
	for at, colour := range want {
		if got := got.RGBAAt(at.X, at.Y); got != colour {
			t.Errorf("at %v is %v, want %v", at, got, colour)
		}
	}
}

// maskWhere returns the pixels of a detection's box that pass a test, which gets their place in it.
func maskWhere(d buffers.Detection, has func(x, y int) bool) *buffers.InstanceMask {
	mask := &buffers.InstanceMask{}
	for x := range int(d.Box.Width) {
		for y := range int(d.Box.Height) {
			column, row := int32(d.Box.X)+int32(x), int32(d.Box.Y)+int32(y)
			if has(x, y) && y > 0 && has(x, y-1) {
				mask.Runs[len(mask.Runs)-1].Bottom++
			} else if has(x, y) {
				mask.Runs = append(mask.Runs, buffers.Run{X: column, Top: row, Bottom: row + 1})
			}
		}
	}
	return mask
}

// posing returns a person with so many keypoints, of which 5, 6 and 7 are in the frame.
func posing(keypoints int) buffers.Detection {
	d := sighting("person", 40, 40, 200, 180)
	d.Keypoints = slices.Repeat([]buffers.Point{{X: float32(math.NaN())}}, keypoints)
	copy(d.Keypoints[5:], []buffers.Point{{X: 100.5, Y: 100.5}, {X: 200.5, Y: 100.5}, {X: 100.5, Y: 200.5}})
	return d
}

func TestOverlayJoinsTheKeypointsThatAreVisible(t *testing.T) {
	from5To6, from5To7, from6To7, at7 := image.Pt(150, 100), image.Pt(100, 150), image.Pt(150, 150), image.Pt(100, 200)
	doubtful := posing(17)
	doubtful.KeypointScores = slices.Repeat([]float32{0.3}, 17)
	doubtful.KeypointScores[7] = 0.29
	for name, c := range map[string]struct {
		found buffers.Detection
		want  []image.Point
	}{
		"a body":         {posing(17), []image.Point{from5To6, from5To7, at7}},
		"a hidden elbow": {doubtful, []image.Point{from5To6}},
		"a hand":         {posing(21), []image.Point{from5To6, from6To7, at7}},
		"anything else":  {posing(8), []image.Point{at7}},
	} {
		got := overlaid(t, c.found)
		for _, at := range []image.Point{from5To6, from5To7, from6To7, at7} {
			if isDrawn := got.RGBAAt(at.X, at.Y) == firstColour; isDrawn != slices.Contains(c.want, at) {
				t.Errorf("%s: at %v is %v", name, at, got.RGBAAt(at.X, at.Y))
			}
		}
	}
}

func TestOverlayTintsAndOutlinesAMask(t *testing.T) {
	ring := sighting("dog", 100, 100, 100, 100)
	ring.InstanceMask = maskWhere(ring, func(x, y int) bool {
		return min(x, y) >= 10 && max(x, y) < 90 && (min(x, y) < 40 || max(x, y) >= 60)
	})
	tint := color.RGBA{21, 81, 39, 255}
	wantColours(t, overlaid(t, ring), map[image.Point]color.RGBA{
		{120, 150}: tint, {150, 180}: tint, {150, 150}: unpainted, {105, 150}: unpainted,
		{110, 150}: firstColour, {190, 150}: firstColour, {150, 110}: firstColour, {150, 190}: firstColour,
		{140, 150}: firstColour, {160, 150}: firstColour, {150, 140}: firstColour, {150, 160}: firstColour,
	})
}

func TestOverlayDrawsATurnedBoxInPlaceOfTheUprightOne(t *testing.T) {
	ship := sighting("ship", 60, 40, 180, 180)
	ship.Corners = &buffers.Quad{{X: 150, Y: 40}, {X: 240, Y: 130}, {X: 150, Y: 220}, {X: 60, Y: 130}}
	got := overlaid(t, ship)
	wantColours(t, got, map[image.Point]color.RGBA{
		{195, 85}: firstColour, {194, 175}: firstColour, {105, 175}: firstColour, {104, 85}: firstColour,
		{60, 60}: unpainted, {220, 219}: unpainted, {62, 38}: unpainted,
	})
	if levelsIn(got, image.Rect(130, 24, 170, 38)) < 10 {
		t.Error("there is no label above its highest corner")
	}
}

func TestAPoseFoundInACropIsDrawnAsItsParents(t *testing.T) {
	parent, child := sighting("person", 20, 30, 250, 200), posing(17)
	parent.ID, parent.Track = 1, 3
	child.Parent = buffers.Parent{ID: 1, Label: "person", Track: 3}
	both := parent
	both.Keypoints = child.Keypoints
	if !bytes.Equal(overlaid(t, parent, child).Pix, overlaid(t, both).Pix) {
		t.Error("the two do not look like one person with a pose")
	}
	child.Label = "face"
	if got := overlaid(t, parent, child); got.RGBAAt(40, 150) != got.RGBAAt(20, 150) {
		t.Error("a face has no box in its person's colour")
	}
}

func saying(d buffers.Detection, content string) buffers.Detection {
	d.Text = &buffers.Text{Content: content, Score: 0.9}
	return d
}

func TestOverlayWritesWhatWasRead(t *testing.T) {
	plate, line := sighting("plate", 100, 100, 100, 30), sighting("text", 100, 100, 100, 30)
	classified := plate
	classified.Classes = []buffers.Class{{Label: "AB", Score: 0.12}}
	for name, same := range map[string][2]buffers.Detection{
		"under the label":       {saying(plate, "AB 12%"), classified},
		"in place of the label": {saying(line, "text 90%"), line},
		"nothing":               {saying(plate, ""), plate},
		"control characters":    {saying(line, "a\n\x00\u202eb"), saying(line, "a   b")},
		"a long line":           {saying(line, strings.Repeat("m", 1<<20)), saying(line, strings.Repeat("m", 50))},
	} {
		if !bytes.Equal(overlaid(t, same[0]).Pix, overlaid(t, same[1]).Pix) {
			t.Errorf("%s: the pictures differ", name)
		}
	}
	if levelsIn(overlaid(t, saying(line, "exit")), image.Rect(100, 84, 130, 99)) < 10 {
		t.Error("nothing is written above a region")
	}
	frames := showing(grey(320, 240, 0), nil)
	frames[0].Text = &buffers.Text{Content: "exit"}
	if levelsIn(uprightOf(t, pipelinetest.Run(t, frames, &vision.Overlay{})[0]), image.Rect(0, 0, 30, 20)) < 10 {
		t.Error("the frame's text is not written")
	}
}

func TestOnAFullPageOnlyItsOwnReadingHidesALine(t *testing.T) {
	page := func(middle buffers.Detection) *image.RGBA {
		return overlaid(t, saying(sighting("text", 20, 84, 200, 16), "人物"), middle,
			saying(sighting("text", 20, 116, 200, 16), "人物"))
	}
	line := sighting("text", 20, 100, 200, 16)
	inside := image.Rect(22, 102, 218, 114)
	for name, middle := range map[string]buffers.Detection{
		"unread": line, "in another script": saying(line, "人物"), "too long": saying(line, strings.Repeat("m", 99)),
	} {
		if levelsIn(page(middle), inside) > 1 {
			t.Errorf("a line that is %s is written over", name)
		}
	}
	slanted := sighting("text", 20, 116, 200, 100)
	slanted.Corners = &buffers.Quad{{X: 24, Y: 116}, {X: 220, Y: 200}, {X: 216, Y: 216}, {X: 20, Y: 132}}
	for _, unfit := range []buffers.Detection{slanted, sighting("text", 20, 116, 200, 100)} {
		wantColours(t, overlaid(t, line, saying(unfit, "exit")), map[image.Point]color.RGBA{{200, 130}: unpainted})
	}
	got := page(saying(line, "exit"))
	if levelsIn(got, inside) < 10 || levelsIn(got, inside.Sub(image.Pt(0, 16))) > 1 {
		t.Error("a reading does not lie on its own line alone")
	}
}

// anyDetection makes one as another process may send it.
var anyDetection = rapid.Custom(func(t *rapid.T) buffers.Detection {
	number := rapid.OneOf(rapid.Float32Range(-20, 90), rapid.Float32Range(0, 50),
		rapid.SampledFrom([]float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 1e30, -2e5}))
	point := rapid.Custom(func(t *rapid.T) buffers.Point {
		return buffers.Point{X: number.Draw(t, "x"), Y: number.Draw(t, "y")}
	})
	run := rapid.Custom(func(t *rapid.T) buffers.Run {
		n := rapid.SliceOfN(rapid.OneOf(rapid.Int32Range(-5, 70), rapid.Int32()), 3, 3).Draw(t, "run")
		return buffers.Run{X: n[0], Top: n[1], Bottom: n[2]}
	})
	corner, size := point.Draw(t, "corner"), point.Draw(t, "size")
	d := sighting(rapid.SampledFrom([]string{"text", "person"}).Draw(t, "label"), corner.X, corner.Y, size.X, size.Y)
	d.ID, d.Parent.ID = rapid.IntRange(0, 2).Draw(t, "id"), rapid.IntRange(0, 2).Draw(t, "parent")
	keypoints := rapid.SampledFrom([]int{0, 5, 17, 21}).Draw(t, "keypoints")
	d.Keypoints = rapid.SliceOfN(point, keypoints, keypoints).Draw(t, "keypoints")
	d.KeypointScores = rapid.SliceOf(number).Draw(t, "scores")
	d.InstanceMask = &buffers.InstanceMask{Runs: rapid.SliceOf(run).Draw(t, "runs")}
	if rapid.Bool().Draw(t, "turned") {
		d.Corners = (*buffers.Quad)(rapid.SliceOfN(point, 4, 4).Draw(t, "corners"))
	}
	if rapid.Bool().Draw(t, "read") {
		d = saying(d, string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")))
	}
	return d
})

func TestAnyResultsCanBeDrawn(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		found := rapid.SliceOfN(anyDetection, 1, 4).Draw(r, "found")
		frames := showing(speckled(63, 47), found, found[1:])
		frames[0].Format.Orientation = buffers.Orientation(rapid.IntRange(0, 7).Draw(r, "orientation"))
		if got := pipelinetest.Run(t, frames, &vision.Overlay{}); len(got) != 2 {
			r.Fatal("overlay lost a frame")
		}
	})
}

func TestALinesNamedDirectionsGetArrows(t *testing.T) {
	// reach returns how many white pixels lie to the left and to the right of a line that points down the picture.
	reach := func(directions buffers.Directions) (left, right int) {
		b := buffers.FromImage(grey(400, 300, 100))
		line := buffers.Shape{Name: "a", Points: [][2]float64{{0.5, 0.1}, {0.5, 0.9}}, Line: true}
		line.Directions = directions
		buffers.Attach(b, buffers.Shapes{line})
		plane := pipelinetest.Run(t, []*buffers.Buffer{b}, &vision.Overlay{})[0].Planes[0]
		isWhite := func(x, y int) bool { return plane.Data[y*plane.Stride+x] > 220 }
		for y := 130; y < 170; y++ {
			for x := range 195 {
				if isWhite(x, y) {
					left++
				}
				if isWhite(399-x, y) {
					right++
				}
			}
		}
		return left, right
	}
	if left, right := reach(buffers.Directions{}); left+right > 0 {
		t.Errorf("a line with no names has %d and %d pixels beside it", left, right)
	}
	// Seen from the top, the line's left is the picture's right.
	if left, right := reach(buffers.Directions{Left: "the long way out", Right: "in"}); left < 50 || right < 2*left {
		t.Errorf("there are %d pixels to the left, and %d to the right", left, right)
	}
}
