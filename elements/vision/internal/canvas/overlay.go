package canvas

import "image"

// A Tap is a place between two cells of a row or column, Share of the way from the first to the second.
type Tap struct {
	First, Second int
	Share         float32
}

// TapAt returns the tap at a place among so many cells, of which cell i spans i to i+1.
func TapAt(place float32, cells int) Tap {
	place = min(max(place-0.5, 0), float32(cells-1))
	first := int(place)
	return Tap{first, min(first+1, cells-1), place - float32(first)}
}

// Mix returns what lies at the tap, between the values of its two cells.
func (t Tap) Mix(first, second float32) float32 { return first + (second-first)*t.Share }

// Overlay stretches a small translucent picture smoothly over the whole frame.
func (c *Canvas) Overlay(overlay *image.NRGBA) {
	width, height := overlay.Rect.Dx(), overlay.Rect.Dy()
	type paint struct{ level, opacity float32 } // the level is multiplied by the opacity
	cells, row := make([][3]paint, width*height), make([]paint, width)
	for i := range cells {
		if p := overlay.Pix[i/width*overlay.Stride+i%width*4:]; p[3] > 0 {
			opacity := float32(p[3]) / 255
			for channel, level := range c.levelsOf(p[0], p[1], p[2]) {
				cells[i][channel] = paint{level * opacity, opacity}
			}
		}
	}
	for i := range c.channels {
		ch := &c.channels[i]
		columns := ch.x.taps(c.Bounds.Dx(), width)
		for y, down := range ch.y.taps(c.Bounds.Dy(), height) {
			for x := range row {
				above, below := cells[down.First*width+x][i], cells[down.Second*width+x][i]
				row[x] = paint{down.Mix(above.level, below.level), down.Mix(above.opacity, below.opacity)}
			}
			for x, across := range columns {
				if left, right := row[across.First], row[across.Second]; left.opacity+right.opacity > 0 {
					sample := ch.at(x, y)
					opacity, level := across.Mix(left.opacity, right.opacity), across.Mix(left.level, right.level)
					*sample = byte(float32(*sample)*(1-opacity) + level + 0.5)
				}
			}
		}
	}
}

// taps places each sample of so many pixels among so many cells.
func (a axis) taps(pixels, cells int) []Tap {
	taps := make([]Tap, a.sample(pixels-1)+1)
	for i := range taps {
		first, end := a.pixels(i, 0, pixels)
		taps[i] = TapAt(float32(first+end)/2*float32(cells)/float32(pixels), cells)
	}
	return taps
}
