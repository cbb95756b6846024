package framing

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

// ErrFinishedFile says that a stream is in a form that cannot be sent while it is still being recorded.
var ErrFinishedFile = errors.New("it is a finished file")

// Skim reads a stream of any container, and reports each timestamp in it, in the order in which they are stored.
// It returns ErrFinishedFile as soon as the stream shows that it is one, and otherwise the error that ended reading.
//
// Where it finds no timestamps to follow, it reports the least time that the bytes so far could play for.
func Skim(r *bufio.Reader, report func(time.Duration)) error {
	head, err := r.Peek(8)
	if err != nil {
		return err
	}
	switch {
	case head[0] == syncByte:
		err = skimMPEGTS(r, report)
	case bytes.HasPrefix(head, []byte("FLV\x01")):
		err = skimFLV(r, report)
	case binary.BigEndian.Uint32(head) == ebmlHeaderID:
		err = skimMatroska(r, report)
	case string(head[4:]) == "ftyp":
		err = skimMP4(r, report)
	case bytes.HasPrefix(head, jpegStart):
		err = skimFirstJPEG(r, report)
	}
	if err != nil {
		return err
	}
	return skimBytes(r, report)
}

// Each of the functions below returns nil if it can follow the stream no further, although that goes on.

func skimBytes(r *bufio.Reader, report func(time.Duration)) error {
	const timePerByte = 250 * time.Nanosecond // 32 Mbit/s, which is more than cameras send
	for playtime := time.Duration(0); ; {
		report(playtime)
		n, err := r.Discard(r.Size())
		if err != nil {
			return err
		}
		playtime += time.Duration(n) * timePerByte
	}
}

// skimFirstJPEG tells a photo from Motion JPEG, by whether a second picture follows.
func skimFirstJPEG(r *bufio.Reader, report func(time.Duration)) error {
	if _, err := ReadJPEG(r); err != nil {
		return err
	}
	report(0)
	err := skipToJPEG(r)
	if errors.Is(err, io.EOF) {
		return ErrFinishedFile
	}
	return err
}

// skimMPEGTS reports the PTS of each PES packet of video or sound (ITU-T H.222.0, 2.4.3.2 and 2.4.3.6).
func skimMPEGTS(r *bufio.Reader, report func(time.Duration)) error {
	const startsUnit, hasAdaptation, hasPTS, firstMediaID, ptsEnd = 0x40, 0x20, 0x80, 0xc0, 14
	packet := make([]byte, packetSize)
	for {
		if _, err := io.ReadFull(r, packet); err != nil {
			return err
		}
		if packet[0] != syncByte {
			return nil
		}
		pes := packet[4:]
		if packet[3]&hasAdaptation != 0 {
			pes = pes[min(1+int(pes[0]), len(pes)):]
		}
		isHeader := packet[1]&startsUnit != 0 && len(pes) >= ptsEnd && bytes.HasPrefix(pes, []byte{0, 0, 1})
		if !isHeader || pes[3] < firstMediaID || pes[7]&hasPTS == 0 {
			continue
		}
		high := uint64(pes[9] >> 1 & 7)
		middle := uint64(binary.BigEndian.Uint16(pes[10:]) >> 1)
		low := uint64(binary.BigEndian.Uint16(pes[12:]) >> 1)
		report(time.Duration(high<<30|middle<<15|low) * time.Second / 90000)
	}
}

func skimFLV(r *bufio.Reader, report func(time.Duration)) error {
	const fileHeaderSize = 9
	for size := fileHeaderSize; size > 0; {
		tag, err := peekAfter(r, int64(size+tagTrailerSize), tagHeaderSize)
		if err != nil {
			return err
		}
		milliseconds := uint32(tag[7])<<24 | binary.BigEndian.Uint32(tag[4:])>>8
		report(time.Duration(milliseconds) * time.Millisecond)
		size = tagSize(tag)
	}
	return nil
}

