package framing

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// MPEG-TS is in H.222.0, 2.4.3.
const (
	packetSize = 188
	syncByte   = 0x47
	tablePID   = 0 // of the program association table, with which every segment starts
	// syncPackets is how many sync bytes in a row show where packets start.
	syncPackets = 4
)

// strides are the distances between packets: plain, with Blu-ray's timestamps, and with DVB's parity bytes.
var strides = []int{packetSize, 192, 204}

// A transportStream checks each stream's continuity counter, which goes up by one a packet.
type transportStream struct {
	stride  int
	streams map[int]*elementaryStream // those with video or sound, by PID

	tableAt      int64 // the offset of the latest table
	tableCounter byte
	tableJumped  int64 // the offset of the latest table whose counter did not follow
}

// An elementaryStream is a series of PES packets, each of which holds a frame or a few.
type elementaryStream struct {
	latest   [packetSize]byte
	latestAt int64
	counts   bool // its counter has been seen to move; a few muxers leave it at 0

	start   int64 // the offset of the present PES packet
	bounded bool  // its header gives a length, which for video it need not
	lacks   int   // bytes of that length
}

// A tsPacket is packetSize bytes.
type tsPacket []byte

func (p tsPacket) pid() int         { return int(binary.BigEndian.Uint16(p[1:]) & 0x1fff) }
func (p tsPacket) hasErrors() bool  { return p[1]&0x80 != 0 }
func (p tsPacket) startsPES() bool  { return p[1]&0x40 != 0 }
func (p tsPacket) counter() byte    { return p[3] & 15 }
func (p tsPacket) isRestart() bool  { return p.flags()&0x80 != 0 } // the discontinuity indicator
func (p tsPacket) isKeyFrame() bool { return p.flags()&0x40 != 0 } // the random access indicator

// adaptation returns the adaptation field, with its length byte.
func (p tsPacket) adaptation() []byte {
	if p[3]&0x20 == 0 {
		return nil
	}
	return p[4:min(5+int(p[4]), packetSize)]
}

func (p tsPacket) flags() byte {
	if field := p.adaptation(); len(field) > 1 {
		return field[1]
	}
	return 0
}

func (p tsPacket) payload() []byte {
	if p[3]&0x10 == 0 {
		return nil
	}
	return p[4+len(p.adaptation()):]
}

// isStuffed reports whether the muxer had too little to fill the packet, as it has at the end of a PES packet.
func (p tsPacket) isStuffed() bool {
	const hasClock, otherFields, withClock = 0x10, 0x0f, 8
	size := len(p.adaptation())
	switch flags := p.flags(); {
	case flags&otherFields != 0:
		return false
	case flags&hasClock != 0:
		return size > withClock
	case flags != 0:
		return size > 2
	}
	return size > 0
}

func (t *transportStream) needs(_ []byte, synced bool) int {
	if synced {
		return packetSize
	}
	return syncPackets * strides[len(strides)-1]
}

func (t *transportStream) parse(data []byte, offset int64, synced bool) unit {
	if data[0] != syncByte || !synced && !t.findStride(data) {
		return unit{}
	}
	u, p := unit{next: int64(t.stride), size: packetSize}, tsPacket(data[:packetSize])
	switch {
	case len(p.payload()) == 0: // the counter stands still
	case p.pid() == tablePID:
		if p.counter() != (t.tableCounter+1)&15 {
			t.tableJumped = offset
		}
		t.tableAt, t.tableCounter = offset, p.counter()
	default:
		u.fault = t.follow(p, offset)
	}
	return u
}

func (t *transportStream) findStride(data []byte) bool {
	for _, stride := range strides {
		found := 1
		for found < syncPackets && data[found*stride] == syncByte {
			found++
		}
		if found == syncPackets && data[3]&0x30 != 0 { // no packet has neither a payload nor an adaptation field
			t.stride = stride
			return true
		}
	}
	return false
}

// follow takes a stream's next packet.
func (t *transportStream) follow(p tsPacket, offset int64) (fault Fault) {
	s, known := t.streams[p.pid()]
	switch {
	case !known && !startsMedia(p):
		return Fault{}
	case !known:
		s = &elementaryStream{}
		t.streams[p.pid()] = s
	case p.counter() == tsPacket(s.latest[:]).counter() && bytes.Equal(p.payload(), tsPacket(s.latest[:]).payload()):
		return Fault{} // a packet may be sent twice
	default:
		fault = t.check(s, p, offset)
	}
	s.add(p, offset)
	return fault
}

// startsMedia reports whether a packet starts a PES packet of video or sound.
func startsMedia(p tsPacket) bool {
	const private, extended = 0xbd, 0xfd // AC-3, Opus, VC-1 and others
	pes := p.payload()
	if !p.startsPES() || len(pes) < 6 || !bytes.HasPrefix(pes, startCode) {
		return false
	}
	return 0xc0 <= pes[3] && pes[3] <= 0xef || pes[3] == private || pes[3] == extended
}

// check says what is wrong between a stream's latest packet and the next.
//
// Counters also jump where two segments are joined. That differs from a loss in that the jump comes between two PES
// packets, after a table that was counted afresh too. If a whole frame comes before it and a key frame after, it is a
// join. If that is not clear, the timestamps decide.
func (t *transportStream) check(s *elementaryStream, p tsPacket, offset int64) Fault {
	previous := tsPacket(s.latest[:]).counter()
	s.counts = s.counts || p.counter() != previous
	jumped := s.counts && p.counter() != (previous+1)&15 && !p.isRestart()
	cutShort := p.startsPES() && s.bounded && s.lacks > 0
	betweenSegments := p.startsPES() && t.tableAt > s.latestAt
	countedAfresh := t.tableJumped > s.latestAt || p.counter() == 0
	isJoin := countedAfresh && s.isFinished() && p.isKeyFrame()

	// FFmpeg counts the bytes between two packets as the second's.
	fault := Fault{From: s.start, To: offset - int64(t.stride-packetSize), Stream: p.pid()}
	switch {
	case p.hasErrors():
		fault.To, fault.Cause = offset+1, fmt.Sprintf("the packet at offset %d was received with errors", offset)
		return fault
	case cutShort, jumped && !betweenSegments:
	case !jumped, isJoin && p.counter() == 0:
		return Fault{}
	default:
		fault.Doubtful, fault.BetweenSegments = true, isJoin
	}
	fault.Cause = fmt.Sprintf("packets are missing at offset %d", offset)
	return fault
}

func (s *elementaryStream) add(p tsPacket, offset int64) {
	const lengthEnd = 6 // the length counts the bytes after itself
	if p.startsPES() {
		s.start, s.bounded = offset, false
	}
	if startsMedia(p) {
		length := int(binary.BigEndian.Uint16(p.payload()[4:]))
		s.bounded, s.lacks = length > 0, lengthEnd+length
	}
	s.lacks -= len(p.payload())
	s.latest, s.latestAt = [packetSize]byte(p), offset
}

// isFinished reports whether the present PES packet is known to be complete. One that fills its last packet may be too.
func (s *elementaryStream) isFinished() bool {
	if s.bounded {
		return s.lacks <= 0
	}
	return tsPacket(s.latest[:]).isStuffed()
}

func (t *transportStream) finish(e *Ending) {
	for pid, s := range t.streams {
		switch {
		case s.isFinished():
		case s.bounded:
			e.Truncated = true
		default:
			e.Unfinished = append(e.Unfinished, pid)
		}
	}
}
