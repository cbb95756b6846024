// Package fmp4 repackages H.264 and H.265 as fragmented MP4, for files and for browsers.
//
// A [Stream] turns coded frames into samples. A file or a viewer gets the Init of a key sample's [Track], and then a
// [Fragment] for each run of samples from there on. A sample with another Track needs a new Init.
package fmp4

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// A Sample is one coded frame. It has its own bytes, which never change, so it may be kept and shared.
type Sample struct {
	Track *Track
	// Key is whether playing can start here. The first sample of each Track is one.
	Key bool
	// PTS is the frame's own.
	// Shown is the same moment on the stream's timeline, which starts near zero and never jumps.
	PTS, Shown time.Duration
	// Decoded is on that timeline too. The next sample's is Duration later.
	Decoded, Duration time.Duration

	number uint32
	data   []byte // units, each after its length in four bytes
}

// Size returns the sample's bytes.
func (s *Sample) Size() int { return len(s.data) }

// A Stream follows the coded frames of one source. The zero value is ready.
type Stream struct {
	format     buffers.Format
	codec      *codec
	lengthSize int // 0 for start codes
	sets       parameterSets
	track      *Track
	timeline   timeline
	samples    uint32
}

// Takes reports whether a format is H.264 or H.265.
func Takes(f buffers.Format) bool { return codecs[f.Media] != nil }

// Add takes the next frame in decoding order, and returns its sample at once. That is nil if the frame cannot be
// played, as those before the first key frame cannot. After an error the stream goes on from the next good key frame.
func (s *Stream) Add(b *buffers.Buffer) (*Sample, error) {
	sample, err := s.add(b)
	if err != nil {
		s.track = nil
	}
	return sample, err
}

func (s *Stream) add(b *buffers.Buffer) (*Sample, error) {
	if err := s.follow(b.Format); err != nil {
		return nil, err
	}
	units, err := split(b.Bytes(), s.lengthSize)
	if err != nil {
		return nil, err
	}
	inBand := s.sets.update(s.codec, units)
	key := b.Flags.Has(buffers.KeyFrame) || slices.ContainsFunc(units, s.codec.isKey)
	if !slices.ContainsFunc(units, s.codec.isSlice) {
		return nil, nil
	}
	if key && s.sets.complete(s.codec) && !s.track.suits(s.sets, b.Format) {
		s.track, err = newTrack(s.codec, s.sets, b.Format)
		if err != nil {
			return nil, err
		}
	}
	if s.track == nil {
		return nil, nil
	}
	if key && !inBand && !s.track.holds(s.sets) {
		units = slices.Concat(s.sets[vps], s.sets[sps], s.sets[pps], units)
	}
	s.samples++
	sample := &Sample{Track: s.track, Key: key, PTS: b.PTS, number: s.samples}
	sample.data = make([]byte, 0, len(b.Bytes())+len(units))
	for _, unit := range units {
		sample.data = binary.BigEndian.AppendUint32(sample.data, uint32(len(unit)))
		sample.data = append(sample.data, unit...)
	}
	s.timeline.place(sample, b)
	return sample, nil
}

// follow adapts to a change of format.
func (s *Stream) follow(f buffers.Format) error {
	if f == s.format && s.codec != nil {
		return nil
	}
	c := codecs[f.Media]
	if c == nil {
		return errors.New(f.Media + " is neither H.264 nor H.265")
	}
	record, err := c.configuration(f)
	if err != nil {
		return err
	}
	if c != s.codec {
		s.sets, s.track = parameterSets{}, nil
	}
	s.format, s.codec, s.lengthSize = f, c, record.LengthSize
	s.sets.update(c, record.Units)
	return nil
}
