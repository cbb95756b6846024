package pipeline_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

var (
	periods    = rapid.SampledFrom([]time.Duration{33 * ms, 40 * ms, 100 * ms, 200 * ms, 500 * ms, time.Second})
	queueSizes = rapid.SampledFrom([]int{1, 2, 5, 20, 200})
)

// drawPart draws a part of a time, in percent.
func drawPart(r *rapid.T, of time.Duration, least, most int) time.Duration {
	return of * time.Duration(rapid.IntRange(least, most).Draw(r, "percent")) / 100
}

// drawConsumer gives a function to a model or to a sink.
func drawConsumer(r *rapid.T, consume func(buffer) error) chain {
	if rapid.Bool().Draw(r, "model") {
		return line(inference(consume), &sink{})
	}
	return chain{&sink{consume: consume}}
}

func TestBurstLosesNothingIfTheConsumerIsFasterThanTheStream(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		period := periods.Draw(r, "period")
		burst := int(drawPart(r, 4*time.Second, 50, 100) / period)
		source := &camera{period: period, burst: burst, frames: 3 * burst}
		queue := &core.Queue{MaxSizeBuffers: queueSizes.Draw(r, "size")}
		o := simulate(t, line(source, queue, drawConsumer(r, sleeping(drawPart(r, period, 1, 95)))))
		if o.Dropped > 0 || o.Frames != int64(source.frames) || o.log != "" {
			r.Fatalf("of %d frames, %d came and %d were dropped\n%s", source.frames, o.Frames, o.Dropped, o.log)
		}
	})
}

func TestSlowerConsumerGetsFreshFrames(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		const length = 10 * time.Second
		period := periods.Draw(r, "period")
		each := drawPart(r, period, 120, 600)
		source := &camera{period: period, frames: int(length/period) + 50}
		settled := time.Duration(source.frames) * period / 2
		var oldest time.Duration
		consume := func(b buffer) error {
			if b.PTS > settled {
				oldest = max(oldest, source.age(b))
			}
			time.Sleep(each)
			return nil
		}
		queue := &core.Queue{MaxSizeBuffers: queueSizes.Draw(r, "size")}
		o := simulate(t, line(source, queue, drawConsumer(r, consume)))
		// A slow camera may seem to have caught up between two losses. The last frame waits for the one before.
		if oldest > max(300*ms, 3*period, each) || o.Frames+o.Dropped != int64(source.frames) {
			r.Fatalf("%d frames came, up to %v old, and %d were dropped", o.Frames, oldest, o.Dropped)
		}
	})
}

func TestStreamsOfOneQueueLoseFramesEvenly(t *testing.T) {
	for _, c := range []struct {
		streams, room int
		period, each  time.Duration
		mostRatio     float64
	}{
		{60, 200, 100 * ms, 13 * ms, 1.2},
		{8, 200, 70 * ms, 35 * ms, 1.2},
		{4, 200, 100 * ms, 100 * ms, 1.2},
		{2, 200, 40 * ms, 50 * ms, 1.2},
		{6, 20, 40 * ms, 18600 * time.Microsecond, 1.2},
		{16, 10, 200 * ms, 50 * ms, 1.2},
		{12, 2, 100 * ms, 19900 * time.Microsecond, 2}, // here it matters who sends just as there is room
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			source := &camera{period: c.period, frames: int(12 * time.Second / c.period), streams: c.streams}
			counts := map[string]int{}
			compute := func(b buffer) error {
				if time.Since(source.zero) > 3*time.Second {
					counts[b.Source]++
				}
				time.Sleep(c.each)
				return nil
			}
			simulate(t, line(source, &core.Queue{MaxSizeBuffers: c.room}, inference(compute), &sink{}))
			all := slices.Sorted(maps.Values(counts))
			if len(all) < c.streams || float64(slices.Max(all)) > c.mostRatio*float64(all[0]) {
				t.Errorf("the streams had %v frames", all)
			}
		})
	}
}

