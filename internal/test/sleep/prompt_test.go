//go:build cgo

package sleep

import (
	"testing"

	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

func promptGate() pipeline.Element { return &vision.MotionGate{Sleep: true, Wake: "sizes"} }

func TestWakeSizesSleepsWhereSizesTell(t *testing.T) {
	t.Parallel()
	got := run(t, decoded(t, quiet), promptGate(), detector(1))
	got.wantWatching(t, pipeline.BySizes)
	got.wantAsleep(t, 2*group, shortVisit.from)
	got.wantSeen(t, shortVisit, 4)
}

func TestWakeSizesStaysAwakeWhereTheyDoNot(t *testing.T) {
	t.Parallel()
	for _, source := range []pipeline.Element{file(t, noisy), live(packets(t, noisy))} {
		got := run(t, source, &libav.DecodeBin{}, promptGate(), detector(1))
		got.wantWatching(t, pipeline.ByPixels)
		got.wantAwake(t, group, noisy.frames)
		got.wantSeen(t, shortVisit, 0) // which lies between two key frames
		wantIn(t, got.plan, "tell too little, and nothing else may wake it")
	}
}

// The lights go off at a key frame, unseen by sizes, so those are not relied on for five minutes.
func TestWakeSizesStaysAwakeOnceTheyHaveMissedAChange(t *testing.T) {
	t.Parallel()
	s := scene{name: "missed.mp4", encoding: h264, darkFrom: 3 * group, frames: 7 * group}
	got := run(t, decoded(t, s), promptGate(), detector(1))
	got.wantAsleep(t, 2*group, s.darkFrom)
	got.wantAwake(t, s.darkFrom, s.frames)
	got.wantWatching(t, pipeline.ByPixels)
}

func TestTheStrictestGateWins(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ line, branch pipeline.Chain }{
		"first in a row":   {line: chain(promptGate(), gated())},
		"second in a row":  {line: chain(gate(), promptGate(), detector(1))},
		"on this branch":   {line: chain(tee(), promptGate(), detector(1)), branch: gated()},
		"on a next branch": {line: chain(tee(), gated()), branch: chain(promptGate(), detector(1))},
	} {
		t.Run(name, func(t *testing.T) {
			sink := &log{}
			chains := []pipeline.Chain{chain(decoded(t, noisy), c.line, sink)}
			if c.branch != nil {
				chains = append(chains, chain(pipeline.Ref("t"), c.branch, &log{}))
			}
			got := finish(t, build(t, chains...), sink)
			got.wantWatching(t, pipeline.ByPixels)
			got.wantAwake(t, group, noisy.frames)
		})
	}
}
