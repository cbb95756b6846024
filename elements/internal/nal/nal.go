// Package nal splits H.264 and H.265 into NAL units, and reads the avcC and hvcC records that describe a stream.
//
// Units come in one of two layouts. In a byte stream (Annex B), each follows the start code 00 00 01. In MP4, Matroska
// and FLV, each follows its length, and the track's record says how many bytes that length has.
//
// Splitting copies and allocates nothing: a unit is a slice of the input. The splitters in mediacommon do not serve,
// since they refuse a frame of over 50 units or 8 MiB, both of which H.264 allows.
package nal

import (
	"bytes"
	"errors"
	"iter"
)

// ErrCutShort says that data ends before the length that it states.
var ErrCutShort = errors.New("it is cut short")

var startCode = []byte{0, 0, 1}

// Split yields the units of a byte stream. It skips what comes before the first start code, the zeros that pad a unit,
// and empty units. So ff 00 00 01 67 42 00 00 00 01 68 gives 67 42, and then 68.
func Split(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		_, rest, _ := bytes.Cut(data, startCode)
		for len(rest) > 0 {
			var unit []byte
			unit, rest, _ = bytes.Cut(rest, startCode)
			unit = bytes.TrimRight(unit, "\x00")
			if len(unit) > 0 && !yield(unit) {
				return
			}
		}
	}
}

// Cut takes the first unit from data in which each follows a big-endian length of 1 to 4 bytes.
// If data ends too soon, it returns as much of the unit as there is, and [ErrCutShort].
func Cut(data []byte, lengthSize int) (unit, rest []byte, err error) {
	if len(data) < lengthSize {
		return nil, nil, ErrCutShort
	}
	var length uint64
	for _, b := range data[:lengthSize] {
		length = length<<8 | uint64(b)
	}
	data = data[lengthSize:]
	if length > uint64(len(data)) {
		return data, nil, ErrCutShort
	}
	return data[:length], data[length:], nil
}

// Units yields the units of a frame in either layout. A lengthSize of 0 stands for a byte stream.
// It skips empty units. The exception is a last unit that is cut short, which comes as [Cut] returns it.
func Units(data []byte, lengthSize int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if lengthSize == 0 {
			for unit := range Split(data) {
				if !yield(unit, nil) {
					return
				}
			}
			return
		}
		for rest := data; len(rest) > 0; {
			unit, after, err := Cut(rest, lengthSize)
			if (len(unit) > 0 || err != nil) && !yield(unit, err) {
				return
			}
			rest = after
		}
	}
}
