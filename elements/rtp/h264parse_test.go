package rtp_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/rtp"
)

// avcCaps and avc are the forms in which a demuxer gives a stream from MP4.
func avcCaps(lengthSize int) string {
	return fmt.Sprintf(
		"video/x-h264,stream-format=avc,alignment=au,codec_data=0142c01e%02xe1%04x%x01%04x%x",
		0xfb+lengthSize,
		len(sps),
		sps,
		len(pps),
		pps,
	)
}

func avc(lengthSize int, units ...[]byte) (data []byte) {
	for _, unit := range units {
		for i := lengthSize - 1; i >= 0; i-- {
			data = append(data, byte(len(unit)>>(8*i)))
		}
		data = append(data, unit...)
	}
	return data
}

func TestParsePassesFramesOnWithoutCopying(t *testing.T) {
	_, frames := newCamera(1, 0, 0).film(4)
	r := run(t, play(frameCaps, frames), &rtp.H264Parse{})
	sameData(t, r.data(), frames)
	for i, frame := range r.data() {
		equal(t, "address", &frame[0], &frames[i][0])
	}
	equal(t, "format", r.buffers[0].Format, formatOf(frameCaps+",width=64,height=48,framerate=25/1"))
}

func TestParsePutsTheLatestSetsBeforeKeyFrames(t *testing.T) {
	wider, secondPPS := spsOf(8, 3, 0), []byte{0x68, 0x53, 0x8f, 0x20}
	r := run(t, play(frameCaps,
		annexB(inter(0, 5)), annexB(sps, idr(1, 5)), annexB(pps), annexB(inter(2, 5)),
		annexB(aud, idr(3, 5)), annexB(wider, secondPPS), annexB(pps, idr(4, 5)), annexB(inter(5, 5)),
	), &rtp.H264Parse{})
	sameData(t, r.data(), [][]byte{
		annexB(
			sps,
			pps,
			inter(2, 5),
		),
		annexB(aud, sps, pps, idr(3, 5)),
		annexB(wider, pps, secondPPS, idr(4, 5)),
		annexB(inter(5, 5)),
	})
	equal(t, "flags", r.flags(), "0- 0K 0K 0")
	equal(t, "held back", r.count("frames_without_parameter_sets"), 2)
	equal(t, "new format", r.buffers[2].Format, formatOf(frameCaps+",width=128,height=48"))
	equal(t, "log", r.log, "")
}

func TestParseAVC(t *testing.T) {
	for _, lengthSize := range []int{1, 2, 4} {
		first := buffers.FromBytes(buffers.Format{}, avc(lengthSize, idr(1, 200), further(idr(2, 5))))
		first.PTS, first.DTS, first.Frame = 3*period, period, 7
		const fromFile = ",image-orientation=rotate-90,framerate=30/1"
		r := run(t, play(avcCaps(lengthSize)+fromFile, first, avc(lengthSize, inter(3, 5))), &rtp.H264Parse{})
		sameData(t, r.data(), [][]byte{annexB(sps, pps, idr(1, 200), further(idr(2, 5))), annexB(inter(3, 5))})
		equal(t, "format", r.buffers[0].Format, formatOf(frameCaps+",width=64,height=48"+fromFile))
		equal(t, "flags", r.flags(), "7K 0")
		sameTimes(t, "PTS", each(r, ptsOf), periods(3, 0))
		sameTimes(t, "DTS", each(r, dtsOf), periods(1, 0))
	}
}

func TestParseRawStreamCutAnywhere(t *testing.T) {
	for rate, times := range map[uint32][]int{0: {0, 1, 2, 3}, 5: {0, 5, 10, 15}} {
		frames := [][]byte{
			annexB(aud, spsOf(4, 3, rate), pps, idr(1, 9), further(idr(2, 9))),
			annexB(inter(3, 1))[1:], // the short start code
			annexB([]byte{6, 5, 1, 1, 0x80}, inter(4, 9)),
			annexB(spsOf(4, 3, rate), pps, idr(5, 9)),
		}
		stream := append([]byte("junk"), slices.Concat(frames...)...)
		for size := 1; size <= len(stream); size++ {
			r := run(t, play(chunkCaps, slices.Collect(slices.Chunk(stream, size))), &rtp.H264Parse{})
			sameData(t, r.data(), frames)
			equal(t, "flags", r.flags(), "0K 1 2 3K")
			sameTimes(t, "PTS", each(r, ptsOf), periods(times...))
			sameTimes(t, "DTS", each(r, dtsOf), periods(times...))
		}
	}
}

func TestParseStartsAgainWithEachFile(t *testing.T) {
	_, frames := newCamera(1, 0, 0).film(2)
	source := play(chunkCaps)
	for _, name := range []string{"a.264", "b.264"} {
		b := buffers.FromBytes(buffers.Format{}, slices.Concat(frames...))
		b.File, source.steps = name, append(source.steps, b)
	}
	r := run(t, source, &rtp.H264Parse{})
	equal(t, "flags", r.flags(), "0K 1 0K 1")
	equal(t, "file of the first's last frame", r.buffers[1].File, "a.264")
	sameTimes(t, "PTS", each(r, ptsOf), periods(0, 1, 0, 1))
}

func TestParseLeavesAFaultySPSToTheDecoder(t *testing.T) {
	faulty := annexB(sps[:len(sps)-6], pps, idr(1, 5))
	r := run(t, play(frameCaps, faulty, annexB(sps, pps, idr(2, 5)), faulty, annexB(idr(3, 5))), &rtp.H264Parse{})
	sameData(t, r.data(), [][]byte{faulty, annexB(sps, pps, idr(2, 5)), faulty, annexB(sps, pps, idr(3, 5))})
	equal(t, "width while unknown", r.buffers[0].Format.Width, 0)
}

func TestParseRefuses(t *testing.T) {
	endless := slices.Repeat([][]byte{bytes.Repeat([]byte{1}, 1<<20)}, 33)
	for want, source := range map[string]*script{
		`16400 pixels is past the "frame side"`:      play(frameCaps, annexB(spsOf(1025, 1, 0), pps, idr(1, 5))),
		`4294967312 pixels is past the "frame side"`: play(frameCaps, annexB(spsOf(1, 1<<28+1, 0), pps, idr(1, 5))),
		`"coded frame"`: play(chunkCaps, annexB(sps, pps, idr(1, 5)), endless),
		`"qtdemux"`: play(chunkCaps, append([]byte("\x00\x00\x00\x20ftypisom"),
			annexB(sps, pps, idr(1, 5))...)),
		"not a raw H.264":       play(chunkCaps, []byte("some text")),
		"no start code":         play(frameCaps, avc(4, idr(1, 5))),
		"is no avcC record":     play("video/x-h264,stream-format=avc", avc(4, idr(1, 5))),
		"avc stream: it is cut": play("video/x-h264,stream-format=avc,codec_data=0142c01effe10009", avc(4, idr(1, 5))),
		"avc format: it is cut": play(avcCaps(4), avc(4, idr(1, 5))[:7]),
	} {
		failsWith(t, try(t, source, &rtp.H264Parse{}).err, want)
	}
}
