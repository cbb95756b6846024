//go:build cgo

package gst_test

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/gst"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

func TestContract(t *testing.T) {
	for name, newElement := range map[string]func() pipeline.Element{
		"source": func() pipeline.Element {
			return &gst.Source{Line: "videotestsrc ! video/x-raw,width=32,height=16"}
		},
		"live source":     func() pipeline.Element { return &gst.Source{Line: "audiotestsrc is-live=true"} },
		"filter":          func() pipeline.Element { return &gst.Filter{Line: "videoflip method=clockwise"} },
		"threaded filter": func() pipeline.Element { return &gst.Filter{Line: "queue ! jpegenc ! queue"} },
		"sink":            func() pipeline.Element { return &gst.Sink{Line: "jpegenc ! avimux ! fakesink"} },
	} {
		t.Run(name, func(t *testing.T) { pipelinetest.Check(t, newElement, greys(6)...) })
	}
}

func TestTraits(t *testing.T) {
	for want, elements := range map[pipeline.Traits][]pipeline.Element{
		pipeline.Live: {
			&gst.Source{Line: "v4l2src"},
			&gst.Source{Line: "pulsesrc"},
			&gst.Source{Line: "videotestsrc is-live=true"},
		},
		pipeline.Records: {
			&gst.Sink{Line: "mp4mux ! fakesink"},
			&gst.Sink{Line: "tcpclientsink"},
			&gst.Sink{Line: "multifilesink"},
		},
		0: {
			&gst.Source{Line: "videotestsrc"},
			&gst.Sink{Line: "autovideosink"},
		},
	} {
		for _, e := range elements {
			if got := pipeline.RuleOf(e).Traits; got != want {
				t.Errorf("%+v has the traits %b, want %b", e, got, want)
			}
		}
	}
}

// A slowStarter stands for a model that takes a while to load.
type slowStarter struct{ whenLoaded func() }

func (e *slowStarter) Start(*pipeline.Host) error {
	time.Sleep(200 * time.Millisecond) // a chance for the source to misbehave; the test passes with any length
	e.whenLoaded()
	return nil
}

func (*slowStarter) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

func TestALiveSourceCapturesOnlyOnceTheLineRuns(t *testing.T) {
	for _, kind := range []string{"audiotestsrc", "videotestsrc"} {
		t.Run(kind, func(t *testing.T) { capturesOnlyOnceTheLineRuns(t, kind) })
	}
}

func capturesOnlyOnceTheLineRuns(t *testing.T, kind string) {
	folder := t.TempDir()
	captured := func() int {
		files, err := os.ReadDir(folder)
		if err != nil {
			t.Error(err)
		}
		return len(files)
	}
	source := &gst.Source{Line: kind + " is-live=true num-buffers=3 ! tee name=t " +
		"! multifilesink async=false sync=false location=" + pipeline.Quote(folder+"/%d") + " t. ! queue"}
	early := 0
	p, err := pipeline.New(pipeline.Chain{source, &slowStarter{whenLoaded: func() { early = captured() }}})
	if err != nil {
		t.Fatal(err)
	}
	given := len(frames(t, p))
	if early != 0 || captured() != 3 || given != 3 {
		t.Errorf("it captured %d buffers early and %d in all, and gave %d; want 0, 3 and 3", early, captured(), given)
	}
}

func TestAMicrophonesClockDoesNotRunWhileTheLineStarts(t *testing.T) {
	server := testenv.StartPulseAudio(t)
	line := "pulsesrc num-buffers=10 server=" + pipeline.Quote(server.Address) + " device=" + server.Monitor
	p, err := pipeline.New(pipeline.Chain{&gst.Source{Line: line}, &slowStarter{whenLoaded: func() {}}})
	if err != nil {
		t.Fatal(err)
	}
	all := frames(t, p)
	if last := all[len(all)-1]; last.PTS <= all[0].PTS {
		t.Errorf("the last of %d buffers is at %v, no later than the first", len(all), last.PTS)
	}
}

