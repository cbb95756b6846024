package streams

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

func TestABranchLeavesWhileABatchIsDownstream(t *testing.T) {
	out := &journal{}
	infer := &vision.Infer{Model: meter(t, "a", 8), BatchSize: 4, BatchTimeout: time.Hour}
	p := build(t, pipeline.Chain{openFunnel(), &vision.Preprocess{}, infer, &vision.NMS{}, out})
	parent := start(t.Context(), p)
	for _, frames := range []int{6, 1, 4} {
		name := fmt.Sprint("of", frames)
		must(t, branch(t, p, fmt.Sprintf("camera name=%s frames=%d ! all.", name, frames)).Run(t.Context()))
		equal(t, out.of(name), whole(frames))
	}
	p.Stop()
	must(t, parent())
}

func TestAFullLeakyQueueKeepsTheEndOfAStream(t *testing.T) {
	for _, leaky := range []string{"upstream", "downstream"} {
		var open atomic.Int32
		free := make(chan struct{})
		out := &journal{consume: func(*buffers.Buffer) { <-free }}
		p := build(t, pipeline.Chain{openFunnel(), &core.Queue{MaxSizeBuffers: 2, Leaky: leaky}, &census{&open}, out})
		parent := start(t.Context(), p)
		names := []string{"a", "b", "c"}
		for _, name := range names {
			must(t, branch(t, p, "camera frames=20 name="+name+" ! all.").Run(t.Context()))
		}
		close(free)
		for _, name := range names {
			eventually(t, "the end of "+name, func() bool { return strings.HasSuffix(out.of(name), "end") })
		}
		equal(t, open.Load() <= 1, true) // the element itself waits for a stream, if all their frames were dropped
		equal(t, p.Stats().Dropped+p.Stats().Frames, 60)
		p.Stop()
		must(t, parent())
		equal(t, open.Load(), 0)
	}
}

func TestAFileThatJoinsCamerasLosesNothing(t *testing.T) {
	out := &journal{consume: func(*buffers.Buffer) { time.Sleep(20 * time.Millisecond) }}
	p := build(t, pipeline.Chain{openFunnel(), &core.Queue{MaxSizeBuffers: 2}, out})
	parent := start(t.Context(), p)
	must(t, branch(t, p, "camera name=file frames=30 ! all.").Run(t.Context()))
	p.Stop()
	must(t, parent())
	equal(t, out.of("file"), whole(30))
}

func TestABufferThatIsPushedTwiceIsTheSameBothTimes(t *testing.T) {
	twice := &function{func(b *buffers.Buffer, out pipeline.Output) error {
		b.Detections = []buffers.Detection{{Label: "own", Score: 1, Box: buffers.Box{Width: 4, Height: 4}}}
		for range 2 {
			if err := out.Push(b); err != nil {
				return err
			}
			equal(t, fmt.Sprint(len(b.Detections), b.Detections[0].Track), "1 0")
		}
		return nil
	}}
	var counts []int
	out := &journal{consume: func(b *buffers.Buffer) { counts = append(counts, len(b.Detections)) }}
	infer := &vision.Infer{Model: meter(t, "a", 8)}
	chain := pipeline.Chain{&camera{Frames: 1}, twice, &vision.Preprocess{}, infer, &vision.NMS{}, &vision.Track{}, out}
	must(t, build(t, chain).Run(t.Context()))
	equal(t, fmt.Sprint(counts), "[2 2]")
}

func TestADrawnFrameIsNotCopied(t *testing.T) {
	p, err := pipeline.Parse("videotestsrc num-buffers=5 ! videorate ! motiongate ! preprocess ! infer model=" +
		meter(t, "a", 8) + " ! nms ! track ! overlay ! filesink location=" + os.DevNull)
	must(t, err)
	must(t, p.Run(t.Context()))
	equal(t, p.Stats().Frames, 5)
	equal(t, p.Stats().Copies, 0)
}

// playlist plays one file again and again, two frames each time.
type playlist struct{}

func (*playlist) Run(_ context.Context, out pipeline.Output) error {
	for range 3 {
		for n := range 2 {
			b := greyFrame(n)
			b.File = "the same.mp4"
			if err := out.Push(b); err != nil {
				return err
			}
		}
		out.EndFile()
	}
	return nil
}

// A delay holds each buffer until the next, and knows nothing of streams or files.
type delay struct{ held *buffers.Buffer }

func (d *delay) Process(b *buffers.Buffer, out pipeline.Output) error {
	err := d.Flush(out)
	d.held = b.Retain()
	return err
}

func (d *delay) Flush(out pipeline.Output) error {
	if d.held == nil {
		return nil
	}
	defer d.held.Release()
	return out.Push(d.held)
}

func TestEventsKeepTheirPlaceBehindAnElementThatHoldsBuffers(t *testing.T) {
	out := &journal{}
	p := build(t,
		pipeline.Chain{pipeline.Named("all", &core.Funnel{}), &delay{}, &core.Queue{}, out},
		pipeline.Chain{pipeline.Named("list", &playlist{}), pipeline.Ref("all")},
		pipeline.Chain{pipeline.Named("other", &camera{Frames: 3}), pipeline.Ref("all")})
	must(t, p.Run(t.Context()))
	equal(t, out.of("list"), "start 0 1 file 0 1 file 0 1 end")
	equal(t, out.of("other"), whole(3))
}

