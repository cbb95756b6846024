package rtp

import (
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/av1"
	"github.com/pion/rtp/codecs"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[AV1Depay]("rtpav1depay", `Turns RTP packets into AV1 frames.

A frame that lacks a packet is skipped, and those after it are marked as damaged until the next key frame.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtpav1depay ! decodebin ! ...`)
}

var (
	av1Frames  = buffers.MustParseCaps("video/x-av1,stream-format=obu-stream,alignment=tu")
	av1Format  = av1Frames.Fixate(buffers.Format{})
	av1Payload = &payloadFormat{"video", "AV1", av1Frames, videoClockRate, newAV1Assembler}
)

// AV1Depay turns RTP packets into AV1 temporal units.
type AV1Depay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*AV1Depay) Rule() pipeline.Rule { return av1Payload.rule() }

// Start implements [pipeline.Starter].
func (e *AV1Depay) Start(h *pipeline.Host) error { return e.start(h, av1Payload) }

// temporalDelimiter starts each temporal unit. RTP leaves it out.
const temporalDelimiter = "\x12\x00"

type av1Assembler struct {
	wholeFrame
	units   codecs.AV1Depacketizer
	pending int // a bound on what units holds of an unfinished one
}

func newAV1Assembler(*pipeline.Host) assembler { return &av1Assembler{} }

func (a *av1Assembler) add(payload []byte) bool {
	if !a.begun() {
		a.units, a.pending = codecs.AV1Depacketizer{}, 0
	}
	if a.resumes(payload) != a.units.Y {
		return false
	}
	whole, err := a.units.Unmarshal(payload)
	if err != nil {
		return false
	}
	if !a.begun() {
		a.data = []byte(temporalDelimiter)
	}
	a.data = append(a.data, whole...)
	a.pending = max(a.pending+len(payload)-len(whole), 0)
	return true
}

func (a *av1Assembler) resumes(payload []byte) bool { return !a.units.IsPartitionHead(payload) }

func (a *av1Assembler) size() int {
	if !a.begun() {
		return 0
	}
	return len(a.data) + a.pending
}

func (a *av1Assembler) mayEnd() bool { return len(a.data) > len(temporalDelimiter) && !a.units.Y }

func (a *av1Assembler) take() (*buffers.Buffer, error) {
	if !a.mayEnd() {
		a.interrupt()
	}
	return a.end(av1Format, a.begun() && av1.IsRandomAccess2([][]byte{a.data[len(temporalDelimiter):]})), nil
}
