package rtp

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nal"
	"github.com/weft/weft/internal/limit"
)

// A nalReader reads access units in byte-stream format, or in the format of MP4.
type nalReader struct {
	parameterSets
	format     buffers.Format
	lengthSize int // of the length before each unit; 0 in a byte stream
}

func (r *nalReader) setFormat(f buffers.Format) error {
	r.format, r.lengthSize = f, 0
	layout, config := f.Field("stream-format"), f.Field("codec_data")
	if !strings.HasPrefix(layout, r.prefixed) && (layout != "" || config == "") {
		return nil
	}
	record, err := r.decodeRecord(config)
	if err != nil {
		return fmt.Errorf("codec_data in the caps of an %s stream: %w", cmp.Or(layout, r.name), err)
	}
	r.lengthSize = record.LengthSize
	var sets []byte
	for _, unit := range record.Units {
		sets = appendUnit(sets, unit)
	}
	_, err = r.read(sets)
	return err
}

// decodeRecord reads an avcC or hvcC record, given in hexadecimal.
func (r *nalReader) decodeRecord(text string) (nal.Record, error) {
	const version = 1
	data, err := hex.DecodeString(text)
	if err != nil {
		return nal.Record{}, err
	}
	if len(data) == 0 || data[0] != version {
		return nal.Record{}, fmt.Errorf("it is missing, or is no %s record", r.recordName)
	}
	return r.parseRecord(data)
}

// readFrame reads one access unit in the current format. A byte stream is not copied.
func (r *nalReader) readFrame(frame []byte) (au accessUnit, err error) {
	if err := limit.CodedFrame.Check(int64(len(frame))); err != nil {
		return au, err
	}
	if r.lengthSize == 0 {
		if len(frame) > 0 && !bytes.Contains(frame, shortStartCode) {
			const advice = "frames from MP4 need codec_data in the caps"
			return au, fmt.Errorf("a frame has no start code, so it is not an %s byte stream; %s", r.name, advice)
		}
		return r.read(frame)
	}
	data := make([]byte, 0, len(frame))
	for unit, err := range nal.Units(frame, r.lengthSize) {
		if err != nil {
			return au, fmt.Errorf("an %s frame in %s format: %w", r.name, r.format.Field("stream-format"), err)
		}
		data = appendUnit(data, unit)
	}
	return r.read(data)
}
