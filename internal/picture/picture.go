// Package picture describes pixels in memory, and how to read a colour at any point of them.
package picture

import (
	"fmt"
	"math"
)

// A Picture is a read-only view of a frame's planes.
type Picture struct {
	Layout        *Layout
	Width, Height int // as stored
	Planes        [3]Plane
	Surface       Surface // in place of the planes' bytes, if they lie on a device; see Fetch
	ToRGB         Affine
	ToneMap       ToneMap // follows ToRGB
	Turn          Turn
	FirstField    Field // of an interlaced frame: the one that was exposed first
	Field         Field // the rows that are read; see Deinterlace
}

// A Plane is rows of bytes, Stride apart.
type Plane struct {
	Data   []byte
	Stride int
}

// A Turn makes a stored picture upright: first its axes are swapped, then the result is mirrored.
type Turn struct{ Swap, MirrorX, MirrorY bool }

// An Axis is a direction in the upright picture.
type Axis uint8

// The two axes.
const (
	X Axis = iota
	Y
)

// check reports whether every plane holds the rows that the layout needs. Kernels rely on it.
func (p *Picture) check() error {
	for i, layout := range p.Layout.Planes {
		rowBytes, rows := layout.Size(p.Width, p.Height)
		plane := p.Planes[i]
		if plane.Stride < rowBytes || len(plane.Data) < rowBytes || (len(plane.Data)-rowBytes)/plane.Stride < rows-1 {
			which := fmt.Sprintf("plane %d of a %dx%d %s picture", i, p.Width, p.Height, p.Layout.Name)
			has := fmt.Sprintf("%d bytes with a stride of %d", len(plane.Data), plane.Stride)
			return fmt.Errorf("%s needs %d rows of %d bytes, but has %s", which, rows, rowBytes, has)
		}
	}
	return nil
}

// Rows returns a plane's bytes, up to the end of its last row.
func (p *Picture) Rows(plane int) []byte {
	rowBytes, rows := p.Layout.Planes[plane].Size(p.Width, p.Height)
	return p.Planes[plane].Data[:(rows-1)*p.Planes[plane].Stride+rowBytes]
}

// Samples returns the bytes of the plane that holds a channel, from the channel's first sample on.
func (p *Picture) Samples(channel int) []byte {
	at := p.Layout.Samples[channel]
	return p.Planes[at.Plane].Data[at.Offset:]
}

// A Tap is the two samples on either side of a point along one axis, as offsets into Samples,
// and the share of the second.
type Tap struct {
	First, Second int
	Share         float32
}

// A Line says where a channel's samples lie along an axis. Coordinate x is at sample x*Scale + Shift.
// The samples are numbered from 0 to Last, and lie Step bytes apart, from byte Start on.
type Line struct {
	Scale, Shift      float64
	Start, Last, Step int
}

// Line returns a channel's line along an axis of the upright picture, in which pixel i spans i to i+1.
func (p *Picture) Line(channel int, axis Axis) Line {
	plane := p.Layout.Samples[channel].Plane
	layout := p.Layout.Planes[plane]
	size, shift, step := p.Width, layout.ShiftX, layout.Step
	runsDown := (axis == Y) != p.Turn.Swap
	if runsDown {
		size, shift, step = p.Height, layout.ShiftY, p.Planes[plane].Stride
	}
	line := Line{Scale: 1 / float64(int(1)<<shift), Shift: -0.5, Last: subsampled(size, shift) - 1, Step: step}
	if axis == X && p.Turn.MirrorX || axis == Y && p.Turn.MirrorY {
		line.Scale, line.Shift = -line.Scale, line.Shift+float64(size)*line.Scale
	}
	if runsDown && p.Field != BothFields {
		return line.inField(p.Field)
	}
	return line
}

// Tap locates a channel's samples around a coordinate. Points outside take the nearest edge.
func (p *Picture) Tap(channel int, axis Axis, at float64) Tap {
	line := p.Line(channel, axis)
	at = min(at*line.Scale+line.Shift, float64(line.Last))
	if at < 0 || math.IsNaN(at) {
		at = 0
	}
	first := int(at)
	second := min(first+1, line.Last)
	return Tap{line.Start + first*line.Step, line.Start + second*line.Step, float32(at - float64(first))}
}

// Blend interpolates between the four samples that two taps select.
func Blend(samples []byte, x, y Tap) float32 {
	a, b := float32(samples[y.First+x.First]), float32(samples[y.First+x.Second])
	c, d := float32(samples[y.Second+x.First]), float32(samples[y.Second+x.Second])
	top, bottom := a+(b-a)*x.Share, c+(d-c)*x.Share
	return top + (bottom-top)*y.Share
}

// RGB returns the colour at a point of the upright picture, from 0 to 255.
func (p *Picture) RGB(x, y float64) [3]float32 {
	var samples [3]float32
	for c := range samples {
		samples[c] = Blend(p.Samples(c), p.Tap(c, X, x), p.Tap(c, Y, y))
	}
	rgb := p.ToRGB.Apply(samples)
	p.ToneMap.Apply([3][]float32{rgb[0:1], rgb[1:2], rgb[2:3]})
	return rgb
}
