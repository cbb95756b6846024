package libav

// #include "ffmpeg.h"
import "C"

import (
	"iter"
	"slices"
	"unsafe"
)

// This file has all that only a real hardware decoder can run: choosing FFmpeg's decoder for a device, and the format
// of its frames. It follows doc/examples/hw_decode.c in FFmpeg.

// decodersOn yields each of FFmpeg's decoders that can be given a kind of device, with the format of its frames there.
// They come in FFmpeg's order of preference. Most are the software decoder itself, but not for AV1 or Quick Sync.
func decodersOn(hardware C.enum_AVHWDeviceType) iter.Seq2[*C.AVCodec, C.enum_AVPixelFormat] {
	return func(yield func(*C.AVCodec, C.enum_AVPixelFormat) bool) {
		// FFmpeg keeps a number in this pointer, which Go would take for a bad one.
		place := (*unsafe.Pointer)(C.av_mallocz(C.sizeof_uintptr_t))
		defer C.av_free(unsafe.Pointer(place))
		for codec := C.av_codec_iterate(place); codec != nil; codec = C.av_codec_iterate(place) {
			config := configFor(codec, hardware)
			if config != nil && !yield(codec, config.pix_fmt) {
				return
			}
		}
	}
}

func configFor(codec *C.AVCodec, hardware C.enum_AVHWDeviceType) *C.AVCodecHWConfig {
	for i := C.int(0); C.av_codec_is_decoder(codec) != 0; i++ {
		config := C.avcodec_get_hw_config(codec, i)
		if config == nil {
			break
		}
		if config.device_type == hardware && config.methods&C.AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX != 0 {
			return config
		}
	}
	return nil
}

// An acceleration is one stream's use of a device.
type acceleration struct {
	device *device
	codec  *C.AVCodec
	format C.enum_AVPixelFormat // of its surfaces, such as AV_PIX_FMT_VAAPI
	// surfacesHeld is pipeline.Output.SurfacesHeld.
	surfacesHeld surfaceDemand

	quota    *surfaceQuota // of the latest pool
	wasAsked bool          // the device has been offered the stream, in the present step of decoding
	excused  int           // failures of damaged packets, since one was last decoded
	refused  string        // a description of the stream, once the device or FFmpeg has refused it
}

// accelerate returns nil if FFmpeg has no decoder for a codec on the device.
func (d *device) accelerate(id C.enum_AVCodecID, o decoderOptions) *acceleration {
	quota := newSurfaceQuota(0)
	quota.mayFallBack = o.live && o.devices.isAuto
	for codec, format := range decodersOn(d.hardware) {
		if codec.id == id {
			return &acceleration{device: d, codec: codec, format: format, surfacesHeld: o.surfacesHeld, quota: quota}
		}
	}
	return nil
}

// apply readies a context that has yet to be opened.
func (a *acceleration) apply(c *C.AVCodecContext) C.int {
	// More threads would only hold surfaces, and report a failure for some later packet.
	c.thread_count = 1
	// A driver would obey quality=fast, and gain nothing by it.
	c.skip_loop_filter = C.AVDISCARD_DEFAULT
	c.get_format = (*[0]byte)(C.weftGetFormat)
	c.hw_device_ctx = a.device.reference()
	if c.hw_device_ctx == nil {
		return -C.ENOMEM
	}
	return 0
}

// weftGetFormat is called as a stream starts, restarts or changes, with a list that ends in AV_PIX_FMT_NONE. If the
// device then refuses the stream, FFmpeg calls it again without the device's format.
//
//export weftGetFormat
func weftGetFormat(c *C.AVCodecContext, formats *C.enum_AVPixelFormat) C.enum_AVPixelFormat {
	a := valueOf[*frameMemory](c.opaque).acceleration
	if !slices.Contains(formatList(formats), a.format) {
		a.refused = describeStream(c)
		return C.AV_PIX_FMT_NONE
	}
	a.wasAsked = true
	// VA-API has no profile for H.264's plain Baseline. Cameras that claim it use only what Constrained Baseline has.
	const baseline = 66
	c.hwaccel_flags &^= C.AV_HWACCEL_FLAG_ALLOW_PROFILE_MISMATCH
	if c.codec_id == C.AV_CODEC_ID_H264 && c.profile == baseline {
		c.hwaccel_flags |= C.AV_HWACCEL_FLAG_ALLOW_PROFILE_MISMATCH
	}
	a.sizePool(c)
	return a.format
}

// sizePool asks for surfaces beside the decoder's own, in the pool that FFmpeg is about to make.
func (a *acceleration) sizePool(c *C.AVCodecContext) {
	size := C.av_image_get_buffer_size(c.sw_pix_fmt, c.width, c.height, 1)
	lent := min(a.surfacesHeld(int(size), a.device.offers()), a.device.mostLent())
	a.quota = a.quota.next(lent)
	if a.device.kind == "drm" { // its pool grows, unless it is given a size
		return
	}
	c.extra_hw_frames = C.int(lent) + 1 // and one that is being downloaded because those are all held
	if a.device.kind == "vaapi" && c.strict_std_compliance == C.FF_COMPLIANCE_STRICT {
		c.extra_hw_frames += c.refs // the pictures that await their turn may fill the decoder's own
	}
}

func formatList(first *C.enum_AVPixelFormat) (formats []C.enum_AVPixelFormat) {
	for at := first; *at != C.AV_PIX_FMT_NONE; at = (*C.enum_AVPixelFormat)(unsafe.Add(unsafe.Pointer(at), 4)) {
		formats = append(formats, *at)
	}
	return formats
}

// mostLent bounds the surfaces that a decoder's pool has for the elements downstream.
// NVDEC and a Raspberry Pi allow 32 in all, of which the stream itself may take most. Intel's VA-API allows 127.
func (d *device) mostLent() int {
	switch d.kind {
	case "cuda":
		return 4
	case "drm":
		return 8
	default:
		return 64
	}
}