// skimMatroska reports the time of each block. A segment that states its size is a finished file.
// It takes the unit of time to be the default, a millisecond, which muxers keep to.
func skimMatroska(r *bufio.Reader, report func(time.Duration)) error {
	const timestampID, simpleBlockID, blockGroupID, blockID = 0xe7, 0xa3, 0xa0, 0xa1
	const longestHeader = 12
	var clusterTime, next int64
	for {
		data, err := peekAfter(r, next, longestHeader+8)
		if err != nil {
			return err
		}
		_, idLength := elementSize(data)
		size, sizeLength := elementSize(data[idLength:])
		if idLength > 4 || sizeLength > 8 {
			return nil
		}
		id := binary.BigEndian.Uint32(data) >> (32 - 8*idLength)
		header := int64(idLength + sizeLength)
		contents := data[header:]
		next = header + size
		switch {
		case id == segmentID && size > 0:
			return ErrFinishedFile
		case id == segmentID, id == clusterID, id == blockGroupID: // go on to its first child
			next = header
		case size == unknownSize:
			return nil
		case id == timestampID && size <= 8:
			clusterTime = int64(binary.BigEndian.Uint64(contents) >> (64 - 8*size))
		case id == simpleBlockID, id == blockID: // the time follows the track's number, which is mostly one byte
			offset := int16(binary.BigEndian.Uint16(contents[1:]))
			report(time.Duration(clusterTime+int64(offset)) * time.Millisecond)
		}
	}
}

// skimMP4 reports the start of each fragment, once all of that has come. An MP4 without fragments is a finished file.
func skimMP4(r *bufio.Reader, report func(time.Duration)) error {
	var (
		isFragmented  bool
		track         uint32 // that the latest boxes are about
		timescales    = map[uint32]uint32{}
		fragmentStart time.Duration
	)
	for {
		box, err := r.Peek(32) // enough for the fields below
		if err != nil {
			return err
		}
		name, size := boxHeader(box)
		isWide := box[8] == 1 // in version 1 of a box, times have 64 bits
		afterDates := box[20:]
		if isWide {
			afterDates = box[28:]
		}
		switch name {
		case "moov", "trak", "mdia", "moof", "traf": // go on to its first child
			size = 8
		case "mvex":
			isFragmented = true
		case "tkhd":
			track = binary.BigEndian.Uint32(afterDates)
		case "mdhd":
			timescales[track] = binary.BigEndian.Uint32(afterDates)
		case "tfhd":
			track = binary.BigEndian.Uint32(box[12:])
		case "tfdt":
			ticks := binary.BigEndian.Uint64(box[12:])
			if !isWide {
				ticks >>= 32
			}
			fragmentStart = time.Duration(float64(ticks) / float64(max(timescales[track], 1)) * float64(time.Second))
		}
		if name == "mdat" && !isFragmented {
			return ErrFinishedFile
		}
		if size < 8 {
			return nil
		}
		if _, err := io.CopyN(io.Discard, r, size); err != nil {
			return err
		}
		if name == "mdat" {
			report(fragmentStart)
		}
	}
}

// HasIndexLast reports whether a file that starts so is an MP4 whose frames come before their index.
func HasIndexLast(head []byte) bool {
	for len(head) >= 16 {
		name, size := boxHeader(head)
		if name == "mdat" {
			return true
		}
		if name == "moov" || size < 8 || size > int64(len(head)) {
			return false
		}
		head = head[size:]
	}
	return false
}

// boxHeader reads the first 16 bytes of an MP4 box. The size includes the header.
func boxHeader(box []byte) (name string, size int64) {
	size = int64(binary.BigEndian.Uint32(box))
	if size == 1 {
		size = int64(binary.BigEndian.Uint64(box[8:]))
	}
	return string(box[4:8]), size
}

// peekAfter skips some bytes, and peeks at those that follow.
func peekAfter(r *bufio.Reader, skipped int64, size int) ([]byte, error) {
	if _, err := io.CopyN(io.Discard, r, skipped); err != nil {
		return nil, err
	}
	return r.Peek(size)
}
