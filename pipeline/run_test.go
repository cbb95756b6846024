package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func untilStopped(ctx context.Context, _ output) error {
	<-ctx.Done()
	return ctx.Err()
}

func slowSink() *sink {
	return &sink{consume: func(buffer) error {
		time.Sleep(time.Second)
		return nil
	}}
}

func TestStopDrainsAndCancelAborts(t *testing.T) {
	for name, c := range map[string]struct {
		timeout, stop time.Duration
		err           error
		frames        int
		life          string
	}{
		"stop":             {time.Hour, 2500 * time.Millisecond, nil, 10, "start flush close"},
		"cancel":           {2500 * time.Millisecond, time.Hour, context.DeadlineExceeded, 3, "start close"},
		"stop then cancel": {4500 * time.Millisecond, time.Second / 2, context.DeadlineExceeded, 5, "start close"},
		"cancel at once":   {0, time.Hour, context.DeadlineExceeded, 0, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			end := slowSink()
			p := build(t, chain{&source{formats: frames(10), run: untilStopped}, &core.Queue{}, end})
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			defer time.AfterFunc(c.stop, p.Stop).Stop()
			if err := p.Run(ctx); !errors.Is(err, c.err) || len(end.got) != c.frames || end.life() != c.life {
				t.Errorf("%s: %d frames, the calls %q, and the error %v", name, len(end.got), end.life(), err)
			}
			wantError(t, p.Run(ctx), "a pipeline runs only once")
		})
	}
}

func TestFailureDrainsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := &filter{process: func(b buffer, out output) error {
			if b.Frame == 5 {
				time.Sleep(time.Second / 2)
				return errBroken
			}
			return out.Push(b)
		}}
		after, beside := slowSink(), slowSink()
		err := build(
			t,
			chain{
				&source{formats: frames(10), run: untilStopped},
				pipeline.Named("t", &core.Tee{}),
				broken,
				&core.Queue{},
				after,
			},
			chain{pipeline.Ref("t"), beside},
		).Run(t.Context())
		e, ok := errors.AsType[*pipeline.Error](err)
		if !ok || e.Element != "filter0" || !errors.Is(err, errBroken) || errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("got %v", err)
		}
		if len(after.got) != 5 || len(beside.got) != 10 || after.life() != "start flush close" ||
			broken.life() != "start close" {
			t.Errorf(
				"%d frames came after it, with %q, and %d beside; it had %q",
				len(after.got),
				after.life(),
				len(beside.got),
				broken.life(),
			)
		}
	})
}

func TestEveryWayToFail(t *testing.T) {
	fails := func(output) error { return errBroken }
	wakes := func(h *pipeline.Host) error { h.WakeAt(time.Now()); return nil }
	startsFailingThread := func(h *pipeline.Host) error {
		h.Go(func() error { return errBroken })
		return nil
	}
	for name, c := range map[string]struct {
		middle *filter
		ends   bool
		lives  string // of the source, the filter and the sink
	}{
		"Start": {
			&filter{script: script{start: func(*pipeline.Host) error { return errBroken }}},
			false, "start close; start; ",
		},
		"Flush": {
			&filter{script: script{flush: fails}},
			true, "start flush close; start flush close; start flush close",
		},
		"Close": {
			&filter{script: script{close: func() error { return errBroken }}},
			true, "start flush close; start flush close; start flush close",
		},
		"Wake": {
			&filter{script: script{start: wakes}, wake: fails},
			false, "start flush close; start close; start flush close",
		},
		"Go": {
			&filter{script: script{start: startsFailingThread}},
			false, "start flush close; start flush close; start flush close",
		},
	} {
		from, end := &source{run: untilStopped}, &sink{}
		if c.ends {
			from.run = nil
		}
		err := build(t, chain{from, &core.Queue{}, c.middle, end}).Run(t.Context())
		if lives := from.life() + "; " + c.middle.life() + "; " + end.life(); fmt.Sprint(err) != "filter0: it broke" ||
			lives != c.lives {
			t.Errorf("%s: got %v, and the calls %s", name, err, lives)
		}
	}
}

