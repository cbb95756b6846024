package rtp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	pion "github.com/pion/rtp"
	"github.com/pion/rtp/codecs"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nal"
	"github.com/weft/weft/pipeline"
)

func init() {
	pipeline.Register[H264Pay]("rtph264pay", `Turns H.264 frames into RTP packets.

	filesrc location=clip.mp4 ! qtdemux ! rtph264pay ! udpsink host=127.0.0.1 port=5000`)
}

// H264Pay turns H.264 access units into RTP packets (RFC 6184), each with its frame's PTS and DTS.
type H264Pay struct {
	PT             int     `doc:"the payload type" default:"96" min:"0" max:"127"`
	MTU            int     `doc:"the size of the largest packet, in bytes" default:"1400" min:"28" max:"65507"`
	ConfigInterval int     `doc:"add the parameter sets to a key frame after this many seconds; -1 is at every key frame, and 0 only when they change" default:"-1" min:"-1" max:"3600"`
	SSRC           *uint32 `doc:"the stream's identifier; by default a random one"`

	reader   nalReader
	format   buffers.Format
	header   pion.Header // of the next packet
	epoch    uint32      // the timestamp of PTS 0
	setsSent time.Duration
}

var h264PayTakes = buffers.MustParseCaps(h264Media + ",stream-format={byte-stream,avc,avc3},alignment=au")

// Rule implements [pipeline.Ruled].
func (e *H264Pay) Rule() pipeline.Rule {
	stated := fmt.Sprintf("%s,clock-rate=%d,payload=%d", rtpMedia, videoClockRate, e.PT)
	gives := h264Payload.packets().Intersect(buffers.MustParseCaps(stated))
	return pipeline.Rule{Takes: h264PayTakes, Gives: gives, Traits: pipeline.Quick | pipeline.PerSource}
}

// Start implements [pipeline.Starter].
func (e *H264Pay) Start(*pipeline.Host) error {
	e.reader.syntax = h264Syntax
	e.format, e.epoch = e.Rule().Gives.Fixate(buffers.Format{}), rand.Uint32()
	e.header = pion.Header{
		Version:        2,
		PayloadType:    uint8(e.PT),
		SequenceNumber: uint16(rand.Uint32()),
		SSRC:           rand.Uint32(),
	}
	if e.SSRC != nil {
		e.header.SSRC = *e.SSRC
	}
	return nil
}

// Process implements [pipeline.Filter].
func (e *H264Pay) Process(b *buffers.Buffer, out pipeline.Output) error {
	if b.Format != e.reader.format {
		if err := e.reader.setFormat(b.Format); err != nil {
			return err
		}
	}
	au, err := e.reader.readFrame(b.Bytes())
	if err != nil {
		return err
	}
	payloads := e.payloads(e.reader.inBand(au, au.key && e.setsAreDue(b.DTS)))
	e.header.Timestamp = e.epoch + uint32(int64(math.Round(b.PTS.Seconds()*videoClockRate)))
	for i, payload := range payloads {
		e.header.Marker = i == len(payloads)-1 && au.slice != nil
		data, err := pion.Packet{Header: e.header, Payload: payload}.Marshal()
		if err != nil {
			return err
		}
		e.header.SequenceNumber++
		p := buffers.FromBytes(e.format, data)
		p.Meta = b.Meta
		if err := out.Push(p); err != nil {
			return err
		}
	}
	return nil
}

func (e *H264Pay) setsAreDue(dts time.Duration) bool {
	if e.ConfigInterval == 0 || (dts-e.setsSent).Abs() < time.Duration(e.ConfigInterval)*time.Second {
		return false
	}
	e.setsSent = dts
	return true
}

func (e *H264Pay) payloads(frame []byte) (payloads [][]byte) {
	// When it aggregates, pion's payloader loses a second PPS, and sets that do not fit in one packet.
	payloader := codecs.H264Payloader{DisableStapA: true}
	for unit := range nal.Split(frame) {
		if typeOf(unit) < h264.NALUTypeSTAPA { // the rest mean something else in RTP
			payloads = append(payloads, payloader.Payload(uint16(e.MTU-e.header.MarshalSize()), unit)...)
		}
	}
	return payloads
}
