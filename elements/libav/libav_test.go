//go:build cgo

package libav_test

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestElementsKeepTheContract(t *testing.T) {
	units, _ := accessUnits(t, "64x48", 12, withB)
	path := clip(t, "a.mp4", "64x48", 12, withB)
	mp4 := buffers.File{
		Name:       path,
		Open:       func() (io.ReadCloser, error) { return os.Open(path) },
		Unreadable: func(err error) error { return err },
	}.Buffer()
	pipelinetest.Check(t, func() pipeline.Element { return &libav.DecodeBin{} }, mp4)
	pipelinetest.Check(t, func() pipeline.Element { return &libav.DecodeBin{} }, units...)
	pipelinetest.Check(t, func() pipeline.Element { return &libav.AVDecH264{} }, units...)
	pipelinetest.Check(t, func() pipeline.Element { return &libav.AVDecH264{MaxThreads: 3} }, units...)
	pipelinetest.Check(t, func() pipeline.Element { return &libav.QTDemux{} }, mp4)
	sound := run(t, file(encode(t, "a.mp4", tones)), &libav.QTDemux{}).buffers
	pipelinetest.Check(t, func() pipeline.Element { return &libav.DecodeBin{} }, sound...)
}

func TestLinkErrorSuggestsDecodeBin(t *testing.T) {
	t.Parallel()
	p, err := pipeline.Parse("filesrc location=a.mp4 ! qtdemux ! videorate ! fakesink")
	if err == nil {
		err = p.Run(t.Context())
	}
	(&result{err: err}).failed(t, `add "decodebin"`)
}

func TestDecodersOfOneCodec(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{
		"avdec_h265":       "-c:v libx265 -x265-params log-level=none",
		"avdec_vp8":        "-c:v libvpx",
		"avdec_vp9":        "-c:v libvpx-vp9 -deadline realtime",
		"avdec_av1":        "-c:v libaom-av1 -cpu-used 8",
		"avdec_mjpeg":      "-c:v mjpeg",
		"avdec_mpeg4":      "-c:v mpeg4",
		"avdec_mpeg2video": "-c:v mpeg2video",
	} {
		kind, err := pipeline.KindNamed(name)
		if err != nil {
			t.Fatal(err)
		}
		path := clip(t, "a.mkv", "64x64", 2, options)
		got := run(t, file(path), &libav.MatroskaDemux{}, kind.New()).succeeded(t, 2)
		if !bytes.Equal(got.pixels(), reference(t, path, "")) {
			t.Errorf("%s: the planes differ from ffmpeg's", name)
		}
	}
}

func TestOldName(t *testing.T) {
	t.Parallel()
	kind, err := pipeline.KindNamed("ffdec_h264")
	if err != nil {
		t.Fatal(err)
	}
	run(t, file(clip(t, "a.mp4", "64x48", 3, withB)), &libav.QTDemux{}, kind.New()).succeeded(t, 3)
}
