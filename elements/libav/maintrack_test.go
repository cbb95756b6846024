//go:build cgo

package libav_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

// twoTracks makes a file of two video tracks, of which the first has the larger pictures.
func twoTracks(t *testing.T, name, first, second, options string) string {
	t.Helper()
	const inputs = "-f lavfi -i testsrc2=s=320x240:%s -f lavfi -i testsrc2=s=64x48:%s -map 0 -map 1 -vsync passthrough"
	const codecs = " -threads 1 -c:v libx264 -preset ultrafast -x264-params bframes=2 "
	return encode(t, name, fmt.Sprintf(inputs, first, second)+codecs+options)
}

func TestTheFirstRealVideoIsChosen(t *testing.T) {
	t.Parallel()
	const still, asJPEG, indexFirst = "d=0.04", "-c:v:0 mjpeg", " -movflags faststart"
	for _, c := range []struct {
		name, first, second, options string
		want                         int
	}{
		{"cover.mkv", still, "d=5", asJPEG, 1},
		{"png.mkv", still, "d=1", "-c:v:0 png", 1},
		{"coded-cover.mkv", still, "d=1", "", 1},
		{"burst.mkv", "d=0.2", "d=2", "", 1},
		{"slides.mkv", "r=1/5:d=60", "r=5:d=60", "", 1},
		{"thumbnails.mkv", "r=1:d=40", "r=5:d=40", asJPEG, 1},
		{"short.mkv", still, "d=0.12", asJPEG, 1},
		{"late.mkv", "r=1/4:d=12", "d=1,setpts=PTS+20/TB", asJPEG, 1},
		{"cover.mp4", still, "d=1", asJPEG + indexFirst, 1},
		{"fragments.mp4", "r=1:d=3", "d=3", inPieces, 1},
		{"cover.ts", "d=0.08", "d=2", "", 1},
		{"cover.avi", still, "d=1", asJPEG + " -c:v:1 mpeg4", 1},
		{"both.mkv", "d=1", "d=3", "", 0},
		{"both-short.mkv", "d=0.2", "d=0.28", "", 0},
		{"slow.mkv", "r=1:d=12", "d=12", "", 0},
		{"camera.mkv", "r=5:d=6", "d=6", asJPEG, 0},
		{"first-is-late.mkv", "d=1,setpts=PTS+3/TB", "d=4", "", 0},
		{"only-stills.mkv", still, still, "", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path := twoTracks(t, c.name, c.first, c.second, c.options)
			want := ffmpeg(t, fmt.Sprintf("-i FILE -map 0:v:%d -vsync passthrough -f rawvideo -", c.want), path)
			pipe := piped(bytes.NewReader(contents(t, path)))
			results := []*result{decodeFile(t, path), run(t, pipe, &libav.DecodeBin{})}
			if demuxerFor(path) != nil {
				results = append(results, run(t, file(path), demuxerFor(path), &libav.DecodeBin{}))
			}
			for i, got := range results {
				got.whole(t)
				if !bytes.Equal(got.pixels(), want) || got.buffers[0].PTS != 0 {
					t.Errorf("road %d: got %d frames, which are not those of track %d", i, len(got.buffers), c.want)
				}
			}
		})
	}
}

func TestANamedPadMayBeAStill(t *testing.T) {
	t.Parallel()
	path := twoTracks(t, "a.mkv", "d=0.04", "d=1", "")
	for _, splitter := range []pipeline.Element{&libav.MatroskaDemux{}, &libav.DecodeBin{}} {
		still, video := &result{}, &result{}
		still.err = build(t,
			pipeline.Chain{file(path), pipeline.Named("d", splitter)},
			pipeline.Chain{pipeline.Ref("d.video_0"), still},
			pipeline.Chain{pipeline.Ref("d.video_1"), video},
		).Run(t.Context())
		still.succeeded(t, 1)
		video.succeeded(t, 25)
	}
}

func TestACutWhileChoosingATrackIsReported(t *testing.T) {
	t.Parallel()
	data := contents(t, twoTracks(t, "a.mkv", "d=0.04", "d=1", ""))
	got := decodeFile(t, write(t, "a.mkv", data[:len(data)-500]))
	got.failed(t, "it is truncated: nothing after ")
	if len(got.buffers) < 10 {
		t.Errorf("got %d frames", len(got.buffers))
	}
}
