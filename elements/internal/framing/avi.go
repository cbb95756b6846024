package framing

import (
	"encoding/binary"
	"math"
)

// avi follows the chunks of a RIFF file, down to the frames in its "movi" lists.
type avi struct{}

func (avi) needs([]byte, bool) int { return 12 }

func (avi) parse(data []byte, _ int64, synced bool) unit {
	const header, listHeader = 8, 12
	name, size, list := string(data[:4]), int64(binary.LittleEndian.Uint32(data[4:])), string(data[8:12])
	switch {
	case name == "RIFF" && list[:3] == "AVI", name == "LIST" && (list == "movi" || list == "rec "):
		u := unit{next: listHeader, size: header + size, starts: list == "AVI "}
		if size == math.MaxUint32 { // it was written to a pipe
			u.size = 0
		}
		return u
	case isFrameChunk(name), name == "idx1":
		return unit{next: header + size + size%2, size: header + size}
	case synced && isName(data[:4]) && (size < largestUnknown || name == "LIST" || name == "JUNK"):
		return unit{next: header + size + size%2}
	}
	return unit{}
}

// isFrameChunk reports whether a name is a stream's number and then a code for video or sound, such as "00dc".
func isFrameChunk(name string) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return isDigit(name[0]) && isDigit(name[1]) && (name[2:] == "dc" || name[2:] == "db" || name[2:] == "wb")
}

func (avi) finish(*Ending) {}
