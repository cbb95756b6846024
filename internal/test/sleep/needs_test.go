//go:build cgo

package sleep

import (
	"errors"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/libav"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// brief is long enough to fall asleep in.
var brief = scene{name: "brief.mp4", encoding: h264, frames: 45}

// A reader is a sink that says nothing of itself, and so may read pixels.
type reader struct{}

func (*reader) Consume(*buffers.Buffer) error { return nil }

// A blind sink reads only results.
type blind struct{ reader }

func (*blind) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind} }

func tee() pipeline.Element { return pipeline.Named("t", &core.Tee{}) }

func TestWhatKeepsItAwake(t *testing.T) {
	t.Parallel()
	named := func(e pipeline.Element) pipeline.Element { return pipeline.Named("culprit", e) }
	const blamed = "does not sleep, because culprit needs the pixels"
	for name, c := range map[string]struct {
		line, branch pipeline.Chain
		sink         pipeline.Traits
		noFuse       bool
		says         string
	}{
		"a reader beside the gate": {line: chain(tee(), gated()), branch: chain(named(&reader{})), says: blamed},
		"a reader after the gate":  {line: chain(gated(), tee()), branch: chain(named(&reader{})), says: blamed},
		"an overlay":               {line: chain(gated(), named(&vision.Overlay{})), says: blamed},
		"a model with no gate": {
			line: chain(tee(), gated()), branch: chain(detector(1), &log{}), says: "does not sleep, because preprocess",
		},
		"a gate that does not sleep": {
			line:   chain(tee(), gated()),
			branch: chain(&vision.MotionGate{}, detector(1), &log{}),
			says:   "does not sleep, because preprocess",
		},
		"a gate with no model": {
			line: chain(tee(), gated()), branch: chain(named(&vision.MotionGate{}), &blind{}), says: blamed,
		},
		"a sink that samples":     {line: chain(tee(), gated()), branch: chain(named(&log{})), says: blamed},
		"a need of fresh results": {line: gated(), sink: pipeline.Fresh, says: "does not sleep, because"},
		"no fusion":               {line: gated(), noFuse: true},
		"no sleep=true":           {line: chain(&vision.MotionGate{}, detector(1))},
	} {
		t.Run(name, func(t *testing.T) {
			sink := &log{traits: c.sink}
			chains := []pipeline.Chain{chain(decoded(t, brief), c.line, sink)}
			if c.branch != nil {
				chains = append(chains, chain(pipeline.Ref("t"), c.branch))
			}
			p := build(t, chains...)
			p.NoFuse = c.noFuse
			got := finish(t, p, sink)
			got.wantAwake(t, 0, brief.frames)
			got.wantWatching(t, "")
			wantIn(t, got.plan, c.says)
		})
	}
}

func TestWhatLetsItSleep(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]pipeline.Chain{
		"a queue":          chain(&core.Queue{}, gate(), &core.Queue{}, detector(1)),
		"a conversion":     chain(&vision.VideoConvert{}, gated()),
		"a later one":      chain(gate(), &vision.VideoConvert{}, detector(1)),
		"a second gate":    chain(&vision.MotionGate{}, gated()),
		"a later gate":     chain(gate(), &vision.MotionGate{}, detector(1)),
		"a tracker":        chain(gated(), &vision.Track{}),
		"a later rate":     chain(gate(), rate(5, 1), detector(1)),
		"a gate by itself": chain(gate()),
	} {
		t.Run(name, func(t *testing.T) {
			got := run(t, decoded(t, brief), line)
			got.wantAsleep(t, group+1, brief.frames)
		})
	}
}

func TestALoopOverFramesGetsEveryPicture(t *testing.T) {
	t.Parallel()
	var sink log
	for frame, err := range build(t, chain(decoded(t, brief), gated())).Frames(patiently(t)) {
		must(t, err)
		must(t, sink.Consume(frame))
	}
	sink.results().wantAwake(t, 0, brief.frames)
}

func TestWithNoStreamThatCanSleepItIsAPlainGate(t *testing.T) {
	t.Parallel()
	mpeg4 := quiet.as("quiet-mpeg4.mp4", "-c:v mpeg4 -q:v 3")
	mpeg4.frames = 90
	for name, source := range map[string]func() pipeline.Chain{
		"raw frames":    func() pipeline.Chain { return chain(&core.VideoTestSrc{NumBuffers: 20, Pattern: "black"}) },
		"another codec": func() pipeline.Chain { return decoded(t, mpeg4) },
	} {
		got := run(t, source(), gated())
		want := run(t, source(), &vision.MotionGate{}, detector(1))
		must(t, difference(got.results, want.results))
		got.wantAwake(t, 0, len(want.results))
		got.wantWatching(t, "")
		if got.counted("repeated") != want.counted("repeated") || got.counted("repeated") == 0 {
			t.Errorf("%s: %d were repeated, want %d", name, got.counted("repeated"), want.counted("repeated"))
		}
	}
}

