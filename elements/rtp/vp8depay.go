package rtp

import (
	"github.com/pion/rtp/codecs"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VP8Depay]("rtpvp8depay", `Turns RTP packets into VP8 frames.

A frame that lacks a packet is skipped, and those after it are marked as damaged until the next key frame.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtpvp8depay ! decodebin ! ...`)
}

var (
	vp8Frames  = buffers.MustParseCaps("video/x-vp8")
	vp8Format  = vp8Frames.Fixate(buffers.Format{})
	vp8Payload = &payloadFormat{"video", "VP8", vp8Frames, videoClockRate, newVP8Assembler}
)

// VP8Depay turns RTP packets (RFC 7741) into VP8 frames.
type VP8Depay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*VP8Depay) Rule() pipeline.Rule { return vp8Payload.rule() }

// Start implements [pipeline.Starter].
func (e *VP8Depay) Start(h *pipeline.Host) error { return e.start(h, vp8Payload) }

type vp8Assembler struct{ wholeFrame }

func newVP8Assembler(*pipeline.Host) assembler { return &vp8Assembler{} }

func readVP8(payload []byte) (data []byte, starts bool, err error) {
	var p codecs.VP8Packet
	data, err = p.Unmarshal(payload)
	return data, p.S == 1 && p.PID == 0, err
}

func (a *vp8Assembler) add(payload []byte) bool {
	data, starts, err := readVP8(payload)
	if err != nil || starts == a.begun() {
		return false
	}
	a.data = append(a.data, data...)
	return true
}

func (*vp8Assembler) resumes(payload []byte) bool {
	_, starts, err := readVP8(payload)
	return err == nil && !starts
}

func (a *vp8Assembler) take() (*buffers.Buffer, error) {
	const interFrame = 1
	return a.end(vp8Format, a.begun() && a.data[0]&interFrame == 0), nil
}
