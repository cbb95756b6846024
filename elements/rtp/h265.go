package rtp

import (
	"encoding/binary"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"

	"github.com/weft/weft/elements/internal/nal"
	"github.com/weft/weft/internal/limit"
)

var h265Syntax = &syntax{
	name:       "H.265",
	media:      "video/x-h265",
	headerSize: 2,
	firstSet:   roleVPS,
	setsAdvice: "give the sender's rtph265pay config-interval=-1, or give ffmpeg -bsf:v hevc_mp4toannexb, " +
		"or put sprop-vps, sprop-sps and sprop-pps in the caps",

	classify:      h265Role,
	isEntryPoint:  func(unit []byte) bool { return isIRAP(h265Type(unit)) },
	setID:         h265SetID,
	parseSequence: parseH265Sequence,
	fragmented:    func(payload []byte) []byte { return []byte{payload[0]&0x81 | payload[2]&0x3f<<1, payload[1]} },

	prefixed:    "h", // hvc1 and hev1
	recordName:  "hvcC",
	parseRecord: nal.ParseHVCC,
}

func h265Type(unit []byte) h265.NALUType { return h265.NALUType(unit[0] >> 1 & 0x3f) }

func isIRAP(t h265.NALUType) bool { return t >= h265.NALUType_BLA_W_LP && t <= h265.NALUType_CRA_NUT }

func h265Role(unit []byte) role {
	switch t, layer := h265Type(unit), binary.BigEndian.Uint16(unit)>>3&0x3f; {
	case t == h265.NALUType_AggregationUnit:
		return roleAggregate
	case t == h265.NALUType_FragmentationUnit:
		return roleFragment
	case t == h265.NALUType_PACI:
		return roleUnusable
	case t > h265.NALUType_PACI:
		return roleIgnored
	case layer > 0: // it goes with the picture of the base layer
		return roleOther
	case t <= h265.NALUType_RASL_R || isIRAP(t):
		return roleSlice
	case t >= h265.NALUType_VPS_NUT && t <= h265.NALUType_AUD_NUT:
		return []role{roleVPS, roleSPS, rolePPS, roleDelimiter}[t-h265.NALUType_VPS_NUT]
	case t == h265.NALUType_PREFIX_SEI_NUT:
		return rolePrefix
	}
	return roleOther
}

func h265SetID(unit []byte) int {
	switch h265Type(unit) {
	case h265.NALUType_VPS_NUT:
		return fieldsOf(unit[2:]).fixed(4)
	case h265.NALUType_SPS_NUT:
		var sps h265.SPS
		_ = sps.Unmarshal(unit) // the identifier comes before most faults
		return int(sps.ID)
	}
	return fieldsOf(unit[2:]).golomb()
}

type h265Sequence struct{ h265.SPS }

// parseH265Sequence returns nil for an SPS that makes no sense, and an error for one whose frames are too large.
func parseH265Sequence(unit []byte) (*sequence, error) {
	s := &h265Sequence{}
	if s.Unmarshal(unit) != nil || s.Log2MaxPicOrderCntLsbMinus4 > longestCounter {
		return nil, nil
	}
	if err := limit.FrameSide.Check(int64(max(s.PicWidthInLumaSamples, s.PicHeightInLumaSamples))); err != nil {
		return nil, err
	}
	parsed := &sequence{width: s.Width(), height: s.Height(), picture: s.picture}
	cropOverflowed := parsed.width > int(s.PicWidthInLumaSamples) || parsed.height > int(s.PicHeightInLumaSamples)
	if min(parsed.width, parsed.height) < 1 || cropOverflowed {
		return nil, nil
	}
	if s.VUI != nil && s.VUI.TimingInfo != nil {
		parsed.rate = likelyRate(int64(s.VUI.TimingInfo.TimeScale), int64(s.VUI.TimingInfo.NumUnitsInTick))
	}
	return parsed, nil
}

// picture reads the header of a picture's first slice: H.265, 7.3.6.1 and 8.3.1.
func (s *h265Sequence) picture(slice []byte, pps map[int][]byte) (p pictureOrder) {
	t, header := h265Type(slice), fieldsOf(slice[2:])
	p.restarts = isIRAP(t) && t != h265.NALUType_CRA_NUT
	p.isReference = slice[1]&7 == 1 && (isIRAP(t) || t < h265.NALUType_RADL_N && t%2 == 1)
	header.fixed(1) // first_slice_segment_in_pic_flag
	if isIRAP(t) {
		header.fixed(1) // no_output_of_prior_pics_flag
	}
	set := pps[header.golomb()]
	if set == nil || s.MaxNumReorderPics[s.MaxSubLayersMinus1] == 0 {
		return p
	}
	p.bits = int(s.Log2MaxPicOrderCntLsbMinus4) + 4
	if t == h265.NALUType_IDR_W_RADL || t == h265.NALUType_IDR_N_LP { // its order count is 0, and is left out
		return p
	}
	fields := fieldsOf(set[2:])
	fields.golomb() // its own identifier
	fields.golomb() // its SPS's
	fields.fixed(1) // dependent_slice_segments_enabled_flag
	outputFlagBits, extraBits := fields.fixed(1), fields.fixed(3)
	header.fixed(extraBits)
	header.golomb() // slice_type
	header.fixed(outputFlagBits)
	if s.SeparateColourPlaneFlag {
		header.fixed(2) // colour_plane_id
	}
	p.lowBits = header.fixed(p.bits)
	return p
}
