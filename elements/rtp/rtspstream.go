package rtp

import (
	"sync/atomic"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/ntp"
	"github.com/pion/rtcp"

	"github.com/weft/weft/buffers"
)

// An rtspStream is what one SETUP asks for: linked tracks that differ only in payload type. Nearly always there is one.
type rtspStream struct {
	media  *description.Media
	tracks []*rtspTrack
	report atomic.Pointer[rtcp.SenderReport] // the latest
}

func linkedStreams(tracks []*rtspTrack) (streams []*rtspStream) {
	for _, t := range tracks {
		if t.outputs == nil {
			continue
		}
		if streams == nil || streams[len(streams)-1].media != t.media {
			streams = append(streams, &rtspStream{media: t.media})
		}
		last := streams[len(streams)-1]
		last.tracks = append(last.tracks, t)
	}
	return streams
}

// track returns nil for a payload type that is not linked.
func (s *rtspStream) track(payloadType uint8) *rtspTrack {
	for _, t := range s.tracks {
		if t.payload.PayloadType() == payloadType {
			return t
		}
	}
	return nil
}

// readRTCP takes any sender's report. The client's own clock misses one that comes before the first packet.
func (s *rtspStream) readRTCP(p rtcp.Packet) {
	if report, ok := p.(*rtcp.SenderReport); ok {
		s.report.Store(report)
	}
}

// takenAt returns the camera's time for a timestamp, or zero if that is unknown.
func (s *rtspStream) takenAt(timestamp uint32, rate int) time.Time {
	report := s.report.Load()
	if report == nil {
		return time.Time{}
	}
	reported := ntp.Decode(report.NTPTime)
	if reported.Year() <= 2000 { // a camera that does not know the date reports its uptime: RFC 3550, section 6.4.1
		return time.Time{}
	}
	return reported.Add(buffers.Fraction{Num: rate, Den: 1}.Period(int64(int32(timestamp - report.RTPTime))))
}
