//go:build cgo

package gst_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/weft/weft/pipeline"
)

func TestBareDurationsThatCannotBeMeantAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"gst:udpsrc timeout=30 ! fakesink":                       "30ns; write the unit, as in 30s",
		"gst:rtspsrc timeout=30 ! fakesink":                      "microseconds, so this would be 30µs",
		"gst:rtspsrc tcp-timeout=5000 ! fakesink":                "as in 5000ms",
		"videotestsrc ! x264enc ! splitmuxsink max-size-time=60": "as in 60s",
		"videotestsrc ! gst:fakesink max-lateness=soon":          "it must be a gint64",
	} {
		_, err := pipeline.Parse(line)
		if !errors.Is(err, pipeline.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
	parse(t, "gst:rtspsrc timeout=5000000 tcp-timeout=0 latency=30 ! fakesink")
	parse(t, "videotestsrc ! vp8enc deadline=1 ! fakesink")
	parse(t, "videotestsrc ! x264enc ! splitmuxsink max-size-time=60000000000")
	parse(t, "videotestsrc ! gst:fakesink max-lateness=-1 ts-offset=-2s")
}

func TestDurationsMayHaveAUnit(t *testing.T) {
	sound := frames(t, parse(t, "gst:audiotestsrc num-buffers=1 samplesperbuffer=8000 ! "+
		"audio/x-raw,rate=8000 ! audiomixer output-buffer-duration=250ms"))
	if len(sound) != 4 {
		t.Errorf("a second of sound came in %d buffers, want 4", len(sound))
	}
}
