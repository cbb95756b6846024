package framing

import (
	"bytes"
	"encoding/binary"
)

// shortestHole is the fewest zeros that count as damage in a JPEG.
const shortestHole = 256

// A JPEGChecker takes the frames of a bare MJPEG stream, which has no container to show a loss.
type JPEGChecker struct {
	hasEnds bool // a frame has had the marker for its end, which a few cameras leave out
}

// HasHole reports whether a stretch of the next frame's coded data is overwritten with zeros. That can take whole
// frames: the decoder draws the rest of the first from the zeros, and ignores what is left.
//
// Zeros before a marker are no hole, since cameras pad their frames so.
func (c *JPEGChecker) HasHole(jpeg []byte) bool {
	data, mostZeros := jpegScan(jpeg)
	data, _, hasEnd := bytes.Cut(data, []byte{0xff, 0xd9})
	c.hasEnds = c.hasEnds || hasEnd
	if len(data) < mostZeros {
		return false
	}
	_, rest, hasZeros := bytes.Cut(data, make([]byte, mostZeros))
	rest = bytes.TrimLeft(rest, "\x00")
	if len(rest) == 0 {
		return hasZeros && c.hasEnds && !hasEnd
	}
	isMarker := rest[0] == 0xff && (len(rest) == 1 || rest[1] != 0)
	return !isMarker
}

// jpegScan returns what follows the headers of a sequential JPEG (ITU-T T.81, B.2), or else nil. It also returns a
// number of zeros in a row that no picture with those headers is coded as.
//
// Zero bits repeat the first symbol of a Huffman table. In the usual tables that makes every coefficient -1, as no real
// block has them. In a table that is fitted to a plain picture it ends the block, so a flat area is coded as zeros.
func jpegScan(jpeg []byte) (data []byte, mostZeros int) {
	const baseline, extended, huffmanTables, startOfScan, fieldsAt = 0xc0, 0xc1, 0xc4, 0xda, 4
	// A flat block takes less than a byte, and 64 pixels have at most four blocks.
	const pixelsPerZero = 16
	pixels, zerosAreFlat := 0, false
	data = bytes.TrimPrefix(jpeg, []byte{0xff, 0xd8})
	for len(data) >= fieldsAt && data[0] == 0xff {
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if end < fieldsAt || end > len(data) {
			break
		}
		fields := data[fieldsAt:end]
		data = data[end:]
		switch {
		case (marker == baseline || marker == extended) && len(fields) >= 5:
			pixels = int(binary.BigEndian.Uint16(fields[1:])) * int(binary.BigEndian.Uint16(fields[3:]))
		case marker == huffmanTables:
			zerosAreFlat = zerosAreFlat || zerosEndBlocks(fields)
		case marker != startOfScan:
		case pixels <= 0:
			return nil, shortestHole
		case zerosAreFlat:
			return data, shortestHole + pixels/pixelsPerZero
		default:
			return data, shortestHole
		}
	}
	return nil, shortestHole
}

// zerosEndBlocks reports whether the first symbol of the first AC table, which is for brightness, is "end of block".
func zerosEndBlocks(tables []byte) bool {
	const firstAC, symbolsAt, endOfBlock = 0x10, 17, 0
	for len(tables) > symbolsAt {
		if tables[0] == firstAC {
			return tables[symbolsAt] == endOfBlock
		}
		size := symbolsAt
		for _, count := range tables[1:symbolsAt] {
			size += int(count)
		}
		tables = tables[min(size, len(tables)):]
	}
	return false
}
