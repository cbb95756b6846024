package rtp

import (
	"strconv"
	"time"

	pion "github.com/pion/rtp"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A packet is a parsed RTP packet that outlives the buffer in which it came.
type packet struct {
	pion.Packet
	buffer *buffers.Buffer
	seen   time.Time // by the sorter; for a capture, by whoever made it
	serial int       // its place in the order of arrival
	gap
}

// captured is the time at which a packet from a capture was recorded, and is attached to its buffer.
// It stands in for the clock, so that a replay at any speed gives the same frames.
type captured time.Time

// arrival returns when the packet came off the network.
// The buffer's Time does not say that, since it may be worked out from the RTP timestamp.
func (p *packet) arrival() time.Time {
	if at, ok := buffers.Attached[captured](p.buffer); ok {
		return time.Time(at)
	}
	return p.buffer.Arrived
}

// A gap is what came between a packet and the one that was put in order before it.
type gap struct {
	lost    int
	restart bool // another sender took over, or the same one began again
}

func (g gap) breaksStream() bool { return g.lost > 0 || g.restart }

func (p *packet) sameSender(q *packet) bool {
	return p.SSRC == q.SSRC && p.PayloadType == q.PayloadType
}

// past returns how far the packet's sequence number is past another, across a wrap.
func (p *packet) past(sequence uint16) int { return int(int16(p.SequenceNumber - sequence)) }

// A packetReader tells a stream's packets from whatever else reaches the port.
type packetReader struct {
	format      buffers.Format
	payloadType int // negative if the caps leave it open
	accepted    int
	otherType   int
	replaying   bool // the packets come from a capture
}

// suspiciousRun packets of another payload type, with none of the right one, suggest that the caps are wrong.
const suspiciousRun = 10

// read returns nil for a stray.
func (r *packetReader) read(b *buffers.Buffer, h *pipeline.Host) *packet {
	if b.Format != r.format {
		r.format, r.payloadType = b.Format, numberField(b.Format, "payload", -1)
	}
	p, data := &packet{seen: time.Now(), serial: r.accepted}, onHeap(b)
	if p.Unmarshal(data) != nil || p.Version != 2 || isRTCP(data) {
		return nil
	}
	if at, ok := buffers.Attached[captured](b); ok {
		p.seen, r.replaying = time.Time(at), true
	}
	if r.payloadType >= 0 && int(p.PayloadType) != r.payloadType {
		r.otherType++
		if r.otherType == suspiciousRun && r.accepted == 0 {
			const message = "skipping packets of another payload type than the caps'; " +
				"if they are the stream, change payload in the caps"
			h.Log().Warn(message, "packets", p.PayloadType, "caps", r.payloadType)
		}
		return nil
	}
	r.accepted++
	p.buffer = buffers.FromBytes(b.Format, data)
	p.buffer.Meta = b.Meta
	return p
}

// isRTCP applies RFC 5761, section 4, to what parses as RTP.
func isRTCP(data []byte) bool { return data[1] >= 192 && data[1] <= 223 }

func numberField(f buffers.Format, name string, otherwise int) int {
	if n, err := strconv.ParseInt(f.Field(name), 10, 32); err == nil {
		return int(n)
	}
	return otherwise
}