func TestThreadsOfAFailedElementAreToldOfTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flushed := make(chan struct{})
		middle := &filter{script: script{
			start: func(h *pipeline.Host) error { h.Go(func() error { <-flushed; return nil }); return nil },
			flush: func(output) error { close(flushed); return nil },
		}}
		err := build(
			t,
			chain{&source{formats: frames(1)}, middle, &sink{consume: func(buffer) error { return errBroken }}},
		).Run(t.Context())
		wantError(t, err, "sink0: it broke")
	})
}

func TestMisuseOfPushIsAnError(t *testing.T) {
	for want, c := range map[string]chain{
		"source0: it pushed a buffer with no format": {
			&source{run: func(_ context.Context, out output) error { return out.Push(nil) }},
			&sink{},
		},
		"sink0: a sink has no output": {&source{}, &sink{script: script{flush: func(out output) error {
			return out.Push(buffers.FromBytes(out.Wanted().Fixate(buffers.Format{Media: out.Pad()}), nil))
		}}}},
	} {
		wantError(t, build(t, c).Run(t.Context()), want)
	}
}

func TestWake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken []time.Duration
		start, middle, end := time.Now(), &filter{}, &sink{}
		plan := []time.Duration{
			time.Hour,
			3500 * time.Millisecond,
			-1,
			5500 * time.Millisecond,
			5700 * time.Millisecond,
			-1,
			9 * time.Second,
			0,
			-1,
			time.Hour,
		}
		middle.process = func(b buffer, _ output) error {
			if at := plan[b.Frame]; at > 0 {
				middle.host.WakeAt(start.Add(at))
			} else if at == 0 {
				middle.host.WakeAt(time.Time{})
			}
			return nil
		}
		middle.wake = func(out output) error {
			woken = append(woken, time.Since(start))
			return out.Push(buffers.FromBytes(buffers.Format{Media: "a/b"}, nil))
		}
		pace := &filter{process: func(b buffer, out output) error {
			time.Sleep(time.Second)
			return out.Push(b)
		}}
		run(t, build(t, chain{&source{formats: frames(len(plan))}, pace, middle, end}))
		time.Sleep(2 * time.Hour)
		if !slices.Equal(woken, []time.Duration{plan[1], plan[4]}) || end.got[0].Source != "source0" {
			t.Errorf("it was woken at %v", woken)
		}
	})
}

func TestWakeWaitsUntilAllHaveStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		middle := &filter{
			script: script{start: func(h *pipeline.Host) error { h.WakeAt(time.Now()); return nil }},
			wake:   func(out output) error { return out.Push(buffers.FromBytes(buffers.Format{Media: "a/b"}, nil)) },
		}
		slow := &filter{script: script{start: func(*pipeline.Host) error { time.Sleep(time.Second); return nil }}}
		end := &sink{consume: func(buffer) error { return errBroken }}
		wantError(t, build(t, chain{&source{run: untilStopped}, middle, slow, end}).Run(t.Context()), "sink0: it broke")
	})
}

func TestBranchesHaveTheirOwnMetadata(t *testing.T) {
	label := func(text string) *filter {
		return &filter{process: func(b buffer, out output) error {
			if len(b.Detections) == 0 {
				b.Detections = make([]buffers.Detection, 1, 9)
			}
			before, _ := buffers.Attached[string](b)
			buffers.Attach(b, before+text)
			b.Detections[0].Label += text
			b.Detections = append(b.Detections, buffers.Detection{Label: text})
			return out.Push(b)
		}}
	}
	quick := func(f *filter) *filter { f.rule.Traits = pipeline.Quick; return f }
	ends := map[string]*sink{"a": {}, "b": {}, "c": {}}
	run(t, build(t,
		chain{&source{formats: frames(50)}, label("-"), pipeline.Named("t", &core.Tee{}), quick(label("a")), ends["a"]},
		chain{pipeline.Ref("t"), label("b"), ends["b"]},
		chain{pipeline.Ref("t"), label("c"), ends["c"]},
	))
	for text, end := range ends {
		for _, b := range end.got {
			note, _ := buffers.Attached[string](&b)
			if len(end.got) != 50 || note != "-"+text || b.Detections[0].Label != note ||
				b.Detections[2].Label != text {
				t.Fatalf("branch %s got %q and %v", text, note, b.Detections)
			}
		}
	}
}

