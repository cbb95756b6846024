package fmp4

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"

	"github.com/weft/weft/buffers"
)

// sampleAspects holds the ratio for each aspect_ratio_idc, by table E-1 of both H.264 and H.265. The first is unknown.
var sampleAspects = [][2]int{
	{0, 0}, {1, 1}, {12, 11}, {10, 11}, {16, 11}, {40, 33}, {24, 11}, {20, 11}, {32, 11},
	{80, 33}, {18, 11}, {15, 11}, {64, 33}, {160, 99}, {4, 3}, {3, 2}, {2, 1},
}

// extendedSAR is the aspect_ratio_idc after which the ratio is spelled out.
const extendedSAR = 255

// codedPixelAspect returns the pixel aspect ratio that an SPS states, or zero.
func codedPixelAspect(c *codec, unit []byte) buffers.Fraction {
	if c == hevc {
		var set h265.SPS
		if err := set.Unmarshal(unit); err != nil || set.VUI == nil {
			return buffers.Fraction{}
		}
		return sampleAspect(set.VUI.AspectRatioIdc, set.VUI.SarWidth, set.VUI.SarHeight)
	}
	var set h264.SPS
	if err := set.Unmarshal(unit); err != nil || set.VUI == nil {
		return buffers.Fraction{}
	}
	return sampleAspect(set.VUI.AspectRatioIdc, set.VUI.SarWidth, set.VUI.SarHeight)
}

func sampleAspect(idc uint8, width, height uint16) buffers.Fraction {
	switch {
	case int(idc) < len(sampleAspects):
		return buffers.Fraction{Num: sampleAspects[idc][0], Den: sampleAspects[idc][1]}
	case idc == extendedSAR && width > 0 && height > 0:
		return buffers.Fraction{Num: int(width), Den: int(height)}
	default:
		return buffers.Fraction{}
	}
}

// isSquare is true of an unknown ratio too.
func isSquare(aspect buffers.Fraction) bool { return aspect.Num == aspect.Den }

// withPixelAspect returns an initialization segment that has players show the track's pixels in some shape.
// Some go by a pasp box in the sample entry (ISO/IEC 14496-12, 12.1.4), and others by the width in the track header.
// mediacommon sees to neither.
func withPixelAspect(init []byte, aspect buffers.Fraction) []byte {
	const widthAt = 76
	_, header, _ := bytes.Cut(init, []byte("tkhd"))
	width := float64(binary.BigEndian.Uint32(header[widthAt:])) * float64(aspect.Num) / float64(aspect.Den)
	binary.BigEndian.PutUint32(header[widthAt:], uint32(min(width, math.MaxUint32)))

	pasp := []byte("\x00\x00\x00\x10pasp")
	pasp = binary.BigEndian.AppendUint32(pasp, uint32(aspect.Num))
	pasp = binary.BigEndian.AppendUint32(pasp, uint32(aspect.Den))

	// It goes at the end of the only sample entry, so each box around it grows. A box starts with its size and type.
	const sizeBytes, entryAt = 4, 16
	at := 0
	for _, name := range []string{"moov", "trak", "mdia", "minf", "stbl", "stsd"} {
		at += bytes.Index(init[at:], []byte(name)) - sizeBytes
		grow(init[at:], len(pasp))
	}
	at += entryAt
	end := at + int(binary.BigEndian.Uint32(init[at:]))
	grow(init[at:], len(pasp))
	return slices.Insert(init, end, pasp...)
}

func grow(box []byte, by int) {
	binary.BigEndian.PutUint32(box, binary.BigEndian.Uint32(box)+uint32(by))
}
