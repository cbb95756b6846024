package main

import (
	"bytes"
	"image"
	"image/jpeg"

	"github.com/weft/weft/buffers"
)

const thumbnailWidth, thumbnailHeight = 192, 144

// thumbnailOf returns a JPEG of the part of a picture around a box, or of its middle if the box is empty.
func thumbnailOf(picture image.Image, pixelAspect buffers.Fraction, box buffers.Box) []byte {
	// All that follows is in square pixels, as the picture is shown.
	stretch := float32(pixelAspect.Num) / float32(pixelAspect.Den)
	width, height := float32(picture.Bounds().Dx())*stretch, float32(picture.Bounds().Dy())
	box.X *= stretch
	box.Width *= stretch
	if box == (buffers.Box{}) {
		box = buffers.Box{Width: width, Height: height}
	}
	step := 1.3 * max(box.Width/thumbnailWidth, box.Height/thumbnailHeight)
	step = min(max(step, 0.5), width/thumbnailWidth, height/thumbnailHeight)
	left := max(min(box.X+(box.Width-step*thumbnailWidth)/2, width-step*thumbnailWidth), 0)
	top := max(min(box.Y+(box.Height-step*thumbnailHeight)/2, height-step*thumbnailHeight), 0)

	small := image.NewRGBA(image.Rect(0, 0, thumbnailWidth, thumbnailHeight))
	for y := range thumbnailHeight {
		for x := range thumbnailWidth {
			small.Set(x, y, picture.At(int((left+float32(x)*step)/stretch), int(top+float32(y)*step)))
		}
	}
	var coded bytes.Buffer
	_ = jpeg.Encode(&coded, small, nil) // it fails only for a huge picture
	return coded.Bytes()
}
