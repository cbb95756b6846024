package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/pipeline"
)

// These run on the real clock, since turns must wait in them. They assert counts and orders, and no times.

// slowly returns a function for [inference] that takes a millisecond, and tells a recorder.
func slowly(c *recorder) func(buffer) error {
	return func(b buffer) error {
		time.Sleep(ms)
		return c.add(b)
	}
}

// busyCamera has a frame ready whenever its turn comes.
func busyCamera(name string) pipeline.Element { return pipeline.Named(name, &camera{period: ms}) }

func file(name string, frames int) pipeline.Element {
	return pipeline.Named(name, &camera{period: ms, frames: frames, isFile: true})
}

// funnelled leads sources through one funnel into a chain.
func funnelled(rest chain, sources ...pipeline.Element) []chain {
	chains := []chain{line(pipeline.Named("f", &core.Funnel{}), rest)}
	for _, source := range sources {
		chains = append(chains, chain{source, pipeline.Ref("f")})
	}
	return chains
}

// holdCore takes a turn at live inference, and keeps it until free is called.
func holdCore(t *testing.T) (free func()) {
	held, freed := make(chan struct{}), make(chan struct{})
	hold := func(buffer) error {
		close(held)
		<-freed
		return nil
	}
	launch(t, line(&camera{frames: 1}, inference(hold), &sink{}))
	<-held
	return sync.OnceFunc(func() { close(freed) })
}

func untilWaiting(t *testing.T, turns int) {
	t.Helper()
	until(t, fmt.Sprint(turns, " turns wait"), func() bool { return pipeline.TurnsWaiting() == turns })
}

func TestPipelinesShareTheCores(t *testing.T) {
	for _, isFile := range []bool{false, true} {
		t.Run(fmt.Sprint("files ", isFile), func(t *testing.T) {
			const cores = 2
			pipeline.UseCores(t, cores)
			var inside atomic.Int32
			compute := func(buffer) error {
				now := inside.Add(1)
				defer inside.Add(-1)
				time.Sleep(ms)
				if now > cores {
					return fmt.Errorf("%d models run at once", now)
				}
				return nil
			}
			var all []running
			for range 6 {
				source := &camera{period: ms, frames: 20, isFile: isFile}
				all = append(all, launch(t, line(source, inference(compute), &sink{})))
			}
			for _, p := range all {
				err := p.wait()
				if err != nil || isFile && p.Stats().Frames != 20 {
					t.Errorf("got %d frames, and the error %v", p.Stats().Frames, err)
				}
			}
		})
	}
}

func TestStreamsOfAFunnelAreServedInRotation(t *testing.T) {
	pipeline.UseCores(t, 1)
	free := holdCore(t)
	defer free()
	var seen recorder
	var isOver atomic.Bool
	// A frame is done only when the three other streams are in line, so a busy machine cannot change the order.
	compute := func(b buffer) error {
		for pipeline.TurnsWaiting() < 3 && !isOver.Load() {
			time.Sleep(ms)
		}
		return seen.add(b)
	}
	sources := []pipeline.Element{busyCamera("a"), busyCamera("b"), busyCamera("c"), file("d", 0)}
	p := launch(t, funnelled(line(inference(compute), &sink{}), sources...)...)
	defer isOver.Store(true)
	untilWaiting(t, 4)
	free()
	until(t, "the file has had ten turns", func() bool { return seen.count("d") > 10 })
	isOver.Store(true)
	p.abort()
	_ = p.wait()
	order := seen.sources[:40]
	if !slices.Equal(order, slices.Repeat(order[:4], 10)) {
		t.Errorf("the order was %v", order)
	}
}

// When the core is never free at the moment at which the model is, a file could keep getting to the model first.
func TestFileInAFunnelStarvesNoCameraOnABusyCore(t *testing.T) {
	for _, threads := range []int{1, runtime.GOMAXPROCS(0)} {
		for name, source := range map[string]*camera{"file": {isFile: true}, "marked as a file": {meetsFile: true}} {
			t.Run(fmt.Sprint(name, " ", threads), func(t *testing.T) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
				expectShares(t, source)
			})
		}
	}
}

// expectShares runs a file and two cameras into one model, on a core that other pipelines keep busy.
func expectShares(t *testing.T, file *camera) {
	pipeline.UseCores(t, 1)
	var seen recorder
	for range 3 {
		launch(t, line(busyCamera("other"), inference(slowly(&seen)), &sink{}))
	}
	until(t, "the core is busy", func() bool { return seen.count("other") > 10 })
	rest := line(inference(slowly(&seen)), &sink{})
	p := launch(t, funnelled(rest, busyCamera("a"), busyCamera("b"), pipeline.Named("file", file))...)
	until(t, "all have had results", func() bool {
		return min(seen.count("a"), seen.count("b"), seen.count("file")) >= 20
	})
	if dropped := p.Stats().Sources["file"].Dropped; dropped > 0 {
		t.Errorf("the file lost %d frames", dropped)
	}
}

// A camera's queue reserves no turn past an element that might block, so its frames get theirs at the funnel.
func TestCameraWithNoReservationStarvesNoOther(t *testing.T) {
	pipeline.UseCores(t, 1)
	var seen recorder
	for range 3 {
		launch(t, line(busyCamera("other"), inference(slowly(&seen)), &sink{}))
	}
	own := &filter{process: func(b buffer, out output) error { return out.Push(b) }}
	chains := funnelled(line(inference(slowly(&seen)), &sink{}), busyCamera("a"), busyCamera("b"))
	last := len(chains) - 1
	chains[last] = slices.Insert(chains[last], 1, pipeline.Element(own))
	launch(t, chains...)
	until(t, "both have had results", func() bool { return min(seen.count("a"), seen.count("b")) >= 20 })
}

