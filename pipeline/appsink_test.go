package pipeline_test

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

func TestLeavingTheLoopEndsThePipeline(t *testing.T) {
	for name, leave := range map[string]func(){"break": func() {}, "panic": func() { panic(errBroken) }} {
		synctest.Test(t, func(t *testing.T) {
			from := &source{formats: frames(1000)}
			var memory *allocator.Memory
			defer func() {
				if panicked := recover() != nil; panicked != (name == "panic") || from.life() != "start close" ||
					memory.Alive() {
					t.Errorf(
						"%s: panicked %v, the source had %q, and the frame is held: %v",
						name,
						panicked,
						from.life(),
						memory.Alive(),
					)
				}
			}()
			for b, err := range build(t, chain{from, &core.Queue{}}).Frames(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				memory = b.Memory()
				leave()
				break
			}
		})
	}
}

// drain ranges over a pipeline, and returns the number of its frames and its error.
func drain(t *testing.T, p *pipeline.Pipeline) (frames int, last error) {
	for b, err := range p.Frames(t.Context()) {
		if last != nil || (b == nil) == (err == nil) {
			t.Errorf("got %v and %v, after %v", b, err, last)
		}
		last = err
		if b != nil {
			frames++
		}
	}
	return frames, last
}

func TestFramesEndWithTheError(t *testing.T) {
	p := build(
		t,
		chain{
			&source{formats: frames(3), script: script{flush: func(output) error { return errBroken }}},
			&core.Queue{},
		},
	)
	if n, err := drain(t, p); n != 3 || !errors.Is(err, errBroken) {
		t.Errorf("got %d frames, and %v", n, err)
	}
	_, err := drain(t, p)
	wantError(t, err, "a pipeline runs only once")

	for line, want := range map[string]string{
		"videotestsrc ! fakesink": "Frames needs one appsink, or one chain that ends without a sink, " +
			"but there are 0",
		"videotestsrc ! appsink videotestsrc":        "but there are 2",
		"filesrc location=missing ! queue ! appsink": "cannot read missing",
	} {
		_, err := drain(t, parse(t, line))
		wantError(t, err, want)
	}

	p = parse(t, "videotestsrc")
	wantError(t, p.Run(t.Context()), "feeds nothing")
	_, err = drain(t, p)
	wantError(t, err, "a pipeline runs only once")
}

func TestSeveralAppSinks(t *testing.T) {
	p := parse(t, "videotestsrc num-buffers=300 ! video/x-raw,width=2,height=2 ! "+
		"tee name=t ! appsink name=all  t. ! appsink name=first")
	var loops sync.WaitGroup
	var all int
	loops.Go(func() {
		for range p.Element("all").(*pipeline.AppSink).Frames() {
			all++
		}
	})
	loops.Go(func() {
		for range p.Element("first").(*pipeline.AppSink).Frames() {
			break
		}
	})
	run(t, p)
	loops.Wait()
	if all != 300 {
		t.Errorf("the loop that stayed got %d frames", all)
	}
}
