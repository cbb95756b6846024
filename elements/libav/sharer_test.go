//go:build cgo

package libav_test

import (
	"slices"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// A tapSink notes the times of raw frames, and of coded ones from the first key frame on.
type tapSink struct{ coded, raw []time.Duration }

func (*tapSink) Rule() pipeline.Rule { return pipeline.Rule{Tap: &pipeline.Tap{}} }

func (s *tapSink) Tap(b *buffers.Buffer) {
	if s.coded != nil || b.Flags.Has(buffers.KeyFrame) {
		s.coded = append(s.coded, b.PTS)
	}
}

func (*tapSink) Untap(buffers.Stream) {}

func (s *tapSink) Consume(b *buffers.Buffer) error {
	s.raw = append(s.raw, b.PTS)
	return nil
}

func TestTappedPacketsAreOnTheClockOfTheFrames(t *testing.T) {
	whole := contents(t, clip(t, "whole.ts", "64x48", 30, withB))
	for _, path := range []string{
		clip(t, "a.mp4", "64x48", 15, withB),
		clip(t, "a.mkv", "64x48", 15, withB),
		clip(t, "a.h264", "64x48", 15, withoutB),
		write(t, "joined.ts", slices.Concat(whole[:3*188], whole[len(whole)/188/2*188:])),
	} {
		var got tapSink
		pipelinetest.Run(t, nil, &core.FileSrc{Location: path}, &libav.DecodeBin{}, &got)
		slices.Sort(got.coded)
		if len(got.raw) == 0 || !slices.Equal(got.coded, got.raw) {
			t.Errorf("%s: packets at %v, frames at %v", path, got.coded, got.raw)
		}
	}
}
