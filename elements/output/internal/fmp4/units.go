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
	parseRecord  func([]byte) (nal.Record, error)
}

var avc = &codec{
	typeOf:      func(unit []byte) int { return int(unit[0] & 31) },
	sets:        [3]int{vps: -1, sps: 7, pps: 8},
	slices:      [2]int{1, 5},
	keys:        [2]int{5, 5},
	parseRecord: nal.ParseAVCC,
}

var hevc = &codec{
	typeOf:      func(unit []byte) int { return int(unit[0] >> 1 & 63) },
	sets:        [3]int{vps: 32, sps: 33, pps: 34},
	slices:      [2]int{0, 31},
	keys:        [2]int{16, 21},
	parseRecord: nal.ParseHVCC,
}

var codecs = map[string]*codec{"video/x-h264": avc, "video/x-h265": hevc}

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

// configuration returns what a format's codec_data says. For a byte stream that is the zero record.
func (c *codec) configuration(f buffers.Format) (nal.Record, error) {
	layout, text := f.Field("stream-format"), f.Field("codec_data")
	if layout == "byte-stream" || layout == "" && text == "" {
		return nal.Record{}, nil
	}
	data, err := hex.DecodeString(text)
	if err != nil {
		return nal.Record{}, errCodecData
	}
	record, err := c.parseRecord(data)
	if err != nil {
		return nal.Record{}, errCodecData
	}
	return record, nil
}

var errCodecData = errors.New("the stream's codec_data is missing or damaged")
