// Package convert redraws a raw frame in another size, pixel format or colorimetry.
package convert

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

// rounding is added to each sample, so that truncating it to a byte rounds it.
const rounding = 0.5

// A Converter keeps its working memory from one frame to the next. The zero value is ready.
type Converter struct {
	sampler kernel.Sampler
	taps    [3][]picture.Tap
	rows    [3][]float32
	fromRGB picture.Affine // to the target's samples
}

// Draw fills one frame from another, by bilinear sampling. It leaves the orientation alone.
// It deinterlaces unless the new frame is interlaced too, and tone-maps unless that is HDR too.
func (c *Converter) Draw(to, from *buffers.Buffer) error {
	source, err := rawframe.Picture(from)
	if err != nil {
		return err
	}
	target, err := rawframe.Picture(to)
	if err != nil {
		return err
	}
	source.Turn = picture.Turn{}
	if target.FirstField == picture.BothFields {
		source.Deinterlace()
	}
	if target.ToneMap.IsNeeded() {
		source.ToneMap = picture.ToneMap{}
	}
	colour := source.ToRGB
	c.fromRGB = picture.Identity
	if weights, fullRange := rawframe.Describe(to.Format).Colour(); target.Layout.Model != picture.RGB {
		c.fromRGB = weights.FromRGB(fullRange)
		if !source.ToneMap.IsNeeded() { // with nothing between them, the two matrices are one
			colour = colour.Then(c.fromRGB)
		}
	}
	switch planes := target.Layout.Planes; {
	case target.Layout.Model == picture.Grey:
		c.channels(&target, &source, colour, 0)
	case len(planes) == 1 || planes[1].ShiftX == 0:
		c.channels(&target, &source, colour, 0, 1, 2)
	default:
		c.channels(&target, &source, colour, 0)
		c.channels(&target, &source, colour, 1, 2)
	}
	if target.Layout.Planes[0].Step == 4 {
		c.alpha(target, source)
	}
	return nil
}

// alpha fills the fourth byte of each pixel: from the source's alpha if it has one, and else as opaque.
func (c *Converter) alpha(target, source picture.Picture) {
	samples := [3]picture.SampleLayout{{Offset: 3}, {Offset: 3}, {Offset: 3}}
	fourth := &picture.Layout{Planes: target.Layout.Planes, Samples: samples}
	colour := picture.Affine{{3: 255}}
	if name := source.Layout.Name; name == string(buffers.RGBA) || name == string(buffers.BGRA) {
		source.Layout, colour = fourth, picture.Identity
	}
	target.Layout = fourth
	source.ToneMap = picture.ToneMap{}
	c.channels(&target, &source, colour, 0)
}

// channels draws some of the target's channels, which have one size.
func (c *Converter) channels(target, source *picture.Picture, colour picture.Affine, channels ...int) {
	plane := target.Layout.Planes[target.Layout.Samples[channels[0]].Plane]
	rowBytes, height := plane.Size(target.Width, target.Height)
	stepX := float64(source.Width<<plane.ShiftX) / float64(target.Width)
	stepY := float64(source.Height<<plane.ShiftY) / float64(target.Height)
	var samples [3][]byte
	for i := range samples {
		samples[i], c.taps[i], c.rows[i] = source.Samples(i), c.taps[i][:0], c.rows[i][:0]
		for x := range rowBytes / plane.Step {
			c.taps[i] = append(c.taps[i], source.Tap(i, picture.X, (float64(x)+0.5)*stepX))
			c.rows[i] = append(c.rows[i], 0)
		}
	}
	c.sampler.SetTaps(c.taps)
	bias := [3]float32{rounding, rounding, rounding}
	if source.ToneMap.IsNeeded() {
		bias = [3]float32{}
	}
	c.sampler.SetColour(colour, [3]float32{1, 1, 1}, bias)
	for y := range height {
		var down [3]picture.Tap
		for i := range down {
			down[i] = source.Tap(i, picture.Y, (float64(y)+0.5)*stepY)
		}
		c.sampler.Row(c.rows, samples, down, down)
		if source.ToneMap.IsNeeded() {
			c.toneMap(&source.ToneMap)
		}
		for _, i := range channels {
			row := target.Samples(i)[y*target.Planes[target.Layout.Samples[i].Plane].Stride:]
			for x, v := range c.rows[i] {
				row[x*plane.Step] = byte(v)
			}
		}
	}
}

// toneMap takes the rows from HDR's red, green and blue to the target's samples.
func (c *Converter) toneMap(m *picture.ToneMap) {
	m.Apply(c.rows)
	for x := range c.rows[0] {
		samples := c.fromRGB.Apply([3]float32{c.rows[0][x], c.rows[1][x], c.rows[2][x]})
		for i, v := range samples {
			c.rows[i][x] = v + rounding
		}
	}
}