func TestALiveSourceThatCannotOpenFailsBeforeAnySinkOpens(t *testing.T) {
	folder := t.TempDir()
	for _, source := range []string{"v4l2src device=", "pulsesrc server=unix:", "ximagesrc display-name="} {
		err := parse(t, "%s%s/missing ! identity ! filesink location=%[2]s/out", source, folder).Run(t.Context())
		if files, _ := os.ReadDir(folder); err == nil || len(files) > 0 {
			t.Errorf("%s gave the error %v, and the files %v", source, err, files)
		}
	}
}

func TestFramesFromGStreamer(t *testing.T) {
	for pixels, copies := range map[string]int64{"I420": 0, "RGB": 0, "YUY2": 5} {
		p := parse(
			t,
			"gst:videotestsrc num-buffers=5 pattern=white ! video/x-raw,format=%s,width=30,height=18,framerate=10/1",
			pixels,
		)
		got := frames(t, p)
		if len(got) != 5 || p.Stats().Copies != copies {
			t.Fatalf("%s: %d frames and %d copies, want 5 and %d", pixels, len(got), p.Stats().Copies, copies)
		}
		for i, b := range got {
			view, err := rawframe.Picture(b)
			if err != nil || view.RGB(29.5, 17.5)[1] < 250 || b.Source != "videotestsrc0" || b.Frame != int64(i) ||
				b.PTS != time.Duration(i)*100*time.Millisecond {
				t.Errorf("%s: frame %d is %v, %+v, %v", pixels, i, b.Format, b.Meta, err)
			}
		}
	}
}

func TestMetadataSurvives(t *testing.T) {
	in := greys(12)
	lines := []string{"videobalance saturation=0", "x264enc bframes=2 b-adapt=false qp-max=1 ! queue ! avdec_h264"}
	for _, line := range lines {
		out := pipelinetest.Run(t, in, &gst.Filter{Line: line})
		if len(out) != len(in) {
			t.Fatalf("%s gave %d frames, want %d", line, len(out), len(in))
		}
		for i, b := range out {
			if b.Source != "yard" || b.Frame != in[i].Frame || b.PTS != in[i].PTS ||
				!reflect.DeepEqual(b.Detections, in[i].Detections) ||
				b.Bytes()[0] != in[i].Bytes()[0] {
				t.Errorf("%s: frame %d has the shade %d and %+v", line, i, b.Bytes()[0], b.Meta)
			}
		}
	}
}

func TestFramesCrossWithoutACopy(t *testing.T) {
	file := clip(t, 0.4, 0.1)
	s := run(t, "filesrc location=%s ! decodebin ! videoflip method=clockwise ! fakesink", file)
	if s.Frames != 10 ||
		s.Copies != 0 {
		t.Errorf("a filter that takes any strides: %d frames and %d copies, want 10 and 0", s.Frames, s.Copies)
	}
	ours, theirs := t.TempDir()+"/ours", t.TempDir()+"/theirs"
	run(t, "filesrc location=%s ! decodebin ! filesink location=%s", file, ours)
	if s := run(t, "filesrc location=%s ! decodebin ! gst:filesink location=%s", file, theirs); s.Copies != 10 {
		t.Errorf("a sink that takes only the usual strides: %d copies, want 10", s.Copies)
	}
	want, _ := os.ReadFile(ours)
	if got, _ := os.ReadFile(theirs); len(got) == 0 || !bytes.Equal(got, want) {
		t.Error("the repacked frames differ")
	}
}

