package framing

import "encoding/binary"

const pngSignature = "\x89PNG\r\n\x1a\n"

// apng follows the chunks of an animated PNG, only to find a file that is joined on. FFmpeg tells of a cut itself.
type apng struct{}

func (apng) needs([]byte, bool) int { return len(pngSignature) }

func (apng) parse(data []byte, _ int64, synced bool) unit {
	const overhead = 12 // the length, the name and the checksum
	size := int64(binary.BigEndian.Uint32(data))
	switch {
	case string(data[:len(pngSignature)]) == pngSignature:
		return unit{next: int64(len(pngSignature)), starts: true}
	case synced && isName(data[4:8]) && size < largestUnknown:
		return unit{next: overhead + size}
	}
	return unit{}
}

func (apng) finish(*Ending) {}
