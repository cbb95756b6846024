package libav

// #include "ffmpeg.h"
import "C"

import (
	"bytes"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/limit"
)

// A lastFrame tells whether the last frame of a byte stream is whole, where no container gives its length.
// It keeps what it takes to decode that frame again.
type lastFrame struct {
	codec C.enum_AVCodecID

	group    [][]byte // the packets since the latest key frame; for H.265, only the last
	earlier  [][]byte // the group before, to which the first frames of an open one refer
	size     int      // of the group
	settings [][]byte // the parameter sets of H.264 or H.265, the latest last
}

var startCode = []byte{0, 0, 1}

// missesCutFrames reports whether the decoder has a byte stream, and would not tell that a frame of it is cut short.
// Hardware tells of no damage.
func (d *decoder) missesCutFrames() bool {
	switch d.codec() {
	case "hevc":
		return lengthSizeAt(d.codecData(), 21) == 0
	case "h264":
		return lengthSizeAt(d.codecData(), 4) == 0 && d.acceleration() != nil
	}
	return false
}

func (d *decoder) newLastFrame() *lastFrame { return &lastFrame{codec: d.context.codec_id} }

func (l *lastFrame) add(p packet) {
	if l.codec == C.AV_CODEC_ID_HEVC || l.codec == C.AV_CODEC_ID_H264 {
		l.keepSettings(p.bytes())
	}
	switch {
	case l.codec == C.AV_CODEC_ID_HEVC:
		l.group = nil
	case p.isKey():
		l.earlier, l.group = l.group, nil
		l.size = 0
	case l.group == nil || l.size > mostHeldBytes:
		l.earlier, l.group = nil, nil
		return
	}
	l.group = append(l.group, bytes.Clone(p.bytes()))
	l.size += len(p.bytes())
}

func (l *lastFrame) keepSettings(data []byte) {
	const mostSettings = 128 // more than can be in use at once
	for unit := range units(data, 0) {
		if l.isSetting(unit) {
			unit = slices.Concat(startCode, bytes.TrimRight(unit, "\x00"))
			l.settings = slices.DeleteFunc(l.settings, func(kept []byte) bool { return bytes.Equal(kept, unit) })
			l.settings = append(l.settings[max(len(l.settings)-mostSettings, 0):], unit)
		}
	}
}

// isSetting reports whether a NAL unit is a parameter set.
func (l *lastFrame) isSetting(unit []byte) bool {
	if l.codec == C.AV_CODEC_ID_H264 {
		kind := unit[0] & 31
		return kind == 7 || kind == 8
	}
	kind := unit[0] >> 1 & 63
	return 32 <= kind && kind <= 34
}

// packets returns the two groups. The first packet gains the parameter sets, which a stream may bring only once.
func (l *lastFrame) packets() [][]byte {
	all := slices.Concat(l.earlier, l.group)
	all[0] = append(slices.Concat(l.settings...), all[0]...)
	return all
}

// isCut reports whether the last frame is known to lack its end.
func (l *lastFrame) isCut() bool {
	switch {
	case l.group == nil:
		return false
	case l.codec == C.AV_CODEC_ID_HEVC:
		return l.readsPastEnd()
	}
	return testDecode(l.codec, l.packets(), 1).flawed
}

// followsDamage reports whether one of the latest frames is damaged. It leaves out the start of the earlier group,
// which may refer to frames that are not kept.
func (l *lastFrame) followsDamage() bool {
	if l.group == nil || l.codec == C.AV_CODEC_ID_HEVC {
		return false
	}
	checked := len(l.earlier)/2 + len(l.group)
	return testDecode(l.codec, l.packets(), checked).flawed
}

// isCutSound is isCut for FLAC, whose frames stand alone and end in a checksum. The decoder ignores a tag after that.
func (l *lastFrame) isCutSound(parameters *C.AVCodecParameters) bool {
	codec := C.avcodec_find_decoder(l.codec)
	if l.group == nil || codec == nil {
		return false
	}
	c := C.avcodec_alloc_context3(codec)
	defer C.avcodec_free_context(&c)
	c.err_recognition = C.AV_EF_CRCCHECK | C.AV_EF_EXPLODE
	if C.avcodec_parameters_to_context(c, parameters) < 0 || C.avcodec_open2(c, codec, nil) < 0 {
		return false
	}
	p, err := copyPacket(l.group[len(l.group)-1])
	if err != nil {
		return false
	}
	defer p.free()
	return C.avcodec_send_packet(c, p.av) < 0
}