func TestFramesArriveUpright(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		layout := rapid.SampledFrom(picture.Layouts).
			Filter(func(l picture.Layout) bool { return l.Name != "Y42B" }).
			Draw(r, "layout")
		b := buffers.New(buffers.Format{
			Media:       buffers.RawVideo,
			Pixels:      buffers.PixelFormat(layout.Name),
			Orientation: buffers.Orientation(rapid.IntRange(0, 7).Draw(r, "turn")),
			Width:       2 * rapid.IntRange(1, 4).Draw(r, "width"),
			Height:      2 * rapid.IntRange(1, 4).Draw(r, "height"),
		}, nil)
		for _, plane := range layout.Planes {
			rowBytes, rows := plane.Size(b.Format.Width, b.Format.Height)
			b.Planes = append(
				b.Planes,
				buffers.Plane{
					Data:   rapid.SliceOfN(rapid.Byte(), (rowBytes+3)*rows, -1).Draw(r, "plane"),
					Stride: rowBytes + 3,
				},
			)
		}
		out := pipelinetest.Run(t, []*buffers.Buffer{b}, &gst.Filter{Line: "identity"})[0]
		want, _ := rawframe.Picture(b)
		got, err := rawframe.Picture(out)
		if width, height := b.Format.Upright(); err != nil || got.Width != width || got.Height != height ||
			out.Format.Orientation != buffers.Upright {
			r.Fatalf("%v became %v: %v", b.Format, out.Format, err)
		}
		for i := range got.Width * got.Height {
			if x, y := float64(i%got.Width)+0.5, float64(i/got.Width)+0.5; got.RGB(x, y) != want.RGB(x, y) {
				r.Fatalf("at %g,%g it is %v, want %v", x, y, got.RGB(x, y), want.RGB(x, y))
			}
		}
	})
}

func TestWrongLines(t *testing.T) {
	for _, c := range []struct{ line, want string }{
		{"videotestsrc ! fakesnk", `unknown element "fakesnk"; did you mean "fakesink"?`},
		{"videotestsrc ! videofilp ! fakesink", `did you mean "videoflip"?`},
		{"videotestsrc ! avenc_none ! fakesink", "install gstreamer1.0-libav"},
		{"videotestsrc ! jpegenc qualty=3 ! fakesink", `jpegenc0: unknown property "qualty"; did you mean "quality"?`},
		{
			"videotestsrc ! jpegenc quality=300 ! fakesink",
			`jpegenc0: quality="300": it must be an integer from 0 to 100`,
		},
		{
			"videotestsrc ! videoflip name=f method=sideways ! fakesink",
			`f: method="sideways": it must be one of none, clockwise`,
		},
		{"videotestsrc ! wavenc ! fakesink", "wavenc0 takes audio/x-raw"},
		{"audiotestsrc ! jpegenc ! fakesink", "could not link audiotestsrc0 to jpegenc0"},
		{"videotestsrc ! audiotestsrc ! fakesink", "could not link"},
		{"jpegenc ! fakesink", "nothing feeds jpegenc0"},
		{"videotestsrc ! jpegenc name=a ! fakesink gst:videotestsrc name=a ! a.x", `two elements are named "a"`},
	} {
		_, err := pipeline.Parse(c.line)
		if !errors.Is(err, pipeline.ErrInvalid) ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.line, err, c.want)
		}
	}
}

func TestErrorsFromInside(t *testing.T) {
	file := clip(t, 0.2, 0.1)
	for _, c := range []struct{ line, want string }{
		{"videotestsrc ! gst:identity name=bad error-after=3 ! fakesink", "bad: Failed after iterations"},
		{
			"videotestsrc ! jpegenc ! queue ! identity name=bad error-after=3 ! gst:fakesink",
			"bad: Failed after iterations",
		},
		{"gst:videotestsrc ! gst:identity name=bad error-after=3 ! fakesink", "bad: Failed after iterations"},
		{"videotestsrc ! jpegenc ! filesink location=" + file + "/x", "filesink0: Could not open file"},
		{"filesrc location=" + file + "x ! avidemux ! fakesink", "No such file"},
		{"filesrc location=" + file + " ! gst:qtdemux name=d d.video_7 ! fakesink", "d: Delayed linking failed"},
	} {
		err := parse(t, "%s", c.line).Run(t.Context())
		_, named := errors.AsType[*pipeline.Error](err)
		if !named || errors.Is(err, pipeline.ErrInvalid) ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.line, err, c.want)
		}
	}
}
