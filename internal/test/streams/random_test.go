package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/core"
	"github.com/weft/weft/elements/vision"
	"github.com/weft/weft/pipeline"
)

// temporaryBranches are the lines of the branches that come and go, and what each one's Run should return.
var temporaryBranches = []struct{ line, failure string }{
	{"camera name=%s ! all.", ""},
	{"camera name=%s frames=7 ! queue ! all.", ""},
	{"camera name=%s ! tee name=t ! all. t. ! fakesink", ""},
	{"videotestsrc name=%s is-live=true ! video/x-raw,width=16,height=16,framerate=200/1 ! all.", ""},
	{"camera name=%s spoils=error ! all.", "a bad frame"},
	{"camera name=%s spoils=panic ! all.", "a worse frame"},
	{"camera name=%s media=video/x-h264 ! all.", "cannot link"},
	{"filesrc name=%s location=/no/such/file ! camera-less ! all.", "unknown element"},
}

// A randomScenario is a pipeline with three steady cameras, to which random things are done.
type randomScenario struct {
	*testing.T
	random   *rand.Rand
	parent   *pipeline.Pipeline
	models   []string
	removers []func() // each ends one temporary branch and checks its result
	added    int      // how many temporary branches have been tried, to name the next
}

func TestSteadyCamerasLoseNothingWhateverElseHappens(t *testing.T) {
	models := []string{meter(t, "a", 8), meter(t, "a", 12)}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &randomScenario{T: t, random: rand.New(rand.NewPCG(seed, 0)), models: models}
			s.run([]int{1, 4}[seed%2], seed%4 >= 2)
		})
	}
}

func (s *randomScenario) run(batchSize int, hasQueue bool) {
	var open, undetected atomic.Int32
	out := &journal{consume: func(b *buffers.Buffer) {
		if strings.HasPrefix(b.Source, "steady") && (len(b.Detections) != 1 || b.Detections[0].Track != 1) {
			undetected.Add(1)
		}
	}}
	chain := pipeline.Chain{openFunnel()}
	if hasQueue {
		chain = append(chain, &core.Queue{MaxSizeBuffers: 3})
	}
	infer := &vision.Infer{Model: s.models[0], BatchSize: batchSize, BatchTimeout: time.Millisecond}
	chain = append(chain, &vision.Preprocess{}, infer, &vision.NMS{}, spoiler(), &vision.Track{}, &census{&open}, out)
	s.parent = build(s.T, chain)
	parent := start(s.Context(), s.parent)

	var steady []*core.AppSrc
	var ends []func() error
	for i := range 3 {
		b := branch(s.T, s.parent, fmt.Sprintf("appsrc name=steady%d ! all.", i))
		steady = append(steady, b.Element(fmt.Sprint("steady", i)).(*core.AppSrc))
		ends = append(ends, start(s.Context(), b))
	}
	const frames = 60
	for n := range frames {
		for _, camera := range steady {
			must(s.T, camera.PushBuffer(s.Context(), greyFrame(n)))
		}
		s.act()
	}
	for _, remove := range s.removers {
		remove()
	}
	for i, camera := range steady {
		camera.End()
		must(s.T, ends[i]())
	}
	s.parent.Stop()
	must(s.T, parent())

	for i := range steady {
		equal(s.T, out.of(fmt.Sprint("steady", i)), whole(frames))
	}
	for name, entries := range out.entries {
		if entries[0] != "start" || slices.Index(entries, "end") != len(entries)-1 {
			s.Errorf("%s had %v", name, entries)
		}
	}
	equal(s.T, undetected.Load(), 0)
	equal(s.T, open.Load(), 0)
}

func (s *randomScenario) act() {
	switch s.random.IntN(6) {
	case 0, 1:
		s.addBranch()
	case 2, 3:
		if len(s.removers) > 0 {
			i := s.random.IntN(len(s.removers))
			s.removers[i]()
			s.removers = slices.Delete(s.removers, i, i+1)
		}
	case 4:
		must(s.T, s.parent.Set("infer0", "model", s.models[s.random.IntN(2)]))
		wantError(s.T, s.parent.Set("nms0", "classes", "nothing"), "no label")
	case 5:
		must(s.T, s.parent.Set("nms0", "threshold", fmt.Sprint(s.random.Float64()/2)))
		must(s.T, s.parent.Set("track0", "min-hits", fmt.Sprint(1+s.random.IntN(3))))
	}
}

func (s *randomScenario) addBranch() {
	spec := temporaryBranches[s.random.IntN(len(temporaryBranches))]
	s.added++
	b, err := s.parent.Branch(fmt.Sprintf(spec.line, fmt.Sprint("temporary", s.added)))
	if err != nil {
		wantError(s.T, err, cmp.Or(spec.failure, "no error"))
		return
	}
	ctx, abort := context.WithCancel(s.Context())
	run, isAborted := start(ctx, b), s.random.IntN(2) == 0
	s.removers = append(s.removers, func() {
		defer abort()
		switch {
		case spec.failure != "":
			wantError(s.T, run(), spec.failure)
			return
		case isAborted:
			abort()
		default:
			b.Stop()
		}
		if err := run(); err != nil && !errors.Is(err, context.Canceled) {
			s.Errorf("%s: %v", spec.line, err)
		}
	})
}
