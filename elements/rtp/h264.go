package rtp

import (
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"

	"github.com/weft/weft/elements/internal/nal"
)

// typeBits is the part of an H.264 unit's first byte that holds its type.
const typeBits = 0x1f

var h264Syntax = &syntax{
	name:       "H.264",
	media:      h264Media,
	headerSize: 1,
	firstSet:   roleSPS,
	setsAdvice: "give the sender's rtph264pay config-interval=-1, or give ffmpeg -bsf:v h264_mp4toannexb, " +
		"or put sprop-parameter-sets in the caps",

	classify:      h264Role,
	isEntryPoint:  isH264EntryPoint,
	setID:         h264SetID,
	parseSequence: parseH264Sequence,
	fragmented:    func(payload []byte) []byte { return []byte{payload[0]&^typeBits | payload[1]&typeBits} },

	prefixed:    "avc",
	recordName:  "avcC",
	parseRecord: nal.ParseAVCC,
}

func typeOf(unit []byte) h264.NALUType { return h264.NALUType(unit[0] & typeBits) }

func h264Role(unit []byte) role {
	switch t := typeOf(unit); {
	case t == h264.NALUTypeNonIDR || t == h264.NALUTypeDataPartitionA || t == h264.NALUTypeIDR:
		return roleSlice
	case t == h264.NALUTypeSPS:
		return roleSPS
	case t == h264.NALUTypePPS:
		return rolePPS
	case t == h264.NALUTypeAccessUnitDelimiter:
		return roleDelimiter
	case t == h264.NALUTypeSEI || t >= h264.NALUTypeSubsetSPS && t <= h264.NALUTypeReserved18:
		return rolePrefix
	case t == h264.NALUTypeSTAPA:
		return roleAggregate
	case t == h264.NALUTypeFUA:
		return roleFragment
	case t == 0 || t >= 30: // RFC 6184, section 5.4
		return roleIgnored
	case t > h264.NALUTypeSTAPA: // of the interleaved mode
		return roleUnusable
	}
	return roleOther
}

// isH264EntryPoint knows an IDR slice, and an SEI unit with a recovery point: H.264, 7.3.2.3.1 and D.1.
func isH264EntryPoint(unit []byte) bool {
	const recoveryPoint = 6
	if t := typeOf(unit); t != h264.NALUTypeSEI {
		return t == h264.NALUTypeIDR
	}
	rest := h264.EmulationPreventionRemove(unit[1:])
	number := func() (n int) {
		for more := true; more && len(rest) > 0; rest = rest[1:] {
			n, more = n+int(rest[0]), rest[0] == 0xff
		}
		return n
	}
	for len(rest) > 1 {
		kind, size := number(), number()
		if kind == recoveryPoint {
			return true
		}
		rest = rest[min(size, len(rest)):]
	}
	return false
}

func h264SetID(unit []byte) int {
	fields := fieldsOf(unit[1:])
	if typeOf(unit) == h264.NALUTypeSPS {
		fields.fixed(24) // profile, constraints and level
	}
	return fields.golomb()
}
