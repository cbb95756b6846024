package rtp

import (
	"github.com/bluenviron/mediacommon/v2/pkg/bits"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nal"
)

// A syntax is all that differs between H.264 and H.265.
type syntax struct {
	name, media string
	headerSize  int
	firstSet    role // the kinds of parameter set are those from this to rolePPS
	setsAdvice  string

	// These are given a unit with a whole header.
	classify      func(unit []byte) role
	isEntryPoint  func(unit []byte) bool // whether decoding can start here
	setID         func(unit []byte) int
	parseSequence func(sps []byte) (*sequence, error)
	// fragmented returns the header of the unit of which a payload is a part.
	fragmented func(payload []byte) []byte

	// The format of MP4, ISO/IEC 14496-15, has a length before each unit, and a record with the parameter sets.
	prefixed    string // how the values of stream-format start that mean this format
	recordName  string
	parseRecord func([]byte) (nal.Record, error)
}

// A role is what a unit, or an RTP payload, is for.
type role int

const (
	roleVPS role = iota
	roleSPS
	rolePPS
	roleDelimiter
	rolePrefix // of any other kind that comes before a picture's slices
	roleSlice
	roleOther
	roleAggregate
	roleFragment
	roleIgnored
	roleUnusable
)

// A sequence is a parsed SPS.
type sequence struct {
	width, height int
	rate          buffers.Fraction // zero if unknown
	picture       func(slice []byte, pps map[int][]byte) pictureOrder
}

// A pictureOrder is what a picture's first slice says of when it is shown.
type pictureOrder struct {
	isField, restarts bool
	isReference       bool // later counts are relative to this one
	lowBits, bits     int  // of its order count; no bits if pictures are never reordered
}

var (
	startCode      = []byte{0, 0, 0, 1}
	shortStartCode = startCode[1:]
)

func appendUnit(data, unit []byte) []byte { return append(append(data, startCode...), unit...) }

func (s *syntax) frames() buffers.Caps {
	return buffers.MustParseCaps(s.media + ",stream-format=byte-stream,alignment=au")
}

func (s *syntax) roleOf(unit []byte) role {
	if len(unit) < s.headerSize {
		return roleUnusable
	}
	return s.classify(unit)
}

// isSlice reports whether a unit starts with a slice header.
func (s *syntax) isSlice(unit []byte) bool { return s.roleOf(unit) == roleSlice }

// startsPicture reports whether a slice is its picture's first, which both codecs write as a single 1 bit.
func (s *syntax) startsPicture(slice []byte) bool {
	return len(slice) > s.headerSize && slice[s.headerSize]&0x80 != 0
}

// startsAccessUnit reports whether a unit that follows a slice belongs to the next picture.
// See H.264, 7.4.1.2.3, and H.265, 7.4.2.4.4.
func (s *syntax) startsAccessUnit(unit []byte) bool {
	r := s.roleOf(unit)
	return r < roleSlice || r == roleSlice && s.startsPicture(unit)
}

// A fieldReader reads the first fields of a unit. Past its end, they are zero.
type fieldReader struct {
	data     []byte
	position int
}

// fieldsOf takes what follows a unit's header.
func fieldsOf(body []byte) *fieldReader {
	const enough = 64
	return &fieldReader{data: h264.EmulationPreventionRemove(body[:min(len(body), enough)])}
}

// fixed reads u(n).
func (r *fieldReader) fixed(n int) int {
	if n == 0 {
		return 0
	}
	value, _ := bits.ReadBits(r.data, &r.position, n)
	return int(value)
}

// golomb reads ue(v).
func (r *fieldReader) golomb() int {
	value, _ := bits.ReadGolombUnsigned(r.data, &r.position)
	return int(value)
}
