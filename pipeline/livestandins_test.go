package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

const ms = time.Millisecond

// A camera gives a frame in each period, with its timestamp. One that has been held up sends what it has missed.
type camera struct {
	period  time.Duration
	frames  int  // 0 is no end
	burst   int  // how many it has to send at once when it starts
	streams int  // above 1, it gives so many, each a little after the one before
	isFile  bool // then it does not wait
	// meetsFile makes it a live source that marks its stream as a file.
	meetsFile bool
	// keyEvery, if set, makes its frames H.264, with so many to a group.
	keyEvery int
	edit     func(buffer)

	zero time.Time // when its timestamps were 0
}

func (c *camera) Rule() rule {
	r := rule{Gives: buffers.KnownVideo, Traits: pipeline.Live}
	if c.isFile {
		r.Traits = 0
	}
	if c.streams > 1 {
		r.Traits |= pipeline.Joins
	}
	if c.keyEvery > 0 {
		r.Gives = caps("video/x-h264")
	}
	return r
}

func (c *camera) Run(ctx context.Context, out output) error {
	c.zero = time.Now().Add(-time.Duration(c.burst) * c.period)
	if c.meetsFile {
		out.MarkAsFile()
	}
	streams := max(c.streams, 1)
	for i := 0; ctx.Err() == nil && (c.frames == 0 || i < c.frames*streams); i++ {
		b := c.frame(i / streams)
		b.PTS = time.Duration(i) * c.period / time.Duration(streams)
		if streams > 1 {
			b.Source = fmt.Sprint(i % streams)
		}
		if c.edit != nil {
			c.edit(b)
		}
		if !c.isFile {
			time.Sleep(time.Until(c.zero.Add(b.PTS)))
		}
		if err := out.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func (c *camera) frame(number int) buffer {
	if c.keyEvery == 0 {
		return greyFrame(number, 2)
	}
	b := buffers.FromBytes(buffers.Format{Media: "video/x-h264"}, []byte{1})
	b.Frame = int64(number)
	if number%c.keyEvery == 0 {
		b.Flags = buffers.KeyFrame
	}
	return b
}

// age is how long ago the camera saw a frame.
func (c *camera) age(b buffer) time.Duration { return time.Since(c.zero.Add(b.PTS)) }

// A decoder takes a fixed time over each frame, in a turn, and notes which it has had.
type decoder struct {
	each time.Duration
	got  []buffers.Meta
	host *pipeline.Host
}

func (*decoder) Rule() rule {
	return rule{Takes: caps("video/x-h264"), Gives: buffers.KnownVideo, Traits: pipeline.Decodes}
}

func (d *decoder) Start(h *pipeline.Host) error {
	d.host = h
	return nil
}

func (d *decoder) Process(b buffer, out output) error {
	d.got = append(d.got, b.Meta)
	d.host.InTurn(b.Stream, func() { time.Sleep(d.each) })
	picture := greyFrame(0, 2)
	picture.Meta = b.Meta
	return out.Push(picture)
}

// inference returns a fused run that calls a function for each frame, within its turn.
func inference(compute func(buffer) error) chain {
	result := &tracer{rule: rule{Reads: pipeline.AnyTensors}, trace: func(t *pipeline.Trace) {
		t.Result(func(b buffer, _ []tensor.Tensor) error { return compute(b) }, t.Tensors[0])
	}}
	return chain{topLeftPixel(), result}
}

// sleeping returns a function for [inference] or a [sink] that takes a fixed time.
func sleeping(each time.Duration) func(buffer) error {
	return func(buffer) error {
		time.Sleep(each)
		return nil
	}
}

// line joins elements and chains into one chain.
func line(parts ...any) (joined chain) {
	for _, part := range parts {
		if several, isChain := part.(chain); isChain {
			joined = append(joined, several...)
		} else {
			joined = append(joined, part)
		}
	}
	return joined
}

// An outcome is what a simulated pipeline has counted and logged.
type outcome struct {
	pipeline.Stats
	log string
}

// simulate runs a pipeline on a fake clock and two cores. No turn may have to wait in it, as the clock would stop.
func simulate(t *testing.T, chains ...chain) (o outcome) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		pipeline.UseCores(t, 2)
		var log strings.Builder
		p := build(t, chains...)
		p.Log = slog.New(slog.NewTextHandler(&log, nil))
		o.Stats = run(t, p).Stats()
		o.log = log.String()
	})
	return o
}

// A recorder lists the sources of the frames that it is told of, from any goroutine.
type recorder struct {
	mu      sync.Mutex
	sources []string
}

func (c *recorder) add(b buffer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sources = append(c.sources, b.Source)
	return nil
}

func (c *recorder) count(source string) (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.sources {
		if s == source {
			count++
		}
	}
	return count
}

// until waits on the real clock, for far longer than a busy machine needs.
func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
		time.Sleep(ms)
	}
}

// A running pipeline is aborted when its test ends, if not before.
type running struct {
	*pipeline.Pipeline
	abort func()
	wait  func() error
}

func launch(t *testing.T, chains ...chain) running {
	t.Helper()
	p := build(t, chains...)
	ctx, abort := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- p.Run(ctx) }()
	r := running{Pipeline: p, abort: abort, wait: sync.OnceValue(func() error { return <-result })}
	t.Cleanup(func() { _ = r.wait() })
	return r
}
