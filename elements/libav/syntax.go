//go:build cgo

package libav

import (
	"bytes"
	"iter"

	"github.com/weft/weft/elements/internal/nal"
)

// A headerInfo is what the headers of a packet say, without its being decoded.
type headerInfo struct {
	hasPicture bool   // it gives one picture
	disposable bool   // no other picture is predicted from it
	intra      bool   // if it is marked as a key frame, decoding can start afresh at it
	settings   []byte // the headers that outlast it, such as parameter sets
	codedSize  int    // the bytes of its slices, without filler; only for H.264 and H.265

	recovery      recovery
	refreshFrames int // that it takes to recover
}

// headerParser returns the function that parses each packet of a stream in turn, or nil for a codec that has none.
func headerParser(codec string, codecData []byte) func([]byte) headerInfo {
	switch codec {
	case "h264":
		lengthSize := lengthSizeAt(codecData, 4)
		return func(data []byte) headerInfo { return parseH264(units(data, lengthSize)) }
	case "hevc":
		h, lengthSize := hevc{}, lengthSizeAt(codecData, 21)
		if lengthSize > 0 {
			h.layers = codecData[21] >> 3 & 7 // numTemporalLayers
		}
		return func(data []byte) headerInfo { return h.parse(units(data, lengthSize)) }
	}
	return map[string]func([]byte) headerInfo{
		"mpeg1video": parseMPEG2, "mpeg2video": parseMPEG2, "mpeg4": parseMPEG4,
		"vp8": parseVP8, "vp9": parseVP9, "av1": parseAV1, "mjpeg": parseJPEG,
	}[codec]
}

// lengthSizeAt returns the size of the length before each NAL unit, or 0 if there is no configuration record.
func lengthSizeAt(record []byte, i int) int {
	if len(record) <= i || record[0] != 1 {
		return 0
	}
	return int(record[i]&3) + 1
}

// units yields the NAL units of a packet that are long enough to read two bytes of. The last may be cut short.
func units(data []byte, lengthSize int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for unit := range nal.Units(data, lengthSize) {
			if len(unit) >= 2 && !yield(unit) {
				return
			}
		}
	}
}

// parseH264 follows H.264, 7.3.1 and 7.3.3.
func parseH264(units iter.Seq[[]byte]) (o headerInfo) {
	o.disposable = true
	for unit := range units {
		switch kind := unit[0] & 31; kind {
		case 1, 2, 5:
			// A first_mb_in_slice of 0, then a slice_type of 7, says that all slices are I. Gradual refresh has none.
			o.intra = o.intra || kind == 5 || unit[1] == 0b1_0001000
			o.hasPicture = true
			o.codedSize += len(unit)
			o.disposable = o.disposable && unit[0]>>5 == 0
			if kind == 5 {
				o.recovery = instantRecovery
			}
		case 6:
			if count, found := recoveryCount(unit[1:]); found {
				o.recovery, o.refreshFrames = recoveryPoint, count
			}
		case 7, 8:
			o.settings = append(o.settings, bytes.TrimRight(unit, "\x00")...)
		}
	}
	return o
}

type hevc struct{ layers byte } // temporal ones; 0 while unknown

// parse follows H.265, 7.3.1.2 and table 7-1.
func (h *hevc) parse(units iter.Seq[[]byte]) (o headerInfo) {
	for unit := range units {
		kind, layer := unit[0]>>1&63, unit[1]&7
		if kind < 32 {
			o.codedSize += len(unit)
		}
		switch {
		case kind < 32 && !o.hasPicture:
			// A sub-layer non-reference picture may still be a reference for the layers above it.
			o.disposable = kind < 16 && kind%2 == 0 && layer == h.layers
			o.hasPicture = true
			o.intra = kind >= 16
			if kind == 21 { // CRA
				o.recovery = recoveryPoint
			} else if o.intra {
				o.recovery = instantRecovery
			}
		case kind == 39:
			if code, found := recoveryCount(unit[2:]); found {
				o.recovery = recoveryPoint
				o.refreshFrames = code % 2 * (code + 1) / 2 // it is signed, and odd codes are positive
			}
		case 32 <= kind && kind <= 34:
			o.settings = append(o.settings, bytes.TrimRight(unit, "\x00")...)
			if kind == 33 && len(unit) > 2 {
				h.layers = unit[2]>>1&7 + 1
			}
		}
	}
	return o
}

func parseMPEG2(data []byte) headerInfo {
	before, picture, _ := bytes.Cut(data, []byte{0, 0, 1, 0})
	if len(picture) < 2 {
		return headerInfo{}
	}
	sequence, _, _ := bytes.Cut(before, []byte{0, 0, 1, 0xb8}) // a group's header has the time
	kind := picture[1] >> 3 & 7
	settings := bytes.TrimRight(sequence, "\x00")
	return headerInfo{hasPicture: true, intra: kind == 1, disposable: kind == 3, settings: settings}
}

func parseMPEG4(data []byte) headerInfo {
	const longestUncoded = 4 // bytes in a plane that only says "as before", and gives no picture
	start := []byte{0, 0, 1, 0xb6}
	before, plane, _ := bytes.Cut(data, start)
	if len(plane) <= longestUncoded || bytes.Contains(plane, start) { // DivX packs two in one
		return headerInfo{}
	}
	layer, _, _ := bytes.Cut(before, []byte{0, 0, 1, 0xb3})
	return headerInfo{hasPicture: true, intra: plane[0]>>6 == 0, disposable: plane[0]>>6 == 2, settings: layer}
}

// parseVP8 follows RFC 6386, 9.1.
func parseVP8(data []byte) headerInfo {
	o := headerInfo{hasPicture: data[0]&0x10 != 0, intra: data[0]&1 == 0 && len(data) >= 10}
	if o.intra {
		o.settings = data[6:10] // the size
	}
	return o
}

// parseVP9 takes a packet for a frame that is shown, with any hidden ones, as containers require.
func parseVP9(data []byte) headerInfo {
	o := headerInfo{hasPicture: true, intra: len(data) >= 9 && string(data[1:4]) == "\x49\x83\x42"}
	if o.intra {
		o.settings = data[4:9] // the colours and size
	}
	return o
}

// parseAV1 takes a temporal unit, in which a key frame follows a sequence header.
func parseAV1(data []byte) headerInfo {
	data = bytes.TrimPrefix(data, []byte{0x12, 0}) // the delimiter
	o := headerInfo{hasPicture: true, intra: len(data) > 2 && data[0] == 0x0a && int(data[1]) <= len(data)-2}
	if o.intra {
		o.settings = data[2:][:data[1]]
	}
	return o
}

func parseJPEG(data []byte) headerInfo {
	for len(data) >= 4 && data[0] == 0xff {
		size := 2
		if data[1] != 0xd8 { // the start of the image has no length
			size = min(2+int(data[2])<<8+int(data[3]), len(data))
		}
		if 0xc0 <= data[1] && data[1] <= 0xc3 { // the start of the frame has the size
			return headerInfo{hasPicture: true, intra: true, settings: data[:size]}
		}
		data = data[size:]
	}
	return headerInfo{}
}
