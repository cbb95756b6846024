package framing

import (
	"bytes"
	"encoding/binary"
)

// A tag has a header, its data, and then the size of both.
const (
	tagHeaderSize  = 11
	tagTrailerSize = 4
)

// flv follows the tags of Adobe's Video File Format Specification 10.1, annex E.
type flv struct{}

func (flv) needs(data []byte, synced bool) int {
	if synced || len(data) < tagHeaderSize {
		return tagHeaderSize
	}
	if size := tagSize(data); size > 0 && size+tagTrailerSize <= mostNeeded {
		return size + tagTrailerSize
	}
	return tagHeaderSize
}

func (flv) parse(data []byte, _ int64, synced bool) unit {
	if bytes.HasPrefix(data, []byte("FLV\x01")) {
		return unit{next: int64(binary.BigEndian.Uint32(data[5:])) + tagTrailerSize, starts: true}
	}
	size := tagSize(data)
	if size == 0 {
		return unit{}
	}
	// Some muxers write the trailer wrongly, so it serves only to tell a tag from noise.
	if !synced && (size+tagTrailerSize > mostNeeded || int(binary.BigEndian.Uint32(data[size:])) != size) {
		return unit{}
	}
	return unit{next: int64(size + tagTrailerSize), size: int64(size)}
}

// tagSize returns the size of a tag without its trailer, or 0 if data does not start with one.
func tagSize(data []byte) int {
	const sound, video, script, newerScript = 8, 9, 18, 15
	kind, streamID := data[0], binary.BigEndian.Uint32(data[7:])&0xffffff
	if kind != sound && kind != video && kind != script && kind != newerScript || streamID != 0 {
		return 0
	}
	return tagHeaderSize + int(binary.BigEndian.Uint32(data)&0xffffff)
}

func (flv) finish(*Ending) {}
