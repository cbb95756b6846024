package pipelinetest

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A feeder is the source of a trial's inputs.
type feeder struct {
	trial *trial
	turn  chan struct{} // receives when this feeder may push
	next  chan struct{} // the turn of the next feeder
}

func (f *feeder) Rule() pipeline.Rule {
	return pipeline.Rule{Gives: capsOf(f.trial.inputs), Attaches: pipeline.RuleOf(f.trial.elements[0]).Reads}
}

func (f *feeder) Run(ctx context.Context, out pipeline.Output) error {
	for _, input := range f.trial.inputs {
		select {
		case <-f.turn:
		case <-ctx.Done():
			return nil
		}
		if err := f.push(input, out); err != nil {
			return err
		}
		f.next <- struct{}{}
	}
	if f.trial.fed != nil {
		f.trial.fed()
		<-ctx.Done()
	}
	return nil
}

func (f *feeder) push(input *buffers.Buffer, out pipeline.Output) error {
	b := f.trial.copies.newCopy(input)
	defer b.Release()
	if f.trial.sources > 1 {
		b.Source = ""
	}
	err := out.Push(b)
	if err == nil && f.trial.sink.refused.Load() {
		f.trial.swallowed.Store(true)
	}
	return err
}

// A copyTracker makes the copies of the inputs that the elements get, and notes what becomes of them.
type copyTracker struct {
	held     atomic.Int64 // copies that are not yet released
	mostHeld atomic.Int64 // at any one time
	written  atomic.Bool  // the bytes of some copy were changed
}

func (c *copyTracker) newCopy(input *buffers.Buffer) *buffers.Buffer {
	held := c.held.Add(1)
	c.mostHeld.Store(max(c.mostHeld.Load(), held)) // no race, as feeders take turns
	planes := copyPlanes(input)
	var first []byte
	if len(planes) > 0 {
		first = planes[0].Data
	}
	sameBytes := func(a, b buffers.Plane) bool { return bytes.Equal(a.Data, b.Data) }
	memory := allocator.Wrap(first, func() {
		if !slices.EqualFunc(planes, input.Planes, sameBytes) {
			c.written.Store(true)
		}
		c.held.Add(-1)
	})
	b := buffers.New(input.Format, memory, slices.Clone(planes)...)
	b.Inherit(input)
	return b
}

// A collector is the sink of a trial.
type collector struct {
	followsSource bool
	reads         pipeline.Tensors
	refusal       error  // if set, it is returned for every buffer
	enough        func() // if set, it is called once enoughBuffers have come

	got     []*buffers.Buffer
	seen    []*allocator.Memory
	refused atomic.Bool
}

// expect has the collector ask for the tensors that a chain attaches.
func (c *collector) expect(elements []pipeline.Element) {
	c.followsSource = isSource(elements[0])
	for _, e := range elements {
		if rule := pipeline.RuleOf(e); rule.Attaches != 0 || !rule.Gives.IsAny() {
			c.reads = rule.Attaches
		}
	}
}

// Rule has a queue of its own after a source, so that the planner adds none, as that need not be linked in.
func (c *collector) Rule() pipeline.Rule {
	rule := pipeline.Rule{Reads: c.reads, Traits: pipeline.Records}
	if c.followsSource {
		rule.Queue = &pipeline.Queue{MaxBuffers: 1, WhenFull: pipeline.Wait}
	}
	return rule
}

func (c *collector) Consume(b *buffers.Buffer) error {
	if memory := b.Memory(); memory != nil {
		c.seen = append(c.seen, memory)
	}
	if c.refusal != nil {
		c.refused.Store(true)
		return c.refusal
	}
	if b.Flags.Has(buffers.EventsOnly) && c.addToLast(b) {
		return nil
	}
	kept := buffers.New(b.Format, nil, copyPlanes(b)...)
	kept.Inherit(&buffers.Buffer{Meta: b.Meta})
	kept.Stream = nil // it is over by the time that the test sees the copy
	for _, x := range b.Tensors {
		kept.Tensors = append(kept.Tensors, x.Clone())
	}
	c.got = append(c.got, kept)
	if len(c.got) == enoughBuffers && c.enough != nil {
		c.enough()
	}
	return nil
}

// addToLast gives a buffer's events to the last of its source, and reports whether there is one.
func (c *collector) addToLast(b *buffers.Buffer) bool {
	for _, last := range slices.Backward(c.got) {
		if last.Source == b.Source {
			last.Events = append(last.Events, b.Events...)
			return true
		}
	}
	return false
}

type join struct{}

func (*join) Rule() pipeline.Rule { return pipeline.Rule{Traits: pipeline.Joins} }

func (*join) Process(b *buffers.Buffer, out pipeline.Output) error { return out.Push(b) }
