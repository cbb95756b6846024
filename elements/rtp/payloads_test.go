package rtp_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pion/rtp/codecs"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/rtp"
	"github.com/weft/weft/pipeline"
)

// A sample is one key frame of a codec, as payloads and as it is to be given.
type sample struct {
	element  func() pipeline.Element
	payloads [][]byte
	frame    []byte // nil if another test checks it
}

func (sample) caps(encoding string) string {
	return "application/x-rtp,config=1190,encoding-name=" + encoding
}

func maker[E any]() pipeline.Element { return new(E) }

var (
	vp9Key  = fromHex("824983420003f002f60038241c18")
	av1Unit = fromHex("12000a0301020332140102030405060708090a0b0c0d0e0f1011121314")
	samples = map[string]sample{
		"H265": {maker[rtp.H265Depay], dialects["H265"].payloads(0), annexB(dialects["H265"].units(0)...)},
		"VP8": {
			maker[rtp.VP8Depay],
			[][]byte{{0x10, 2, 4, 6}, {0, 8, 9, 10}, {0x11, 11, 12, 13}},
			[]byte{2, 4, 6, 8, 9, 10, 11, 12, 13},
		},
		"VP9": { // in two spatial layers
			maker[rtp.VP9Depay],
			[][]byte{
				append([]byte{0x28, 0, 0}, vp9Key[:5]...),
				append([]byte{0x24, 0, 0}, vp9Key[5:]...),
				{0x2c, 2, 0, 7, 7},
			},
			slices.Concat(vp9Key, fromHex("0707d90e00000002000000d9")),
		},
		"AV1": {maker[rtp.AV1Depay], new(codecs.AV1Payloader).Payload(10, av1Unit), av1Unit},
		"JPEG": {
			maker[rtp.JPEGDepay],
			[][]byte{
				fromHex("00000000413201010001ffff0102"),
				fromHex("00000002413201010001ffff0304"),
				fromHex("00000004413201010001ffff05"),
			},
			nil,
		},
		"PCMA": {maker[rtp.PCMADepay], [][]byte{{1, 2}}, []byte{1, 2}},
		"PCMU": {maker[rtp.PCMUDepay], [][]byte{{1, 2}}, []byte{1, 2}},
		"MPEG4-GENERIC": {
			maker[rtp.MP4GDepay],
			[][]byte{{0, 16, 0, 3 << 3, 1}, {0, 16, 0, 3 << 3, 2}, {0, 16, 0, 3 << 3, 3}},
			[]byte{1, 2, 3},
		},
	}
)

func TestEachCodecSkipsOnlyTheFrameThatLacksAPacket(t *testing.T) {
	for encoding, s := range samples {
		packets := filmOf(newCamera(1, 0, 0), func(int) [][]byte { return s.payloads }, 0, 1, 2)
		r := run(t, play(s.caps(encoding), packets), s.element())
		equal(t, encoding, r.flags(), "0K 1K 2K")
		if s.frame != nil {
			sameData(t, r.data(), [][]byte{s.frame, s.frame, s.frame})
		}
		for lost := range s.payloads {
			lossy := run(t, play(s.caps(encoding), without(packets, len(s.payloads)+lost)), s.element())
			whole := slices.DeleteFunc(
				strings.Fields(lossy.flags()),
				func(flags string) bool { return strings.Contains(flags, "!") },
			)
			equal(t, fmt.Sprintf("%s without packet %d: whole frames", encoding, lost), len(whole), 2)
			sameData(t, lossy.data()[len(lossy.buffers)-1:], r.data()[2:])
		}
	}
}

func TestAACFramesInOnePacket(t *testing.T) {
	r := run(
		t,
		play(sample{}.caps("MPEG4-GENERIC"), newCamera(1, 0, 0).frame([]byte{0, 32, 0, 1 << 3, 0, 2 << 3, 1, 2, 3})),
		&rtp.MP4GDepay{},
	)
	sameData(t, r.data(), [][]byte{{1}, {2, 3}})
	sameTimes(t, "PTS", each(r, ptsOf), []time.Duration{0, 1024 * time.Second / 48000})
	equal(
		t,
		"format",
		r.buffers[0].Format,
		formatOf("audio/mpeg,mpegversion=4,stream-format=raw,rate=48000,channels=2,codec_data=1190"),
	)
}

// Go's encoder scales the standard tables as RFC 2435 does.
// A restart interval longer than the scan changes nothing.
func TestJPEGTablesFromTheQualityAlone(t *testing.T) {
	picture, file := image.NewRGBA(image.Rect(0, 0, 32, 16)), new(bytes.Buffer)
	for i := range picture.Pix {
		picture.Pix[i] = byte(i * i / 97)
	}
	equal(t, "encoding", jpeg.Encode(file, picture, &jpeg.Options{Quality: 70}), nil)
	_, scan, _ := bytes.Cut(file.Bytes(), []byte{0xff, 0xda})
	packets := newCamera(1, 0, 0).frame(append([]byte{0, 0, 0, 0, 65, 70, 4, 2, 0, 9, 0xff, 0xff}, scan[12:]...))
	frame := run(t, play("application/x-rtp", packets), &rtp.JPEGDepay{}).data()[0]
	equal(t, "it has the restart interval", bytes.Contains(frame, []byte{0xff, 0xdd, 0, 4, 0, 9}), true)
	want, _ := jpeg.Decode(file)
	got, err := jpeg.Decode(bytes.NewReader(frame))
	equal(t, "decoding", err, nil)
	equal(t, "the same picture", fmt.Sprint(got) == fmt.Sprint(want), true)
}

func TestEndlessFramesOfAnyCodecAreSkipped(t *testing.T) {
	for encoding, headers := range map[string][2]string{
		"VP8": {"10", "00"}, "VP9": {"08", "00"}, "AV1": {"5030", "d0"},
		"JPEG": {"0000000001320101", "0000000101320101"},
	} {
		c, source := newCamera(1, 0, 0), play(sample{}.caps(encoding))
		for i := range 34 {
			source.steps = append(
				source.steps,
				c.packet(append(fromHex(headers[min(i, 1)]), make([]byte, 1<<20)...), false),
			)
		}
		r := run(t, source, &rtp.Depay{})
		equal(t, encoding+": frames", len(r.buffers), 0)
		equal(t, encoding+": oversized", r.count("oversized_frames"), 1)
	}
}

const x265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:keyint=12:bframes=3:b-adapt=0 "

func TestParsesRawH265AsFFmpegDoes(t *testing.T) {
	t.Parallel()
	clip, raw := makeClip(t, "clip.mp4", x265), filepath.Join(t.TempDir(), "clip.265")
	execute(t, "ffmpeg -v error -i %v -c copy %v", clip, raw)
	r := run(t, &core.FileSrc{Location: raw}, &rtp.H265Parse{})
	sameTimes(t, "PTS", each(r, ptsOf), showTimes(t, clip))
	equal(
		t,
		"format",
		r.buffers[0].Format,
		formatOf("video/x-h265,stream-format=byte-stream,alignment=au,width=322,height=242,framerate=50/1"),
	)
	samePictures(t, save(t, "got.265", r.data()...), clip)
}
