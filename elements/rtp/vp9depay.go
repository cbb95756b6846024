package rtp

import (
	"encoding/binary"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/vp9"
	"github.com/pion/rtp/codecs"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[VP9Depay]("rtpvp9depay", `Turns RTP packets into VP9 frames.

A frame that lacks a packet is skipped, and those after it are marked as damaged until the next key frame.

	udpsrc port=5000 ! application/x-rtp,payload=96 ! rtpvp9depay ! decodebin ! ...`)
}

var (
	vp9Frames  = buffers.MustParseCaps("video/x-vp9")
	vp9Format  = vp9Frames.Fixate(buffers.Format{})
	vp9Payload = &payloadFormat{"video", "VP9", vp9Frames, videoClockRate, newVP9Assembler}
)

// VP9Depay turns RTP packets (RFC 9628) into VP9 frames. A picture's spatial layers become one superframe.
type VP9Depay struct{ depayloader }

// Rule implements [pipeline.Ruled].
func (*VP9Depay) Rule() pipeline.Rule { return vp9Payload.rule() }

// Start implements [pipeline.Starter].
func (e *VP9Depay) Start(h *pipeline.Host) error { return e.start(h, vp9Payload) }

// mostLayers is how many frames a superframe can hold.
const mostLayers = 8

type vp9Assembler struct {
	wholeFrame
	ends []int // of each whole layer in data
}

func newVP9Assembler(*pipeline.Host) assembler { return &vp9Assembler{} }

func (a *vp9Assembler) add(payload []byte) bool {
	var p codecs.VP9Packet
	data, err := p.Unmarshal(payload)
	if !a.begun() {
		a.ends = a.ends[:0]
	}
	inLayer := a.begun() && !a.mayEnd()
	if err != nil || p.B == inLayer || len(a.ends) == mostLayers { // B marks a layer's first packet, and E its last
		return false
	}
	a.data = append(a.data, data...)
	if p.E {
		a.ends = append(a.ends, len(a.data))
	}
	return true
}

func (*vp9Assembler) resumes(payload []byte) bool {
	var p codecs.VP9Packet
	_, err := p.Unmarshal(payload)
	return err == nil && p.SID > 0
}

func (a *vp9Assembler) mayEnd() bool {
	return a.begun() && len(a.ends) > 0 && a.ends[len(a.ends)-1] == len(a.data)
}

func (a *vp9Assembler) take() (*buffers.Buffer, error) {
	if !a.mayEnd() {
		a.interrupt()
	} else if len(a.ends) > 1 {
		a.appendIndex()
	}
	return a.end(vp9Format, a.begun() && vp9.IsRandomAccess(a.data)), nil
}

// appendIndex writes a superframe's index, with sizes of four bytes: VP9, annex B.
func (a *vp9Assembler) appendIndex() {
	marker, start := 0b110_11_000|byte(len(a.ends)-1), 0
	a.data = append(a.data, marker)
	for _, end := range a.ends {
		a.data = binary.LittleEndian.AppendUint32(a.data, uint32(end-start))
		start = end
	}
	a.data = append(a.data, marker)
}
