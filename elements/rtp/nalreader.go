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
	var units []byte
	record, err := hex.DecodeString(config)
	if err == nil {
		units, r.lengthSize, err = r.readRecord(record)
	}
	if err != nil {
		return fmt.Errorf("codec_data in the caps of an %s stream: %w", cmp.Or(layout, r.name), err)
	}
	_, err = r.read(units)
	return err
}

// appendSets takes a number of parameter sets from a configuration record.
func appendSets(units, record []byte, count int) (more, rest []byte, err error) {
	for range count {
		var unit []byte
		if unit, record, err = nal.Cut(record, 2); err != nil {
			return nil, nil, err
		}
		units = appendUnit(units, unit)
	}
	return units, record, nil
}

// readFrame reads one access unit in the current format. A byte stream is not copied.
func (r *nalReader) readFrame(frame []byte) (au accessUnit, err error) {
	if err := limit.CodedFrame.Check(int64(len(frame))); err != nil {
		return au, err
	}
	if r.lengthSize == 0 {
		if len(frame) > 0 && !bytes.Contains(frame, shortStartCode) {
			return au, fmt.Errorf("a frame has no start code, so it is not an %s byte stream; frames from MP4 need codec_data in the caps", r.name)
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
