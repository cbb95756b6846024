package rtp

import (
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[MP2TDepay]("rtpmp2tdepay", `Turns RTP packets into pieces of an MPEG transport stream.

	udpsrc port=5000 ! application/x-rtp,payload=33 ! rtpmp2tdepay ! tsdemux ! decodebin ! ...`)
}

var (
	transportStream = buffers.MustParseCaps(buffers.MPEGTS + ",systemstream=true,packetsize=188")
	mp2tPayload     = &payloadFormat{"video", "MP2T", transportStream, videoClockRate, newMP2TAssembler}
)

// MP2TDepay turns RTP packets (RFC 2250) into pieces of an MPEG transport stream.
type MP2TDepay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*MP2TDepay) Rule() pipeline.Rule { return mp2tPayload.rule() }

// Start implements [pipeline.Starter].
func (e *MP2TDepay) Start(h *pipeline.Host) error { return e.start(h, mp2tPayload) }

// An mp2tAssembler passes each payload on as it is.
type mp2tAssembler struct {
	wholeFrame
	format buffers.Format
}

func newMP2TAssembler(*pipeline.Host) assembler {
	return &mp2tAssembler{format: transportStream.Fixate(buffers.Format{})}
}

func (a *mp2tAssembler) add(payload []byte) bool {
	a.data = payload
	return true
}

func (*mp2tAssembler) resumes([]byte) bool { return false }

func (a *mp2tAssembler) take() (*buffers.Buffer, error) { return a.end(a.format, false), nil }
