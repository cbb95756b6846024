// Package rawframe gives a buffer's raw frame in the terms of package picture.
package rawframe

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
)

// Describe returns a raw format's layout, colour, orientation and interlacing.
func Describe(f buffers.Format) picture.Description {
	return picture.Description{
		Pixels:      string(f.Pixels),
		Width:       f.Width,
		Height:      f.Height,
		Matrix:      uint8(f.Color.Matrix),
		FullRange:   f.Color.FullRange,
		Transfer:    uint8(f.Color.Transfer),
		Primaries:   uint8(f.Color.Primaries),
		Orientation: uint8(f.Orientation),
		Interlaced:  f.Interlace.HasFields(),
		BottomFirst: f.FieldOrder == buffers.BottomFieldFirst,
	}
}

// Matrix returns the matrix of a YUV format, or the one that is assumed if it names none.
func Matrix(f buffers.Format) buffers.Matrix {
	switch weights, _ := Describe(f).Colour(); weights {
	case picture.BT709:
		return buffers.BT709
	case picture.BT2020:
		return buffers.BT2020
	default:
		return buffers.BT601
	}
}

// Picture returns a checked view of a raw frame's own planes.
func Picture(b *buffers.Buffer) (picture.Picture, error) {
	return picture.View(Describe(b.StoredFormat()), b.Planes)
}

// chosenField is attached to an interlaced frame, so that it is searched for combs once, however many crops it has.
type chosenField struct {
	field  picture.Field
	pixels *byte // so that a new frame which merely inherits this is searched again
}

// Deinterlaced is Picture, after [picture.Picture.Deinterlace].
func Deinterlaced(b *buffers.Buffer) (picture.Picture, error) {
	p, err := Picture(b)
	if err != nil || p.FirstField == picture.BothFields {
		return p, err
	}
	pixels := &p.Planes[0].Data[0]
	if chosen, _ := buffers.Attached[chosenField](b); chosen.pixels == pixels {
		p.Field = chosen.field
		return p, nil
	}
	p.Deinterlace()
	buffers.Attach(b, chosenField{p.Field, pixels})
	return p, nil
}