// trials is how many endings readsPastEnd tries. A wrong one may happen to draw the same picture.
const trials = 8

// readsPastEnd is for H.265, whose decoder reads on past the end of a slice, and draws what it finds without a word.
// A whole slice says where it ends, so bytes that are added after it change nothing. In a cut one they change the
// picture. Slices can be parsed without the pictures that they refer to, so the last packet is decoded alone.
func (l *lastFrame) readsPastEnd() bool {
	data := slices.Concat(l.settings...)
	var kind byte // of the last unit
	for unit := range units(l.group[0], 0) {
		const skippedLeading, trailing = 8, 0 // each is the first of a pair of types
		kind = unit[0] >> 1 & 63
		start := len(data) + len(startCode)
		data = append(append(data, startCode...), unit...)
		if kind&^1 == skippedLeading { // a decoder that has just started would leave it out
			data[start] -= (skippedLeading - trailing) << 1
		}
	}
	switch {
	case l.settings == nil:
		return false
	case 32 <= kind && kind <= 34, kind == 39: // these come before a slice
		return true
	case kind >= 32:
		return false
	}
	data = bytes.TrimRight(data, "\x00")
	plain := testDecode(l.codec, [][]byte{data}, 1)
	random := rand.New(rand.NewPCG(0, 0))
	for range trials {
		longer := slices.Clone(data)
		for range 1024 {
			longer = append(longer, byte(4+random.IntN(252))) // no start codes, and no escapes
		}
		if testDecode(l.codec, [][]byte{longer}, 1) != plain {
			return true
		}
	}
	return false
}

// A decodeResult is what a decoder made of some packets.
type decodeResult struct {
	flawed   bool   // one that is checked could not be decoded, or gave a damaged picture
	checksum uint32 // of the last one's brightness
}

// testDecode decodes packets in a decoder of their own, and shows the pictures to nobody.
// Checked is how many of the last ones count.
func testDecode(id C.enum_AVCodecID, packets [][]byte, checked int) (result decodeResult) {
	codec := C.avcodec_find_decoder(id)
	if codec == nil {
		return decodeResult{}
	}
	c, frame := C.avcodec_alloc_context3(codec), C.av_frame_alloc()
	defer C.avcodec_free_context(&c)
	defer C.av_frame_free(&frame)
	c.flags2 |= C.AV_CODEC_FLAG2_SHOW_ALL
	c.max_pixels = C.int64_t(limit.FrameSide.Max * limit.FrameSide.Max)
	if C.avcodec_open2(c, codec, nil) < 0 {
		return decodeResult{}
	}
	first := C.int64_t(len(packets) - checked)
	receive := func() {
		for C.avcodec_receive_frame(c, frame) == 0 {
			if frame.pts >= first {
				result.flawed = result.flawed || frame.decode_error_flags != 0
				result.checksum = brightnessChecksum(frame)
			}
		}
	}
	for i, data := range packets {
		p, err := copyPacket(data)
		if err != nil {
			return decodeResult{}
		}
		p.av.pts = C.int64_t(i)
		refused := C.avcodec_send_packet(c, p.av) < 0
		p.free()
		if refused && C.int64_t(i) >= first {
			return decodeResult{flawed: true}
		}
		receive()
	}
	C.avcodec_send_packet(c, nil)
	receive()
	return result
}

func brightnessChecksum(frame *C.AVFrame) (sum uint32) {
	stride := int(frame.linesize[0])
	rowSize := int(C.av_image_get_linesize(C.enum_AVPixelFormat(frame.format), frame.width, 0))
	plane := bytesAt(frame.data[0], stride*int(frame.height-1)+rowSize)
	for y := range int(frame.height) {
		sum = crc32.Update(sum, crc32.IEEETable, plane[y*stride:][:rowSize])
	}
	return sum
}
