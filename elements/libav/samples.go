package libav

// #include "ffmpeg.h"
import "C"

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/weft/weft/buffers"
)

var (
	rawSound    = buffers.MustParseCaps(buffers.RawAudio + ",format=F32LE,layout=interleaved")
	soundFormat = rawSound.Fixate(buffers.Format{})
)

// samplesOf returns a copy of a frame of sound, as rawSound. It needs no release.
func samplesOf(frame *C.AVFrame) (*buffers.Buffer, error) {
	f := soundFormat
	f.Rate, f.Channels = int(frame.sample_rate), int(frame.ch_layout.nb_channels)
	if f.Rate <= 0 || f.Channels <= 0 {
		return nil, fmt.Errorf("it has sound of %d channels at %d samples a second", f.Channels, f.Rate)
	}
	var data []byte
	switch format := C.enum_AVSampleFormat(frame.format); C.av_get_packed_sample_fmt(format) {
	case C.AV_SAMPLE_FMT_U8:
		data = interleave[uint8](frame, 1<<7, 1<<7)
	case C.AV_SAMPLE_FMT_S16:
		data = interleave[int16](frame, 0, 1<<15)
	case C.AV_SAMPLE_FMT_S32:
		data = interleave[int32](frame, 0, 1<<31)
	case C.AV_SAMPLE_FMT_S64:
		data = interleave[int64](frame, 0, 1<<63)
	case C.AV_SAMPLE_FMT_FLT:
		data = interleave[float32](frame, 0, 1)
	case C.AV_SAMPLE_FMT_DBL:
		data = interleave[float64](frame, 0, 1)
	default:
		return nil, fmt.Errorf("it has samples of an unknown format, %s", C.GoString(C.av_get_sample_fmt_name(format)))
	}
	return buffers.FromBytes(f, data), nil
}

type sampleType interface {
	uint8 | int16 | int32 | int64 | float32 | float64
}

// interleave returns a frame's samples as little-endian float32s, with silence as 0 and full scale as 1.
func interleave[T sampleType](frame *C.AVFrame, silence, fullScale float32) []byte {
	planes, each := 1, int(frame.nb_samples)*int(frame.ch_layout.nb_channels)
	if C.av_sample_fmt_is_planar(C.enum_AVSampleFormat(frame.format)) != 0 {
		planes, each = int(frame.ch_layout.nb_channels), int(frame.nb_samples)
	}
	data := make([]byte, 4*planes*each)
	for c, plane := range unsafe.Slice(frame.extended_data, planes) {
		for i, sample := range unsafe.Slice((*T)(unsafe.Pointer(plane)), each) {
			value := (float32(sample) - silence) / fullScale
			binary.LittleEndian.PutUint32(data[4*(i*planes+c):], math.Float32bits(value))
		}
	}
	return data
}
