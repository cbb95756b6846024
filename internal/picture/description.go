package picture

import (
	"fmt"

	"github.com/weft/weft/internal/limit"
)

// A Description is a raw format, in the numbers that package buffers uses.
type Description struct {
	Pixels        string
	Width, Height int
	Matrix        uint8 // as in GStreamer's colorimetry; 0 is unknown
	FullRange     bool
	Transfer      uint8 // likewise; 0 is not HDR
	Primaries     uint8 // likewise, for HDR; 0 is BT.2020
	Orientation   uint8 // EXIF's, less one
	Interlaced    bool
	BottomFirst   bool
}

var (
	matrices = map[uint8]Weights{3: BT709, 4: BT601, 6: BT2020}
	turns    = [8]Turn{
		{},
		{MirrorX: true},
		{MirrorX: true, MirrorY: true},
		{MirrorY: true},
		{Swap: true},
		{Swap: true, MirrorX: true},
		{Swap: true, MirrorX: true, MirrorY: true},
		{Swap: true, MirrorY: true},
	}
)

// Layout returns the layout of the pixels, once it has checked the size.
func (d Description) Layout() (*Layout, error) {
	layout := LayoutOf(d.Pixels)
	if layout == nil {
		return nil, fmt.Errorf("it is not a raw frame in a known pixel format: its format is %q", d.Pixels)
	} else if d.Width < 1 || d.Height < 1 {
		return nil, fmt.Errorf("a picture needs a pixel format and a size, not %dx%d", d.Width, d.Height)
	}
	return layout, limit.FrameSide.Check(int64(max(d.Width, d.Height)))
}

// Colour returns the matrix and the range, filling in what is unknown.
func (d Description) Colour() (weights Weights, fullRange bool) {
	if weights, known := matrices[d.Matrix]; known {
		return weights, d.FullRange
	}
	switch {
	case d.Transfer != 0:
		weights = BT2020
	case d.Height > 576:
		weights = BT709
	default:
		weights = BT601
	}
	layout := LayoutOf(d.Pixels)
	return weights, d.FullRange || layout != nil && layout.Model == Grey
}

// View returns a checked view of a frame's planes.
func View[P ~struct {
	Data   []byte
	Stride int
}](d Description, planes []P) (Picture, error) {
	p, err := d.withoutPlanes()
	if err != nil {
		return Picture{}, err
	}
	for i := range min(len(planes), len(p.Planes)) {
		p.Planes[i] = Plane(planes[i])
	}
	return p, p.check()
}

// withoutPlanes returns all of a picture but where its pixels lie.
func (d Description) withoutPlanes() (Picture, error) {
	layout, err := d.Layout()
	if err != nil {
		return Picture{}, err
	}
	p := Picture{Layout: layout, Width: d.Width, Height: d.Height, ToRGB: Identity, Turn: turns[d.Orientation%8]}
	switch weights, fullRange := d.Colour(); layout.Model {
	case YUV:
		p.ToRGB = weights.ToRGB(fullRange)
	case Grey:
		// Colour is neutral, so every row is that of luma, with no term for U or V.
		luma := weights.ToRGB(fullRange)[0]
		row := [4]float32{luma[0], 0, 0, luma[3] + 128*luma[2]}
		p.ToRGB = Affine{row, row, row}
	}
	if d.Transfer != 0 {
		p.ToneMap = ToneMap{Transfer: Transfer(d.Transfer), Gamut: gamutOf(d.Primaries)}
	}
	switch {
	case d.Interlaced && d.BottomFirst:
		p.FirstField = BottomField
	case d.Interlaced:
		p.FirstField = TopField
	}
	return p, nil
}