func TestAStreamThatSplitsAndJoinsStartsAndEndsOnce(t *testing.T) {
	out := &journal{}
	slow := &function{func(b *buffers.Buffer, out pipeline.Output) error {
		time.Sleep(10 * time.Millisecond)
		return out.Push(b)
	}}
	p := build(t,
		pipeline.Chain{pipeline.Named("a", &camera{Frames: 1}), pipeline.Named("t", &core.Tee{}), pipeline.Ref("all")},
		pipeline.Chain{pipeline.Ref("t"), slow, pipeline.Named("all", &core.Funnel{}), out})
	must(t, p.Run(t.Context()))
	equal(t, out.of("a"), "start 0 0 end")
}

func TestRenamedBuffersAreStreamsThatEndWithTheirSource(t *testing.T) {
	out := &journal{}
	halves := &function{func(b *buffers.Buffer, out pipeline.Output) error {
		b.Source += []string{"-even", "-odd"}[b.Frame%2]
		return out.Push(b)
	}}
	p := build(t, pipeline.Chain{openFunnel(), halves, out})
	parent := start(t.Context(), p)
	must(t, branch(t, p, "camera name=a frames=4 ! all.").Run(t.Context()))
	equal(t, out.of("a-even"), "start 0 2 end")
	equal(t, out.of("a-odd"), "start 1 3 end")
	p.Stop()
	must(t, parent())
}

func TestAStreamsStateIsFreedAtItsEnd(t *testing.T) {
	var freed atomic.Bool
	var kept buffers.Meta // as a program may keep it
	keeper := &stateKeeper{onState: func(state *[64]byte, b *buffers.Buffer) {
		kept = b.Meta
		runtime.AddCleanup(state, freed.Store, true)
	}}
	p := build(t, pipeline.Chain{openFunnel(), keeper})
	parent := start(t.Context(), p)
	must(t, branch(t, p, "camera frames=1 ! all.").Run(t.Context()))
	eventually(t, "the state to be collected", func() bool {
		runtime.GC()
		return freed.Load()
	})
	equal(t, kept.Stream.Context().Err(), context.Canceled)
	equal(t, kept.Stream.Err(), nil)
	p.Stop()
	must(t, parent())
}

type stateKeeper struct {
	host    *pipeline.Host
	onState func(*[64]byte, *buffers.Buffer)
}

func (k *stateKeeper) Start(h *pipeline.Host) error {
	k.host = h
	return nil
}

func (k *stateKeeper) Consume(b *buffers.Buffer) error {
	k.onState(pipeline.StateOf[[64]byte](k.host, b), b)
	return nil
}

func TestABufferThatOutlivesItsBranchIsDeliveredAndLeavesNothingOpen(t *testing.T) {
	var open atomic.Int32
	out := &journal{}
	p := build(t, pipeline.Chain{openFunnel(), &delay{}, &census{&open}, out})
	parent := start(t.Context(), p)
	must(t, branch(t, p, "camera name=a frames=2 ! all.").Run(t.Context()))
	must(t, branch(t, p, "camera name=b frames=1 ! all.").Run(t.Context()))
	equal(t, out.of("a"), "start 0 end start 1 end")
	equal(t, open.Load(), 0)
	p.Stop()
	must(t, parent())
}

// A totalSink reads a stream's state in Flush.
type totalSink struct {
	host  *pipeline.Host
	last  *buffers.Buffer
	total int
}

func (s *totalSink) Start(h *pipeline.Host) error {
	s.host = h
	return nil
}

func (s *totalSink) Consume(b *buffers.Buffer) error {
	*pipeline.StateOf[int](s.host, b)++
	s.last = b
	return nil
}

func (s *totalSink) Flush(pipeline.Output) error {
	s.total = *pipeline.StateOf[int](s.host, s.last)
	return nil
}

func TestStateLastsUntilTheFlushOfAnElementThatKnowsNoStreams(t *testing.T) {
	sink := &totalSink{}
	must(t, build(t, pipeline.Chain{&camera{Frames: 5}, sink}).Run(t.Context()))
	equal(t, sink.total, 5)
}

// A tapper asks for coded video, and does nothing with it.
type tapper struct{ _ [64]byte }

func init() { pipeline.Register[tapper]("tapper", "") }

func (*tapper) Rule() pipeline.Rule { return pipeline.Rule{Tap: &pipeline.Tap{}} }

func (*tapper) Tap(*buffers.Buffer) {}

func (*tapper) Untap(buffers.Stream) {}

func (*tapper) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

func TestASteadyCameraKeepsNoDepartedBranchAlive(t *testing.T) {
	p := build(t, pipeline.Chain{openFunnel(), &core.FakeSink{}})
	parent := start(t.Context(), p)
	steady := start(t.Context(), branch(t, p, "camera media=video/x-h264 ! all."))
	tap := func() weak.Pointer[tapper] {
		b := branch(t, p, "camera frames=2000 ! tapper name=tap ! all.")
		must(t, b.Run(t.Context()))
		return weak.Make(b.Element("tap").(*tapper))
	}()
	eventually(t, "the branch to be collected", func() bool {
		runtime.GC()
		return tap.Value() == nil
	})
	p.Stop()
	must(t, errors.Join(steady(), parent()))
}

func TestAFileLeavesCamerasRoomInAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		free := make(chan struct{})
		out := &journal{consume: func(*buffers.Buffer) { <-free }}
		p := build(t, pipeline.Chain{openFunnel(), &core.Queue{}, out})
		parent := start(t.Context(), p)
		file := start(t.Context(), branch(t, p, "camera frames=50 ! all."))
		synctest.Wait()
		equal(t, p.Stats().Elements["queue0"].Buffers, 3) // one is in the sink, one is queued, and one waits
		close(free)
		must(t, file())
		p.Stop()
		must(t, parent())
	})
}
