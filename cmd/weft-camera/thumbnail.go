package main

import (
	"bytes"
	"image"
	"image/jpeg"

	"golang.org/x/image/draw"

	"github.com/weft/weft/buffers"
)

const (
	thumbnailWidth, thumbnailHeight = 192, 144
	longestPreviewSide              = 640
)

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
	right, bottom := left+step*thumbnailWidth, top+step*thumbnailHeight

	part := image.Rect(int(left/stretch), int(top), int(right/stretch), int(bottom))
	return scaledJPEG(picture, part, thumbnailWidth, thumbnailHeight)
}

// previewOf returns a JPEG of a whole picture, in the shape in which it is shown.
func previewOf(picture image.Image, pixelAspect buffers.Fraction) []byte {
	width, height := picture.Bounds().Dx()*pixelAspect.Num/pixelAspect.Den, picture.Bounds().Dy()
	longest := max(width, height, longestPreviewSide)
	return scaledJPEG(picture, picture.Bounds(), width*longestPreviewSide/longest, height*longestPreviewSide/longest)
}

func scaledJPEG(picture image.Image, part image.Rectangle, width, height int) []byte {
	small := image.NewRGBA(image.Rect(0, 0, max(width, 1), max(height, 1)))
	draw.ApproxBiLinear.Scale(small, small.Bounds(), picture, part, draw.Src, nil)
	var coded bytes.Buffer
	_ = jpeg.Encode(&coded, small, nil) // it fails only for a huge picture
	return coded.Bytes()
}
