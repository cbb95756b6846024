package rtp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A payloadFormat is one way of carrying a codec in RTP.
type payloadFormat struct {
	media, encoding string
	frames          buffers.Caps
	clockRate       int // where the caps state none
	newAssembler    func(*pipeline.Host) assembler
}

var payloadFormats = []*payloadFormat{
	h264Payload, h265Payload, vp8Payload, vp9Payload, av1Payload, jpegPayload, mp4vPayload, mp2tPayload,
	pcmaPayload, pcmuPayload, aacPayload,
}

// staticPayloads are those whose number says what they are: RFC 3551, section 6.
var staticPayloads = map[uint8]*payloadFormat{0: pcmuPayload, 8: pcmaPayload, 26: jpegPayload, 33: mp2tPayload}

// An assembler joins the payloads of one codec into a frame.
type assembler interface {
	// configure reads the codec's fields of the packets' format.
	configure(packets buffers.Format) error
	// add takes the next payload, and reports whether it could be used.
	add(payload []byte) bool
	// resumes reports whether a payload can only be a later part of a frame.
	resumes(payload []byte) bool
	// interrupt says that payloads are missing here.
	interrupt()
	// size returns the bytes so far, and discard forgets them.
	size() int
	discard()
	// mayEnd reports whether the payloads so far could be a frame.
	mayEnd() bool
	// take ends the frame. It returns nil if none had begun, and no bytes if all of it was lost.
	// It sets KeyFrame, and Damaged if some of the frame is missing. Sound may leave further frames to take.
	take() (*buffers.Buffer, error)
}

func (f *payloadFormat) packets() buffers.Caps {
	return buffers.MustParseCaps(fmt.Sprintf("%s,media=%s,encoding-name=%s", rtpMedia, f.media, f.encoding))
}

func (f *payloadFormat) rule() pipeline.Rule {
	return pipeline.Rule{Takes: f.packets(), Gives: f.frames, Traits: pipeline.Quick | pipeline.PerSource}
}

// endsAtEachPacket reports whether no frame goes on in the next packet. The marker then means something else.
func (f *payloadFormat) endsAtEachPacket() bool { return f.media == "audio" || f == mp2tPayload }

func (f *payloadFormat) isNAL() bool { return f == h264Payload || f == h265Payload }

func hasDepayloader(packets buffers.Format) bool {
	encoding := packets.Field("encoding-name")
	return slices.ContainsFunc(payloadFormats, func(f *payloadFormat) bool { return f.encoding == encoding })
}

// payloadOf finds out from a packet's caps, or else its payload type, what it carries.
func payloadOf(p *packet) (*payloadFormat, error) {
	encoding := p.buffer.Format.Field("encoding-name")
	if static := staticPayloads[p.PayloadType]; encoding == "" && static != nil {
		return static, nil
	}
	var known []string
	for _, f := range payloadFormats {
		if strings.EqualFold(f.encoding, encoding) {
			return f, nil
		}
		known = append(known, f.encoding)
	}
	choices := strings.Join(known, ", ")
	if encoding == "" {
		const message = "payload type %d does not say which codec the packets carry; " +
			`name it in caps after the source, as in "%s,encoding-name=H264" (one of %s)`
		return nil, fmt.Errorf(message, p.PayloadType, rtpMedia, choices)
	}
	return nil, fmt.Errorf("there is no depayloader for encoding-name=%s, only for %s", encoding, choices)
}

// A wholeFrame is the part of an assembler for a codec whose frames are of no use if any of them is missing.
type wholeFrame struct {
	data []byte
	lost bool
}

func (*wholeFrame) configure(buffers.Format) error { return nil }

func (w *wholeFrame) begun() bool { return len(w.data) > 0 }

func (w *wholeFrame) interrupt() { w.data, w.lost = nil, w.lost || w.begun() }

func (w *wholeFrame) size() int { return len(w.data) }

func (w *wholeFrame) discard() { w.interrupt() }

func (w *wholeFrame) mayEnd() bool { return w.begun() }

// end does what an assembler's take must.
func (w *wholeFrame) end(f buffers.Format, key bool) *buffers.Buffer {
	defer func() { *w = wholeFrame{} }()
	if w.lost {
		return buffers.FromBytes(f, nil)
	} else if !w.begun() {
		return nil
	}
	b := buffers.FromBytes(f, w.data)
	if key {
		b.Flags = buffers.KeyFrame
	}
	return b
}
