package fmp4

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nal"
)

// The kinds of parameter set.
const (
	vps = iota
	sps
	pps
)

// A codec tells the types of NAL units apart: table 7-1 of H.264 and of H.265.
type codec struct {
	typeOf       func(unit []byte) int
	sets         [3]int // by kind; -1 where it has none
	slices, keys [2]int // the first and last
	record       func(r *reader) (lengthSize int, units [][]byte)
}

var (
	avc    = &codec{func(u []byte) int { return int(u[0] & 31) }, [3]int{-1, 7, 8}, [2]int{1, 5}, [2]int{5, 5}, readAVCRecord}
	hevc   = &codec{func(u []byte) int { return int(u[0] >> 1 & 63) }, [3]int{32, 33, 34}, [2]int{0, 31}, [2]int{16, 21}, readHEVCRecord}
	codecs = map[string]*codec{"video/x-h264": avc, "video/x-h265": hevc}
)

func (c *codec) isSlice(unit []byte) bool { return c.within(unit, c.slices) }

func (c *codec) isKey(unit []byte) bool { return c.within(unit, c.keys) }

func (c *codec) within(unit []byte, types [2]int) bool {
	return types[0] <= c.typeOf(unit) && c.typeOf(unit) <= types[1]
}

// parameterSets holds, for each kind, those of the latest frame that had any.
type parameterSets [3][][]byte

// update reports whether the units hold every kind.
func (p *parameterSets) update(c *codec, units [][]byte) bool {
	var found parameterSets
	for _, unit := range units {
		if kind := slices.Index(c.sets[:], c.typeOf(unit)); kind >= 0 {
			found[kind] = append(found[kind], slices.Clone(unit))
			p[kind] = found[kind]
		}
	}
	return found.complete(c)
}

func (p *parameterSets) complete(c *codec) bool {
	return p[sps] != nil && p[pps] != nil && (p[vps] != nil || c == avc)
}

// mostUnits is far more than a picture has slices.
const mostUnits = 1 << 16

// split returns the units of a frame. None is empty.
func split(data []byte, lengthSize int) (units [][]byte, err error) {
	for unit, err := range nal.Units(data, lengthSize) {
		if err != nil {
			return nil, errors.New("a NAL unit is longer than its frame")
		}
		if len(units) == mostUnits {
			return nil, fmt.Errorf("a frame has over %d NAL units", mostUnits)
		}
		units = append(units, unit)
	}
	return units, nil
}

// configuration returns what a format's codec_data says.
func (c *codec) configuration(f buffers.Format) (lengthSize int, units [][]byte, err error) {
	layout, text := f.Field("stream-format"), f.Field("codec_data")
	if layout == "byte-stream" || layout == "" && text == "" {
		return 0, nil, nil
	}
	data, err := hex.DecodeString(text)
	r := reader{data: data}
	if lengthSize, units = c.record(&r); err != nil || r.short {
		return 0, nil, errors.New("the stream's codec_data is missing or damaged")
	}
	return lengthSize, units, nil
}

// readAVCRecord follows ISO/IEC 14496-15, 5.3.3.1.
func readAVCRecord(r *reader) (lengthSize int, units [][]byte) {
	r.take(4)
	lengthSize = r.number(1)&3 + 1
	units = r.units(r.number(1) & 31)
	return lengthSize, append(units, r.units(r.number(1))...)
}

// readHEVCRecord follows ISO/IEC 14496-15, 8.3.3.1.
func readHEVCRecord(r *reader) (lengthSize int, units [][]byte) {
	r.take(21)
	lengthSize = r.number(1)&3 + 1
	for range r.number(1) {
		r.take(1)
		units = append(units, r.units(r.number(2))...)
	}
	return lengthSize, units
}

// A reader gives nothing once it is short of bytes.
type reader struct {
	data  []byte
	short bool
}

func (r *reader) take(n int) (taken []byte) {
	if n > len(r.data) {
		r.data, r.short = nil, true
		return nil
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

func (r *reader) number(size int) (n int) {
	for _, b := range r.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *reader) units(count int) (units [][]byte) {
	for range count {
		if unit := r.take(r.number(2)); len(unit) > 0 {
			units = append(units, unit)
		}
	}
	return units
}
