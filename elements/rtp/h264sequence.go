package rtp

import (
	"math"
	"math/big"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/limit"
)

// longestCounter bounds the fields of an SPS that give a counter's bits, less 4: H.264, 7.4.2.1.1.
const longestCounter = 12

type h264Sequence struct{ h264.SPS }

// parseH264Sequence returns nil for an SPS that makes no sense, and an error for one whose frames are too large.
func parseH264Sequence(unit []byte) (*sequence, error) {
	s := &h264Sequence{}
	if s.Unmarshal(unit) != nil {
		return nil, nil
	}
	if max(s.Log2MaxFrameNumMinus4, s.Log2MaxPicOrderCntLsbMinus4) > longestCounter {
		return nil, nil
	}
	parsed := &sequence{picture: s.picture}
	parsed.width, parsed.height = s.size()
	if parsed.width < 1 || parsed.height < 1 {
		return nil, nil
	}
	if err := limit.FrameSide.Check(int64(max(s.codedSize()))); err != nil {
		return nil, err
	}
	if s.VUI != nil && s.VUI.TimingInfo != nil {
		parsed.rate = likelyRate(int64(s.VUI.TimingInfo.TimeScale), 2*int64(s.VUI.TimingInfo.NumUnitsInTick))
	}
	return parsed, nil
}

// fields returns how many rows of the frame each row of macroblocks or of cropping stands for.
func (s *h264Sequence) fields() int {
	if s.FrameMbsOnlyFlag {
		return 1
	}
	return 2
}

func (s *h264Sequence) codedSize() (width, height int) {
	return 16 * (int(s.PicWidthInMbsMinus1) + 1), 16 * (int(s.PicHeightInMapUnitsMinus1) + 1) * s.fields()
}

// size applies the cropping. The SPS's own Width and Height overflow, and Width does not crop a grey picture.
func (s *h264Sequence) size() (width, height int) {
	width, height = s.codedSize()
	crop := s.FrameCropping
	if crop == nil {
		return width, height
	}
	unitX, unitY := 1, s.fields()
	switch s.ChromaFormatIdc {
	case 1: // 4:2:0
		unitX, unitY = 2, 2*unitY
	case 2: // 4:2:2
		unitX = 2
	}
	width -= unitX * (int(crop.LeftOffset) + int(crop.RightOffset))
	height -= unitY * (int(crop.TopOffset) + int(crop.BottomOffset))
	return width, height
}

// likelyRate ignores a rate that no camera has: some encoders write their clock's there.
func likelyRate(ticksASecond, ticksAFrame int64) buffers.Fraction {
	if fps := float64(ticksASecond) / float64(ticksAFrame); !(fps >= 0.01 && fps < 1000) {
		return buffers.Fraction{}
	}
	rate := big.NewRat(ticksASecond, ticksAFrame)
	num, den := rate.Num().Int64(), rate.Denom().Int64()
	if max(num, den) > math.MaxInt32 {
		return buffers.Fraction{}
	}
	return buffers.Fraction{Num: int(num), Den: int(den)}
}

// mayReorder reports whether pictures may be shown in another order than they are decoded, by counts in their slices.
func (s *h264Sequence) mayReorder() bool {
	const baseline = 66
	if s.VUI != nil && s.VUI.BitstreamRestriction != nil && s.VUI.BitstreamRestriction.MaxNumReorderFrames == 0 {
		return false
	}
	return s.PicOrderCntType == 0 && s.ProfileIdc != baseline
}

// picture reads a slice header (H.264, 7.3.3).
func (s *h264Sequence) picture(slice []byte, _ map[int][]byte) pictureOrder {
	const referenceBits = 0x60
	p := pictureOrder{restarts: typeOf(slice) == h264.NALUTypeIDR, isReference: slice[0]&referenceBits != 0}
	header := fieldsOf(slice[1:])
	for range 3 { // first_mb_in_slice, slice_type and pic_parameter_set_id
		header.golomb()
	}
	if s.SeparateColourPlaneFlag {
		header.fixed(2)
	}
	header.fixed(int(s.Log2MaxFrameNumMinus4) + 4) // frame_num
	if !s.FrameMbsOnlyFlag {
		p.isField = header.fixed(1) == 1
	}
	if p.isField {
		header.fixed(1) // bottom_field_flag
	}
	if p.restarts {
		header.golomb() // idr_pic_id
	}
	if s.mayReorder() {
		p.bits = int(s.Log2MaxPicOrderCntLsbMinus4) + 4
		p.lowBits = header.fixed(p.bits)
	}
	return p
}
