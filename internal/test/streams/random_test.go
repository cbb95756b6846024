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

// guests are the lines of the branches that come and go, and what each one's Run should return.
var guests = []struct{ line, failure string }{
	{"camera name=%s ! all.", ""},
	{"camera name=%s frames=7 ! queue ! all.", ""},
	{"camera name=%s ! tee name=t ! all. t. ! fakesink", ""},
	{"videotestsrc name=%s is-live=true ! video/x-raw,width=16,height=16,framerate=200/1 ! all.", ""},
	{"camera name=%s spoils=error ! all.", "a bad frame"},
	{"camera name=%s spoils=panic ! all.", "a worse frame"},
	{"camera name=%s media=video/x-h264 ! all.", "cannot link"},
	{"filesrc name=%s location=/no/such/file ! camera-less ! all.", "unknown element"},
}

// A party is a pipeline with three steady cameras, to which random things are done.
type party struct {
	*testing.T
	random  *rand.Rand
	parent  *pipeline.Pipeline
	models  []string
	present []func() // each makes a guest leave
	guests  int
}

func TestSteadyCamerasLoseNothingWhateverElseHappens(t *testing.T) {
	models := []string{meter(t, "a", 8), meter(t, "a", 12)}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := &party{T: t, random: rand.New(rand.NewPCG(seed, 0)), models: models}
			p.run([]int{1, 4}[seed%2], seed%4 >= 2)
		})
	}
}

func (p *party) run(batchSize int, hasQueue bool) {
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
	infer := &vision.Infer{Model: p.models[0], BatchSize: batchSize, BatchTimeout: time.Millisecond}
	chain = append(chain, &vision.Preprocess{}, infer, &vision.NMS{}, spoiler(), &vision.Track{}, &census{&open}, out)
	p.parent = build(p.T, chain)
	parent := start(p.Context(), p.parent)

	var steady []*core.AppSrc
	var ends []func() error
	for i := range 3 {
		b := branch(p.T, p.parent, fmt.Sprintf("appsrc name=steady%d ! all.", i))
		steady = append(steady, b.Element(fmt.Sprint("steady", i)).(*core.AppSrc))
		ends = append(ends, start(p.Context(), b))
	}
	const frames = 60
	for n := range frames {
		for _, camera := range steady {
			must(p.T, camera.PushBuffer(p.Context(), greyFrame(n)))
		}
		p.act()
	}
	for _, leave := range p.present {
		leave()
	}
	for i, camera := range steady {
		camera.End()
		must(p.T, ends[i]())
	}
	p.parent.Stop()
	must(p.T, parent())

	for i := range steady {
		equal(p.T, out.of(fmt.Sprint("steady", i)), whole(frames))
	}
	for name, entries := range out.entries {
		if entries[0] != "start" || slices.Index(entries, "end") != len(entries)-1 {
			p.Errorf("%s had %v", name, entries)
		}
	}
	equal(p.T, undetected.Load(), 0)
	equal(p.T, open.Load(), 0)
}

func (p *party) act() {
	switch p.random.IntN(6) {
	case 0, 1:
		p.invite()
	case 2, 3:
		if len(p.present) > 0 {
			i := p.random.IntN(len(p.present))
			p.present[i]()
			p.present = slices.Delete(p.present, i, i+1)
		}
	case 4:
		must(p.T, p.parent.Set("infer0", "model", p.models[p.random.IntN(2)]))
		wantError(p.T, p.parent.Set("nms0", "classes", "nothing"), "no label")
	case 5:
		must(p.T, p.parent.Set("nms0", "threshold", fmt.Sprint(p.random.Float64()/2)))
		must(p.T, p.parent.Set("track0", "min-hits", fmt.Sprint(1+p.random.IntN(3))))
	}
}

func (p *party) invite() {
	guest := guests[p.random.IntN(len(guests))]
	p.guests++
	b, err := p.parent.Branch(fmt.Sprintf(guest.line, fmt.Sprint("guest", p.guests)))
	if err != nil {
		wantError(p.T, err, cmp.Or(guest.failure, "no error"))
		return
	}
	ctx, abort := context.WithCancel(p.Context())
	run, isAborted := start(ctx, b), p.random.IntN(2) == 0
	p.present = append(p.present, func() {
		defer abort()
		switch {
		case guest.failure != "":
			wantError(p.T, run(), guest.failure)
			return
		case isAborted:
			abort()
		default:
			b.Stop()
		}
		if err := run(); err != nil && !errors.Is(err, context.Canceled) {
			p.Errorf("%s: %v", guest.line, err)
		}
	})
}
