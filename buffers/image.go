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

// Image returns a copy of a raw frame, upright, as an opaque [*image.RGBA]. It is deinterlaced and tone-mapped as a
// model's input is. It has one pixel for each that is stored, so boxes fit it, whether or not those are square.
func (b *Buffer) Image() (image.Image, error) {
	f := b.StoredFormat()
	p, err := picture.View(picture.Description{
		Pixels:      string(f.Pixels),
		Width:       f.Width,
		Height:      f.Height,
		Matrix:      uint8(f.Color.Matrix),
		FullRange:   f.Color.FullRange,
		Transfer:    uint8(f.Color.Transfer),
		Primaries:   uint8(f.Color.Primaries),
		Orientation: uint8(f.Orientation),
		Interlaced:  f.Interlace.HasFields(),
		BottomFirst: f.FieldOrder == BottomFieldFirst,
	}, b.Planes)
	if err != nil {
		return nil, err
	}
	p.Deinterlace()
	width, height := f.Upright()
	return p.Image(width, height, 1, 1), nil
}
