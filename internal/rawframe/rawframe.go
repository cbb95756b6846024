// Package rawframe gives a buffer's raw frame in the terms of package picture.
package rawframe

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
)

// Describe returns a raw format's layout, colour and orientation.
func Describe(f buffers.Format) picture.Description {
	return picture.Description{
		Pixels: string(f.Pixels), Width: f.Width, Height: f.Height,
		Matrix: uint8(f.Color.Matrix), FullRange: f.Color.FullRange, Orientation: uint8(f.Orientation),
	}
}

// Picture returns a checked view of a raw frame's own planes.
func Picture(b *buffers.Buffer) (picture.Picture, error) {
	return picture.View(Describe(b.StoredFormat()), b.Planes)
}
