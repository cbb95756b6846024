package audio

import (
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/buffers"
)

// An encoding is a way to store a sample.
type encoding struct {
	kind       byte // 'S' for signed, 'U' for unsigned or 'F' for floating point
	bits, size int  // the value is in the low bits of size bytes
	bigEndian  bool
}

// encodingNames are GStreamer's, best first.
var encodingNames = strings.Fields(`F32LE F32BE F64LE F64BE S32LE S32BE U32LE U32BE S24LE S24BE U24LE U24BE
	S24_32LE S24_32BE U24_32LE U24_32BE S16LE S16BE U16LE U16BE S8 U8`)

// widths holds the bits and size for the middle part of a name, such as the 24_32 of S24_32LE.
var widths = map[string]struct{ bits, size int }{
	"8": {8, 1}, "16": {16, 2}, "24": {24, 3}, "24_32": {24, 4}, "32": {32, 4}, "64": {64, 8},
}

var (
	anySound      = buffers.MustParseCaps(buffers.RawAudio)
	anyEncoding   = "{" + strings.Join(encodingNames, ",") + "}"
	readableSound = buffers.MustParseCaps(buffers.RawAudio + ",layout=interleaved,format=" + anyEncoding)
)

func encodingNamed(name string) (e encoding, known bool) {
	if !slices.Contains(encodingNames, name) {
		return e, false
	}
	width := widths[strings.TrimRight(name[1:], "LBE")]
	return encoding{kind: name[0], bits: width.bits, size: width.size, bigEndian: strings.HasSuffix(name, "BE")}, true
}

// decode appends samples, with full scale as 1.
func (e encoding) decode(samples []float32, data []byte) []float32 {
	for stored := range slices.Chunk(data, e.size) {
		var word uint64
		for i, b := range stored {
			word |= uint64(b) << e.shift(i)
		}
		sample := e.valueOf(word)
		if sample-sample != 0 { // one NaN or infinity would stay in a model's state for ever
			sample = 0
		}
		samples = append(samples, sample)
	}
	return samples
}

func (e encoding) encode(samples []float32) []byte {
	data := make([]byte, 0, len(samples)*e.size)
	for _, sample := range samples {
		word := e.wordOf(sample)
		for i := range e.size {
			data = append(data, byte(word>>e.shift(i)))
		}
	}
	return data
}

// shift returns where a sample's byte i lies in its word.
func (e encoding) shift(i int) int {
	if e.bigEndian {
		return 8 * (e.size - 1 - i)
	}
	return 8 * i
}

func (e encoding) valueOf(word uint64) float32 {
	switch {
	case e.kind == 'F' && e.bits == 32:
		return math.Float32frombits(uint32(word))
	case e.kind == 'F':
		return float32(math.Float64frombits(word))
	case e.kind == 'U':
		word -= 1 << (e.bits - 1)
	}
	return float32(int32(word<<(32-e.bits))) / (1 << 31)
}

// wordOf rounds, and clips what an integer cannot hold.
func (e encoding) wordOf(sample float32) uint64 {
	switch {
	case e.kind == 'F' && e.bits == 32:
		return uint64(math.Float32bits(sample))
	case e.kind == 'F':
		return math.Float64bits(float64(sample))
	}
	fullScale := float64(int64(1) << (e.bits - 1))
	value := min(max(math.Round(float64(sample)*fullScale), -fullScale), fullScale-1)
	if e.kind == 'U' {
		value += fullScale
	}
	return uint64(int64(value))
}
