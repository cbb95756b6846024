package mockcamera

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph264"
	"github.com/bluenviron/gortsplib/v5/pkg/format/rtph265"
	"github.com/bluenviron/gortsplib/v5/pkg/ntp"
	"github.com/pion/rtcp"
	"github.com/pion/rtp"
)

// The sequence numbers and the timestamps both wrap within the first second.
const (
	firstSequence  = 1<<16 - 20
	firstTimestamp = 1<<32 - 12*ticksAFrame
	ticksAFrame    = 90000 / FrameRate

	videoSSRC = 0x1a2b3c4d
	audioSSRC = 0x5e6f7081
)

type packetSettings struct {
	maxPayload int // 0 means 500, so that even these small frames are fragmented
	noReports  bool
	// units edits the NAL units of each frame.
	units func(units [][]byte, h265 bool) [][]byte
}

// An rtpSender sends the clip to one client.
type rtpSender struct {
	conn         *connection
	video, audio *track // either may be nil
	sequence     uint16
	ts           tsLooper
}

func newRTPSender(conn *connection) *rtpSender {
	return &rtpSender{
		conn:     conn,
		video:    conn.session.video,
		audio:    conn.session.audio,
		sequence: firstSequence,
		ts:       tsLooper{continuity: map[uint16]byte{}},
	}
}

func (s *rtpSender) run(ctx context.Context) {
	if first := cmp.Or(s.video, s.audio); first == nil || first.silent {
		<-ctx.Done()
		return
	}
	s.conn.pace(ctx, func(frame int) {
		if s.video != nil {
			s.sendVideo(frame)
			s.sendReport(frame)
		}
		if s.audio != nil {
			s.sendAudio(frame)
		}
	})
}

func (s *rtpSender) sendVideo(frame int) {
	c := s.conn.camera
	payloadType := uint8(96)
	var payloads [][]byte
	if c.stream.mpegTS {
		payloadType = 33
		payloads = s.tsPayloads(frame)
	} else if !s.conn.blind.Load() {
		payloads = s.nalPayloads(frame)
	}
	for i, payload := range payloads {
		p := &rtp.Packet{Payload: payload, Header: rtp.Header{
			Version:        2,
			Marker:         i == len(payloads)-1 && !c.stream.mpegTS,
			PayloadType:    payloadType,
			SequenceNumber: s.sequence,
			Timestamp:      videoTimestamp(frame),
			SSRC:           videoSSRC,
		}}
		s.sequence++
		for _, q := range c.quirks {
			if q.packet != nil {
				q.packet(p)
			}
			if q.stray != nil && i == 0 && frame%5 == 0 {
				q.stray(s.video, p.Clone())
			}
		}
		s.video.sendPacket(p)
	}
}

func videoTimestamp(frame int) uint32 {
	return firstTimestamp + uint32(frame)*ticksAFrame
}

func (s *rtpSender) nalPayloads(frame int) (payloads [][]byte) {
	c := s.conn.camera
	units := c.clip.frames[frame%c.clip.Len()]
	if c.rtsp.units != nil {
		units = c.rtsp.units(slices.Clone(units), c.stream.h265)
	}
	size := cmp.Or(c.rtsp.maxPayload, 500)
	var encoder interface {
		Init() error
		Encode([][]byte) ([]*rtp.Packet, error)
	} = &rtph264.Encoder{PacketizationMode: 1, PayloadMaxSize: size}
	if c.stream.h265 {
		encoder = &rtph265.Encoder{PayloadMaxSize: size}
	}
	_ = encoder.Init()                  // the mode is one that it supports
	packets, _ := encoder.Encode(units) // the client sees what is missing
	for _, p := range packets {
		payloads = append(payloads, p.Payload)
	}
	return payloads
}

// tsPayloads puts up to seven packets of MPEG-TS in each, as RFC 2250's senders do.
func (s *rtpSender) tsPayloads(frame int) [][]byte {
	ticks := uint64(loopStart(frame)/framePeriod) * ticksAFrame
	var data []byte
	for _, p := range s.conn.camera.clip.frames[frame%ClipFrames] {
		if tsPacket(p).pid() != tsVideoPID || !s.conn.blind.Load() {
			data = append(data, s.ts.next(p, ticks)...)
		}
	}
	return slices.Collect(slices.Chunk(data, 7*tsPacketSize))
}

// sendAudio sends a frame's length of silence in A-law.
func (s *rtpSender) sendAudio(frame int) {
	const samples = 8000 / FrameRate
	s.audio.sendPacket(&rtp.Packet{Payload: bytes.Repeat([]byte{0xd5}, samples), Header: rtp.Header{
		Version:        2,
		PayloadType:    8,
		SequenceNumber: uint16(frame),
		Timestamp:      uint32(frame * samples),
		SSRC:           audioSSRC,
	}})
}

// sendReport sends a sender report once a second.
func (s *rtpSender) sendReport(frame int) {
	if frame%FrameRate != 1 || s.conn.camera.rtsp.noReports {
		return
	}
	report := rtcp.SenderReport{SSRC: videoSSRC, NTPTime: ntp.Encode(time.Now()), RTPTime: videoTimestamp(frame)}
	data, _ := report.Marshal() // it has no list that could be too long
	s.video.send(rtcpFlow, data)
}
