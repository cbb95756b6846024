package libav

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// errCorrupt is the cause of an error after which decoding can go on.
var errCorrupt = errors.New("corrupt data")

// mostFailures bounds the errors that one packet can bring, lest a decoder repeat one for ever.
const mostFailures = 64

// A decoder turns packets into pictures, in memory from newFrame wherever it can.
type decoder struct {
	context     *C.AVCodecContext
	frame       *C.AVFrame
	memory      *frameMemory
	converter   converter
	orientation buffers.Orientation // the latest that a frame gave; a stream need not repeat it
	// fieldOrder is that of the first interlaced frame. Broadcasts mix those with progressive ones, and the format must
	// not change with each. Whoever reads a frame looks for combs anyway.
	fieldOrder buffers.FieldOrder
	options    decoderOptions
	concealed  string // the sign of damage that was logged for the latest packet, if any
}

type decoderOptions struct {
	host     *pipeline.Host
	newFrame frameAllocator
	threads  int // 0 is one for each core
	live     bool
	photo    bool
	fast     bool
}

// A picture is a decoded frame, with what the decoder alone knows of it.
type picture struct {
	*buffers.Buffer
	serial     int64         // that of its packet
	dts        time.Duration // of the packet that pushed it out; these are in display order
	interlaced bool
	damaged    bool
	copied     bool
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
	return openDecoder(parameters, o)
}

func openDecoder(parameters *C.AVCodecParameters, o decoderOptions) (*decoder, error) {
	if err := checkSize(parameters.width, parameters.height); err != nil {
		return nil, err
	}
	name := C.GoString(C.avcodec_get_name(parameters.codec_id))
	codec := C.avcodec_find_decoder(parameters.codec_id)
	if codec == nil {
		return nil, fmt.Errorf("it holds video that this FFmpeg has no decoder for (codec: %s)", name)
	}
	c := C.avcodec_alloc_context3(codec)
	d := &decoder{context: c, frame: C.av_frame_alloc(), memory: provideMemory(c, o.newFrame), options: o}
	opened := call(func() C.int {
		if code := C.avcodec_parameters_to_context(c, parameters); code < 0 {
			return code
		}
		o.apply(c)
		return C.avcodec_open2(c, codec, nil)
	})
	if opened.failed() {
		d.close()
		if err := opened.oversize(); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("it has a header that the %s decoder refuses: %v", name, opened)
	}
	return d, nil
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
	C.av_frame_free(&d.frame)
	C.avcodec_free_context(&d.context)
	d.memory.close()
	d.converter.close()
}

// codec returns FFmpeg's name for the codec.
func (d *decoder) codec() string { return C.GoString(C.avcodec_get_name(d.context.codec_id)) }

func (d *decoder) codecData() []byte {
	return bytesAt(d.context.extradata, int(d.context.extradata_size))
}

// reorderDepth returns how many frames a later packet may overtake, as far as the stream has shown.
func (d *decoder) reorderDepth() int { return int(d.context.has_b_frames) }

// recoversAt reports whether what is shown after a packet cannot refer past it, though its headers do not say so.
func (d *decoder) recoversAt(intra, key bool) bool {
	switch d.context.codec_id {
	case C.AV_CODEC_ID_H264:
		return intra && d.context.refs <= 1
	case C.AV_CODEC_ID_HEVC:
		return false
	default:
		return intra || key
	}
}

// decode lends emit each picture that a packet brings out. The serial number comes back with the packet's own.
func (d *decoder) decode(p packet, serial int64, dts time.Duration, emit func(picture) error) error {
	// Every decoder carries pts through reordering, whatever its version.
	p.av.pts, p.av.dts = C.int64_t(serial), C.int64_t(dts)
	return d.send(p.av, emit)
}

// drain lends emit the pictures that the decoder still holds. It can decode no more until it is restarted.
func (d *decoder) drain(emit func(picture) error) error { return d.send(nil, emit) }

// restart readies a drained decoder for a key frame. It keeps its parameter sets.
func (d *decoder) restart() {
	C.avcodec_flush_buffers(d.context)
	// Or H.264 withholds what follows a key frame that is no IDR, if it is drained before that frame is out.
	d.context.flags2 |= C.AV_CODEC_FLAG2_SHOW_ALL
}

// send gives the decoder a packet, or nil for the end, and then takes pictures until it has no more. Bad data does not
// stop that: the first such failure is returned afterwards, as an errCorrupt. Any other error is returned at once.
func (d *decoder) send(p *C.AVPacket, emit func(picture) error) error {
	d.memory.reclaim()
	var corrupt error
	d.concealed = ""
	var step outcome
	d.options.host.InTurn(nil, func() { // this is where the packet is decoded
		step = call(func() C.int { return C.avcodec_send_packet(d.context, p) })
	})
	for failures := 0; failures < mostFailures; {
		if isSignOfDamage(step.logged) {
			d.concealed = step.logged
		}
		if err := d.memory.refusal(); err != nil {
			return err
		}
		if err := step.oversize(); err != nil {
			return err
		}
		switch {
		case step.code == -C.EAGAIN, step.code == C.AVERROR_EOF:
			return corrupt
		case step.failed():
			corrupt = cmp.Or(corrupt, fmt.Errorf("%w: %v", errCorrupt, step))
			failures++
		case d.frame.buf[0] != nil:
			if err := d.deliver(emit); err != nil {
				return err
			}
		}
		step = call(func() C.int { return C.avcodec_receive_frame(d.context, d.frame) })
	}
	return corrupt
}

// signsOfDamage are what the decoders of H.264, H.265 and JPEG log where they neither fail, nor mark the picture.
var signsOfDamage = []string{"Frame num gap", "Could not find ref with POC", "overread"}

func isSignOfDamage(logged string) bool {
	return slices.ContainsFunc(signsOfDamage, func(sign string) bool { return strings.HasPrefix(logged, sign) })
}

func (d *decoder) deliver(emit func(picture) error) (err error) {
	frame := d.frame
	defer d.memory.finish(frame)
	if err := checkSize(frame.width, frame.height); err != nil {
		return err
	}
	if orientation, ok := frameOrientation(frame); ok {
		d.orientation = orientation
	}
	fieldOrder := frameFieldOrder(frame)
	d.fieldOrder = cmp.Or(d.fieldOrder, fieldOrder)
	f := withFields(frameFormat(frame, d.context.codec_id), d.fieldOrder)
	f.Orientation = d.orientation
	f.FrameRate = frameRate(d.context.framerate)
	p := picture{
		serial:     int64(frame.pts),
		dts:        time.Duration(frame.pkt_dts),
		interlaced: fieldOrder != 0,
		damaged:    frame.decode_error_flags != 0 || frame.flags&C.AV_FRAME_FLAG_CORRUPT != 0,
		copied:     needsConversion(frame),
	}
	if p.copied {
		p.Buffer, err = d.converter.convert(frame, f, d.memory.newFrame)
	} else {
		p.Buffer, err = d.memory.share(frame, f)
	}
	if err != nil {
		return err
	}
	defer p.Release()
	return emit(p)
}
