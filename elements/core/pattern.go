package core

import (
	"image"
	"math"
	"math/rand/v2"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

type rgb = [3]float32

var (
	black        = rgb{}
	white        = rgb{255, 255, 255}
	plainColours = map[string]rgb{"white": white, "red": {255, 0, 0}, "green": {0, 255, 0}, "blue": {0, 0, 255}}
	colourBars   = []rgb{white, {255, 255, 0}, {0, 255, 255}, {0, 255, 0}, {255, 0, 255}, {255, 0, 0}, {0, 0, 255}}
)

// A canvas draws on a frame of any pixel format.
type canvas struct {
	picture.Picture
	fromRGB picture.Affine
}

func newCanvas(frame *buffers.Buffer) (*canvas, error) {
	p, err := rawframe.Picture(frame)
	if err != nil {
		return nil, err
	}
	weights, fullRange := rawframe.Describe(frame.Format).Colour()
	c := &canvas{p, weights.FromRGB(fullRange)}
	switch p.Layout.Model {
	case picture.RGB:
		c.fromRGB = picture.Identity
	case picture.Grey:
		luma := c.fromRGB[0]
		c.fromRGB = picture.Affine{luma, luma, luma}
	}
	return c, nil
}

func (c *canvas) draw(pattern string, frame int) {
	c.fill(image.Rect(0, 0, c.Width, c.Height), plainColours[pattern])
	switch pattern {
	case "smpte":
		c.bars(frame)
	case "ball":
		c.ball(frame)
	case "snow":
		c.snow(frame)
	}
}

// bars draws still bars of colour, and below them a square that goes to and fro.
func (c *canvas) bars(frame int) {
	bottom := c.Height * 3 / 4
	for i, colour := range colourBars {
		left := i * c.Width / len(colourBars)
		right := (i + 1) * c.Width / len(colourBars)
		c.fill(image.Rect(left, 0, right, bottom), colour)
	}
	side := min(c.Height-bottom, (c.Width+1)/2)
	x := bounce(frame*max(c.Width/80, 1), c.Width-side)
	c.fill(image.Rect(x, bottom, x+side, bottom+side), white)
}

func (c *canvas) ball(frame int) {
	radius := min(c.Width, c.Height) / 12
	distance := frame * max(c.Width/160, 1)
	x := radius + bounce(2*distance, c.Width-2*radius-1)
	y := radius + bounce(distance, c.Height-2*radius-1)
	for dy := -radius; dy <= radius; dy++ {
		dx := int(math.Sqrt(float64(radius*radius - dy*dy)))
		c.fill(image.Rect(x-dx, y+dy, x+dx+1, y+dy+1), white)
	}
}

// snow draws random greys, which depend on the frame's number alone.
func (c *canvas) snow(frame int) {
	random := rand.NewPCG(uint64(frame), 0)
	darkest := c.fromRGB.Apply(black)[0]
	lightest := c.fromRGB.Apply(white)[0]
	plane := c.Planes[0]
	step := c.Layout.Planes[0].Step
	for y := range c.Height {
		for x := range c.Width {
			grey := byte(darkest + (lightest-darkest)*float32(byte(random.Uint64()))/255)
			for _, sample := range c.Layout.Samples {
				if sample.Plane == 0 {
					plane.Data[y*plane.Stride+x*step+sample.Offset] = grey
				}
			}
		}
	}
}

// bounce returns where something is that has gone the distance, to and fro between 0 and end.
func bounce(distance, end int) int {
	distance %= max(2*end, 1)
	return max(min(distance, 2*end-distance), 0)
}

// fill paints a rectangle that lies within the frame.
func (c *canvas) fill(r image.Rectangle, colour rgb) {
	samples := c.fromRGB.Apply(colour)
	for i, layout := range c.Layout.Planes {
		pixel := [4]byte{3: 255} // opaque
		for channel, at := range c.Layout.Samples {
			if at.Plane == i {
				pixel[at.Offset] = byte(samples[channel] + 0.5)
			}
		}
		left, top := layout.Size(r.Min.X, r.Min.Y)
		right, bottom := layout.Size(r.Max.X, r.Max.Y)
		if left == right || top == bottom {
			continue
		}
		plane := c.Planes[i]
		row := plane.Data[top*plane.Stride:][left:right]
		// Paint one pixel, double it until the first row is full, and copy that row to the others.
		copy(row, pixel[:layout.Step])
		for done := layout.Step; done < len(row); done *= 2 {
			copy(row[done:], row[:done])
		}
		for y := top + 1; y < bottom; y++ {
			copy(plane.Data[y*plane.Stride+left:], row)
		}
	}
}
