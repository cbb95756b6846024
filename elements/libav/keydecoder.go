//go:build cgo

package libav

import (
	"errors"
	"time"

	"github.com/weft/weft/buffers"
)

// A keyDecoder decodes single key frames in a decoder of its own, so that the stream's decoder can still go on with the
// group before. The zero value is ready, and takes memory only once it is used.
type keyDecoder struct {
	decoder *decoder
	// settings is the latest packet that brought parameter sets, until the keyDecoder has had it. A stream may bring them
	// only once.
	settings *packet
}

// keepSettings borrows a packet that has parameter sets.
func (s *keyDecoder) keepSettings(p packet) error {
	kept, err := p.clone()
	if err != nil {
		return err
	}
	s.dropSettings()
	s.settings = &kept
	return nil
}

func (s *keyDecoder) dropSettings() {
	if s.settings != nil {
		s.settings.free()
		s.settings = nil
	}
}

// decode lends see the picture of a key frame, for a decoder like the given one. See is not called if the frame is bad.
func (s *keyDecoder) decode(like *decoder, key *codedFrame, pts time.Duration, see func(*buffers.Buffer) error) (err error) {
	if s.decoder == nil {
		s.decoder, err = like.newForKeys()
		if err != nil {
			return err
		}
	}
	if s.settings != nil && len(key.settings) == 0 {
		err := s.decodeAlone(*s.settings, func(picture) error { return nil })
		s.dropSettings()
		if err != nil {
			return err
		}
	}
	return s.decodeAlone(key.packet, func(p picture) error {
		if p.damaged {
			return nil
		}
		p.PTS = pts
		return see(p.Buffer)
	})
}

func (s *keyDecoder) decodeAlone(p packet, emit func(picture) error) error {
	defer s.decoder.restart()
	err := s.decoder.decode(p, 0, noTime, emit)
	if err == nil {
		err = s.decoder.drain(emit)
	}
	if errors.Is(err, errCorrupt) { // the stream's own decoder will count it
		return nil
	}
	return err
}

func (s *keyDecoder) close() {
	s.dropSettings()
	if s.decoder != nil {
		s.decoder.close()
		s.decoder = nil
	}
}