// A counter numbers buffers, from First, and reports its total when it is flushed.
type counter struct {
	First  int
	totals *[]int
}

func (*counter) Rule() rule { return rule{Traits: pipeline.PerSource} }

func (c *counter) Process(b buffer, out output) error {
	b.Value, c.First = c.First, c.First+1
	return out.Push(b)
}

func (c *counter) Flush(out output) error {
	*c.totals = append(*c.totals, c.First)
	b := buffers.FromBytes(buffers.Format{Media: "a/b"}, nil)
	b.Value = c.First
	return out.Push(b)
}

func TestPerSource(t *testing.T) {
	var totals []int
	end := &sink{}
	run(t, build(
		t,
		chain{
			&source{formats: frames(30)},
			pipeline.Named("f", &core.Funnel{}),
			&counter{First: 100, totals: &totals},
			end,
		},
		chain{&source{formats: frames(40)}, pipeline.Ref("f")},
		chain{&source{}, pipeline.Ref("f")},
	))
	next := map[string]int{"source0": 100, "source1": 100}
	for _, b := range end.got {
		if b.Value != next[b.Source] {
			t.Fatalf("%s got %v, want %d", b.Source, b.Value, next[b.Source])
		}
		next[b.Source]++
	}
	slices.Sort(totals)
	if !slices.Equal(totals, []int{130, 140}) {
		t.Errorf("the copies ended at %v", totals)
	}
}

func TestClocked(t *testing.T) {
	for name, c := range map[string]struct {
		media            string
		stamps, wantedAt []time.Duration // in seconds
		newFileAt        int
	}{
		"raw frames by PTS":   {buffers.RawVideo, []time.Duration{100, 101, 104}, []time.Duration{0, 1, 4}, 0},
		"coded frames by DTS": {"video/x-h264", []time.Duration{-1, 0, 2}, []time.Duration{0, 1, 3}, 0},
		"a restart":           {"a/b", []time.Duration{50, 52, 0, 1}, []time.Duration{0, 2, 2, 3}, 0},
		"a leap":              {"a/b", []time.Duration{0, 9000, 9001}, []time.Duration{0, 0, 1}, 0},
		"a new file":          {"a/b", []time.Duration{0, 1, 0, 1}, []time.Duration{0, 1, 1, 2}, 2},
		"stopped":             {"a/b", []time.Duration{0, 20, 40, 60}, []time.Duration{0, 20, 30, 30}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			from := &source{run: func(_ context.Context, out output) (err error) {
				for i, stamp := range c.stamps {
					b := buffers.FromBytes(buffers.Format{Media: c.media}, nil)
					b.File, b.DTS = fmt.Sprint(i >= c.newFileAt), stamp*time.Second
					if c.media == buffers.RawVideo {
						b.PTS, b.DTS = b.DTS, 0
					}
					err = errors.Join(err, out.Push(b))
				}
				return err
			}}
			var got []time.Duration
			start := time.Now()
			p := build(t, chain{from, &sink{script: ruled(rule{Traits: pipeline.Clocked}), consume: func(buffer) error {
				got = append(got, time.Since(start)/time.Second)
				return nil
			}}})
			defer time.AfterFunc(30*time.Second, p.Stop).Stop()
			run(t, p)
			if !slices.Equal(got, c.wantedAt) {
				t.Errorf("%s: came at %d, want %d", name, got, c.wantedAt)
			}
		})
	}
}

func TestAThousandStartsAndStops(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for i := range 1000 {
		const line = "videotestsrc is-live=%v ! video/x-raw,width=8,height=8 ! " +
			"tee name=t ! fakesink sync=true  t. ! video/x-raw,width=4"
		p := parse(t, fmt.Sprintf(line, i%2 == 0))
		ctx, cancel := context.WithCancel(t.Context())
		var last error
		for _, last = range p.Frames(ctx) {
			[]func(){p.Stop, cancel, func() {}}[i%3]()
			if i%3 == 2 {
				break
			}
		}
		cancel()
		if errors.Is(last, context.Canceled) != (i%3 == 1) || last != nil && i%3 != 1 {
			t.Fatalf("run %d ended with %v", i, last)
		}
	}
}
