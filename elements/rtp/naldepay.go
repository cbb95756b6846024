package rtp

import "github.com/weft/weft/pipeline"

func init() {
	pipeline.Register[H264Depay]("rtph264depay", `Turns RTP packets into H.264 frames.

It puts packets in order, waiting up to 100 ms for a missing one, and skips strays. After a loss, frames
are marked as damaged until the next key frame. Parameter sets may come in the caps, as sprop-parameter-sets.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtph264depay ! h264parse ! avdec_h264 ! ...`)
	pipeline.Register[H265Depay]("rtph265depay", `Turns RTP packets into H.265 frames.

It works as rtph264depay does. Parameter sets may come in the caps, as sprop-vps, sprop-sps and sprop-pps.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtph265depay ! h265parse ! decodebin ! ...`)
}

var h264Payload, h265Payload = nalPayload("H264", h264Syntax), nalPayload("H265", h265Syntax)

func nalPayload(encoding string, s *syntax) *payloadFormat {
	newAssembler := func(h *pipeline.Host) assembler { return newNALAssembler(h, s) }
	return &payloadFormat{"video", encoding, s.frames(), videoClockRate, newAssembler}
}

// H264Depay turns RTP packets (RFC 6184) into H.264 access units, in byte-stream format.
type H264Depay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*H264Depay) Rule() pipeline.Rule { return h264Payload.rule() }

// Start implements [pipeline.Starter].
func (e *H264Depay) Start(h *pipeline.Host) error { return e.start(h, h264Payload) }

// H265Depay turns RTP packets (RFC 7798) into H.265 access units, in byte-stream format.
type H265Depay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*H265Depay) Rule() pipeline.Rule { return h265Payload.rule() }

// Start implements [pipeline.Starter].
func (e *H265Depay) Start(h *pipeline.Host) error { return e.start(h, h265Payload) }
