package rtp

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/gortsplib/v5/pkg/headers"
	"github.com/bluenviron/gortsplib/v5/pkg/ntp"
	"github.com/pion/rtcp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp/internal/rtspconn"
)

// An rtspStream is what one SETUP asks for: linked tracks that differ only in payload type. Nearly always there is one.
type rtspStream struct {
	*rtspconn.Stream
	tracks  []*rtspTrack
	senders []netip.Addr                      // whose datagrams are taken
	report  atomic.Pointer[rtcp.SenderReport] // the latest

	keepsToTypes bool     // a packet has had a payload type of the description's
	doubtful     [][]byte // those of another type, before that
	mislabels    bool     // there have been too many of those to be strays
}

func linkedStreams(tracks []*rtspTrack) (streams []*rtspStream) {
	for _, t := range tracks {
		if t.outputs == nil {
			continue
		}
		if streams == nil || streams[len(streams)-1].Stream != t.described {
			streams = append(streams, &rtspStream{Stream: t.described})
		}
		last := streams[len(streams)-1]
		last.tracks = append(last.tracks, t)
	}
	return streams
}

func (s *rtspStream) isTransportStream() bool { return s.tracks[0].isTransportStream }

// media describes the stream to the client, which is told of no codec, and so has no rule of its own for any.
func (s *rtspStream) media(isEncrypted bool) *description.Media {
	media := &description.Media{Type: description.MediaType(s.Media)}
	if _, err := base.ParseURL(s.URL); err == nil && isEncrypted {
		media.Control = s.URL // the client names it in its keys
	}
	if isEncrypted {
		media.Profile, media.KeyMgmtMikey = headers.TransportProfileSAVP, s.Keys
	}
	for _, t := range s.tracks {
		media.Formats = append(media.Formats, &format.Generic{PayloadTyp: t.payloadType, ClockRat: t.clockRate})
	}
	return media
}

// markerBit shares a packet's second byte with its payload type.
const markerBit = 0x80

// trackOf returns nil for a packet whose payload type is not linked.
func (s *rtspStream) trackOf(packet []byte) *rtspTrack {
	for _, t := range s.tracks {
		if t.payloadType == packet[1]&^markerBit {
			return t
		}
	}
	return nil
}

// admit takes an RTP packet. It returns those that are now known to be a track's, and how many are known not to be.
//
// Some cameras describe one payload type and send another. So packets of an unknown type are held at first. If enough
// come with none of the right type, they are the stream, and are given that type.
func (s *rtspStream) admit(packet []byte) (ready [][]byte, strays int) {
	const firstDynamicType, enoughToTell = 96, 20
	if s.trackOf(packet) != nil {
		strays, s.doubtful, s.keepsToTypes = len(s.doubtful), nil, true
		return [][]byte{packet}, strays
	}
	if s.keepsToTypes || len(s.PayloadTypes) > 1 || packet[1]&^markerBit < firstDynamicType {
		return nil, 1
	}
	packet[1] = packet[1]&markerBit | s.tracks[0].payloadType
	s.doubtful = append(s.doubtful, packet)
	s.mislabels = s.mislabels || len(s.doubtful) == enoughToTell
	if s.mislabels {
		ready, s.doubtful = s.doubtful, nil
	}
	return ready, 0
}

// readRTCP takes a compound packet. A sender's report is its first part, so faults in the others do not matter.
func (s *rtspStream) readRTCP(packet []byte) {
	var header rtcp.Header
	if header.Unmarshal(packet) != nil {
		return
	}
	report, size := &rtcp.SenderReport{}, 4*(int(header.Length)+1)
	if report.Unmarshal(packet[:min(size, len(packet))]) == nil {
		s.takeRTCP(report)
	}
}

// takeRTCP takes any sender's report. The client's own clock misses one that comes before the first packet.
func (s *rtspStream) takeRTCP(p rtcp.Packet) {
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
