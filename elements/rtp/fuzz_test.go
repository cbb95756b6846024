package rtp_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// FuzzPackets reads its input as packets, each after its length and a pause.
func FuzzPackets(f *testing.F) {
	first, _ := newCamera(1, 65533, 0).film(4)
	second, _ := newCamera(2, 9, 1<<31).film(2)
	for _, packets := range [][][]byte{first, without(first, 4), slices.Concat(first[5:], second, first[:6])} {
		var seed []byte
		for i, p := range packets {
			seed = append(append(seed, byte(len(p)), byte(i*i%23)), p...)
		}
		f.Add(seed, len(packets)%2 == 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, jitterBuffer bool) {
		source := play("application/x-rtp")
		for len(data) > 2 {
			end := min(2+int(data[0]), len(data))
			source.steps, data = append(
				source.steps,
				time.Duration(data[1])*5*time.Millisecond,
				data[2:end],
			), data[end:]
		}
		chain := pipeline.Chain{source, &rtp.JitterBuffer{}, &rtp.H264Depay{}, &rtp.H264Parse{}}
		if !jitterBuffer {
			chain = pipeline.Chain{source, &rtp.H264Depay{}}
		}
		r := try(t, chain...)
		if r.err != nil {
			failsWith(t, r.err, "frame side")
		}
		for i, b := range r.buffers {
			equal(t, "it starts with a start code", bytes.HasPrefix(b.Bytes(), annexB(nil)), true)
			if i > 0 && (b.DTS < r.buffers[i-1].DTS || b.Frame <= r.buffers[i-1].Frame) {
				t.Errorf("%+v comes after %+v", b.Meta, r.buffers[i-1].Meta)
			}
		}
	})
}

// FuzzRawStream checks that where a stream is cut makes no difference.
func FuzzRawStream(f *testing.F) {
	_, frames := newCamera(1, 0, 0).film(4)
	f.Add(slices.Concat(frames...), uint8(3))
	highProfile, _ := hex.DecodeString("6764000aacd94477a1000003000100000300320f122596")
	f.Add(annexB(aud, highProfile, pps, []byte{6, 6, 1, 0xc4, 0x80}, inter(1, 9), inter(200, 9), idr(2, 9)), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		whole := try(t, play(chunkCaps, []byte{0}, data), &rtp.H264Parse{})
		cut := try(t, play(chunkCaps, []byte{0}, slices.Collect(slices.Chunk(data, int(size)+1))), &rtp.H264Parse{})
		equal(t, "both fail or neither", cut.err == nil, whole.err == nil)
		sameData(t, cut.data(), whole.data())
		equal(t, "DTS never falls", slices.IsSorted(each(cut, dtsOf)), true)
	})
}

func FuzzAVC(f *testing.F) {
	record, _ := hex.DecodeString(formatOf(avcCaps(2)).Field("codec_data"))
	f.Add(record, avc(2, aud, idr(1, 90)))
	f.Fuzz(func(t *testing.T, record, frame []byte) {
		source := play(`video/x-h264,stream-format=avc,codec_data="`+hex.EncodeToString(record)+`"`, frame)
		for _, p := range try(t, source, &rtp.H264Parse{}, &rtp.H264Pay{MTU: 40}).data() {
			equal(t, "the packet fits", len(p) <= 40, true)
		}
	})
}

// FuzzPayloads reads its input as payloads of any codec, each after its length and what is done to its header.
func FuzzPayloads(f *testing.F) {
	encodings := slices.Sorted(maps.Keys(samples))
	for i, encoding := range encodings {
		var seed []byte
		for _, payload := range samples[encoding].payloads {
			seed = append(append(seed, byte(len(payload)), 0), payload...)
		}
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, codec uint8) {
		encoding := encodings[int(codec)%len(encodings)]
		c, source := newCamera(1, 0, 0), play(samples[encoding].caps(encoding))
		for len(data) > 2 {
			end, header := min(2+int(data[0]), len(data)), data[1]
			c.SequenceNumber, c.Timestamp = c.SequenceNumber+uint16(
				header>>1&1,
			), c.Timestamp+uint32(
				header>>2&1,
			)*frameTicks
			source.steps, data = append(source.steps, c.packet(data[2:end], header&1 != 0)), data[end:]
		}
		r := try(t, source, &rtp.Depay{})
		if r.err != nil {
			failsWith(t, r.err, "frame side")
		}
		for i, b := range r.buffers {
			equal(t, "it is a new frame, with bytes", b.Size() > 0 && (i == 0 || b.Frame > r.buffers[i-1].Frame), true)
		}
	})
}

func FuzzRawH265(f *testing.F) {
	d := dialects["H265"]
	f.Add(annexB(slices.Concat(d.units(0), d.units(1), d.units(3))...), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		cutAnywhere(t, data, size, func() pipeline.Element { return &rtp.H265Parse{} })
	})
}

func FuzzCapture(f *testing.F) {
	f.Add(pcapOf(binary.BigEndian, 1, append(ethernet, overIPv4(9, []byte("ab"))...)), uint8(3))
	f.Add(pcapngOf(binary.LittleEndian, 101, overIPv6(9, []byte("ab"))), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		cutAnywhere(t, data, size, func() pipeline.Element { return &rtp.PcapParse{} })
	})
}

// cutAnywhere checks that where a file is cut makes no difference.
func cutAnywhere(t *testing.T, data []byte, size uint8, element func() pipeline.Element) {
	first, rest := data[:min(1, len(data))], data[min(1, len(data)):]
	whole := try(t, play(chunkCaps, first, rest), element())
	cut := try(t, play(chunkCaps, first, slices.Collect(slices.Chunk(rest, int(size)+1))), element())
	for _, r := range []*result{whole, cut} {
		equal(t, "it panicked", r.err != nil && strings.Contains(r.err.Error(), "runtime error"), false)
	}
	sameData(t, cut.data(), whole.data())
	equal(t, "DTS never falls", slices.IsSorted(each(cut, dtsOf)), true)
}
