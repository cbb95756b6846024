package framing

import (
	"bytes"
	"encoding/binary"
)

// sectorOverhead is more than a Video CD's file has between two packs: zeros, and the headers of the disc's sectors.
const sectorOverhead = 64

var startCode = []byte{0, 0, 1}

// A programStream is MPEG-PS: H.222.0, 2.5.3.
type programStream struct {
	video int // its stream's number, as FFmpeg has it; 0 if there is none
}

func (*programStream) needs([]byte, bool) int { return 14 }

func (p *programStream) parse(data []byte, _ int64, _ bool) unit {
	const end, pack = 0xb9, 0xba
	var size int64
	switch code := data[3]; {
	case !bytes.HasPrefix(data, startCode), code < end:
		return unit{}
	case code == end:
		size = 4
	case code == pack && data[4]>>6 == 1:
		size = 14 + int64(data[13]&7)
	case code == pack: // MPEG-1
		size = 12
	default:
		size = 6 + int64(binary.BigEndian.Uint16(data[4:]))
		if code>>4 == 0xe {
			p.video = 0x100 | int(code)
		}
	}
	return unit{next: size, size: size}
}

// finish doubts the video, since packs end wherever they are full, and few files have the code for the end.
func (p *programStream) finish(e *Ending) {
	if p.video != 0 {
		e.Unfinished = []int{p.video}
	}
}