func TestFrameForTheModelIsNotReplacedByOneThatItIgnores(t *testing.T) {
	for name, ignore := range map[string]func(buffer){
		"repeated":  func(b buffer) { b.Flags |= buffers.Repeated },
		"no planes": func(b buffer) { b.Flags, b.Planes = buffers.Repeated, nil },
	} {
		for _, size := range []int{1, 4, 200} {
			t.Run(fmt.Sprint(name, " ", size), func(t *testing.T) {
				source := &camera{period: 40 * ms, frames: 500, edit: func(b buffer) {
					if b.Frame%25 != 0 {
						ignore(b)
					}
				}}
				var seen recorder
				queue := &core.Queue{MaxSizeBuffers: size}
				o := simulate(t, line(source, queue, inference(seen.add), &sink{consume: sleeping(310 * ms)}))
				if len(seen.sources) != 20 || o.Dropped == 0 {
					t.Errorf("the model saw %d of 20 frames, and %d were dropped", len(seen.sources), o.Dropped)
				}
			})
		}
	}
}

func TestOverloadLosesNoEvent(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var want, got []int
		every := rapid.Int64Range(1, 9).Draw(r, "every")
		source := &camera{period: 40 * ms, frames: 150, edit: func(b buffer) {
			if b.Frame%every == 0 {
				b.Events = []buffers.Event{{Type: "cross", Track: int(b.Frame)}}
				want = append(want, int(b.Frame))
			}
		}}
		source.burst = rapid.IntRange(0, 150).Draw(r, "burst")
		parts := chain{source, &core.Queue{MaxSizeBuffers: queueSizes.Draw(r, "size")}}
		if rapid.Bool().Draw(r, "coded") {
			source.keyEvery = rapid.SampledFrom([]int{10, 1000}).Draw(r, "group")
			parts = append(parts, &decoder{each: drawPart(r, source.period, 0, 300)})
		}
		end := &sink{}
		simulate(t, line(parts, inference(sleeping(drawPart(r, time.Second, 0, 100))), end))
		for _, b := range end.got {
			for _, e := range b.Events {
				got = append(got, e.Track)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			r.Fatalf("got the events %v\nwant %v", got, want)
		}
	})
}

func TestStopDrainsAStreamUnlessItIsBehind(t *testing.T) {
	for _, c := range []struct {
		name        string
		burst       int
		each, after time.Duration
		isBehind    bool
	}{
		{"in a burst", 100, 30 * ms, time.Second, false},
		{"before its trial has ended", 0, time.Second, 400 * ms, false},
		{"behind", 0, time.Second, 10 * time.Second, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pipeline.UseCores(t, 1)
				p := build(t, line(&camera{period: 40 * ms, burst: c.burst}, inference(sleeping(c.each)), &sink{}))
				start := time.Now()
				time.AfterFunc(c.after, p.Stop)
				dropped := run(t, p).Stats().Dropped
				draining := time.Since(start) - c.after
				if c.isBehind != (dropped > 0) || c.isBehind && draining > 2*c.each {
					t.Errorf("it dropped %d frames, and took %v to drain", dropped, draining)
				}
			})
		})
	}
}

// A stream may come to a join by two inputs. The end of one is not the end of what the other brings.
func TestFrameAfterOneOfTwoEndsIsNotDropped(t *testing.T) {
	const last = 1000
	late := &filter{process: func(buffer, output) error { return nil }}
	late.flush = func(out output) error {
		time.Sleep(10 * ms)
		defer time.Sleep(10 * time.Second)
		return out.Push(greyFrame(last, 2))
	}
	join := &filter{script: ruled(rule{Traits: pipeline.Joins, Queue: &pipeline.Queue{}})}
	end := &sink{}
	simulate(t,
		line(&camera{period: 40 * ms, frames: 80}, pipeline.Named("t", &core.Tee{}), pipeline.Named("j", join),
			inference(sleeping(2*time.Second)), end),
		chain{pipeline.Ref("t"), late, pipeline.Ref("j")},
	)
	if got := end.got[len(end.got)-1].Frame; got != last {
		t.Errorf("the last frame was %d", got)
	}
}
