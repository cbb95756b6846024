//go:build cgo

package libav

import (
	"errors"

	"github.com/weft/weft/buffers"
)

// A keyDecoder decodes single key frames in a decoder of its own, so that the stream's decoder can still go on with the
// group before. The zero value is ready, and takes memory only once it is used.
type keyDecoder struct {
	decoder *decoder
	// settings is the latest packet that brought parameter sets, until it has been decoded. A stream may bring them
	// only once.
	settings *packet
}

// keepSettings borrows a packet that has parameter sets.
func (k *keyDecoder) keepSettings(p packet) error {
	kept, err := p.clone()
	if err != nil {
		return err
	}
	k.dropSettings()
	k.settings = &kept
	return nil
}

func (k *keyDecoder) dropSettings() {
	if k.settings != nil {
		k.settings.free()
		k.settings = nil
	}
}

// decode lends see the picture of a key frame, for a decoder like the given one. See is not called if the frame is bad.
func (k *keyDecoder) decode(like *decoder, key *codedFrame, see func(*buffers.Buffer) error) (err error) {
	if k.decoder == nil {
		k.decoder, err = like.newForKeys()
		if err != nil {
			return err
		}
	}
	if k.settings != nil && len(key.settings) == 0 {
		err := k.decodeAlone(*k.settings, func(picture) error { return nil })
		k.dropSettings()
		if err != nil {
			return err
		}
	}
	return k.decodeAlone(key.packet, func(p picture) error {
		if p.damaged {
			return nil
		}
		p.PTS = key.described.PTS
		return see(p.Buffer)
	})
}

func (k *keyDecoder) decodeAlone(p packet, emit func(picture) error) error {
	defer k.decoder.restart()
	err := k.decoder.decode(p, packetFacts{dts: noTime}, emit)
	if err == nil {
		err = k.decoder.drain(emit)
	}
	if errors.Is(err, errCorrupt) { // the stream's own decoder will count it
		return nil
	}
	return err
}

func (k *keyDecoder) close() {
	k.dropSettings()
	if k.decoder != nil {
		k.decoder.close()
		k.decoder = nil
	}
}
