package rtp

import (
	"bytes"
	"slices"
)

// A splitter finds the access units in a byte stream that was cut anywhere.
type splitter struct {
	syntax   *syntax
	pending  []byte
	scanned  int // no start code that begins before this is still to be seen
	hasSlice bool
}

func (s *splitter) write(chunk []byte) { s.pending = append(s.pending, chunk...) }

// next returns an access unit once the start of the one after has come, and else nil.
func (s *splitter) next() []byte {
	// A start code, the unit's header, and the first byte of its slice header show whether a unit starts a picture.
	needed := len(shortStartCode) + s.syntax.headerSize + 1
	for {
		found := bytes.Index(s.pending[s.scanned:], shortStartCode)
		if found < 0 {
			s.scanned = max(s.scanned, len(s.pending)-len(shortStartCode))
			return nil
		}
		s.scanned += found
		if s.scanned+needed > len(s.pending) {
			return nil
		}
		unit := s.pending[s.scanned+len(shortStartCode):]
		if s.hasSlice && s.syntax.startsAccessUnit(unit) {
			end := s.scanned
			if s.pending[end-1] == 0 { // the long form of the start code
				end--
			}
			return s.cut(end)
		}
		s.hasSlice = s.hasSlice || s.syntax.isSlice(unit)
		s.scanned += len(shortStartCode)
	}
}

// rest returns what is left at the end of the stream.
func (s *splitter) rest() []byte { return s.cut(len(s.pending)) }

// cut removes the bytes up to end, and returns them from their first start code on.
func (s *splitter) cut(end int) []byte {
	data := s.pending[:end]
	*s = splitter{syntax: s.syntax, pending: s.pending[end:]}
	first := bytes.Index(data, shortStartCode)
	if first < 0 {
		return nil
	} else if first > 0 && data[first-1] == 0 {
		first--
	}
	return slices.Clone(data[first:])
}
