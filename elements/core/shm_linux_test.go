package core_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
	"github.com/weft/weft/pipeline/pipelinetest"
)

// background runs a line until the test ends, or the function that it returns has waited for it.
func background(t *testing.T, line string) (wait func() pipeline.Stats) {
	p := parse(t, line)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := p.Run(ctx); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { cancel(); running.Wait() })
	return func() pipeline.Stats { running.Wait(); return p.Stats() }
}

func TestShmContract(t *testing.T) {
	inFolder(t)
	pipelinetest.Check(
		t,
		like(core.ShmSink{SocketPath: "alone", WaitForConnection: new(false)}),
		frames(50, perSecond(30))...)
	background(t, "videotestsrc is-live=true ! video/x-raw,framerate=200/1 ! shmsink socket-path=s")
	pipelinetest.Check(t, like(core.ShmSrc{SocketPath: "s"}))
}

func TestShmCopiesForeignFramesOnceAndFollowsTheirFormat(t *testing.T) {
	inFolder(t)
	sent := frames(40, perSecond(30))
	for i, b := range sent {
		b.Format.Width, b.Bytes()[0] = 1+i/10, byte(i)
	}
	wait := background(t, "shmsrc socket-path=first ! shmsink socket-path=second max-wait=1m")
	var got []*buffers.Buffer
	var reading sync.WaitGroup
	reading.Go(func() { got = pipelinetest.Run(t, nil, &core.ShmSrc{SocketPath: "second"}) })
	pipelinetest.Run(t, sent, &core.ShmSink{SocketPath: "first", MaxWait: 1 << 40})
	reading.Wait()
	same := func(a, b *buffers.Buffer) bool {
		return a.Format == b.Format && a.PTS == b.PTS && a.Bytes()[0] == b.Bytes()[0]
	}
	if s := wait(); !slices.EqualFunc(sent, got, same) || s.Copies != 40 {
		t.Errorf("got the frames %v, with %d copies in the relay", numbers(got), s.Copies)
	}
}

// counter numbers the frames that it sees.
type counter struct{ seen int64 }

func (*counter) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.PerSource} }

func (c *counter) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Value = c.seen
	c.seen++
	return out.Push(b)
}

func TestShmKeepsTheWritersSourcesApart(t *testing.T) {
	inFolder(t)
	wait := background(
		t,
		"funnel name=f ! shmsink socket-path=s max-wait=1m  "+
			"videotestsrc num-buffers=30 ! f.  videotestsrc num-buffers=30 ! f.",
	)
	got := pipelinetest.Run(t, nil, &core.ShmSrc{SocketPath: "s"}, &counter{})
	if s := wait(); len(got) != 60 || s.Copies != 0 ||
		slices.ContainsFunc(got, func(b *buffers.Buffer) bool { return b.Value != b.Frame }) {
		t.Errorf("got the frames %v, with %d copies", numbers(got), s.Copies)
	}
}

// A relay passes on a stream with an outage between its two frames, as shmsrc would.
type relay struct{}

func (*relay) Run(_ context.Context, out pipeline.Output) error {
	for _, b := range frames(2, perSecond(30)) {
		b.Source = "door"
		if err := out.Push(b); err != nil {
			return err
		}
		if b.Frame == 0 {
			out.MarkOffline("door")
		}
	}
	return nil
}

// A presenceLog notes whether the stream is online, at each frame and outage.
type presenceLog struct{ heard []string }

func (l *presenceLog) Consume(b *buffers.Buffer) error {
	l.heard = append(l.heard, fmt.Sprint("frame:", b.Stream.Online()))
	return nil
}

func (l *presenceLog) StreamOffline(s buffers.Stream, _ pipeline.Output) error {
	l.heard = append(l.heard, fmt.Sprint("outage:", s.Online()))
	return nil
}

func TestShmPassesAnOutageOn(t *testing.T) {
	inFolder(t)
	log := &presenceLog{}
	var running sync.WaitGroup
	for _, chain := range []pipeline.Chain{
		{&relay{}, &core.ShmSink{SocketPath: "s"}},
		{&core.ShmSrc{SocketPath: "s"}, log},
	} {
		running.Go(func() {
			p, err := pipeline.New(chain)
			if err == nil {
				err = p.Run(t.Context())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if !slices.Equal(log.heard, []string{"frame:true", "outage:false", "frame:true"}) {
		t.Errorf("the reader heard %v", log.heard)
	}
}

func TestShmLosesNothingOfAFileInABranch(t *testing.T) {
	inFolder(t)
	p := parse(t, "funnel name=all open=true ! shmsink socket-path=s max-buffers=1")
	file, err := p.Branch("videotestsrc num-buffers=50 ! all.")
	if err != nil {
		t.Fatal(err)
	}
	wait := runUntilBranchEnds(t, p, file)
	got := pipelinetest.Run(t, nil, &core.ShmSrc{SocketPath: "s"})
	if err := wait(); err != nil || len(got) != 50 {
		t.Errorf("got the frames %v: %v", numbers(got), err)
	}
}

func TestShmSinkRefusesAWholeFile(t *testing.T) {
	inFolder(t, "a.mp4", "bytes")
	wantError(
		t,
		parse(t, "filesrc location=a.mp4 ! application/x-file ! shmsink socket-path=s").Run(t.Context()),
		`put "decodebin" or a demuxer before it`,
	)
}
