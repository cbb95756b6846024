package streams

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/output"
	"github.com/weft/weft/pipeline"
)

// slides is a file of four frames, a second apart.
type slides struct{}

func (*slides) Run(_ context.Context, out pipeline.Output) error {
	for n := range 4 {
		b := greyFrame(n)
		b.PTS = time.Duration(n) * time.Second
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func TestAFileThatIsPacedHoldsNoCameraUp(t *testing.T) {
	for _, sink := range []pipeline.Element{&output.WebSink{View: &output.View{}}, &core.FakeSink{Sync: true}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			var lastSlide atomic.Int64
			stopwatch := &function{func(b *buffers.Buffer, out pipeline.Output) error {
				if b.Source == "file" {
					lastSlide.Store(int64(time.Since(began)))
				}
				return out.Push(b)
			}}
			camera := &core.VideoTestSrc{IsLive: true, NumBuffers: 90}
			p := build(t,
				pipeline.Chain{pipeline.Named("all", &core.Funnel{}), stopwatch, sink},
				pipeline.Chain{pipeline.Named("file", &slides{}), pipeline.Ref("all")},
				pipeline.Chain{pipeline.Named("camera", camera), pipeline.Ref("all")})
			must(t, p.Run(t.Context()))
			equal(t, p.Stats().Sources["camera"].Frames, 90)
			equal(t, p.Stats().Sources["file"].Frames, 4)
			equal(t, time.Duration(lastSlide.Load()), 3*time.Second)
		})
	}
}

// photos is four files of one frame, whose times run on. Two more then start again.
type photos struct{}

func (*photos) Run(_ context.Context, out pipeline.Output) error {
	for n, second := range []time.Duration{0, 1, 2, 3, 0, 0} {
		b := greyFrame(n)
		b.PTS = second * time.Second
		if err := out.Push(b); err != nil {
			return err
		}
		out.EndFile()
	}
	return nil
}

func TestTheClockRunsOnAcrossPhotos(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		must(t, build(t, pipeline.Chain{&photos{}, &core.FakeSink{Sync: true}}).Run(t.Context()))
		equal(t, time.Since(began), 3*time.Second)
	})
}
