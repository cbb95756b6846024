package vision

import (
	"image"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[Overlay]("overlay",
		"Draws results on the frame: boxes, turned boxes, labels, text, tracks, skeletons, masks, saliency, "+
			`and zones and lines with their counts and directions.

It draws on the frame's own planes, at a size that suits the frame. Each track, or else each class, keeps its colour,
and what was found in an object's crop has that object's. 17 keypoints are joined as a body, and 21 as a hand. Those
that score under 0.3 are left out. In a crowd, a label that would hide other labels or objects is left out. What was
read in a region labelled "text" is written above it, or in its place among other lines. The font has Latin, Greek and
Cyrillic letters, and shows a box for any other. Before a redact, it writes nothing that was read.

	... ! nms ! track ! overlay ! autovideosink`)
}

// Overlay draws each frame's results on it.
type Overlay struct {
	FontSize int           `doc:"the size of text in pixels, which lines follow; 0 suits it to the frame" min:"0" max:"500" live:"true"`
	Trail    time.Duration `doc:"how much of each track's path to show" default:"2s" min:"0s" max:"1h" live:"true"`

	hidesText bool // a redact follows, and a caption would spell out what that covers
	fonts     fontCache
	clock     sceneClock
	trails    map[int][]trailPoint
}

// A trailPoint is where a track's anchor point was, in fractions of the frame.
type trailPoint struct {
	at   buffers.Point
	time time.Duration
}

// trailSteps is the most in a trail. Fewer than one for each frame also hide the jitter of boxes.
const trailSteps = 12

// Rule implements [pipeline.Ruled].
func (*Overlay) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes: buffers.KnownVideo,
		Uses:  pipeline.Detections, Traits: pipeline.PerSource | pipeline.HidesNothing,
	}
}

// Start implements [pipeline.Starter].
func (e *Overlay) Start(h *pipeline.Host) error {
	e.hidesText = pipeline.Downstream[*Redact](h) != nil
	return nil
}

// NextFile implements [pipeline.FileFollower].
func (e *Overlay) NextFile(buffers.Stream, pipeline.Output) error {
	e.trails = nil
	return nil
}

// Process implements [pipeline.Filter].
func (e *Overlay) Process(b *buffers.Buffer, out pipeline.Output) error {
	e.extendTrails(b)
	shapes, _ := buffers.Attached[buffers.Shapes](b)
	shown := b.Results
	if e.hidesText {
		shown = b.Clone()
		forgetText(&shown, []image.Rectangle{image.Rect(0, 0, math.MaxInt32, math.MaxInt32)})
	}
	frameLines := findings(shown.Text, b.Classes)
	if len(b.Detections)+len(frameLines)+len(shapes) == 0 && b.Mask == nil && b.Saliency == nil {
		return out.Push(b)
	}
	c, err := canvasOf(b, out)
	if err != nil {
		return err
	}
	size := e.FontSize
	if size == 0 {
		size = max(10, 6+(c.Bounds.Dx()+c.Bounds.Dy())/150)
	}
	if e.fonts == nil {
		e.fonts = fontCache{}
	}
	font, err := e.fonts.get(size, valueOf(b.Format.UprightPixelAspect()))
	if err != nil {
		return err
	}
	p := painter{Canvas: c, font: font, fonts: e.fonts, stroke: max((size+3)/7, 1), family: family{&b.Results}}
	p.heat(b.Saliency)
	p.mask(b.Mask, nil)
	for _, d := range b.Detections {
		p.mask(d.Mask, &d)
		p.instanceMask(d)
	}
	p.caption(c.Bounds.Inset(2*p.stroke), white, frameLines...)
	for _, shape := range shapes {
		p.shape(shape, b.Counts[shape.Name])
	}
	for _, d := range b.Detections {
		p.trail(d, e.trails[d.Track])
	}
	p.outlines(b.Detections)
	if err := p.labels(shown.Detections); err != nil {
		return err
	}
	p.writeCaptions()
	return out.Push(b)
}

func (e *Overlay) extendTrails(b *buffers.Buffer) {
	e.clock.advance(b)
	if e.trails == nil {
		e.trails = map[int][]trailPoint{}
	}
	width, height := b.Format.Upright()
	for _, d := range b.Detections {
		steps := e.trails[d.Track]
		isDue := len(steps) == 0 || e.clock.now-steps[len(steps)-1].time >= e.Trail/trailSteps
		if d.Track != 0 && isDue {
			anchor := anchorPoint(stretched(d.Box, 1/float32(width), 1/float32(height)))
			e.trails[d.Track] = append(steps, trailPoint{anchor, e.clock.now})
		}
	}
	for track, steps := range e.trails {
		e.trails[track] = slices.DeleteFunc(steps, func(s trailPoint) bool { return e.clock.now-s.time >= e.Trail })
		if len(e.trails[track]) == 0 {
			delete(e.trails, track)
		}
	}
}
