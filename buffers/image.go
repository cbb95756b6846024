package buffers

import (
	"image"
	"image/draw"

	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/internal/picture"
)

var planarFormats = map[image.YCbCrSubsampleRatio]PixelFormat{
	image.YCbCrSubsampleRatio420: I420,
	image.YCbCrSubsampleRatio422: Y42B,
	image.YCbCrSubsampleRatio444: Y444,
}

// FromImage returns an image as a raw frame, which needs no release. The frame shares the pixels of an RGBA, NRGBA
// or Gray image, and of a YCbCr one in 4:2:0, 4:2:2 or 4:4:4, so they must not change while it is in use.
// Any other is converted to RGBA, as is a YCbCr sub-image whose corner splits a sample of colour.
func FromImage(img image.Image) *Buffer {
	bounds := img.Bounds()
	f := Format{Media: RawVideo, Pixels: RGBA, Width: bounds.Dx(), Height: bounds.Dy()}
	switch img := img.(type) {
	case *image.RGBA:
		return New(f, nil, Plane{img.Pix, img.Stride})
	case *image.NRGBA:
		return New(f, nil, Plane{img.Pix, img.Stride})
	case *image.Gray:
		f.Pixels = Gray8
		return New(f, nil, Plane{img.Pix, img.Stride})
	case *image.YCbCr:
		if pixels, ok := planarFormats[img.SubsampleRatio]; ok && startsOnSample(pixels, bounds.Min) {
			f.Pixels = pixels
			f.Color = Color{Matrix: BT601, FullRange: true}
			return New(f, nil, Plane{img.Y, img.YStride}, Plane{img.Cb, img.CStride}, Plane{img.Cr, img.CStride})
		}
	}
	if bounds.Empty() || limit.FrameSide.Check(int64(max(f.Width, f.Height))) != nil {
		return New(f, nil) // whoever reads the frame refuses its size
	}
	converted := image.NewRGBA(bounds)
	draw.Draw(converted, bounds, img, bounds.Min, draw.Src)
	return FromImage(converted)
}

// startsOnSample rules out negative corners too, since package image pairs their pixels differently.
func startsOnSample(pixels PixelFormat, corner image.Point) bool {
	colour := picture.LayoutOf(string(pixels)).Planes[1]
	return corner.X >= 0 && corner.Y >= 0 && corner.X%(1<<colour.ShiftX) == 0 && corner.Y%(1<<colour.ShiftY) == 0
}

// Image returns a copy of a raw frame, upright, as an opaque [*image.RGBA].
func (b *Buffer) Image() (image.Image, error) {
	f := b.StoredFormat()
	p, err := picture.View(picture.Description{
		Pixels:      string(f.Pixels),
		Width:       f.Width,
		Height:      f.Height,
		Matrix:      uint8(f.Color.Matrix),
		FullRange:   f.Color.FullRange,
		Orientation: uint8(f.Orientation),
	}, b.Planes)
	if err != nil {
		return nil, err
	}
	width, height := f.Upright()
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	columns := make([][3]picture.Tap, width)
	for x := range columns {
		columns[x] = taps(&p, picture.X, x)
	}
	samples := [3][]byte{p.Samples(0), p.Samples(1), p.Samples(2)}
	for y := range height {
		row := taps(&p, picture.Y, y)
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
	return img, nil
}

func taps(p *picture.Picture, axis picture.Axis, pixel int) [3]picture.Tap {
	centre := float64(pixel) + 0.5
	return [3]picture.Tap{p.Tap(0, axis, centre), p.Tap(1, axis, centre), p.Tap(2, axis, centre)}
}
