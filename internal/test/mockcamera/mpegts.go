package mockcamera

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// ISO/IEC 13818-1, section 2.4.3, describes the packets of MPEG-TS.
const (
	tsPacketSize = 188
	tsVideoPID   = 0x100 // FFmpeg's choice
)

type tsPacket []byte

func (p tsPacket) pid() uint16         { return binary.BigEndian.Uint16(p[1:]) & 0x1fff }
func (p tsPacket) startsUnit() bool    { return p[1]&0x40 != 0 }
func (p tsPacket) hasAdaptation() bool { return p[3]&0x20 != 0 }
func (p tsPacket) hasPayload() bool    { return p[3]&0x10 != 0 }
func (p tsPacket) hasPCR() bool        { return p.hasAdaptation() && p[4] > 0 && p[5]&0x10 != 0 }

func (p tsPacket) payload() []byte {
	if p.hasAdaptation() {
		return p[5+int(p[4]):]
	}
	return p[4:]
}

// splitTS starts a frame wherever a unit of video starts. The tables before the first belong to it.
func splitTS(file []byte) (frames [][][]byte) {
	var frame [][]byte
	hasVideo := false
	for data := range slices.Chunk(file, tsPacketSize) {
		if p := tsPacket(data); p.pid() == tsVideoPID && p.startsUnit() {
			if hasVideo {
				frames = append(frames, frame)
				frame = nil
			}
			hasVideo = true
		}
		frame = append(frame, data)
	}
	return append(frames, frame)
}

// A tsLooper makes a clip's loops one seamless stream, by running its counters and times on.
type tsLooper struct {
	continuity map[uint16]byte
}

// next returns a copy of a packet, later by so many ticks of 90 kHz.
func (l *tsLooper) next(original []byte, ticks uint64) []byte {
	p := tsPacket(bytes.Clone(original))
	if p.hasPayload() {
		l.continuity[p.pid()]++
	}
	p[3] = p[3]&0xf0 | l.continuity[p.pid()]&0x0f
	if p.hasPCR() {
		// The clock's base is the first 33 bits of the field.
		binary.BigEndian.PutUint64(p[6:], binary.BigEndian.Uint64(p[6:])+ticks<<31)
	}
	if pes := p.payload(); p.startsUnit() && bytes.HasPrefix(pes, []byte{0, 0, 1}) {
		if pes[7]&0x80 != 0 {
			delayTimestamp(pes[9:], ticks)
		}
		if pes[7]&0x40 != 0 {
			delayTimestamp(pes[14:], ticks)
		}
	}
	return p
}

// delayTimestamp adds to a PTS or DTS, which is written as 3, 15 and 15 bits, each followed by a marker bit.
func delayTimestamp(field []byte, ticks uint64) {
	high := uint64(field[0] >> 1 & 7)
	middle := uint64(binary.BigEndian.Uint16(field[1:]) >> 1)
	low := uint64(binary.BigEndian.Uint16(field[3:]) >> 1)
	time := (high<<30 | middle<<15 | low) + ticks
	field[0] = field[0]&0xf1 | byte(time>>30&7)<<1
	binary.BigEndian.PutUint16(field[1:], uint16(time>>15)<<1|1)
	binary.BigEndian.PutUint16(field[3:], uint16(time)<<1|1)
}
