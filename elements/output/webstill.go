package output

import (
	"bytes"
	"image"
	"image/jpeg"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

// longestStillSide keeps down the cost of encoding.
const longestStillSide = 960

// stillOf returns a raw frame as an upright JPEG, or nil if it has no pixels.
func stillOf(b *buffers.Buffer) []byte {
	p, err := rawframe.Picture(b)
	if err != nil {
		return nil
	}
	width, height := b.Format.Upright()
	step := max(float64(max(width, height))/longestStillSide, 1)
	columns := tapsAlong(&p, picture.X, width, step)
	rows := tapsAlong(&p, picture.Y, height, step)
	img := image.NewRGBA(image.Rect(0, 0, len(columns), len(rows)))
	samples := [3][]byte{p.Samples(0), p.Samples(1), p.Samples(2)}
	for y, row := range rows {
		for x := range columns {
			var stored [3]float32
			for c := range stored {
				stored[c] = picture.Blend(samples[c], columns[x][c], row[c])
			}
			rgb := p.ToRGB.Apply(stored)
			pixel := img.Pix[y*img.Stride+4*x:]
			pixel[0] = byte(rgb[0] + 0.5)
			pixel[1] = byte(rgb[1] + 0.5)
			pixel[2] = byte(rgb[2] + 0.5)
			pixel[3] = 255
		}
	}
	var still bytes.Buffer
	_ = jpeg.Encode(&still, img, nil) // it fails only for a size that this cannot have
	return still.Bytes()
}

// tapsAlong returns, for each column or row of the scaled picture, where to read each of the three components.
func tapsAlong(p *picture.Picture, axis picture.Axis, size int, step float64) [][3]picture.Tap {
	taps := make([][3]picture.Tap, max(int(float64(size)/step), 1))
	for i := range taps {
		for c := range taps[i] {
			taps[i][c] = p.Tap(c, axis, (float64(i)+0.5)*step)
		}
	}
	return taps
}
