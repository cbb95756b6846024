package tflite

import (
	"bytes"
	"encoding/binary"
	"math"
)

// A flexbuffer is the format without a schema in which a custom operator may keep its options.
// It is read from its end, and every offset leads backwards.
type flexbuffer struct {
	data    []byte
	damaged bool
}

// The types of its values. A byte holds one, and in its low two bits the logarithm of a width.
const flexInt, flexUint, flexFloat, flexMap, flexBool = 1, 2, 3, 9, 26

// flexNumbers returns the numbers and booleans of a flexbuffer that is a map.
func flexNumbers(data []byte) (numbers map[string]float64, ok bool) {
	f := flexbuffer{data: data}
	rootWidth, root := f.size(len(data)-1, 1), f.size(len(data)-2, 1)
	values, width := f.follow(len(data)-2-rootWidth, rootWidth), 1<<(root&3)
	keys, keyWidth, count := f.follow(values-3*width, width), f.size(values-2*width, width), f.size(values-width, width)
	numbers = map[string]float64{}
	for i := 0; i < count && !f.damaged; i++ {
		key, bits := f.key(f.follow(keys+i*keyWidth, keyWidth)), f.bits(values+i*width, width)
		switch kind, unused := f.bits(values+count*width+i, 1)>>2, 64-8*width; {
		case kind == flexInt:
			numbers[key] = float64(int64(bits<<unused) >> unused)
		case kind == flexUint || kind == flexBool:
			numbers[key] = float64(bits)
		case kind == flexFloat && width == 4:
			numbers[key] = float64(math.Float32frombits(uint32(bits)))
		case kind == flexFloat && width == 8:
			numbers[key] = math.Float64frombits(bits)
		}
	}
	return numbers, root>>2 == flexMap && !f.damaged
}

func (f *flexbuffer) bits(at, width int) uint64 {
	var padded [8]byte
	if at < 0 || width < 1 || width > len(padded) || at > len(f.data)-width {
		f.damaged = true
		return 0
	}
	copy(padded[:], f.data[at:at+width])
	return binary.LittleEndian.Uint64(padded[:])
}

func (f *flexbuffer) size(at, width int) int { return int(min(f.bits(at, width), math.MaxInt32)) }

func (f *flexbuffer) follow(at, width int) int { return at - f.size(at, width) }

func (f *flexbuffer) key(at int) string {
	const longest = 64
	f.bits(at, 1) // for its check of the bounds
	if f.damaged {
		return ""
	}
	key, _, _ := bytes.Cut(f.data[at:min(at+longest, len(f.data))], []byte{0})
	return string(key)
}