// A picker passes on one frame in so many.
type picker struct{ every, first int64 }

func (*picker) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Blind | pipeline.Relays} }

func (p *picker) NewPick() func(*buffers.Buffer) bool {
	return func(b *buffers.Buffer) bool { return b.Frame%p.every == p.first }
}

func (*picker) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }

// The slow branch has no frame in the short time for which the decoder is awake after a visit, nor at a key frame.
func TestEachGatedBranchGetsItsVisits(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{quiet, noisy, stays} {
		for name, thinning := range map[string]func() pipeline.Chain{
			"every frame": func() pipeline.Chain { return nil },
			"half":        func() pipeline.Chain { return chain(rate(5, 1)) },
		} {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				fast, slow := &log{}, &log{}
				got := finish(t, build(t,
					chain(decoded(t, s), tee(), &core.Queue{}, thinning(), gated(), fast),
					chain(pipeline.Ref("t"), &core.Queue{}, &picker{every: group, first: 3}, gated(), slow),
				), fast)
				last := s.visits[len(s.visits)-1]
				for _, branch := range []results{fast.results(), slow.results()} {
					branch.wantSeen(t, last, 0)
					branch.wantNobody(t, last.to, s.frames)
				}
				if got.counted("undecoded") < s.frames/3 {
					t.Errorf("it counted %+v", got.stats.Elements)
				}
			})
		}
	}
}

func TestEachStreamOfAFunnelSleepsForItself(t *testing.T) {
	t.Parallel()
	ways := map[string]pipeline.Watching{
		quiet.name: pipeline.BySizes, noisy.name: pipeline.ByKeyFrames, busy.name: pipeline.ByPixels,
	}
	scenes := []scene{quiet, noisy, busy}
	alone := map[string]results{}
	for _, s := range scenes {
		alone[s.name] = run(t, decoded(t, s), gated()).results
	}
	for _, sharesDecoder := range []bool{false, true} {
		sink := &log{}
		after := chain(gated(), sink)
		if sharesDecoder {
			after = chain(&libav.DecodeBin{}, after)
		}
		chains := []pipeline.Chain{chain(pipeline.Named("all", &core.Funnel{}), after)}
		for i, s := range scenes {
			var before pipeline.Element = &libav.DecodeBin{}
			if sharesDecoder {
				before = &libav.QTDemux{}
			}
			chains = append(chains, chain(pipeline.Named(sourceName(i), file(t, s)), before, pipeline.Ref("all")))
		}
		got := finish(t, build(t, chains...), sink)
		for i, s := range scenes {
			own, way := got.of(sourceName(i)), got.stats.Sources[sourceName(i)].Watching
			if own.String() != alone[s.name].String() || way != ways[s.name] {
				t.Errorf("%s is watched by %q, and has%v\nwant%v", s.name, way, own, alone[s.name])
			}
		}
	}
}

func TestASourceThatIsAddedLaterSleeps(t *testing.T) {
	t.Parallel()
	sink := &log{}
	p := build(t, chain(pipeline.Named("all", &core.Funnel{Open: true}), gated(), sink))
	ctx := patiently(t)
	ended := make(chan error)
	go func() { ended <- p.Run(ctx) }()
	branch, err := p.Branch("filesrc name=yard location=" + pipeline.Quote(quiet.path(t)) + " ! decodebin ! all.")
	if err == nil {
		err = branch.Run(ctx)
	}
	p.Stop()
	must(t, errors.Join(err, <-ended))
	got := sink.results()
	got.wantAsleep(t, 2*group, shortVisit.from)
	got.wantSeen(t, shortVisit, 4)
	if way := branch.Stats().Sources["yard"].Watching; way != pipeline.BySizes || len(got) != quiet.frames {
		t.Errorf("it is watched by %q, and has%v", way, got)
	}
}

// With a queue in each branch, the rates pick on other threads than the decoder's.
func TestGatedBranchesKeepTheirRates(t *testing.T) {
	t.Parallel()
	for _, s := range []scene{quietB, noisy} {
		lines := []line{everyFrame, outOfPhase, onlyKeys}
		sinks := make([]log, len(lines))
		chains := []pipeline.Chain{chain(decoded(t, s), tee())}
		for i, l := range lines {
			chains = append(chains, chain(pipeline.Ref("t"), &core.Queue{}, l.thinning(), gated(), &sinks[i]))
		}
		finish(t, build(t, chains...), &sinks[0])
		for i, want := range fullDecode(t, file(t, s), lines) {
			if err := difference(sinks[i].results(), want); err != nil {
				t.Errorf("%s, %+v: %v", s.name, lines[i], err)
			}
		}
	}
}

func sourceName(i int) string { return string(rune('a' + i)) }
