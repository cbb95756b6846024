package buffers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/picture"
)

// A PixelFormat is an arrangement of 8-bit samples, under GStreamer's name for it.
type PixelFormat string

// The pixel formats.
const (
	I420  PixelFormat = "I420" // planes of Y, U and V; colour at half the width and height
	NV12  PixelFormat = "NV12" // likewise, with U and V interleaved in one plane
	Y42B  PixelFormat = "Y42B" // planes of Y, U and V; colour at half the width
	Y444  PixelFormat = "Y444" // planes of Y, U and V, all at full size
	RGB   PixelFormat = "RGB"
	BGR   PixelFormat = "BGR"
	RGBA  PixelFormat = "RGBA"
	BGRA  PixelFormat = "BGRA"
	RGBx  PixelFormat = "RGBx"
	BGRx  PixelFormat = "BGRx"
	Gray8 PixelFormat = "GRAY8"
)

func parsePixelFormat(name string) PixelFormat {
	if layout := picture.LayoutOf(name); layout != nil {
		name = layout.Name
	}
	return PixelFormat(name)
}

// A Color says what the samples of a YUV or grey frame mean, and whether a frame of any kind is HDR.
// The zero Color is limited range, in BT.709 above 576 rows and else in BT.601; for grey it is full range.
type Color struct {
	Matrix    Matrix
	FullRange bool      // 0 to 255, rather than 16 to 235
	Transfer  Transfer  // zero unless the frame is HDR
	Primaries Primaries // of an HDR frame; zero is BT.2020, which nearly all have
}

// A Matrix relates YUV to RGB.
type Matrix uint8

// The matrices, numbered as in GStreamer's colorimetry.
const (
	BT709  Matrix = 3
	BT601  Matrix = 4
	BT2020 Matrix = 6
)

// A Transfer relates the samples of an HDR frame to light.
type Transfer uint8

// The transfer functions of HDR, numbered as in GStreamer's colorimetry.
const (
	PQ  Transfer = 14 // SMPTE ST 2084, as in HDR10
	HLG Transfer = 15 // hybrid log-gamma
)

// Primaries are the colours of pure red, green and blue.
type Primaries uint8

// The primaries that an HDR frame may have in place of BT.2020's, numbered as in GStreamer's colorimetry.
const (
	PrimariesBT709 Primaries = 1
	PrimariesP3    Primaries = 11 // Display P3

	primariesBT2020 Primaries = 7 // only in caps
)

var colorNames = map[string]Color{
	"bt601":      {Matrix: BT601},
	"bt709":      {Matrix: BT709},
	"bt2020":     {Matrix: BT2020},
	"bt2100-pq":  {Matrix: BT2020, Transfer: PQ},
	"bt2100-hlg": {Matrix: BT2020, Transfer: HLG},
}

// String gives GStreamer's name for the colorimetry, or else its range:matrix:transfer:primaries.
func (c Color) String() string {
	for name, named := range colorNames {
		if c == named {
			return name
		}
	}
	colorRange := 2
	if c.FullRange {
		colorRange = 1
	}
	if c.Transfer != 0 {
		c.Primaries = cmp.Or(c.Primaries, primariesBT2020)
	}
	return fmt.Sprintf("%d:%d:%d:%d", colorRange, c.Matrix, c.Transfer, c.Primaries)
}

func parseColor(text string) (Color, error) {
	if c, ok := colorNames[text]; ok {
		return c, nil
	}
	if text == "sRGB" { // never printed, since a YUV frame of unknown matrix is the same Color
		return Color{FullRange: true}, nil
	}
	var c Color
	var colorRange uint8
	if _, err := fmt.Sscanf(text, "%d:%d:%d:%d", &colorRange, &c.Matrix, &c.Transfer, &c.Primaries); err != nil {
		const names = "bt601, bt709, bt2020, bt2100-pq, bt2100-hlg, sRGB"
		return Color{}, errors.New("it must be " + names + " or range:matrix:transfer:primaries")
	}
	c.FullRange = colorRange == 1
	if !slices.Contains([]Matrix{BT601, BT709, BT2020}, c.Matrix) {
		c.Matrix = 0
	}
	if c.Transfer != PQ && c.Transfer != HLG {
		c.Transfer = 0
	}
	if c.Transfer == 0 || c.Primaries != PrimariesBT709 && c.Primaries != PrimariesP3 {
		c.Primaries = 0
	}
	return c, nil
}

// An InterlaceMode says whether a frame holds two fields, which were exposed one after the other. Zero is unknown.
type InterlaceMode uint8

// The modes, as in GStreamer's interlace-mode.
const (
	Progressive InterlaceMode = iota + 1
	Interleaved               // the fields have every other row
	Mixed                     // some frames are interleaved, and the rest progressive
)

// GStreamer has two more modes, in which the fields lie apart. They only pass through.
var interlaceNames = []string{"unknown", "progressive", "interleaved", "mixed", "fields", "alternate"}

func (m InterlaceMode) String() string { return interlaceNames[int(m)%len(interlaceNames)] }

// HasFields reports whether a frame's rows may come from two fields by turns.
func (m InterlaceMode) HasFields() bool { return m == Interleaved || m == Mixed }

// A FieldOrder says which field of an interlaced frame was exposed first. Zero is unknown, and is taken for the top.
type FieldOrder uint8

// The orders, as in GStreamer's field-order.
const (
	TopFieldFirst FieldOrder = iota + 1
	BottomFieldFirst
)

var fieldOrderNames = []string{"unknown", "top-field-first", "bottom-field-first"}

func (o FieldOrder) String() string { return fieldOrderNames[int(o)%len(fieldOrderNames)] }

// An Orientation is what must be done to a stored frame to show it upright. Rotations are clockwise.
type Orientation uint8

// The orientations, in the order of EXIF's 1 to 8.
const (
	Upright Orientation = iota
	MirrorLeftRight
	Rotate180
	MirrorTopBottom
	Transpose // mirrored across the diagonal from the top left corner
	Rotate90
	Transverse // mirrored across the other diagonal
	Rotate270
)

var orientationNames = []string{
	Upright:         "rotate-0",
	MirrorLeftRight: "flip-rotate-0",
	Rotate180:       "rotate-180",
	MirrorTopBottom: "flip-rotate-180",
	Transpose:       "flip-rotate-270",
	Rotate90:        "rotate-90",
	Transverse:      "flip-rotate-90",
	Rotate270:       "rotate-270",
}

// String gives the name in GStreamer's image-orientation tag.
func (o Orientation) String() string { return orientationNames[o%8] }

// swapsAxes reports whether the upright frame's width is the stored height.
func (o Orientation) swapsAxes() bool { return o >= Transpose }

// parseName returns the value whose name is the text, given the names of all values in order.
func parseName[T ~uint8](text string, names []string) (T, error) {
	if i := slices.Index(names, text); i >= 0 {
		return T(i), nil
	}
	return 0, errors.New("it must be one of " + strings.Join(names, ", "))
}
