package rtp

import (
	"net/netip"
	"strings"

	pion "github.com/pion/rtp"

	"github.com/weft/weft/buffers"
)

const (
	// probationPackets is how many packets that fit together make a valid stream. RFC 3550, appendix A.1, asks for
	// only two, but there a wrong choice is not for good.
	probationPackets = 5
	// mostCandidates bounds the memory that packets from ever new senders can take.
	mostCandidates = 1024

	tsPacketSize = 188
	tsSyncByte   = 0x47
)

// A probation tells the sender of a stream from senders of stray packets.
type probation struct {
	candidates map[candidate]progress
}

// A candidate may turn out to be a stream. Only RTP has more than the address.
type candidate struct {
	address     netip.Addr
	ssrc        uint32
	payloadType uint8
}

type progress struct {
	packets  int
	sequence uint16 // of the latest, in RTP
}

// passes reports whether a packet is the last that its sender needed to send to have a valid stream of this format.
func (p *probation) passes(from netip.Addr, packet []byte, format buffers.Format) bool {
	if p.candidates == nil || len(p.candidates) >= mostCandidates {
		p.candidates = map[candidate]progress{}
	}
	switch format.Media {
	case rtpMedia, "application/x-srtp":
		if p.countRTP(from, packet, format) {
			return true
		}
		// A line that states no caps, as in udpsrc ! udpsink, has those of RTP whatever it is sent.
		return format.Field("encoding-name") == "" && isTransportStream(packet) && p.count(from)
	case buffers.MPEGTS:
		return isTransportStream(packet) && p.count(from)
	default: // there is no telling what is valid
		return len(packet) > 0 && p.count(from)
	}
}

func (p *probation) count(from netip.Addr) bool {
	key := candidate{address: from}
	p.candidates[key] = progress{packets: p.candidates[key].packets + 1}
	return p.candidates[key].packets >= probationPackets
}

// countRTP allows for loss and reordering, but not for one packet that is sent again and again.
func (p *probation) countRTP(from netip.Addr, packet []byte, format buffers.Format) bool {
	var header pion.Header
	size, err := header.Unmarshal(packet)
	if err != nil || header.Version != 2 || size == len(packet) || isRTCP(packet) {
		return false
	}
	if !suits(header.PayloadType, format) {
		return false
	}
	key := candidate{from, header.SSRC, header.PayloadType}
	before, known := p.candidates[key]
	step := int(int16(header.SequenceNumber - before.sequence))
	now := progress{packets: before.packets + 1, sequence: header.SequenceNumber}
	switch {
	case !known || step < -nearby || step > nearby:
		now.packets = 1
	case step == 0:
		return false
	}
	p.candidates[key] = now
	return now.packets >= probationPackets
}

// suits reports whether packets of a payload type can be what the caps describe.
func suits(payloadType uint8, format buffers.Format) bool {
	if stated := numberField(format, "payload", -1); stated >= 0 {
		return int(payloadType) == stated
	}
	encoding := format.Field("encoding-name")
	if static := staticPayloads[payloadType]; static != nil && encoding != "" {
		return strings.EqualFold(static.encoding, encoding)
	}
	return true
}

// isTransportStream reports whether a datagram holds packets of MPEG-TS. They may start anywhere in it, since FFmpeg
// fills each datagram unless it is given pkt_size.
func isTransportStream(datagram []byte) bool {
	if len(datagram) == tsPacketSize {
		return datagram[0] == tsSyncByte
	}
	for start := 0; start < tsPacketSize && start+tsPacketSize < len(datagram); start++ {
		at := start
		for at < len(datagram) && datagram[at] == tsSyncByte {
			at += tsPacketSize
		}
		if at >= len(datagram) {
			return true
		}
	}
	return false
}
