package buffers

import (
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

// A Color says what the samples of a YUV or grey frame mean.
// The zero Color is limited range, in BT.709 above 576 rows and else in BT.601; for grey it is full range.
type Color struct {
	Matrix    Matrix
	FullRange bool // 0 to 255, rather than 16 to 235
}

// A Matrix relates YUV to RGB.
type Matrix uint8

// The matrices, numbered as in GStreamer's colorimetry.
const (
	BT709  Matrix = 3
	BT601  Matrix = 4
	BT2020 Matrix = 6
)

var colorNames = map[string]Color{
	"bt601": {Matrix: BT601}, "bt709": {Matrix: BT709}, "bt2020": {Matrix: BT2020},
}

// String gives GStreamer's name for the colorimetry, or else its range:matrix:transfer:primaries.
func (c Color) String() string {
	for name, named := range colorNames {
		if c == named {
			return name
		}
	}
	if c.FullRange {
		return fmt.Sprintf("1:%d:0:0", c.Matrix)
	}
	return fmt.Sprintf("2:%d:0:0", c.Matrix)
}

func parseColor(text string) (Color, error) {
	if c, ok := colorNames[text]; ok {
		return c, nil
	}
	if text == "sRGB" { // never printed, since a YUV frame of unknown matrix is the same Color
		return Color{FullRange: true}, nil
	}
	var colorRange, matrix, ignored uint8
	if _, err := fmt.Sscanf(text, "%d:%d:%d:%d", &colorRange, &matrix, &ignored, &ignored); err != nil {
		return Color{}, errors.New("it must be bt601, bt709, bt2020, sRGB or range:matrix:transfer:primaries")
	}
	c := Color{Matrix(matrix), colorRange == 1}
	if !slices.Contains([]Matrix{BT601, BT709, BT2020}, c.Matrix) {
		c.Matrix = 0
	}
	return c, nil
}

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

func parseOrientation(text string) (Orientation, error) {
	if i := slices.Index(orientationNames, text); i >= 0 {
		return Orientation(i), nil
	}
	return Upright, errors.New("it must be one of " + strings.Join(orientationNames, ", "))
}
