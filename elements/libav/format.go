package libav

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/weft/weft/buffers"
)

// pixelFormats holds those of FFmpeg's formats that need no conversion.
var pixelFormats = map[C.int]buffers.PixelFormat{
	C.AV_PIX_FMT_YUV420P: buffers.I420, C.AV_PIX_FMT_YUVJ420P: buffers.I420,
	C.AV_PIX_FMT_YUV422P: buffers.Y42B, C.AV_PIX_FMT_YUVJ422P: buffers.Y42B,
	C.AV_PIX_FMT_YUV444P: buffers.Y444, C.AV_PIX_FMT_YUVJ444P: buffers.Y444,
	C.AV_PIX_FMT_RGB24: buffers.RGB, C.AV_PIX_FMT_BGR24: buffers.BGR,
	C.AV_PIX_FMT_RGBA: buffers.RGBA, C.AV_PIX_FMT_BGRA: buffers.BGRA,
	C.AV_PIX_FMT_RGB0: buffers.RGBx, C.AV_PIX_FMT_BGR0: buffers.BGRx,
	C.AV_PIX_FMT_NV12:  buffers.NV12,
	C.AV_PIX_FMT_GRAY8: buffers.Gray8,
}

// withoutRange holds the formats whose name means full range, and the same arrangement with no such meaning.
var withoutRange = map[C.int]C.int{
	C.AV_PIX_FMT_YUVJ420P: C.AV_PIX_FMT_YUV420P,
	C.AV_PIX_FMT_YUVJ422P: C.AV_PIX_FMT_YUV422P,
	C.AV_PIX_FMT_YUVJ444P: C.AV_PIX_FMT_YUV444P,
	C.AV_PIX_FMT_YUVJ440P: C.AV_PIX_FMT_YUV440P,
	C.AV_PIX_FMT_YUVJ411P: C.AV_PIX_FMT_YUV411P,
}

var matrices = map[C.enum_AVColorSpace]buffers.Matrix{
	C.AVCOL_SPC_BT470BG: buffers.BT601, C.AVCOL_SPC_SMPTE170M: buffers.BT601, C.AVCOL_SPC_FCC: buffers.BT601,
	C.AVCOL_SPC_BT709: buffers.BT709, C.AVCOL_SPC_SMPTE240M: buffers.BT709,
	C.AVCOL_SPC_BT2020_NCL: buffers.BT2020, C.AVCOL_SPC_BT2020_CL: buffers.BT2020,
}

func colorOf(space C.enum_AVColorSpace, colorRange C.enum_AVColorRange) buffers.Color {
	return buffers.Color{Matrix: matrices[space], FullRange: colorRange == C.AVCOL_RANGE_JPEG}
}

// frameFormat returns the size and colour of a frame, and the pixel format that it has or will be converted to.
func frameFormat(frame *C.AVFrame, codec C.enum_AVCodecID) buffers.Format {
	f := buffers.Format{
		Media:  buffers.RawVideo,
		Pixels: pixelFormats[nearestPixels(frame.format)],
		Width:  int(frame.width),
		Height: int(frame.height),
	}
	color := colorOf(frame.colorspace, frame.color_range)
	switch {
	case isYUV(f.Pixels):
		if _, named := withoutRange[frame.format]; named {
			color.FullRange = true
		}
		if codec == C.AV_CODEC_ID_MJPEG {
			color.Matrix = cmp.Or(color.Matrix, buffers.BT601)
		}
		f.Color = color
	case f.Pixels == buffers.Gray8 && frame.color_range == C.AVCOL_RANGE_MPEG:
		f.Color.Matrix = cmp.Or(color.Matrix, buffers.BT601) // grey with no matrix is full range
	}
	return f
}

// frameOrientation returns what a frame's EXIF or display matrix says.
func frameOrientation(frame *C.AVFrame) (buffers.Orientation, bool) {
	if tag := C.av_dict_get(frame.metadata, orientationTag, nil, 0); tag != nil {
		if n, err := strconv.Atoi(strings.TrimSpace(C.GoString(tag.value))); err == nil && 1 <= n && n <= 8 {
			return buffers.Orientation(n - 1), true
		}
	}
	if matrix := C.av_frame_get_side_data(frame, C.AV_FRAME_DATA_DISPLAYMATRIX); matrix != nil {
		return orientationOf(matrix.data), true
	}
	return buffers.Upright, false
}

var orientationTag = C.CString("Orientation")

// These are in the order: neither axis reversed, the horizontal one, the vertical one, both.
var (
	axesKept = [4]buffers.Orientation{
		buffers.Upright, buffers.MirrorLeftRight, buffers.MirrorTopBottom, buffers.Rotate180,
	}
	axesSwapped = [4]buffers.Orientation{buffers.Transpose, buffers.Rotate90, buffers.Rotate270, buffers.Transverse}
)

// orientationOf returns the orientation nearest to a display matrix, which shows (x, y) at (ax + cy, bx + dy).
func orientationOf(matrix *C.uint8_t) buffers.Orientation {
	m := (*[9]int32)(unsafe.Pointer(matrix))
	a, b, c, d := float64(m[0]), float64(m[1]), float64(m[3]), float64(m[4])
	choices := axesKept
	across, down := a, d
	if math.Abs(b) > math.Abs(a) {
		choices = axesSwapped
		across, down = c, b
	}
	choice := 0
	if across < 0 {
		choice++
	}
	if down < 0 {
		choice += 2
	}
	return choices[choice]
}
