package libav

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"slices"
	"strconv"

	"github.com/weft/weft/internal/interop"
)

func init() { interop.Register(hardwareDecoders{}) }

// hardwareDecoders is interop.Decoders.
type hardwareDecoders struct{}

// List implements interop.Decoders.
func (hardwareDecoders) List() (list []interop.Decoder) {
	for _, kind := range deviceKinds {
		for _, name := range (deviceName{kind: kind}).candidates() {
			list = append(list, name.describe())
		}
		if kind == "cuda" || kind == "vulkan" {
			list = append(list, furtherCards(kind)...)
		}
	}
	return list
}

// furtherCards lists the devices after the first, of a kind that only numbers them.
func furtherCards(kind string) (list []interop.Decoder) {
	for number := 1; ; number++ {
		card := deviceName{kind, strconv.Itoa(number)}.describe()
		if card.Err != nil {
			return list
		}
		list = append(list, card)
	}
}

func (n deviceName) describe() interop.Decoder {
	described := interop.Decoder{Name: n.String()}
	d, err := n.open()
	if err != nil {
		described.Err = errors.Unwrap(err) // without the name
		return described
	}
	for codec := range decodersOn(d.hardware) {
		described.Codecs = append(described.Codecs, C.GoString(C.avcodec_get_name(codec.id)))
	}
	slices.Sort(described.Codecs)
	described.Codecs = slices.Compact(described.Codecs)
	return described
}
