//go:build cgo

package sleep

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/pipeline"
)

func TestAnEmptySceneIsHardlyDecoded(t *testing.T) {
	t.Parallel()
	got := run(t, decoded(t, empty), gated())
	got.wantWatching(t, pipeline.BySizes)
	if len(got.results) != empty.frames || got.counted("undecoded") < empty.frames*9/10 || got.counted("wakes") != 0 {
		t.Errorf("it counted %+v:%v", got.stats.Elements, got.results)
	}
	refreshes := got.between(group, empty.frames).where(func(r result) bool { return !r.isRepeated })
	if len(refreshes) == 0 || len(refreshes) > 5 {
		t.Errorf("the model ran %d times while it slept:%v", len(refreshes), got.results)
	}
}

func TestSizesWakeItForAShortVisit(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{quiet, quietB} {
		got := run(t, decoded(t, s), gated())
		got.wantAsleep(t, 2*group, shortVisit.from)
		got.wantSeen(t, shortVisit, 4)
		got.wantNobody(t, shortVisit.to, longVisit.from)
		got.wantAsleep(t, 5*group, longVisit.from)
		if got.counted("wakes") != len(s.visits) {
			t.Errorf("%s: it woke %d times:%v", s.name, got.counted("wakes"), got.results)
		}
	}
}

// stays has something that is there from one frame to the next, and is gone as suddenly later.
var stays = scene{name: "stays.mp4", encoding: h264, frames: 260, visits: []visit{{from: 46, to: 206, stops: 46}}}

func TestWhatAppearsAtOnceIsNoticed(t *testing.T) {
	t.Parallel()
	for _, l := range []line{everyFrame, outOfPhase, onlyKeys} {
		got := run(t, decoded(t, stays), l.thinning(), gated())
		got.wantSeen(t, stays.visits[0], 0)
		got.wantAsleep(t, 161, 200)
		got.wantNobody(t, stays.visits[0].to, stays.frames)
	}
}

func TestTheLightsGoingOffAreNoticed(t *testing.T) {
	t.Parallel()
	const darkFrom = 87
	for _, c := range []struct {
		name, options string
		noticed       int
	}{
		{"dark.mp4", " -weightp 0", darkFrom},
		{"dark-key.mp4", " -force_key_frames 8.7", darkFrom}, // as an encoder that looks for cuts has it
		{"dark-weighted.mp4", "", 5 * group},                 // weighted prediction dims a frame in a few bytes
	} {
		dark := scene{name: c.name, encoding: h264 + c.options, frames: 141, darkFrom: darkFrom}
		got := run(t, decoded(t, dark), gated())
		got.wantAsleep(t, 2*group, darkFrom)
		if got.results[c.noticed].isRepeated {
			t.Errorf("%s: the model did not run on frame %d:%v", c.name, c.noticed, got.results)
		}
		got.wantAsleep(t, 110, 127)
	}
}

func TestWhatDoesNotKeepItAwake(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{
		{name: "clock.mp4", clock: true}, // it passes a full minute
		{name: "grain.mp4", noise: 6},
		{name: "drift.mp4", drifts: true},
		{name: "nuisances.mp4", clock: true, noise: 6, drifts: true, encoding: constantRate},
	} {
		t.Run(s.name, func(t *testing.T) {
			s.encoding, s.frames = h264+s.encoding, 15*group+1
			got := run(t, decoded(t, s), gated())
			got.wantAsleep(t, 2*group, s.frames)
		})
	}
}

func TestAVisitThatSpansAKeyFrameGetsAllItsPictures(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{noisy, noisyOpen} {
		for _, source := range []pipeline.Element{file(t, s), live(packets(t, s))} {
			got := run(t, source, &libav.DecodeBin{}, gated())
			got.wantWatching(t, pipeline.ByKeyFrames)
			got.wantAsleep(t, 4*group, 6*group)
			got.wantAwake(t, 6*group+1, longVisit.to)
			got.wantSeen(t, longVisit, 0)
			got.wantNobody(t, 4*group, longVisit.from)
			got.wantNobody(t, longVisit.to, s.frames)
		}
	}
}

// inTheTail is how many frames of the noisy scene end with a visit that no key frame has shown.
const inTheTail = 138

