package framing

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// Ogg is in RFC 3533, 6.
const (
	pageHeaderSize = 27
	firstPage      = 2
	lastPage       = 4
	// mostOggStreams bounds what is kept of streams that never end.
	mostOggStreams = 256
)

// ogg checks each page's checksum and number, and that each stream has its last page.
type ogg struct {
	streams map[uint32]oggStream // those that have not ended, by serial number
}

type oggStream struct {
	page    uint32
	playing bool // it is past its headers, after which a recorded broadcast jumps to the page that was on air
}

func (*ogg) needs(data []byte, _ bool) int {
	if len(data) < pageHeaderSize || !bytes.HasPrefix(data, []byte("OggS\x00")) {
		return pageHeaderSize
	}
	size := pageHeaderSize + int(data[pageHeaderSize-1])
	if len(data) < size {
		return size
	}
	for _, segment := range data[pageHeaderSize:size] {
		size += int(segment)
	}
	return size
}

func (o *ogg) parse(data []byte, offset int64, synced bool) unit {
	page := data[:o.needs(data, synced)]
	if !bytes.HasPrefix(page, []byte("OggS\x00")) || checksum(page) != binary.LittleEndian.Uint32(page[22:]) {
		return unit{}
	}
	flags, position := page[5], int64(binary.LittleEndian.Uint64(page[6:]))
	serial, number := binary.LittleEndian.Uint32(page[14:]), binary.LittleEndian.Uint32(page[18:])
	u := unit{next: int64(len(page)), size: int64(len(page)), starts: flags&firstPage != 0 && len(o.streams) == 0}
	s := o.streams[serial]
	if s.playing && number != s.page+1 && flags&firstPage == 0 {
		cause := fmt.Sprintf("pages are missing at offset %d", offset)
		u.fault = Fault{From: offset, To: offset, Stream: AnyStream, Cause: cause}
	}
	if flags&lastPage != 0 {
		delete(o.streams, serial)
	} else if len(o.streams) < mostOggStreams {
		o.streams[serial] = oggStream{page: number, playing: s.playing || position > 0}
	}
	return u
}

func (o *ogg) finish(e *Ending) {
	e.Truncated = e.Truncated || len(o.streams) > 0
	e.LongTrailer = false // the last pages say that they are
}

// checksumTable is for a CRC-32 that takes the highest bit first, which hash/crc32 cannot.
var checksumTable = func() (table [256]uint32) {
	const polynomial = 0x04c11db7
	for i := range table {
		sum := uint32(i) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*polynomial
		}
		table[i] = sum
	}
	return table
}()

// checksum takes the page's own for zeros.
func checksum(page []byte) (sum uint32) {
	for _, part := range [][]byte{page[:22], {0, 0, 0, 0}, page[26:]} {
		for _, b := range part {
			sum = sum<<8 ^ checksumTable[byte(sum>>24)^b]
		}
	}
	return sum
}
