package libav

// #include "ffmpeg.h"
import "C"

import (
	"fmt"
	"slices"

	"github.com/weft/weft/buffers"
)

// needsConversion reports whether a frame has a pixel format that buffers lack, or rows that run upwards.
func needsConversion(frame *C.AVFrame) bool {
	return pixelFormats[frame.format] == "" || slices.Min(frame.linesize[:]) < 0
}

// nearestPixels returns the one of pixelFormats that loses least, and keeps the colour model.
func nearestPixels(format C.int) C.int {
	if pixelFormats[format] != "" {
		return format
	}
	layout := C.av_pix_fmt_desc_get(C.enum_AVPixelFormat(format))
	switch rgb := layout.flags&(C.AV_PIX_FMT_FLAG_RGB|C.AV_PIX_FMT_FLAG_PAL) != 0; {
	case rgb && layout.flags&C.AV_PIX_FMT_FLAG_ALPHA != 0:
		return C.AV_PIX_FMT_RGBA
	case rgb:
		return C.AV_PIX_FMT_RGB24
	case layout.nb_components < 3:
		return C.AV_PIX_FMT_GRAY8
	case layout.log2_chroma_w == 0:
		return C.AV_PIX_FMT_YUV444P
	case layout.log2_chroma_h == 0:
		return C.AV_PIX_FMT_YUV422P
	default:
		return C.AV_PIX_FMT_YUV420P
	}
}

// A converter rearranges pixels, and leaves their matrix and range as they are.
type converter struct{ context *C.struct_SwsContext }

func (c *converter) close() { C.sws_freeContext(c.context) }

// convert returns a copy of a frame in its nearest pixel format, which f has. The caller must release it.
func (c *converter) convert(frame *C.AVFrame, f buffers.Format, newFrame frameAllocator) (*buffers.Buffer, error) {
	from, to := rangeless(frame.format), rangeless(nearestPixels(frame.format))
	width, height := frame.width, frame.height
	c.context = C.sws_getCachedContext(c.context, width, height, from, width, height, to, C.SWS_BICUBIC, nil, nil, nil)
	if c.context == nil {
		return nil, fmt.Errorf("it has %s pixels, which FFmpeg cannot convert", C.GoString(C.av_get_pix_fmt_name(from)))
	}
	b, err := newFrame(f)
	if err != nil {
		return nil, err
	}
	var data [4]*C.uint8_t
	var strides [4]C.int
	for i, plane := range b.Planes {
		data[i], strides[i] = (*C.uint8_t)(&plane.Data[0]), C.int(plane.Stride)
	}
	scaled := call(func() C.int {
		return C.sws_scale(c.context, &frame.data[0], &frame.linesize[0], 0, frame.height, &data[0], &strides[0])
	})
	if scaled.failed() {
		b.Release()
		return nil, fmt.Errorf("it has a frame that FFmpeg cannot convert: %v", scaled)
	}
	return b, nil
}

func rangeless(format C.int) C.enum_AVPixelFormat {
	if plain, ok := withoutRange[format]; ok {
		format = plain
	}
	return C.enum_AVPixelFormat(format)
}
