//go:build cgo

package libav_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

func TestCodedFrames(t *testing.T) {
	t.Parallel()
	path := clip(t, "a.mp4", "130x98", 20, withB)
	got := run(t, file(path), &libav.QTDemux{}).succeeded(t, 20)
	if !bytes.Equal(got.pixels(), ffmpeg(t, "-i FILE -map 0 -c copy -f data -", path)) {
		t.Error("the packets differ from ffmpeg's")
	}
	f := got.buffers[0].Format
	const want = "video/x-h264,alignment=au,framerate=25/1,height=98,pixel-aspect-ratio=196/195," +
		"stream-format=avc,width=130"
	if f.With("codec_data", "").String() != want || !strings.HasPrefix(f.Field("codec_data"), "0164") {
		t.Errorf("the format is %v", f)
	}
	var shown []int64
	for i, b := range got.buffers {
		if b.Frame != int64(i) || b.DTS != time.Duration(i-2)*period || b.Duration != period ||
			b.Flags.Has(buffers.KeyFrame) != (i%10 == 0) {
			t.Errorf("packet %d has %+v", i, b.Meta)
		}
		shown = append(shown, int64(b.PTS/period))
	}
	if slices.IsSorted(shown) || !slices.Equal(slices.Sorted(slices.Values(shown)), count(0, 20)) {
		t.Errorf("the packets are shown as frames %v", shown)
	}
}

func TestOtherCodecs(t *testing.T) {
	t.Parallel()
	for media, options := range map[string]string{
		"video/x-h265": "-c:v libx265 -x265-params log-level=none",
		"video/x-vp9":  "-c:v libvpx-vp9 -deadline realtime",
		"video/mpeg":   "-c:v mpeg4 -bf 2",
		"image/jpeg":   "-c:v mjpeg",
		"image/png":    "-c:v png",
	} {
		path := clip(t, "a.mp4", "128x96", 6, options)
		check := &tap{func(b *buffers.Buffer) {
			if b.Format.Media != media {
				t.Errorf("got %v, want %s", b.Format, media)
			}
		}}
		got := run(t, file(path), &libav.QTDemux{}, check, &libav.DecodeBin{}).succeeded(t, 6)
		if !bytes.Equal(got.pixels(), reference(t, path, "")) {
			t.Errorf("%s: the planes differ from ffmpeg's", media)
		}
	}
}

func TestPads(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "two.mp4")
	ffmpeg(
		t,
		"-f lavfi -i sine=d=0.2 -f lavfi -i testsrc2=s=128x96:d=0.2 -f lavfi -i testsrc2=s=64x48:d=0.2 "+
			"-map 0 -map 1 -map 2 FILE",
		path,
	)
	demux := func(pads ...string) (results []*result, err error) {
		chains := []pipeline.Chain{{file(path), pipeline.Named("demux", &libav.QTDemux{})}}
		for _, pad := range pads {
			results = append(results, &result{})
			chains = append(
				chains,
				pipeline.Chain{pipeline.Ref("demux." + pad), &libav.DecodeBin{}, results[len(results)-1]},
			)
		}
		return results, build(t, chains...).Run(t.Context())
	}
	got, err := demux("video_1", "video_0", "")
	if err != nil {
		t.Fatal(err)
	}
	for i, width := range []int{64, 128, 128} {
		if f := got[i].succeeded(t, 5).buffers[0].Format; f.Width != width {
			t.Errorf("link %d got %v", i, f)
		}
	}
	_, err = demux("video_2")
	(&result{err: err}).failed(t, "has no video_2: its last video stream is video_1")
}

func TestFilesThatQTDemuxRefuses(t *testing.T) {
	t.Parallel()
	run(
		t,
		file(clip(t, "a.mkv", "64x48", 1, withB)),
		&libav.QTDemux{},
	).failed(t, "not an MP4 or QuickTime file, but matroska")
	run(t, file(clip(t, "a.mov", "64x48", 1, "-c:v qtrle")), &libav.QTDemux{}).failed(t, "holds qtrle video")
}
