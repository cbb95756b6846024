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

	"github.com/weft/weft/buffers"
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

// A picture is a decoded frame, with what the decoder alone knows of it.
type picture struct {
	*buffers.Buffer
	serial     int64         // that of its packet
	dts        time.Duration // of the packet that pushed it out; these are in display order
	interlaced bool
	damaged    bool
	copied     bool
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
	serial    int64 // it comes back with the packet's picture
	dts       time.Duration
	settings  string // its parameter sets, which later packets need
	isDamaged bool   // it is known to be, or to be predicted from one that was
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
