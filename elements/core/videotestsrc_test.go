package core_test

import (
	"fmt"
	"image"
	"image/color"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func pictures(t *testing.T, pattern, fields string) (all []image.Image) {
	t.Helper()
	caps := buffers.MustParseCaps("video/x-raw," + fields)
	source := &core.VideoTestSrc{NumBuffers: 2, Pattern: pattern}
	for _, b := range pipelinetest.Run(t, nil, source, &core.CapsFilter{Caps: caps}) {
		img, err := b.Image()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, img)
	}
	return all
}

func TestVideoTestSrcFormats(t *testing.T) {
	for _, c := range []struct{ line, want string }{
		{"identity", "video/x-raw,format=I420,framerate=30/1,height=240,width=320"},
		{
			"video/x-raw,format={NV12,I420},width=[400,800]",
			"video/x-raw,format=I420,framerate=30/1,height=240,width=400",
		},
		{
			"queue ! video/x-raw,format=BGR,height=9,framerate=30/1",
			"video/x-raw,format=BGR,framerate=30/1,height=9,width=320",
		},
		{
			"video/x-raw,colorimetry=bt709 ! video/x-raw,format=Y444 ",
			"video/x-raw,colorimetry=bt709,format=Y444,framerate=30/1,height=240,width=320",
		},
	} {
		got := collect(t, parse(t, "videotestsrc num-buffers=4 ! "+c.line))
		if last := got[len(got)-1]; len(got) != 4 || last.Format.String() != c.want || last.Frame != 3 ||
			last.PTS != 100*time.Millisecond ||
			!last.Time.IsZero() {
			t.Errorf("%s: the last of %d is %v, with %+v", c.line, len(got), last.Format, last.Meta)
		}
	}
	if got := collect(t, parse(t, "videotestsrc num-buffers=0")); len(got) != 0 {
		t.Errorf("num-buffers=0 gave %d", len(got))
	}
	wantError(t, parse(t, "videotestsrc ! video/x-raw,width=16385 ! fakesink").Run(t.Context()), `"frame side" limit`)
}

func TestBarsHaveTheirColoursInEveryFormat(t *testing.T) {
	bars := []color.RGBA{
		{255, 255, 255, 0},
		{255, 255, 0, 0},
		{0, 255, 255, 0},
		{0, 255, 0, 0},
		{255, 0, 255, 0},
		{255, 0, 0, 0},
		{0, 0, 255, 0},
	}
	near := func(a, b byte) bool { return max(a, b)-min(a, b) <= 2 }
	for _, layout := range picture.Layouts {
		for _, colorimetry := range []string{"bt601", "bt709", "1:4:0:0"} {
			fields := fmt.Sprintf("format=%s,colorimetry=%s,width=71,height=21", layout.Name, colorimetry)
			img := pictures(t, "smpte", fields)[0]
			for i, want := range bars {
				got := img.At(10*i+5, 5).(color.RGBA)
				if layout.Model == picture.Grey && i > 0 {
					break
				} else if !near(got.R, want.R) || !near(got.G, want.G) || !near(got.B, want.B) {
					t.Errorf("%s in %s: bar %d is %v", layout.Name, colorimetry, i, got)
				}
			}
		}
	}
}

func TestPatternsMove(t *testing.T) {
	patterns := map[string]bool{"smpte": true, "snow": true, "ball": true, "red": false, "black": false}
	for pattern, moves := range patterns {
		if got := pictures(t, pattern, "format=I420"); reflect.DeepEqual(got[0], got[1]) == moves {
			t.Errorf("%s: moves is not %v", pattern, moves)
		}
	}
}

func TestPatternsFitAnySize(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		size := image.Pt(rapid.IntRange(1, 70).Draw(r, "width"), rapid.IntRange(1, 70).Draw(r, "height"))
		caps := buffers.MustParseCaps(fmt.Sprintf("video/x-raw,format=%s,width=%d,height=%d",
			rapid.SampledFrom(picture.Layouts).Draw(r, "layout").Name, size.X, size.Y))
		source := &core.VideoTestSrc{
			NumBuffers: 80,
			Pattern:    rapid.SampledFrom([]string{"smpte", "ball", "snow"}).Draw(r, "pattern"),
		}
		got := pipelinetest.Run(t, nil, source, &core.CapsFilter{Caps: caps})
		if len(got) != 80 ||
			!caps.Accepts(got[0].Format) {
			r.Fatalf("got %d frames of %v", len(got), got[0].Format)
		}
	})
}
