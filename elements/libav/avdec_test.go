//go:build cgo

package libav_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/internal/limit"
	"github.com/weft/weft/pipeline"
)

func decodeUnits(t *testing.T, units []*buffers.Buffer) *result {
	t.Helper()
	return run(t, &feed{buffers: units}, &libav.AVDecH264{})
}

func TestByteStream(t *testing.T) {
	t.Parallel()
	units, pixels := accessUnits(t, "130x98", 20, withB)
	for _, decoder := range []pipeline.Element{&libav.AVDecH264{}, &libav.DecodeBin{}} {
		got := run(t, &feed{buffers: units}, decoder).succeeded(t, 20)
		if !bytes.Equal(got.pixels(), pixels) || got.pooled != 20 || got.stats.Copies != 0 {
			t.Errorf("%d frames in a pool, %d copies, or other planes than ffmpeg's", got.pooled, got.stats.Copies)
		}
		for i, b := range got.buffers { // the units have no timestamps
			if b.Frame != int64(i) || b.PTS != time.Duration(i)*period || b.Duration != period {
				t.Fatalf("frame %d has %+v", i, b.Meta)
			}
		}
	}
}

func TestMetadataFollowsItsFrame(t *testing.T) {
	t.Parallel()
	type note struct{ pts time.Duration }
	units := run(t, file(clip(t, "a.mp4", "128x96", 20, withB)), &libav.QTDemux{}).succeeded(t, 20).buffers
	epoch := time.Now()
	for _, b := range units {
		b.Source, b.File, b.Value = "camera", "a.mp4", b.PTS
		b.Time, b.Arrived = epoch.Add(b.PTS), epoch.Add(-b.PTS)
		buffers.Attach(b, note{b.PTS})
		if b.PTS == 3*period { // nothing is predicted from it
			b.Flags |= buffers.Damaged
		}
	}
	for _, threads := range []int{1, 3} {
		got := run(t, &feed{buffers: units}, &libav.AVDecH264{MaxThreads: threads}).succeeded(t, 20)
		for i, b := range got.buffers {
			pts := time.Duration(i) * period
			attached, _ := buffers.Attached[note](b)
			if b.Frame != int64(i) || b.PTS != pts || b.Value != pts || attached.pts != pts ||
				b.Source != "camera" || b.File != "a.mp4" || b.Time.Sub(epoch) != pts ||
				epoch.Sub(b.Arrived) != pts ||
				b.Flags.Has(buffers.Damaged) != (i == 3) {
				t.Errorf("frame %d has %+v", i, b.Meta)
			}
		}
	}
}

func TestDroppedFramesAreNumbered(t *testing.T) {
	t.Parallel()
	for _, options := range []string{withB, withoutB} {
		units, _ := accessUnits(t, "128x96", 40, options)
		got := decodeUnits(t, slices.Concat(units[10:15], units[30:])).succeeded(t, 15)
		if want := slices.Concat(count(10, 15), count(30, 40)); !slices.Equal(got.numbers(), want) {
			t.Errorf("%s: got %v, want %v", options, got.numbers(), want)
		}
	}
}

func TestJoiningMidway(t *testing.T) {
	t.Parallel()
	units, pixels := accessUnits(t, "128x96", 20, withB)
	for _, b := range units {
		b.Frame -= 4
	}
	got := decodeUnits(t, units[4:]).succeeded(t, 10)
	if !bytes.HasSuffix(pixels, got.pixels()) || !slices.Equal(got.numbers(), count(0, 10)) || got.log.Len() > 0 {
		t.Errorf("got frames %v, or other planes than ffmpeg's; the log:\n%s", got.numbers(), &got.log)
	}
	never := decodeUnits(t, units[4:10]).succeeded(t, 0)
	if !strings.Contains(never.log.String(), "no frame could be decoded") {
		t.Errorf("with no key frame, the log is:\n%s", &never.log)
	}
}

