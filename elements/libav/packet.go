package libav

// #include "ffmpeg.h"
import "C"

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

var errNoMemory = errors.New("FFmpeg is out of memory")

// A packet is a coded frame in FFmpeg's memory, which has the padding that decoders read.
type packet struct{ av *C.AVPacket }

// unshown is attached to a coded frame that an edit list cuts out.
// Others are predicted from it, so it is still decoded.
type unshown struct{}

func newPacket() packet { return packet{C.av_packet_alloc()} }

func (p packet) free() { C.av_packet_free(&p.av) }

// clone shares the packet's bytes. The caller must free the clone.
func (p packet) clone() (packet, error) {
	if kept := C.av_packet_clone(p.av); kept != nil {
		return packet{kept}, nil
	}
	return packet{}, errNoMemory
}

func (p packet) bytes() []byte { return bytesAt(p.av.data, int(p.av.size)) }

func (p packet) isKey() bool { return p.av.flags&C.AV_PKT_FLAG_KEY != 0 }

func (p packet) flags() (flags buffers.Flags) {
	if p.isKey() {
		flags |= buffers.KeyFrame
	}
	if p.av.flags&C.AV_PKT_FLAG_CORRUPT != 0 {
		flags |= buffers.Damaged
	}
	return flags
}

// isCut reports whether an edit list cuts the packet's picture out.
func (p packet) isCut() bool { return p.av.flags&C.AV_PKT_FLAG_DISCARD != 0 }

// headerStarts begin the tags and headers that FFmpeg takes for frames where two files were joined.
var headerStarts = []string{
	"ID3", "TAG", "APETAGEX", "OpusHead", "OpusTags",
	"\x01vorbis", "\x03vorbis", "\x05vorbis", "\x80theora", "\x81theora", "\x82theora",
}

// isHeader reports whether nothing is lost if the packet cannot be decoded.
func (p packet) isHeader() bool {
	startsWith := func(start string) bool { return bytes.HasPrefix(p.bytes(), []byte(start)) }
	return slices.ContainsFunc(headerStarts, startsWith)
}

// copyPacket returns a packet that the caller must free.
func copyPacket(data []byte) (packet, error) {
	p := newPacket()
	if C.av_new_packet(p.av, C.int(len(data))) < 0 {
		p.free()
		return packet{}, errNoMemory
	}
	copy(bytesAt(p.av.data, len(data)), data)
	return p, nil
}

// packetOf copies a coded frame. The caller must free the packet.
func packetOf(b *buffers.Buffer) (packet, error) {
	p, err := copyPacket(b.Bytes())
	if err != nil {
		return packet{}, err
	}
	// FFmpeg adds a PNG that is not a key frame to the one before.
	if b.Flags.Has(buffers.KeyFrame) || strings.HasPrefix(b.Format.Media, "image/") {
		p.av.flags |= C.AV_PKT_FLAG_KEY
	}
	if _, ok := buffers.Attached[unshown](b); ok {
		p.av.flags |= C.AV_PKT_FLAG_DISCARD
	}
	return p, nil
}

// buffer shares the packet's bytes. The caller must release it.
func (p packet) buffer(f buffers.Format, meta buffers.Meta) (*buffers.Buffer, error) {
	kept, err := p.clone()
	if err != nil {
		return nil, err
	}
	data := kept.bytes()
	b := buffers.New(f, allocator.Wrap(data, kept.free), buffers.Plane{Data: data})
	b.Meta = meta
	if p.isCut() {
		buffers.Attach(b, unshown{})
	}
	return b, nil
}

// newCodecData returns the codec data that applies from this packet on, or nil if it stays as it was.
func (p packet) newCodecData() []byte {
	var size C.size_t
	data := C.av_packet_get_side_data(p.av, C.AV_PKT_DATA_NEW_EXTRADATA, &size)
	return bytesAt(data, int(size))
}
