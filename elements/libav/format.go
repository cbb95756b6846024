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

var hdrTransfers = map[C.enum_AVColorTransferCharacteristic]buffers.Transfer{
	C.AVCOL_TRC_SMPTE2084: buffers.PQ, C.AVCOL_TRC_ARIB_STD_B67: buffers.HLG,
}

var hdrPrimaries = map[C.enum_AVColorPrimaries]buffers.Primaries{
	C.AVCOL_PRI_BT709: buffers.PrimariesBT709, C.AVCOL_PRI_SMPTE432: buffers.PrimariesP3,
}

// fieldOrders goes by the first letter, as FFmpeg's own tools do: they write TB for video whose top field is first.
var fieldOrders = map[C.enum_AVFieldOrder]buffers.FieldOrder{
	C.AV_FIELD_TT: buffers.TopFieldFirst, C.AV_FIELD_TB: buffers.TopFieldFirst,
	C.AV_FIELD_BB: buffers.BottomFieldFirst, C.AV_FIELD_BT: buffers.BottomFieldFirst,
}

func colorOf(space C.enum_AVColorSpace, colorRange C.enum_AVColorRange) buffers.Color {
	return buffers.Color{Matrix: matrices[space], FullRange: colorRange == C.AVCOL_RANGE_JPEG}
}

// withHDR adds the transfer function and the primaries to a colour, if they are those of HDR.
func withHDR(
	color buffers.Color, transfer C.enum_AVColorTransferCharacteristic, primaries C.enum_AVColorPrimaries,
) buffers.Color {
	color.Transfer = hdrTransfers[transfer]
	if color.Transfer != 0 {
		color.Primaries = hdrPrimaries[primaries]
	}
	return color
}

// pixelAspect returns a sample aspect ratio, or zero if it is unknown.
func pixelAspect(ratio C.AVRational) buffers.Fraction {
	if ratio.num <= 0 || ratio.den <= 0 {
		return buffers.Fraction{}
	}
	num, den := int(ratio.num), int(ratio.den)
	divisor := int(C.av_gcd(C.int64_t(num), C.int64_t(den)))
	return buffers.Fraction{Num: num / divisor, Den: den / divisor}
}

// withFields returns a format that is interlaced in the given order, or the same format if that is zero.
func withFields(f buffers.Format, order buffers.FieldOrder) buffers.Format {
	if order != 0 {
		f.Interlace = buffers.Interleaved
		f.FieldOrder = order
	}
	return f
}

// frameFieldOrder returns zero for a progressive frame.
func frameFieldOrder(frame *C.AVFrame) buffers.FieldOrder {
	switch {
	case C.weft_is_interlaced(frame) == 0:
		return 0
	case C.weft_is_top_field_first(frame) != 0:
		return buffers.TopFieldFirst
	default:
		return buffers.BottomFieldFirst
	}
}

// frameFormat returns the shape and colour of a frame, and the pixel format that it has or will be converted to.
// Pixels is FFmpeg's format for it on the host.
func frameFormat(frame *C.AVFrame, pixels C.int, codec C.enum_AVCodecID) buffers.Format {
	f := buffers.Format{
		Media:  buffers.RawVideo,
		Pixels: pixelFormats[nearestPixels(pixels)],
		Width:  int(frame.width) - int(frame.crop_left), // only a hardware frame has yet to be cut there
		Height: int(frame.height) - int(frame.crop_top),

		PixelAspect: pixelAspect(frame.sample_aspect_ratio),
	}
	color := colorOf(frame.colorspace, frame.color_range)
	switch {
	case isYUV(f.Pixels):
		if _, named := withoutRange[pixels]; named {
			color.FullRange = true
		}
		if codec == C.AV_CODEC_ID_MJPEG {
			color.Matrix = cmp.Or(color.Matrix, buffers.BT601)
		}
		f.Color = color
	case f.Pixels == buffers.Gray8 && frame.color_range == C.AVCOL_RANGE_MPEG:
		f.Color.Matrix = cmp.Or(color.Matrix, buffers.BT601) // grey with no matrix is full range
	}
	f.Color = withHDR(f.Color, frame.color_trc, frame.color_primaries)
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