// A new frame has no reservation, and so waits at the funnel for the one that was made for its original.
func TestFrameThatLosesItsReservationGoesOn(t *testing.T) {
	pipeline.UseCores(t, 1)
	var seen recorder
	remake := func(b buffer, out output) error { return out.Push(greyFrame(int(b.Frame), 2)) }
	quick := &filter{script: ruled(rule{Traits: pipeline.Quick}), process: remake}
	chains := funnelled(line(inference(seen.add), &sink{}), busyCamera("a"))
	last := len(chains) - 1
	chains[last] = slices.Insert(chains[last], 1, pipeline.Element(&core.Queue{}), pipeline.Element(quick))
	launch(t, chains...)
	until(t, "it has had results", func() bool { return seen.count("a") >= 2 })
}

func TestFileFinishesBesideCamerasThatTakeEveryCore(t *testing.T) {
	pipeline.UseCores(t, 1)
	var seen recorder
	for range 3 {
		source := pipeline.Named("camera", &camera{period: ms, keyEvery: 10})
		launch(t, line(source, &decoder{each: ms}, inference(slowly(&seen)), &sink{}))
	}
	until(t, "the cameras have had results", func() bool { return seen.count("camera") > 5 })
	source := pipeline.Named("file", &camera{frames: 5, keyEvery: 10, isFile: true})
	launch(t, line(source, &decoder{each: ms}, inference(slowly(&seen)), &sink{}))
	until(t, "the file has had all its results", func() bool { return seen.count("file") == 5 })
}

func TestBlockedElementHoldsNoCore(t *testing.T) {
	type blocker = func(buffer) error
	quick := func(block blocker) pipeline.Element {
		process := func(b buffer, out output) error { return errors.Join(block(b), out.Push(b)) }
		return &filter{script: ruled(rule{Traits: pipeline.Quick}), process: process}
	}
	for name, rest := range map[string]func(blocker) chain{
		"a sink": func(block blocker) chain { return line(inference(sleeping(0)), &sink{consume: block}) },
		"between two models": func(block blocker) chain {
			return line(inference(sleeping(0)), quick(block), inference(sleeping(0)), &sink{})
		},
		"on the way to the model": func(block blocker) chain {
			return line(&core.Queue{}, quick(block), inference(sleeping(0)), &sink{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			pipeline.UseCores(t, 1)
			var seen recorder
			block := func(b buffer) error {
				_ = seen.add(b)
				<-t.Context().Done()
				return nil
			}
			launch(t, line(busyCamera("blocked"), rest(block)))
			until(t, "it blocks", func() bool { return seen.count("blocked") > 0 })
			launch(t, line(busyCamera("other"), inference(seen.add), &sink{}))
			until(t, "the other has had results", func() bool { return seen.count("other") > 5 })
		})
	}
}

func TestLoopOverFramesHoldsNoCore(t *testing.T) {
	pipeline.UseCores(t, 1)
	for _, err := range build(t, line(busyCamera("looped"), inference(sleeping(0)))).Frames(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		var seen recorder
		launch(t, line(busyCamera("other"), inference(seen.add), &sink{}))
		until(t, "the other has had results", func() bool { return seen.count("other") > 5 })
		break
	}
}

func TestEndingAPipelineLeavesNoTurn(t *testing.T) {
	for want, end := range map[error]func(running){
		nil:              func(p running) { p.Stop() },
		context.Canceled: func(p running) { p.abort() },
	} {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			pipeline.UseCores(t, 1)
			var seen recorder
			rest := line(inference(slowly(&seen)), inference(sleeping(0)), &sink{})
			p := launch(t, funnelled(rest, busyCamera("a"), busyCamera("b"), file("c", 0))...)
			until(t, "all have had results", func() bool {
				return min(seen.count("a"), seen.count("b"), seen.count("c")) > 1
			})
			end(p)
			if err := p.wait(); !errors.Is(err, want) {
				t.Errorf("got the error %v", err)
			}
		})
	}
}

func TestFailingModelFreesItsTurn(t *testing.T) {
	for name, compute := range map[string]func(buffer) error{
		"an error": func(buffer) error { return errBroken },
		"a panic":  func(buffer) error { panic(errBroken) },
	} {
		t.Run(name, func(t *testing.T) {
			pipeline.UseCores(t, 1)
			p := launch(t, funnelled(line(inference(compute), &sink{}), busyCamera("a"), file("b", 0))...)
			wantError(t, p.wait(), errBroken.Error())
			run(t, build(t, line(&camera{frames: 1}, inference(sleeping(0)), &sink{})))
		})
	}
}

func TestCascadeKeepsItsPlace(t *testing.T) {
	pipeline.UseCores(t, 1)
	free := holdCore(t)
	defer free()
	var seen recorder
	// The core goes to the next in line between the two models. That one waits until the second has asked.
	awaitCascade := func(b buffer) error {
		for pipeline.TurnsWaiting() < 3 {
			time.Sleep(ms)
		}
		return seen.add(b)
	}
	var all []running
	for i, rest := range []chain{
		line(inference(seen.add), inference(seen.add)),
		inference(awaitCascade),
		inference(seen.add),
		inference(seen.add),
	} {
		all = append(all, launch(t, line(pipeline.Named(fmt.Sprint("c", i), &camera{frames: 1}), rest, &sink{})))
		untilWaiting(t, i+1)
	}
	free()
	for _, p := range all {
		_ = p.wait()
	}
	if got := fmt.Sprint(seen.sources); got != "[c0 c1 c0 c2 c3]" {
		t.Errorf("the order was %s", got)
	}
}
