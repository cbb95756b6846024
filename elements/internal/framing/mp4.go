package framing

import (
	"encoding/binary"
	"fmt"
	"math"
)

// mp4 follows the boxes of ISO/IEC 14496-12. Only a fragmented file needs it: any other has an index of every frame.
type mp4 struct {
	fragmented bool
	sequence   uint32 // the number of the latest fragment; 0 at the start of a file
	newSegment bool   // one has started since
	mediaEnd   int64  // of the latest mdat that is in no fragment
}

// largestFileType is more than a list of brands takes.
const largestFileType = 256

// endless is the length of a unit that runs to the end of the file.
const endless = math.MaxInt64 / 4

func (*mp4) needs([]byte, bool) int { return 16 }

func (m *mp4) parse(data []byte, offset int64, synced bool) unit {
	size, header, name := int64(binary.BigEndian.Uint32(data)), int64(8), string(data[4:8])
	if size == 1 {
		size, header = int64(binary.BigEndian.Uint64(data[8:])), 16
	}
	if name == "mdat" && size == 0 && synced {
		return unit{next: endless}
	}
	if size < header || size > endless {
		return unit{}
	}
	switch {
	case name == "moof" && (synced || string(data[12:16]) == "mfhd"), name == "traf" && synced:
		m.fragmented = true
		return unit{next: header, size: size}
	case name == "mfhd" && synced:
		return unit{next: size, size: size, fault: m.count(binary.BigEndian.Uint32(data[12:]), offset)}
	case name == "ftyp" && size < largestFileType:
		m.sequence = 0
		return unit{next: size, starts: true}
	case name == "styp" && size < largestFileType:
		m.newSegment = true
		return unit{next: size}
	case m.fragmented && (name == "mdat" || name == "mfra"):
		return unit{next: size, size: size}
	case !synced && offset > 0:
		return unit{}
	case name == "mdat":
		m.mediaEnd = offset + size
		return unit{next: size}
	case name == "moov", isName(data[4:8]) && size < largestUnknown:
		return unit{next: size}
	}
	return unit{}
}

// count takes a fragment's number. Muxers count by one, though the standard asks only that the numbers rise.
func (m *mp4) count(sequence uint32, offset int64) (fault Fault) {
	if m.sequence != 0 && sequence > m.sequence+1 {
		cause := fmt.Sprintf("a fragment is missing at offset %d", offset)
		fault = Fault{From: offset, To: offset, Stream: AnyStream, Cause: cause}
		fault.Doubtful, fault.BetweenSegments = true, m.newSegment
	}
	m.sequence, m.newSegment = sequence, false
	return fault
}

func (m *mp4) finish(e *Ending) { e.MediaEnd = m.mediaEnd }

// largestUnknown bounds a box or chunk that is known only by its name's being text. It keeps text from passing for one.
const largestUnknown = 1 << 24

// isName reports whether four bytes can name a box or chunk.
func isName(name []byte) bool {
	for _, c := range name {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}
