package vision

import (
	"errors"
	"math"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
)

// A crop is a part of the upright frame, and where it lies in the model's input.
type crop struct {
	from, to buffers.Box
	// corners, if not nil, is a turned box that is drawn straight, in place of from.
	corners    *buffers.Quad
	object     int // the detection that it shows, or wholeFrame
	tiled      bool
	inputWidth int // of the input that "to" lies in, without any padding
}

const wholeFrame = -1

// crops is attached to a frame by preprocess: one for each of its parts.
type crops []crop

// cropOf returns the crop that a trace's function is called for, and whether it is the frame's last.
func cropOf(b *buffers.Buffer) (c crop, last bool, err error) {
	index, count := pipeline.PartOf(b)
	c, err = cropAt(b, index, count)
	return c, err == nil && index == count-1, err
}

// cropAt returns the crop of one of a frame's count parts.
func cropAt(b *buffers.Buffer, index, count int) (crop, error) {
	all, _ := buffers.Attached[crops](b)
	if len(all) != count || all[index].object >= len(b.Detections) {
		return crop{}, errors.New("an element since preprocess has dropped the frame's metadata, or its detections")
	}
	return all[index], nil
}

// shownSize returns the size in which a player shows the crop, which is not that in pixels unless they are square.
func (c crop) shownSize(frame buffers.Format) (width, height float64) {
	aspect := frame.UprightPixelAspect()
	widened := func(x float32) float64 { return float64(x) * float64(aspect.Num) / float64(aspect.Den) }
	if c.corners == nil {
		return widened(c.from.Width), float64(c.from.Height)
	}
	q := c.corners
	length := func(to buffers.Point) float64 { return math.Hypot(widened(to.X-q[0].X), float64(to.Y-q[0].Y)) }
	return length(q[1]), length(q[3])
}

// fit says where the crop is drawn in a model's input. All but "stretch" keep the shape in which it is shown.
func (c *crop) fit(frame buffers.Format, in card.Input) {
	whole := buffers.Box{Width: float32(in.Width), Height: float32(in.Height)}
	c.to = whole
	width, height := c.shownSize(frame)
	if hasShape := width > 0 && height > 0; in.Fit == "stretch" || !hasShape {
		return
	}
	scale := min(float64(in.Width)/width, float64(in.Height)/height)
	if in.Fit == "crop" {
		scale = max(float64(in.Width)/width, float64(in.Height)/height)
	}
	w := max(int(math.RoundToEven(width*scale)), 1)
	h := max(int(math.RoundToEven(height*scale)), 1)
	c.to = buffers.Box{Width: float32(w), Height: float32(h)}
	if in.Fit != "letterbox-top-left" {
		c.to.X = float32((in.Width - w) / 2)
		c.to.Y = float32((in.Height - h) / 2)
	}
	if in.Fit == "crop" && c.corners == nil { // what the model does not see is no part of the crop
		c.from = c.boxToFrame(whole)
		c.to = whole
	}
}

// toFrame takes a point from the model's input to the frame.
func (c crop) toFrame(p buffers.Point) buffers.Point {
	x := c.from.X + (p.X-c.to.X)/c.to.Width*c.from.Width
	y := c.from.Y + (p.Y-c.to.Y)/c.to.Height*c.from.Height
	return buffers.Point{X: x, Y: y}
}

// boxToFrame does so for a box, and clips it to the crop.
func (c crop) boxToFrame(b buffers.Box) buffers.Box {
	topLeft := c.toFrame(buffers.Point{X: b.X, Y: b.Y})
	bottomRight := c.toFrame(buffers.Point{X: b.X + b.Width, Y: b.Y + b.Height})
	return intersection(boxBetween(topLeft.X, topLeft.Y, bottomRight.X, bottomRight.Y), c.from)
}

// reversed takes the frame for the model's input, and the input for the frame.
func (c crop) reversed() crop { return crop{from: c.to, to: c.from} }

// place gives nn.Sample its placement. A videoscale may have left its work to that pass.
func (c crop) place(b *buffers.Buffer, values []float32) {
	width, height := b.Format.Upright()
	storedWidth, storedHeight := b.StoredFormat().Upright()
	across, down := float32(storedWidth)/float32(width), float32(storedHeight)/float32(height)
	from := stretched(c.from, across, down)
	var slant buffers.Point
	if q := c.corners; q != nil {
		from = stretched(boxBetween(q[0].X, q[0].Y, q[1].X, q[3].Y), across, down)
		slant = buffers.Point{X: (q[3].X - q[0].X) * across, Y: (q[1].Y - q[0].Y) * down}
	}
	copy(values, []float32{
		from.X, from.Y, from.Width, from.Height, c.to.X, c.to.Y, c.to.Width, c.to.Height, slant.X, slant.Y,
	})
}
