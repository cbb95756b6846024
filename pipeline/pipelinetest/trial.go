package pipelinetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

// hangTimeout is how long a pipeline may run before it is taken to hang.
var hangTimeout = 2 * time.Minute

// A source under test is interrupted once it has given this many buffers, or has had this long to.
const (
	enoughBuffers = 5
	enoughTime    = 200 * time.Millisecond
)

// A trial is one run of some elements, between feeders and a collector.
type trial struct {
	elements []pipeline.Element
	inputs   []*buffers.Buffer
	sources  int
	// interrupt, if set, is called once every input is pushed, in place of the end of the stream.
	interrupt func(*pipeline.Pipeline, context.CancelFunc)

	sink      collector
	fed       func()
	swallowed atomic.Bool // the collector refused a buffer, and the push that led to it succeeded
	copies    copyTracker
}

func isSource(e pipeline.Element) bool {
	_, ok := e.(pipeline.Source)
	return ok
}

func sourceName(i int) string { return "input" + strconv.Itoa(i) }

func (r *trial) run(t testing.TB) error {
	if len(r.elements) == 0 {
		return errors.New("there are no elements to run")
	}
	p, err := pipeline.New(r.chains()...)
	if err != nil {
		return err
	}
	p.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if r.interrupt != nil {
		r.fed = sync.OnceFunc(func() { r.interrupt(p, cancel) })
		if isSource(r.elements[0]) {
			r.sink.enough = r.fed
			timer := time.AfterFunc(enoughTime, r.fed)
			defer timer.Stop()
		}
	}
	ended := make(chan error, 1)
	go func() { ended <- p.Run(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-time.After(hangTimeout):
		return fmt.Errorf("the pipeline did not end within %v", hangTimeout)
	}
}

func (r *trial) chains() []pipeline.Chain {
	const head = "head"
	main := pipeline.Chain(slices.Clone(r.elements))
	if _, ok := main[len(main)-1].(pipeline.Sink); !ok {
		r.sink.expect(r.elements)
		main = append(main, pipeline.Named("output", &r.sink))
	}
	if isSource(main[0]) {
		return []pipeline.Chain{main}
	}
	feeders := r.feeders()
	if len(feeders) == 1 {
		return []pipeline.Chain{append(pipeline.Chain{feeders[0]}, main...)}
	}
	if pipeline.RuleOf(main[0]).Traits&pipeline.Joins == 0 {
		main = append(pipeline.Chain{&join{}}, main...)
	}
	main[0] = pipeline.Named(head, main[0])
	chains := []pipeline.Chain{main}
	for _, f := range feeders {
		chains = append(chains, pipeline.Chain{f, pipeline.Ref(head)})
	}
	return chains
}

// feeders returns sources that take turns, so that their buffers alternate.
func (r *trial) feeders() (all []pipeline.Element) {
	turns := make([]chan struct{}, r.sources)
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	turns[0] <- struct{}{}
	for i, turn := range turns {
		f := &feeder{trial: r, turn: turn, next: turns[(i+1)%len(turns)]}
		all = append(all, pipeline.Named(sourceName(i), f))
	}
	return all
}

// audit checks what a trial of one element has left behind.
func (r *trial) audit() error {
	rule := pipeline.RuleOf(r.elements[0])
	for _, b := range r.sink.got {
		if err := r.checkOutput(rule, b); err != nil {
			return err
		}
	}
	if r.copies.written.Load() {
		return errors.New("it wrote to the bytes of its input; call MakeWritable first")
	}
	if held := r.copies.held.Load(); held > 0 {
		const text = "it never released %d of the buffers that it retained; Close must release what is left"
		return fmt.Errorf(text, held)
	}
	allowed := rule.Holds + spareBuffers
	if rule.Queue != nil {
		allowed += cmp.Or(rule.Queue.MaxBuffers, len(r.inputs))
	}
	if most := int(r.copies.mostHeld.Load()); most > allowed*r.sources {
		return fmt.Errorf("it held %d buffers at once, but Rule.Holds is %d", most, rule.Holds)
	}
	for _, memory := range r.sink.seen {
		if memory.Alive() {
			return errors.New("it never released a buffer that it made and pushed")
		}
	}
	return nil
}

// spareBuffers is what pools allow for beyond Rule.Holds.
const spareBuffers = 32

func (r *trial) checkOutput(rule pipeline.Rule, b *buffers.Buffer) error {
	allowed := rule.Gives
	if allowed.IsAny() && len(r.inputs) > 0 {
		allowed = capsOf(r.inputs).Without(rule.Changes...).Intersect(rule.Takes)
	}
	if !allowed.Accepts(b.Format) {
		return fmt.Errorf("it gave %v, but by its rule it gives %v", b.Format, allowed)
	}
	if b.Format.Media == buffers.RawVideo && buffers.KnownVideo.Accepts(b.Format) {
		if _, err := rawframe.Picture(b); err != nil {
			return fmt.Errorf("it gave a frame that cannot be read: %w", err)
		}
	}
	return nil
}

// capsOf returns the buffers' formats, or if there are no buffers, every format.
func capsOf(all []*buffers.Buffer) (caps buffers.Caps) {
	for i, b := range all {
		if i == 0 {
			caps = b.Format.Caps()
		} else if b.Format != all[i-1].Format {
			caps = caps.Union(b.Format.Caps())
		}
	}
	return caps
}

func copyPlanes(b *buffers.Buffer) []buffers.Plane {
	planes := slices.Clone(b.Planes)
	for i, plane := range planes {
		planes[i].Data = bytes.Clone(plane.Data)
	}
	return planes
}
