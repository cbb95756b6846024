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

// A decoder turns packets into pictures: on a device, or else in memory from newFrame wherever it can.
type decoder struct {
	parameters  *C.AVCodecParameters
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
	latest     packetFacts
	isReported bool // the pipeline knows what the context decodes on

	// These are for going on from one device to the next: see fallback.go.
	untried    []deviceName
	passedOver []error // why each of the others is not used
	replay     replay
	deviceErr  error // why no decoder is left
}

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
	isUnreported bool // its pictures are only compared, so the statistics do not tell of it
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
	o.devices = deviceChoice{} // or it would take a second session, and a download of each
	o.isUnreported = true
	return openDecoder(parameters, o)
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
	d.isReported = d.options.isUnreported
	return nil
}

func closeContext(c *C.AVCodecContext, memory *frameMemory) {
	if c != nil {
		C.avcodec_free_context(&c)
		memory.close()
	}
}

// acceleration returns nil for a decoder in software.
func (d *decoder) acceleration() *acceleration { return d.memory.acceleration }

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

// codec returns FFmpeg's name for the codec.
func (d *decoder) codec() string { return C.GoString(C.avcodec_get_name(d.parameters.codec_id)) }

func (d *decoder) codecData() []byte {
	return bytesAt(d.context.extradata, int(d.context.extradata_size))
}

// reorderDepth returns how many frames a later packet may overtake, as far as the stream has shown.
func (d *decoder) reorderDepth() int { return int(d.context.has_b_frames) }

// recoversAt reports whether what is shown after a packet cannot refer past it, though its headers do not say so.
func (d *decoder) recoversAt(intra, key bool) bool {
	switch d.context.codec_id {
	case C.AV_CODEC_ID_H264:
		return intra && d.context.refs <= 1 && !d.isQuickSync()
	case C.AV_CODEC_ID_HEVC:
		return false
	default:
		return intra || key
	}
}

// isQuickSync reports whether the stream is parsed by Intel's library, and not by FFmpeg. That does not say how many
// references a picture has, and forgets the parameter sets as it restarts.
func (d *decoder) isQuickSync() bool {
	a := d.acceleration()
	return a != nil && a.device.kind == "qsv"
}

// packetFacts is what a decoder is told of a packet.
type packetFacts struct {
	serial      int64 // it comes back with the packet's picture
	dts         time.Duration
	hasSettings bool // parameter sets, which later packets need
	isDamaged   bool // it is known to be, or to be predicted from one that was
}

// decode lends emit each picture that a packet brings out.
func (d *decoder) decode(p packet, facts packetFacts, emit func(picture) error) error {
	d.latest = facts
	// Every decoder carries pts through reordering, whatever its version.
	p.av.pts, p.av.dts = C.int64_t(facts.serial), C.int64_t(facts.dts)
	if d.acceleration() != nil && d.options.devices.isAuto {
		if err := d.replay.keep(p, facts); err != nil {
			return err
		}
	}
	err := d.sendOrFallBack(p.av, emit)
	if errors.Is(err, errCorrupt) {
		d.replay.noteCorrupt(facts.serial)
	}
	return err
}

// drain lends emit the pictures that the decoder still holds. It can decode no more until it is restarted.
func (d *decoder) drain(emit func(picture) error) error { return d.sendOrFallBack(nil, emit) }

// restart readies a drained decoder for a key frame. It keeps its parameter sets.
func (d *decoder) restart() {
	d.replay.restart()
	d.flush()
}

func (d *decoder) flush() {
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
	isKey := p != nil && packet{p}.isKey()
	var step outcome
	decode := func() { step = call(func() C.int { return C.avcodec_send_packet(d.context, p) }) }
	if d.acceleration() == nil {
		d.options.host.InTurn(nil, decode)
	} else { // it needs no core while it waits for its device
		decode()
		d.acceleration().noteSent(step)
	}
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
		if err := d.acceleration().check(step, isKey, d.latest.isDamaged); err != nil {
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
	p := picture{
		serial:     int64(frame.pts),
		dts:        time.Duration(frame.pkt_dts),
		interlaced: fieldOrder != 0,
		damaged:    frame.decode_error_flags != 0 || frame.flags&C.AV_FRAME_FLAG_CORRUPT != 0,
	}
	switch {
	case isOnDevice(frame):
		p.Buffer, err = d.takeSurface(frame)
	case needsConversion(frame):
		p.copied = true
		p.Buffer, err = d.converter.convert(frame, d.formatOf(frame, frame.format), d.memory.newFrame)
	default:
		p.Buffer, err = d.memory.share(frame, d.formatOf(frame, frame.format))
	}
	if err != nil {
		return err
	}
	defer p.Release()
	if !d.isReported {
		d.isReported = true
		d.report(isOnDevice(frame))
	}
	defer d.replay.noteShown(p.serial)
	return emit(p)
}

// formatOf returns the format of a frame, whose pixels are in one of FFmpeg's formats once they are on the host.
func (d *decoder) formatOf(frame *C.AVFrame, pixels C.int) buffers.Format {
	f := withFields(frameFormat(frame, pixels, d.context.codec_id), d.fieldOrder)
	f.Orientation = d.orientation
	f.FrameRate = frameRate(d.context.framerate)
	return f
}

// takeSurface returns a buffer for a hardware frame.
func (d *decoder) takeSurface(frame *C.AVFrame) (*buffers.Buffer, error) {
	a := d.acceleration()
	s, err := newSurface(frame, a.device, d.memory.newFrame)
	if err != nil {
		return nil, refusalf("%v cannot be used: %v", a.device, err)
	}
	s.format = d.formatOf(frame, s.pixels)
	return a.quota.lend(s), nil
}