// No frame is wanted in the group before the key frame at 140, and by the next key frame the visitor has gone.
func TestAKeyFrameIsComparedThoughNoFrameWaitsForIt(t *testing.T) {
	t.Parallel()
	got := run(t, decoded(t, noisy), gate(), detector(29))
	if seen := got.between(145, 146); seen.sightings() != 1 {
		t.Errorf("the visitor was missed:%v", got.results)
	}
}

func TestTheTailOfAStreamIsDecoded(t *testing.T) {
	t.Parallel()
	cut := noisy.as("noisy-cut.mp4", noisy.encoding)
	cut.frames = inTheTail
	for _, source := range []pipeline.Element{file(t, cut), live(packets(t, cut))} {
		got := run(t, source, &libav.DecodeBin{}, gated())
		got.wantAsleep(t, 4*group, 6*group)
		got.wantAwake(t, 6*group+1, inTheTail)
		got.wantSeen(t, longVisit, 0)
	}
}

func TestTheTailIsDecodedBeforeAStreamGoesOffline(t *testing.T) {
	t.Parallel()
	for _, decoder := range []pipeline.Element{&libav.DecodeBin{}, &libav.AVDecH264{}} {
		t.Run("", func(t *testing.T) {
			t.Parallel() // as each waits for seconds
			var before results
			var isOffline atomic.Bool
			sink := &log{}
			sink.offline = func() {
				before = sink.results()
				isOffline.Store(true)
			}
			camera := live(packets(t, noisy))
			camera.pushed = func(ctx context.Context, count int) {
				if count == inTheTail {
					await(ctx, isOffline.Load)
				}
			}
			got := finish(t, build(t, chain(camera, decoder, gated(), sink)), sink)
			if len(before) != inTheTail || len(got.results) != noisy.frames {
				t.Fatalf("%d results came before the outage:%v", len(before), got.results)
			}
			got.wantSeen(t, longVisit, 0)
			got.wantAsleep(t, 180, 200)
		})
	}
}

func TestItDoesNotWaitForRareKeyFrames(t *testing.T) {
	t.Parallel()
	rare := noisy.as("noisy-rare.mp4", noisy.encoding)
	rare.group = 60
	got := run(t, decoded(t, rare), gated())
	got.wantWatching(t, pipeline.ByPixels)
	got.wantAwake(t, frameRate, rare.frames)
	wantIn(t, got.plan, "key frames are over 5s apart")
}

// wantNoneHeld runs a camera that stays connected after its last packet. All its results must come meanwhile.
func wantNoneHeld(t *testing.T, coded []*buffers.Buffer) outcome {
	t.Helper()
	sink := &log{}
	sink.offline = func() { t.Errorf("results were held back after these:%v", sink.results()) }
	camera := live(coded)
	camera.pushed = func(ctx context.Context, count int) {
		if count == len(coded) {
			await(ctx, func() bool { return len(sink.results()) == len(coded) })
		}
	}
	return finish(t, build(t, chain(camera, &libav.DecodeBin{}, gated(), sink)), sink)
}

// A smart codec's key frames stop coming while the scene is still.
func TestResultsGoOnWhenKeyFramesStop(t *testing.T) {
	t.Parallel()
	const keys = " -force_key_frames 2,4,6"
	s := scene{name: "keys-stop.mp4", encoding: noisy.encoding + keys, noise: 6, frames: 130, group: 999}
	got := wantNoneHeld(t, packets(t, s))
	got.wantAsleep(t, 2*group, 3*group)
	got.wantAwake(t, 3*group+1, s.frames)
	got.wantWatching(t, pipeline.ByPixels)
}

// The lights go off at a key frame, unseen by sizes, so key frames are compared for five minutes. That time runs
// out while some frames wait for a key frame, which does not come.
func TestResultsGoOnWhenSizesAreTrustedAgain(t *testing.T) {
	t.Parallel()
	const keys = " -force_key_frames 2,4,6,8,10"
	s := scene{name: "trusted-again.mp4", encoding: h264 + keys, darkFrom: 40, frames: 180, group: 999}
	got := wantNoneHeld(t, shifted(packets(t, s), 3*group, 291*time.Second)) // so it runs out at frame 130
	got.wantAwake(t, 5*group+1, 150)
	got.wantAsleep(t, 170, s.frames)
	got.wantWatching(t, pipeline.BySizes)
}