func TestCorruptPacketIsCountedAndSkipped(t *testing.T) {
	t.Parallel()
	units, pixels := accessUnits(t, "128x96", 20, withoutB)
	units[4].Planes[0].Data = []byte("\x00\x00\x01\x41\xff\x00\x00\x03\x00\x00\x03\x00\x01")
	got := decodeUnits(t, units).succeeded(t, 19)
	if n := got.stats.Elements["avdec_h264-0"].Counters["corrupt"]; n != 1 ||
		!slices.Equal(got.numbers(), slices.Concat(count(0, 4), count(5, 20))) {
		t.Errorf("got frames %v and %+v", got.numbers(), got.stats.Elements)
	}
	for _, b := range got.buffers {
		intact := bytes.HasPrefix(pixels[int(b.Frame)*b.Size():], b.Bytes())
		if damaged := b.Flags.Has(buffers.Damaged); damaged != (4 < b.Frame && b.Frame < 10) || !damaged && !intact {
			t.Errorf("frame %d: damaged %v, intact %v", b.Frame, damaged, intact)
		}
	}
}

func TestLiveFrameComesOutBeforeTheNextGoesIn(t *testing.T) {
	t.Parallel()
	for _, threads := range []int{1, 4} {
		units, _ := accessUnits(t, "128x96", 12, withoutB)
		out := make(chan struct{}, len(units))
		source := &feed{buffers: units, traits: pipeline.Live, pushed: func(ctx context.Context) {
			select {
			case <-out:
			case <-ctx.Done():
			}
		}}
		run(
			t,
			source,
			&libav.AVDecH264{MaxThreads: threads},
			&tap{func(*buffers.Buffer) { out <- struct{}{} }},
		).succeeded(t, 12)
	}
}

func TestLiveStreamOutlastsAStrayPacket(t *testing.T) {
	t.Parallel()
	units, _ := accessUnits(t, "128x96", 4, withoutB)
	stray := buffers.FromBytes(byteStream.With("codec_data", "xyz"), []byte{0})
	stray.Frame = 4
	got := run(t, &feed{buffers: append(units, stray), traits: pipeline.Live}, &libav.AVDecH264{}).succeeded(t, 4)
	if !strings.Contains(got.log.String(), "not hexadecimal") {
		t.Errorf("the log is:\n%s", &got.log)
	}
}

func TestSizeChangesMidway(t *testing.T) {
	t.Parallel()
	var units []*buffers.Buffer
	var want []byte
	for _, size := range []string{"128x96", "64x50", "192x108"} {
		more, pixels := accessUnits(t, size, 6, withB)
		units, want = append(units, more...), append(want, pixels...)
	}
	for i, b := range units {
		b.Frame = int64(i)
	}
	got := decodeUnits(t, units).succeeded(t, 18)
	if !bytes.Equal(got.pixels(), want) || !slices.Equal(got.numbers(), count(0, 18)) {
		t.Errorf("got frames %v, or other planes than ffmpeg's", got.numbers())
	}
}

func TestEachSourceHasItsOwnDecoder(t *testing.T) {
	t.Parallel()
	first, firstPixels := accessUnits(t, "128x96", 12, withB)
	second, secondPixels := accessUnits(t, "64x48", 12, withB)
	got := &result{}
	got.err = build(
		t,
		pipeline.Chain{
			pipeline.Named("a", &feed{buffers: first}),
			pipeline.Named("f", &core.Funnel{}),
			&libav.AVDecH264{},
			got,
		},
		pipeline.Chain{pipeline.Named("b", &feed{buffers: second}), pipeline.Ref("f")},
	).Run(t.Context())
	pixels := map[string][]byte{}
	for _, b := range got.succeeded(t, 24).buffers {
		pixels[b.Source] = append(pixels[b.Source], b.Bytes()...)
	}
	if !bytes.Equal(pixels["a"], firstPixels) || !bytes.Equal(pixels["b"], secondPixels) {
		t.Error("the planes differ from ffmpeg's")
	}
}

func TestBadCodedFrames(t *testing.T) {
	t.Parallel()
	avc := byteStream.With("stream-format", "avc")
	for want, b := range map[string]*buffers.Buffer{
		`"coded frame" limit`: buffers.FromBytes(byteStream, make([]byte, limit.CodedFrame.Max+1)),
		`"frame side" limit`:  buffers.FromBytes(byteStream.With("width", "20000"), []byte{0}),
		"not the codec_data":  buffers.FromBytes(avc, []byte{0}),
		"not hexadecimal":     buffers.FromBytes(avc.With("codec_data", "xyz"), []byte{0}),
	} {
		decodeUnits(t, []*buffers.Buffer{b}).failed(t, want)
	}
}
