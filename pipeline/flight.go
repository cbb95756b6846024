package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine"
)

// A GPU would stand idle while the host takes one frame's results and sends it the next. So a fused run on a GPU does
// not wait for a frame. It launches it, and returns for the next, whose upload overlaps the first one's kernels:
//
//	frame 1   upload  kernels  download
//	frame 2           upload   kernels   download
//	frame 3                              upload     kernels
//
// A frame in flight is retained, so its memory is not released before the device is done with it. Frames land in order:
// they get their results and go downstream. One lands as soon as it is ready, so none waits for a later frame to come.
// All land before any event, new file or change by Set.
//
// The flights belong to the run's first node, and its lock guards them.

// mostInFlight keeps the device busy. More would only add to the latency.
const mostInFlight = 2

// A flight is a frame that a fused run has taken, and not yet passed on.
type flight struct {
	at    *slot
	frame *buffers.Buffer
	run   *run // nil for a repeated frame, which only waits for those before it
	done  chan struct{}
}

// mayOverlap reports whether the frames of a trace can be flights.
func (f *fusion) mayOverlap(t *Trace, compiled *engine.Program) bool {
	mustWait := func(n *node) bool { return !slices.Contains(t.overlapping, n) }
	if slices.ContainsFunc(f.members, mustWait) || f.members[0].pipeline.isComposed {
		return false
	}
	return compiled.Summary().IsOnDevice && !f.needsTensors()
}

// launch begins a frame, and leaves it in flight.
func (p *program) launch(at *slot, b *buffers.Buffer, h *Host) (err error) {
	n := h.node
	skipTurn(b)
	f := &flight{at: at, frame: b.Retain(), done: make(chan struct{})}
	defer func() {
		if !slices.Contains(n.flights, f) { // it has failed or panicked
			f.frame.Release()
		}
	}()
	if b.Flags.Has(buffers.Repeated) {
		close(f.done)
		n.flights = append(n.flights, f)
		return nil
	}
	if count, _ := p.divide(f.frame, h); count != 1 {
		return fmt.Errorf("it has called MayOverlap, but divides a frame into %d parts", count)
	}
	f.run, err = p.begin(part{count: 1}, f.frame, nil, h)
	if err != nil {
		return err
	}
	f.run.keepInputs()
	n.flights = append(n.flights, f)
	n.pipeline.threads.Go(func() { n.fly(f) })
	return nil
}

// fly computes a frame, and then lands what is ready, unless the next frame has done that.
func (n *node) fly(f *flight) {
	start := time.Now()
	f.run.compute()
	n.busy.Add(int64(time.Since(start)))
	close(f.done)

	n.mu.Lock()
	defer n.mu.Unlock()
	for len(n.flights) > 0 && n.flights[0].isDone() {
		n.landOldest()
	}
	n.adoptChanges()
}

func (f *flight) isDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// landBefore makes room for a buffer that has come to the node.
func (n *node) landBefore(at *slot, b *buffers.Buffer) {
	left := mostInFlight - 1
	if n.changes.hasAny.Load() || int64(b.FileNumber) != at.fileNumber.Load() {
		left = 0
	}
	if len(n.flights) > left {
		skipTurn(b) // or it would keep a core while it waits
		n.land(left)
	}
}

// land waits for the oldest flights, until only so many are left.
func (n *node) land(left int) {
	for len(n.flights) > left {
		n.landOldest()
	}
}

func (n *node) landOldest() {
	f, h := n.flights[0], n.host.Load()
	<-f.done
	n.flights = slices.Delete(n.flights, 0, 1)
	defer f.frame.Release()
	if n.pipeline.isAborted() || f.at.err.get() != nil {
		return
	}
	defer n.pause(f.frame)
	_ = h.call(f.at.stream, func() error { return f.push(h) }) // an error has failed the stream
}

func (f *flight) push(h *Host) error {
	b := f.frame
	if f.run == nil {
		return f.at.pushRepeated(b, h.output())
	}
	return f.at.pushComputed(b, h.output(), func() (err error) {
		defer processScheduler.countInferred(f.at.stream, b.Frame)
		b.Tensors, err = f.run.end(b, h)
		if err != nil {
			return err
		}
		return h.node.fusion.finish(b)
	})
}
