package rtp

import (
	"bytes"
	"slices"

	"github.com/weft/weft/elements/internal/nal"
)

// Some cameras announce H.265 and send H.264, or the reverse: their description stays as it was when a user changes the
// codec. The payloads tell which it is.

// h264Profiles are the values of an SPS's first byte: H.264, annex A.
var h264Profiles = []byte{44, 66, 77, 88, 100, 110, 122, 244}

// nalCodecOf returns the codec of which a payload starts a key frame or its parameter sets, or else nil.
// Nothing before those can be decoded. No payload that it knows is valid in the other codec's base layer.
func nalCodecOf(payload []byte) *payloadFormat {
	payload = bytes.TrimPrefix(bytes.TrimPrefix(payload, startCode), shortStartCode)
	const shortest = 3
	switch {
	case len(payload) < shortest || payload[0]&0x80 != 0:
		return nil
	case startsH265(payload):
		return h265Payload
	case startsH264(payload):
		return h264Payload
	}
	return nil
}

func startsH265(payload []byte) bool {
	if payload[0]&1 != 0 || payload[1] != 1 { // the layer is 0, and so is the temporal layer of all that is sought
		return false
	}
	switch h265Role(payload) {
	case roleVPS, roleSPS:
		return true
	case roleAggregate:
		return anyUnit(payload[2:], startsH265)
	case roleFragment:
		return payload[2]&startBit != 0 && isIRAP(h265Type(h265Syntax.fragmented(payload)))
	}
	return false
}

func startsH264(payload []byte) bool {
	switch h264Role(payload) {
	case roleSPS:
		return slices.Contains(h264Profiles, payload[1])
	case roleSlice:
		return isH264EntryPoint(payload) && h264Syntax.startsPicture(payload)
	case roleAggregate:
		return anyUnit(payload[1:], startsH264)
	case roleFragment:
		return payload[1]&startBit != 0 && isH264EntryPoint(h264Syntax.fragmented(payload)) && payload[2]&0x80 != 0
	}
	return false
}

// anyUnit looks through the units of an aggregate, each of which comes after its length.
func anyUnit(units []byte, is func(unit []byte) bool) bool {
	const lengthSize, shortest = 2, 3
	for len(units) > lengthSize {
		unit, rest, err := nal.Cut(units, lengthSize)
		if err != nil {
			return false
		}
		if len(unit) >= shortest && is(unit) {
			return true
		}
		units = rest
	}
	return false
}
