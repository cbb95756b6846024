// Package pipelinetest runs elements in real pipelines, for their tests.
//
// [Check] is the contract that every element must keep, and [Run] returns what some elements make of some buffers:
//
//	func TestBlank(t *testing.T) {
//		pipelinetest.Check(t, func() pipeline.Element { return &Blank{} }, frames...)
//		if kept := pipelinetest.Run(t, frames, &Blank{}); len(kept) != 2 {
//			t.Errorf("kept %d frames, want 2", len(kept))
//		}
//	}
//
// Neither changes or releases the inputs, and both may be used in parallel tests.
package pipelinetest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// Run pushes the inputs through a chain of elements until the stream ends, and returns copies of what came out,
// which need no release. A chain that starts with a source takes no inputs, and one that ends in a sink returns
// nothing. Events that come after a source's last buffer are added to it. An error fails the test.
func Run(t testing.TB, inputs []*buffers.Buffer, elements ...pipeline.Element) []*buffers.Buffer {
	t.Helper()
	r := &trial{elements: elements, inputs: inputs, sources: 1}
	if err := r.run(t); err != nil {
		t.Fatal(err)
	}
	return r.sink.got
}

// Check fails the test unless the element keeps the contract of [pipeline.Element]:
//
//   - Its properties are documented, and their defaults are valid.
//   - It gives what its rule says, does not write to bytes that others share, and releases all that it retains.
//   - It ends at the end of the stream, on Stop with nothing lost, and on cancel, and leaves no goroutine.
//   - It returns an error from downstream, and survives a stream with no buffers.
//   - Behind a join, it makes as many buffers for each source as it does for one alone.
//
// newElement must return a new element, ready to run, each time. The inputs are a short stream that the element
// takes; a source needs none, and may be endless or silent.
func Check(t testing.TB, newElement func() pipeline.Element, inputs ...*buffers.Buffer) {
	t.Helper()
	c := checker{t: t, newElement: newElement, inputs: inputs}
	e := newElement()
	if err := checkDeclaration(e, newElement); err != nil {
		t.Errorf("%T: %v", e, err)
		return
	}
	c.isSource = isSource(e)
	if !c.isSource && len(inputs) == 0 {
		t.Errorf("%T: Check needs some inputs for it", e)
		return
	}
	for _, s := range []struct {
		name       string
		check      func() error
		forSources bool
	}{
		// Twice, because threads that a package starts once and keeps are no leak.
		{"to the end of its stream", c.toTheEnd, true},
		{"to the end of a second stream", c.toTheEnd, true},
		{"when stopped", c.stopped, true},
		{"when cancelled", c.cancelled, true},
		{"when what follows fails", c.refused, true},
		{"with no buffers", c.withoutBuffers, false},
		{"with two sources", c.joined, false},
	} {
		if c.isSource && !s.forSources {
			continue
		}
		if err := s.check(); err != nil {
			t.Errorf("%T, %s: %v", e, s.name, err)
			return
		}
		c.warm = true
	}
}

type checker struct {
	t          testing.TB
	newElement func() pipeline.Element
	inputs     []*buffers.Buffer
	isSource   bool
	warm       bool // a trial has run, so any goroutine that the next one leaves is a leak
	gives      int  // buffers, for the whole of the inputs
}

func (c *checker) trial() *trial {
	return &trial{elements: []pipeline.Element{c.newElement()}, inputs: c.inputs, sources: 1}
}

// run runs a trial, and checks what must hold however it ends.
func (c *checker) run(r *trial, expected error) error {
	var err error
	stacks := goroutinesLeftBy(func() { err = r.run(c.t) }, c.warm)
	switch {
	case err != nil && !errors.Is(err, expected):
		return err
	case stacks != "":
		return fmt.Errorf("it left goroutines behind:\n%s", stacks)
	}
	return r.audit()
}

func (c *checker) toTheEnd() error {
	r := c.trial()
	if c.isSource {
		r.interrupt = stop
	}
	if err := c.run(r, nil); err != nil {
		return err
	}
	c.gives = len(r.sink.got)
	return nil
}

func stop(p *pipeline.Pipeline, _ context.CancelFunc) { p.Stop() }

func (c *checker) stopped() error {
	r := c.trial()
	r.interrupt = stop
	if err := c.run(r, nil); err != nil {
		return err
	}
	if !c.isSource && len(r.sink.got) != c.gives {
		const text = "it gave %d buffers, but %d at the end of the stream; Flush must push what it holds"
		return fmt.Errorf(text, len(r.sink.got), c.gives)
	}
	return nil
}

func (c *checker) cancelled() error {
	r := c.trial()
	r.interrupt = func(_ *pipeline.Pipeline, cancel context.CancelFunc) { cancel() }
	return c.run(r, context.Canceled)
}

var errRefused = errors.New("the test refuses every buffer")

func (c *checker) refused() error {
	if c.gives == 0 {
		return nil
	}
	r := c.trial()
	r.sink.refusal = errRefused
	if err := c.run(r, errRefused); err != nil {
		return err
	}
	// What is pushed from another thread may fail just as Process returns.
	_, wakes := r.elements[0].(pipeline.Waker)
	if r.swallowed.Load() && !wakes && pipeline.RuleOf(r.elements[0]).Queue == nil {
		return errors.New("it did not return the error from Push")
	}
	return nil
}

func (c *checker) withoutBuffers() error {
	r := c.trial()
	r.inputs = nil
	return c.run(r, nil)
}

func (c *checker) joined() error {
	r := c.trial()
	r.sources = 2
	if err := c.run(r, nil); err != nil {
		return err
	}
	counts := map[string]int{}
	for _, b := range r.sink.got {
		counts[b.Source]++
	}
	first, second := counts[sourceName(0)], counts[sourceName(1)]
	if first != c.gives || second != c.gives {
		const text = "it gave %d and %d buffers, but %d for one source; " +
			"keep state for each, as the trait PerSource does"
		return fmt.Errorf(text, first, second, c.gives)
	}
	return nil
}
