package framing

import (
	"encoding/binary"
	"math/bits"
)

// The IDs of RFC 9559, 5.1, that matter here.
const (
	ebmlHeaderID = 0x1a45dfa3
	segmentID    = 0x18538067
	clusterID    = 0x1f43b675
	cuesID       = 0x1c53bb6b
)

// matroska follows the elements of Matroska and WebM, down to the blocks in each cluster.
type matroska struct{}

func (matroska) needs([]byte, bool) int { return 12 }

func (matroska) parse(data []byte, _ int64, synced bool) unit {
	idLength := bits.LeadingZeros8(data[0]) + 1
	if idLength > 4 {
		return unit{}
	}
	id := binary.BigEndian.Uint32(data) >> (32 - 8*idLength)
	if !synced && id != ebmlHeaderID && id != clusterID && id != cuesID {
		return unit{}
	}
	size, sizeLength := elementSize(data[idLength:])
	header := int64(idLength + sizeLength)
	switch isParent := id == segmentID || id == clusterID; {
	case sizeLength > 8:
		return unit{}
	case isParent && size == unknownSize:
		return unit{next: header, ownsRest: id == segmentID}
	case isParent:
		return unit{next: header, size: header + size}
	case size == unknownSize, !isKnownElement(id):
		return unit{}
	}
	return unit{next: header + size, size: header + size, starts: id == ebmlHeaderID}
}

// unknownSize is that of an element which was written to a pipe.
const unknownSize = -1

// elementSize reads a variable-size integer (RFC 8794, 4), and returns its length too, which is 9 if it is none.
func elementSize(data []byte) (size int64, length int) {
	length = bits.LeadingZeros8(data[0]) + 1
	if length > 8 {
		return 0, length
	}
	allOnes := uint64(1)<<(7*length) - 1
	value := binary.BigEndian.Uint64(data) >> (64 - 8*length) & allOnes
	if value == allOnes {
		return unknownSize, length
	}
	return int64(value), length
}

// isKnownElement reports whether an ID is that of the header, or of a segment's or a cluster's child.
func isKnownElement(id uint32) bool {
	switch id {
	case ebmlHeaderID, cuesID:
	case 0xec, 0xbf: // Void, CRC-32
	case 0x114d9b74, 0x1549a966, 0x1654ae6b: // SeekHead, Info, Tracks
	case 0x1941a469, 0x1043a770, 0x1254c367: // Attachments, Chapters, Tags
	case 0xe7, 0xa7, 0xab, 0x5854: // Timestamp, Position, PrevSize, SilentTracks
	case 0xa3, 0xa0, 0xaf: // SimpleBlock, BlockGroup, EncryptedBlock
	default:
		return false
	}
	return true
}

func (matroska) finish(*Ending) {}
