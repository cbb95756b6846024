package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

const (
	raw   = buffers.RawVideo
	coded = "video/x-h264"
	other = "application/x-rtp"
)

// A camera pushes a buffer of ten bytes for each letter of its script: K is a key frame.
type camera struct {
	media, script string
	every         time.Duration
	file          bool

	heldUp time.Duration
}

func (c *camera) Rule() pipeline.Rule {
	if c.file {
		return pipeline.Rule{}
	}
	return pipeline.Rule{Traits: pipeline.Live}
}

func (c *camera) Run(_ context.Context, out pipeline.Output) error {
	for i, letter := range c.script {
		b := buffers.FromBytes(buffers.Format{Media: c.media}, make([]byte, 10))
		b.Frame = int64(i)
		if letter == 'K' {
			b.Flags = buffers.KeyFrame
		}
		start := time.Now()
		if err := out.Push(b); err != nil {
			return err
		}
		c.heldUp += time.Since(start)
		time.Sleep(c.every)
	}
	return nil
}

// A consumer takes long over its first buffer, and then a fixed time over each.
type consumer struct {
	stall, each time.Duration
	traits      pipeline.Traits

	got    []buffers.Meta
	oldest time.Duration
}

func (c *consumer) Rule() pipeline.Rule { return pipeline.Rule{Traits: c.traits} }

func (c *consumer) Consume(b *buffers.Buffer) error {
	c.got, c.oldest = append(c.got, b.Meta), max(c.oldest, time.Since(b.Arrived))
	time.Sleep(max(c.stall, c.each))
	c.stall = 0
	return nil
}

// String lists the frames, with a star on each discontinuity.
func (c *consumer) String() string {
	var text strings.Builder
	for _, m := range c.got {
		if m.Flags.Has(buffers.Discontinuous) {
			text.WriteString("*")
		}
		fmt.Fprint(&text, m.Frame, " ")
	}
	return strings.TrimSpace(text.String())
}

// simulate runs a pipeline on a fake clock.
func simulate(t *testing.T, chains ...pipeline.Chain) (stats pipeline.Stats) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p, err := pipeline.New(chains...)
		if err == nil {
			err = p.Run(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		stats = p.Stats()
	})
	return stats
}

func TestQueueDrops(t *testing.T) {
	const ms, all = time.Millisecond, "0 1 2 3 4 5 6 7"
	for _, c := range []struct {
		name     string
		camera   camera
		queue    *core.Queue
		consumer consumer
		want     string
	}{
		{
			"a file waits",
			camera{media: raw, file: true},
			&core.Queue{MaxSizeBuffers: 2},
			consumer{each: time.Second},
			all,
		},
		{
			"a recording waits",
			camera{media: raw},
			&core.Queue{MaxSizeBuffers: 2},
			consumer{each: time.Second, traits: pipeline.Records},
			all,
		},
		{
			"leaky=no waits",
			camera{media: raw},
			&core.Queue{MaxSizeBuffers: 2, Leaky: "no"},
			consumer{each: time.Second},
			all,
		},
		{"a burst", camera{media: raw}, &core.Queue{MaxSizeBuffers: 2}, consumer{each: 30 * ms}, all},
		{"a burst of packets", camera{media: other}, &core.Queue{MaxSizeBytes: 1}, consumer{each: 10 * ms}, all},
		{
			"upstream",
			camera{media: raw, file: true, every: 10 * ms},
			&core.Queue{MaxSizeBuffers: 2, Leaky: "upstream"},
			consumer{stall: 55 * ms},
			"0 1 2 *6 7",
		},
		{
			"downstream",
			camera{media: raw, file: true, every: 10 * ms},
			&core.Queue{MaxSizeBuffers: 2, Leaky: "downstream"},
			consumer{stall: 55 * ms},
			"0 *4 5 6 7",
		},
		{
			"full of buffers",
			camera{media: other, every: ms},
			&core.Queue{MaxSizeBuffers: 2},
			consumer{stall: time.Minute},
			"0 *6 7",
		},
		{
			"full of bytes",
			camera{media: other, every: ms},
			&core.Queue{MaxSizeBytes: 35},
			consumer{stall: time.Minute},
			"0 *5 6 7",
		},
		{
			"room for one",
			camera{media: other, every: ms},
			&core.Queue{MaxSizeBytes: 1},
			consumer{stall: time.Minute},
			"0 *7",
		},
		{
			"packets never go stale",
			camera{media: other, every: 100 * ms},
			&core.Queue{},
			consumer{stall: time.Minute},
			all,
		},
		{"frames in time", camera{media: raw, every: 100 * ms}, &core.Queue{}, consumer{stall: 690 * ms}, all},
		{"stale frames", camera{media: raw, every: 100 * ms}, &core.Queue{}, consumer{stall: 750 * ms}, "0 *7"},
		{"the newest frame stays", camera{media: raw, every: ms}, &core.Queue{}, consumer{stall: time.Minute}, "0 *7"},
		{"coded frames in time", camera{media: coded, every: 100 * ms}, &core.Queue{}, consumer{stall: 3300 * ms}, all},
		{
			"to the latest key frame",
			camera{media: coded, script: "K.K.K...", every: 100 * ms},
			&core.Queue{},
			consumer{stall: 3400 * ms},
			"0 *4 5 6 7",
		},
		{
			"not to a key frame yet to come",
			camera{media: coded, script: "K......K", every: time.Second},
			&core.Queue{},
			consumer{stall: 6500 * ms},
			all,
		},
		{
			"full of coded frames",
			camera{media: coded, script: "K.....K.", every: ms},
			&core.Queue{MaxSizeBuffers: 3},
			consumer{stall: 1600 * ms},
			"0 *6 7",
		},
		{
			"key frames never marked",
			camera{media: coded, script: "........", every: ms},
			&core.Queue{MaxSizeBuffers: 2},
			consumer{stall: time.Minute},
			"0 *6 7",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.camera.script == "" {
				c.camera.script = "K......."
			}
			stats := simulate(t, pipeline.Chain{&c.camera, c.queue, &c.consumer})
			if got := c.consumer.String(); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if dropped := stats.Sources["camera0"].Dropped; int(dropped) != len(c.camera.script)-len(c.consumer.got) {
				t.Errorf("counted %d drops", dropped)
			}
		})
	}
}

