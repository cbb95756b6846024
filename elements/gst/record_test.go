//go:build cgo

package gst_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

func TestRecording(t *testing.T) {
	// The sound ends long before the picture, which outlasts every queue of Weft's.
	in := clip(t, 24, 1)
	both := streams(t, in)
	video, _, _ := strings.Cut(both, " ")
	const demux = "filesrc location=IN ! qtdemux name=d d.video_0 ! "
	for name, c := range map[string]struct{ line, want string }{
		"encoded": {
			"filesrc location=IN ! decodebin ! x264enc speed-preset=ultrafast ! " +
				"h264parse ! mp4mux ! filesink location=OUT",
			video,
		},
		"with sound": {
			demux + "decodebin ! x264enc speed-preset=veryfast ! " +
				"mp4mux name=m ! filesink location=OUT d.audio_0 ! queue ! m.",
			both,
		},
		"remuxed":     {demux + "m.video_0 mp4mux name=m ! filesink location=OUT d.audio_0 ! m.", both},
		"byte-stream": {demux + "h264parse ! mp4mux ! filesink location=OUT", video},
		"through a tee": {
			"filesrc location=IN ! gst:qtdemux ! video/x-h264 ! tee ! mp4mux ! filesink location=OUT",
			video,
		},
		"their demuxer": {
			"filesrc location=IN ! gst:qtdemux ! decodebin ! jpegenc ! avimux ! filesink location=OUT",
			"mjpeg,96,64,600",
		},
		"all theirs": {
			"gst:videotestsrc num-buffers=7 ! video/x-raw,width=32,height=16 ! " +
				"jpegenc ! avimux ! filesink location=OUT",
			"mjpeg,32,16,7",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := t.TempDir() + "/out"
			run(t, "%s", strings.NewReplacer("IN", in, "OUT", out).Replace(c.line))
			if got := streams(t, out); got != c.want {
				t.Errorf("the file holds %s, want %s", got, c.want)
			}
		})
	}
}

func TestRotatedClip(t *testing.T) {
	out := t.TempDir() + "/out.avi"
	s := run(
		t,
		"filesrc location=%s ! decodebin ! jpegenc ! avimux ! filesink location=%s",
		testenv.Shared(t, "media/video/odd/sample_rotate_and_reflect.mp4"),
		out,
	)
	if got := streams(t, out); got != "mjpeg,720,1080,30" || s.Copies != 30 {
		t.Errorf("the file holds %s, after %d copies; want 30 upright frames, each copied once", got, s.Copies)
	}
}

// interrupt runs a pipeline, and calls a function once some frames have reached a sink.
func interrupt(ctx context.Context, p *pipeline.Pipeline, frames int64, f func()) error {
	ended := make(chan error, 1)
	go func() { ended <- p.Run(ctx) }()
	for p.Stats().Frames < frames && len(ended) == 0 {
		time.Sleep(time.Millisecond)
	}
	f()
	return <-ended
}

func TestStopFinalises(t *testing.T) {
	for _, source := range []string{"videotestsrc", "gst:videotestsrc is-live=true"} {
		out := t.TempDir() + "/out.mp4"
		p := parse(
			t,
			"%s ! video/x-raw,format=I420,width=64,height=48 ! tee ! x264enc ! mp4mux ! filesink location=%s",
			source,
			out,
		)
		if err := interrupt(t.Context(), p, 3, p.Stop); err != nil {
			t.Fatal(err)
		}
		if got, want := streams(t, out), fmt.Sprint("h264,64,48,", p.Stats().Frames); got != want {
			t.Errorf("%s: the file holds %s, want %s", source, got, want)
		}
	}
}

func TestAbortFreesAWaitingSink(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := parse(t, "videotestsrc ! gst:queue ! gst:fakesink sync=true ts-offset=%d", time.Hour)
	if err := interrupt(ctx, p, 3, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}
