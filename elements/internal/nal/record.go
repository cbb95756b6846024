package nal

import (
	"bytes"
	"slices"

	"github.com/abema/go-mp4"
)

// A Record is what a decoder configuration record (ISO/IEC 14496-15) says. Caps carry one as codec_data.
type Record struct {
	// LengthSize is the size in bytes of the length before each unit of a frame.
	LengthSize int
	// Units are the parameter sets, and for H.265 any SEI units that go with them. None is empty.
	Units [][]byte
}

// ParseAVCC reads the record of H.264.
func ParseAVCC(data []byte) (Record, error) {
	var box mp4.AVCDecoderConfiguration
	box.SetType(mp4.BoxTypeAvcC())
	err := unmarshal(data, &box)
	// The fields of the High profiles follow the parameter sets. Nothing needs them, so a fault there is forgiven.
	if err != nil && !box.HighProfileFieldsEnabled {
		return Record{}, err
	}
	record := Record{LengthSize: int(box.LengthSizeMinusOne) + 1}
	for _, set := range slices.Concat(box.SequenceParameterSets, box.PictureParameterSets) {
		record.add(set.NALUnit)
	}
	return record, nil
}

// ParseHVCC reads the record of H.265.
func ParseHVCC(data []byte) (Record, error) {
	var box mp4.HvcC
	if err := unmarshal(data, &box); err != nil {
		return Record{}, err
	}
	record := Record{LengthSize: int(box.LengthSizeMinusOne) + 1}
	for _, array := range box.NaluArrays {
		for _, unit := range array.Nalus {
			record.add(unit.NALUnit)
		}
	}
	return record, nil
}

func (r *Record) add(unit []byte) {
	if len(unit) > 0 {
		r.Units = append(r.Units, unit)
	}
}

// unmarshal can fail only for lack of bytes, since go-mp4 checks no field's value. It has several wordings for that.
func unmarshal(data []byte, box mp4.IBox) error {
	if _, err := mp4.Unmarshal(bytes.NewReader(data), uint64(len(data)), box, mp4.Context{}); err != nil {
		return ErrCutShort
	}
	return nil
}
