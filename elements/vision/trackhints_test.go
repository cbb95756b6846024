package vision_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/model/card"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// meterWith returns the model of meter, with other keys in place of its card's threshold.
func meterWith(t *testing.T, keys string) string {
	model := meter(t)
	text, err := os.ReadFile(card.Beside(model))
	if err != nil {
		t.Fatal(err)
	}
	write(t, card.Beside(model), []byte(strings.Replace(string(text), `"threshold": 0`, keys, 1)))
	return model
}

// tracked runs a detector on frames that it gives these scores, in tenths, a second apart. For each it returns the
// track, or "." if nothing is reported.
func tracked(t *testing.T, scores, keys string, after ...pipeline.Element) (tracks string) {
	var frames []*buffers.Buffer
	for i, tenths := range scores {
		b := buffers.FromImage(grey(64, 32, byte(tenths-'0')*25+12))
		b.Frame = int64(i)
		b.PTS = time.Duration(i) * time.Second
		frames = append(frames, b)
	}
	detector := []pipeline.Element{&vision.Preprocess{}, &vision.Infer{Model: meterWith(t, keys)}}
	for _, b := range pipelinetest.Run(t, frames, append(detector, after...)...) {
		if len(b.Detections) == 0 {
			tracks += "."
		}
		for _, d := range b.Detections {
			tracks += fmt.Sprint(d.Track)
		}
	}
	return tracks
}

func TestTrackGetsLowScoresUnasked(t *testing.T) {
	const scores, keys = "3388883333388", `"threshold": 0.5`
	dropsOnce := &tap{func(b *buffers.Buffer) {
		if b.Frame == 12 || b.Frame == 2 {
			b.Detections = nil
		}
	}}
	for name, c := range map[string]struct {
		after pipeline.Chain
		want  string
	}{
		"with no track, they are left out":     {pipeline.Chain{&vision.NMS{}}, "..0000.....00"},
		"those that continue one are reported": {pipeline.Chain{&vision.NMS{}, &vision.Track{}}, "..01111111111"},
		"but not below the user's threshold": {
			pipeline.Chain{&vision.NMS{Threshold: new(0.6)}, &vision.Track{}}, "..0111.....11",
		},
		"nor after an element that chooses too": {
			pipeline.Chain{&vision.NMS{}, dropsOnce, &vision.Track{MinHits: 1}}, "...111.....1.",
		},
	} {
		if got := tracked(t, scores, keys, c.after...); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheCardSaysWhatStartsATrack(t *testing.T) {
	for keys, want := range map[string]string{
		`"threshold": 0.2`:                         "1111111",
		`"threshold": 0.4`:                         "0000011",
		`"threshold": 0.2, "track_threshold": 0.8`: "0000000",
	} {
		if got := tracked(t, "4444777", keys, &vision.NMS{}, &vision.Track{}); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
	if got := tracked(t, "4444", `"threshold": 0.4`, &vision.NMS{}, &vision.Track{Threshold: 0.3}); got != "1111" {
		t.Errorf("the element's own threshold gave %s", got)
	}
}
