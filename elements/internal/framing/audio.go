package framing

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

const (
	// syncFrames is how many headers in a row show where frames start.
	syncFrames = 3
	// audioHeaderSize has room for a Xing header, in the first frame of an MP3.
	audioHeaderSize = 48
)

// audioFrames follows a file that is nothing but frames of sound, and tags.
type audioFrames struct {
	// frameSize returns 0 if data does not start with a frame.
	frameSize func(data []byte) int
	lacks     int64 // frames, of those that the latest Xing header counted
	afterTag  bool  // and before any frame
}

func (a *audioFrames) needs(data []byte, synced bool) int {
	needed := audioHeaderSize
	for range syncFrames - 1 {
		if synced && !a.afterTag || len(data) < needed {
			break
		}
		needed += a.frameSize(data[needed-audioHeaderSize:])
	}
	return needed
}

func (a *audioFrames) parse(data []byte, offset int64, synced bool) unit {
	if size := audioTagSize(data, synced); size > 0 {
		a.afterTag = true
		return unit{next: size, starts: true}
	}
	size := int64(a.frameSize(data))
	switch {
	case a.afterTag && !a.framesFollow(data): // many a tag is longer than it says
		return unit{next: 1}
	case size == 0, !synced && !a.framesFollow(data):
		return unit{}
	}
	u := unit{next: size, size: size}
	followsTag := a.afterTag
	a.afterTag = false
	a.lacks--
	if count, found := xingCount(data); found {
		if a.isShort() {
			cause := fmt.Sprintf("%d frames are missing before offset %d", a.lacks+1, offset)
			u.fault = Fault{From: offset, To: offset, Stream: AnyStream, Cause: cause}
		}
		u.starts, a.lacks = !followsTag, count
	}
	return u
}

func (a *audioFrames) framesFollow(data []byte) bool {
	for range syncFrames {
		size := a.frameSize(data)
		if size == 0 {
			return false
		}
		data = data[min(size, len(data)):]
	}
	return true
}

// isShort allows for the encoders that count the Xing header's own frame.
func (a *audioFrames) isShort() bool { return a.lacks > 1 }

// finish tells of no join, since a tag looks like the start of a file, and frames are read alike after either.
// Nor is any trailer too long, since tags hold lyrics and pictures.
func (a *audioFrames) finish(e *Ending) {
	e.Short = a.isShort()
	e.Join = 0
	e.LongTrailer = false
}

// audioTagSize returns the size of the ID3 or APE tag that data starts with, or else 0.
func audioTagSize(data []byte, synced bool) int64 {
	const hasFooter, isHeader = 0x10, 1 << 29
	switch {
	case bytes.HasPrefix(data, []byte("ID3")) && 2 <= data[3] && data[3] <= 4 && data[4] == 0:
		size := 10 + int64(data[6])<<21 + int64(data[7])<<14 + int64(data[8])<<7 + int64(data[9])
		if data[5]&hasFooter != 0 {
			size += 10
		}
		return size
	case !synced:
		return 0
	case bytes.HasPrefix(data, []byte("TAG")):
		return 128
	case bytes.HasPrefix(data, []byte("APETAGEX")) && binary.LittleEndian.Uint32(data[20:])&isHeader != 0:
		return 32 + int64(binary.LittleEndian.Uint32(data[12:]))
	}
	return 0
}

// xingCount returns how many frames follow an MP3's first, if that one says.
func xingCount(frame []byte) (count int64, found bool) {
	const hasCount = 1
	for _, at := range []int{13, 21, 36} { // after the side information, whose size depends on the version and channels
		name, flags := string(frame[at:at+4]), binary.BigEndian.Uint32(frame[at+4:])
		if (name == "Xing" || name == "Info") && flags < 16 && flags&hasCount != 0 {
			return int64(binary.BigEndian.Uint32(frame[at+8:])), true
		}
	}
	return 0, false
}

// The bit rates of ISO/IEC 11172-3 and 13818-3, in kbit/s, by layer.
var (
	mpeg1Rates = [3][15]int{
		{0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
		{0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
		{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
	}
	mpeg2Rates = [3][15]int{
		{0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
		{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
		{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
	}
)

// mp3FrameSize is for all three layers of MPEG audio.
func mp3FrameSize(data []byte) int {
	const mpeg1 = 3
	version, layer := data[1]>>3&3, 4-int(data[1]>>1&3)
	rateIndex, samplingIndex, padding := data[2]>>4, data[2]>>2&3, int(data[2]>>1&1)
	isSync := data[0] == 0xff && data[1]>>5 == 7
	if !isSync || version == 1 || layer == 4 || rateIndex == 0 || rateIndex == 15 || samplingIndex == 3 {
		return 0
	}
	rates := &mpeg2Rates
	if version == mpeg1 {
		rates = &mpeg1Rates
	}
	rate := 1000 * rates[layer-1][rateIndex]
	sampling := [...]int{44100, 48000, 32000}[samplingIndex] / [...]int{4, 0, 2, 1}[version]
	switch {
	case layer == 1:
		return 4 * (12*rate/sampling + padding)
	case layer == 3 && version != mpeg1:
		return 72*rate/sampling + padding
	}
	return 144*rate/sampling + padding
}

// adtsFrameSize is for AAC: ISO/IEC 14496-3, 1.A.2.2.
func adtsFrameSize(data []byte) int {
	const header, samplingRates = 7, 13
	size := int(binary.BigEndian.Uint32(data[3:]) >> 13 & 0x1fff)
	if data[0] != 0xff || data[1]&0xf6 != 0xf0 || data[2]>>2&15 >= samplingRates || size < header {
		return 0
	}
	return size
}

// ac3Rates are the bit rates of ATSC A/52, table 5.18, in kbit/s.
var ac3Rates = [...]int{32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640}

// ac3FrameSize is for AC-3 and E-AC-3, whose sizes are in words of two bytes.
func ac3FrameSize(data []byte) int {
	const newestAC3, newestEAC3 = 10, 16
	samplingCode, sizeCode, version := data[4]>>6, int(data[4]&63), data[5]>>3
	switch {
	case data[0] != 0x0b || data[1] != 0x77 || version > newestEAC3:
		return 0
	case version > newestAC3:
		return 2 * (int(binary.BigEndian.Uint16(data[2:])&0x7ff) + 1)
	case samplingCode == 3 || sizeCode/2 >= len(ac3Rates):
		return 0
	}
	sampling := [...]int{48000, 44100, 32000}[samplingCode]
	words := 96000 * ac3Rates[sizeCode/2] / sampling
	if sampling == 44100 {
		words += sizeCode % 2
	}
	return 2 * words
}
