package libav

// #include "ffmpeg.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// This is the part of a [decoder] that opens and closes it.

type decoderOptions struct {
	host     *pipeline.Host
	newFrame frameAllocator
	threads  int // 0 is one for each core
	live     bool
	photo    bool
	fast     bool

	devices      deviceChoice
	surfacesHeld surfaceDemand
	isStill      bool // one picture is not worth a device's session
}

// newDecoder opens a decoder by FFmpeg's name for the codec.
func newDecoder(codec string, f buffers.Format, codecData []byte, o decoderOptions) (*decoder, error) {
	parameters := newParameters(codec, codecData)
	defer C.avcodec_parameters_free(&parameters)
	parameters.width, parameters.height = C.int(f.Width), C.int(f.Height)
	return openDecoder(parameters, o)
}

// newParameters returns what the caller must free.
func newParameters(codec string, codecData []byte) *C.AVCodecParameters {
	name := C.CString(codec)
	defer C.free(unsafe.Pointer(name))
	descriptor := C.avcodec_descriptor_get_by_name(name)
	parameters := C.avcodec_parameters_alloc()
	parameters.codec_type, parameters.codec_id = descriptor._type, descriptor.id
	if size := len(codecData); size > 0 {
		parameters.extradata = (*C.uint8_t)(C.av_mallocz(C.size_t(size + C.AV_INPUT_BUFFER_PADDING_SIZE)))
		parameters.extradata_size = C.int(copy(bytesAt(parameters.extradata, size), codecData))
	}
	return parameters
}

func (t *track) newDecoder(o decoderOptions) (*decoder, error) {
	return openDecoder(t.stream.codecpar, o)
}

// newForKeys opens another decoder of the same stream, for pictures that are only compared.
func (d *decoder) newForKeys() (*decoder, error) {
	parameters := newParameters(d.codec(), d.codecData())
	defer C.avcodec_parameters_free(&parameters)
	o := d.options
	o.threads, o.fast = 1, true
	o.devices = deviceChoice{} // or it would take a second session, and a download of each
	keys, err := openDecoder(parameters, o)
	if err != nil {
		return nil, err
	}
	keys.isReported = true // the statistics tell of the stream's own decoder
	return keys, nil
}

func openDecoder(parameters *C.AVCodecParameters, o decoderOptions) (*decoder, error) {
	if err := checkSize(parameters.width, parameters.height); err != nil {
		return nil, err
	}
	d := &decoder{parameters: C.avcodec_parameters_alloc(), frame: C.av_frame_alloc(), options: o}
	if !o.isStill {
		d.untried = o.devices.names()
	}
	err := errNoMemory
	if C.avcodec_parameters_copy(d.parameters, parameters) >= 0 {
		err = d.openNext()
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// open gives the decoder a context on a device, or for nil in software, in place of any that it has.
func (d *decoder) open(a *acceleration) error {
	codec := C.avcodec_find_decoder(d.parameters.codec_id)
	if a != nil {
		codec = a.codec
	}
	if codec == nil {
		return fmt.Errorf("it holds video that this FFmpeg has no decoder for (codec: %s)", d.codec())
	}
	c := C.avcodec_alloc_context3(codec)
	memory := provideMemory(c, d.options.newFrame)
	memory.acceleration = a
	opened := call(func() C.int {
		code := C.avcodec_parameters_to_context(c, d.parameters)
		d.options.apply(c)
		if code >= 0 && a != nil {
			code = a.apply(c)
		}
		if code < 0 {
			return code
		}
		return C.avcodec_open2(c, codec, nil)
	})
	if opened.failed() {
		closeContext(c, memory)
		if err := opened.oversize(); err != nil {
			return err
		}
		return fmt.Errorf("it has a header that the %s decoder refuses: %v", d.codec(), opened)
	}
	closeContext(d.context, d.memory)
	d.context, d.memory = c, memory
	d.isReported = false
	return nil
}

func closeContext(c *C.AVCodecContext, memory *frameMemory) {
	if c != nil {
		C.avcodec_free_context(&c)
		memory.close()
	}
}

func (o decoderOptions) apply(c *C.AVCodecContext) {
	c.thread_count = C.int(o.threads)
	c.flags |= C.AV_CODEC_FLAG_UNALIGNED // crop the left edge exactly
	if o.fast {
		c.skip_loop_filter = C.AVDISCARD_ALL
	}
	switch {
	case o.live:
		c.thread_type = C.FF_THREAD_SLICE // each frame thread would hold a frame back
	case o.photo:
		c.err_recognition |= C.AV_EF_EXPLODE // or what a photo lacks would be whatever the memory held
	case c.codec_id == C.AV_CODEC_ID_H264:
		// Where a stream does not say how far it reorders, allow for the most. To guess is to lose a frame when wrong.
		c.strict_std_compliance = C.FF_COMPLIANCE_STRICT
	}
}

func (d *decoder) close() {
	frame, parameters := d.frame, d.parameters // cgo takes no pointer into a struct that has Go's pointers
	C.av_frame_free(&frame)
	C.avcodec_parameters_free(&parameters)
	closeContext(d.context, d.memory)
	d.converter.close()
	d.replay.free()
}
