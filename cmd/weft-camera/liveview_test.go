//go:build !race

package main

import (
	"fmt"
	"image"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// showLive opens websink's page on a black frame of 1280 by 720 with some results, shown at half its size.
func showLive(b browser, results buffers.Results, shapes ...buffers.Shape) {
	b.Helper()
	source, view := &core.AppSrc{}, &output.View{}
	p, err := pipeline.New([]pipeline.Element{source, &output.WebSink{View: view}})
	if err != nil {
		b.Fatal(err)
	}
	frame := buffers.FromImage(image.NewGray(image.Rect(0, 0, 1280, 720)))
	frame.Results = results
	buffers.Attach(frame, buffers.Shapes(shapes))
	server := httptest.NewServer(view)
	b.Cleanup(server.Close)
	var running sync.WaitGroup
	b.Cleanup(running.Wait)
	running.Go(func() { _ = p.Run(b.Context()) }) // until the test ends
	running.Go(func() {
		for source.PushBuffer(b.Context(), frame) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	})
	b.do(chromedp.EmulateViewport(700, 460), chromedp.Navigate(server.URL))
	b.sees(`$("weft-live")?.dataset.boxes > 0`)
	evaluate[string](b, `$("weft-live").style.width = "640px"`)
	b.sees(`$("weft-live").shadowRoot.lastChild.width === 640`)
}

// greenAt returns the green of the drawn pixel that shows one of the frame.
func greenAt(b browser, x, y int) int {
	b.Helper()
	const script = `$("weft-live").shadowRoot.lastChild.getContext("2d").getImageData(%d, %d, 1, 1).data[1]`
	return evaluate[int](b, fmt.Sprintf(script, x/2, y/2))
}

func found(label string, x, y, width, height float32) buffers.Detection {
	return buffers.Detection{Label: label, Score: 0.9, Box: buffers.Box{X: x, Y: y, Width: width, Height: height}}
}

func read(d buffers.Detection, content string) buffers.Detection {
	d.Text = &buffers.Text{Content: content}
	return d
}

func TestTheLiveViewDrawsEachKindOfResult(t *testing.T) {
	ring := found("dog", 40, 100, 200, 200)
	ring.InstanceMask = &buffers.InstanceMask{}
	for x := int32(60); x < 220; x++ {
		runs := []buffers.Run{{X: x, Top: 120, Bottom: 280}}
		if x >= 120 && x < 160 {
			runs = []buffers.Run{{X: x, Top: 120, Bottom: 180}, {X: x, Top: 220, Bottom: 280}}
		}
		ring.InstanceMask.Runs = append(ring.InstanceMask.Runs, runs...)
	}
	pole := found("pole", 1240, 0, 40, 720) // its columns are one run in COCO's form
	pole.InstanceMask = &buffers.InstanceMask{}
	for x := int32(1240); x < 1280; x++ {
		pole.InstanceMask.Runs = append(pole.InstanceMask.Runs, buffers.Run{X: x, Bottom: 720})
	}

	ship := found("ship", 300, 100, 200, 200)
	ship.Corners = &buffers.Quad{{X: 400, Y: 100}, {X: 500, Y: 200}, {X: 400, Y: 300}, {X: 300, Y: 200}}

	person, pose := found("person", 560, 60, 300, 300), found("person", 600, 140, 220, 200)
	person.ID = 1
	pose.Class, pose.Parent = 5, buffers.Parent{ID: 1}
	pose.Keypoints, pose.KeypointScores = make([]buffers.Point, 17), make([]float32, 17)
	copy(pose.Keypoints[5:], []buffers.Point{{X: 640, Y: 180}, {X: 780, Y: 180}, {X: 640, Y: 300}})
	copy(pose.KeypointScores[5:], []float32{0.3, 0.9, 0.29})

	b := openBrowser(t)
	showLive(b, buffers.Results{Text: &buffers.Text{Content: "a page"}, Detections: []buffers.Detection{
		ring, pole, ship, person, pose,
		read(found("text", 40, 440, 400, 32), "first"),
		found("text", 40, 472, 400, 32),
		read(found("text", 40, 504, 400, 32), "third"),
		read(found("text", 40, 536, 400, 32), ""),
		read(found("text", 600, 440, 400, 32), "alone"),
		read(found("plate", 600, 660, 100, 40), "<b>\n\u202e人"+strings.Repeat(" ", 1<<16)),
	}})
	b.screenshot("results")

	const solid, tinted, bare = 247, 86, 0 // the first class's colour, on black
	for what, c := range map[string]struct{ x, y, want int }{
		"a mask":                        {80, 200, tinted},
		"a mask under its hole":         {140, 250, tinted},
		"a mask's hole":                 {140, 200, bare},
		"the ground beside a mask":      {52, 200, bare},
		"a mask's left edge":            {60, 200, solid},
		"a mask's right edge":           {220, 200, solid},
		"a mask's top edge":             {140, 120, solid},
		"a mask as high as the frame":   {1260, 400, tinted},
		"a turned box":                  {450, 150, solid},
		"the upright box around that":   {300, 280, bare},
		"a label at its highest corner": {402, 72, solid},
		"a limb in its parent's colour": {710, 180, solid},
		"a limb to a hidden keypoint":   {640, 240, bare},
		"a hidden keypoint":             {640, 300, bare},
		"a pose's own box":              {600, 250, bare},
		"a pose's own label":            {602, 112, bare},
		"text above a lone line":        {602, 412, solid},
		"the lone line":                 {800, 456, bare},
		"the unread second line":        {44, 488, bare},
		"text over the third line":      {400, 520, solid},
		"the empty last line's label":   {44, 584, bare},
		"a plate's text":                {1000, 632, solid},
		"the frame's text":              {10, 10, 255},
	} {
		if got := greenAt(b, c.x, c.y); max(got-c.want, c.want-got) > 2 {
			t.Errorf("%s, at %d, %d, has a green of %d, want %d", what, c.x, c.y, got, c.want)
		}
	}
}

func TestTheLiveViewDrawsDirectionsUnlessToldToDrawNoShapes(t *testing.T) {
	b := openBrowser(t)
	names := buffers.Directions{Left: "out to the street", Right: "in"}
	showLive(b, buffers.Results{Detections: []buffers.Detection{found("dog", 40, 100, 200, 200)}},
		buffers.Shape{Name: "door", Line: true, Points: [][2]float64{{0.25, 0.5}, {0.75, 0.5}}, Directions: names},
		buffers.Shape{Name: "gate", Line: true, Points: [][2]float64{{0.8, 0.1}, {0.9, 0.4}}, Directions: names},
		buffers.Shape{Name: "plain", Line: true, Points: [][2]float64{{0.25, 0.9}, {0.75, 0.9}}})
	b.screenshot("directions")

	const yellow, bare = 210, 0
	for what, c := range map[string]struct{ x, y, want int }{
		"the arrow to the left":       {640, 330, yellow},
		"the arrow to the right":      {640, 390, yellow},
		"the long name, on the left":  {690, 266, yellow},
		"the short name":              {640, 426, yellow},
		"the ground beside that":      {690, 426, bare},
		"a line with no names' arrow": {640, 620, bare},
	} {
		if got := greenAt(b, c.x, c.y); max(got-c.want, c.want-got) > 2 {
			t.Errorf("%s, at %d, %d, has a green of %d, want %d", what, c.x, c.y, got, c.want)
		}
	}

	evaluate[bool](b, `$("weft-live").toggleAttribute("no-shapes")`)
	b.sees(`$("weft-live").shadowRoot.lastChild.getContext("2d").getImageData(320, 180, 1, 1).data[1] === 0`)
	if greenAt(b, 40, 200) == bare {
		t.Error("the box has gone with the shapes")
	}
}