func TestSlowConsumerStaysCurrentAndDelaysTheSourceOnce(t *testing.T) {
	for _, size := range []int{1, 10, 200} {
		source, sink := &camera{
			media:  raw,
			script: strings.Repeat(".", 600),
			every:  time.Second / 30,
		}, &consumer{
			each: 100 * time.Millisecond,
		}
		simulate(t, pipeline.Chain{source, &core.Queue{MaxSizeBuffers: size}, sink})
		if sink.oldest > 700*time.Millisecond || source.heldUp > 600*time.Millisecond || len(sink.got) < 200 {
			t.Errorf(
				"with room for %d: %d frames, up to %v old, and the source waited %v",
				size,
				len(sink.got),
				sink.oldest,
				source.heldUp,
			)
		}
	}
}

// mingle gives alternate buffers to two sources, as a funnel would, but on one thread and so on the fake clock.
type mingle struct{}

func (*mingle) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Quick} }

func (*mingle) Process(b *buffers.Buffer, out pipeline.Output) error {
	b.Source, b.Frame = fmt.Sprint(b.Frame%2), b.Frame/2
	return out.Push(b)
}

func TestQueueKeepsEverySourceDecodable(t *testing.T) {
	milliseconds := rapid.Map(
		rapid.IntRange(0, 300),
		func(n int) time.Duration { return time.Duration(n) * time.Millisecond },
	)
	rapid.Check(t, func(r *rapid.T) {
		source := &camera{
			media:  coded,
			script: "KK" + rapid.StringMatching(`[K.]?\.{0,9}(K\.{0,12}){0,9}`).Draw(r, "script"),
			every:  milliseconds.Draw(r, "every") / 4,
		}
		sink := &consumer{stall: 5 * milliseconds.Draw(r, "stall"), each: milliseconds.Draw(r, "each")}
		stats := simulate(
			t,
			pipeline.Chain{source, &mingle{}, &core.Queue{MaxSizeBuffers: rapid.IntRange(1, 30).Draw(r, "size")}, sink},
		)
		next := map[string]int64{}
		for _, m := range sink.got {
			gap := m.Frame != next[m.Source]
			if m.Frame < next[m.Source] || gap != m.Flags.Has(buffers.Discontinuous) ||
				gap && !m.Flags.Has(buffers.KeyFrame) {
				r.Fatalf("frame %d of source %s is out of place in %v", m.Frame, m.Source, sink)
			}
			next[m.Source] = m.Frame + 1
		}
		if len(sink.got)+int(stats.Dropped) != len(source.script) {
			r.Fatalf("%d came and %d were dropped, of %d", len(sink.got), stats.Dropped, len(source.script))
		}
	})
}

func TestStoppedQueueLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &consumer{each: time.Second}
		p, err := pipeline.New(pipeline.Chain{&core.VideoTestSrc{IsLive: true}, sink})
		if err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(150*time.Millisecond, p.Stop)
		if err := p.Run(t.Context()); err != nil || sink.String() != "0 1 2 3 4" {
			t.Errorf("got %v, and the error %v", sink, err)
		}
	})
}

func TestQueueWithNoLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := parse(
			t,
			"videotestsrc num-buffers=400 ! video/x-raw,width=8,height=8 ! queue max-size-buffers=0 max-size-bytes=0",
		)
		for _, err := range p.Frames(t.Context()) {
			synctest.Wait()
			if err != nil || p.Stats().Progress != 1 {
				t.Errorf("the source had to wait, or failed: %v", err)
			}
			break
		}
	})
}
