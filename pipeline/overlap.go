package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/engine"
)

// A GPU would stand idle while the host takes one frame's results and sends it the next. So a fused run on a GPU does
// not wait for a frame. It submits it, and returns for the next, whose upload overlaps the first one's kernels:
//
//	frame 1   upload  kernels  download
//	frame 2           upload   kernels   download
//	frame 3                              upload     kernels
//
// A pending frame is retained, so its memory is not released before the device is done with it. Frames are completed
// in order: they get their results and go downstream. Each is completed as soon as it is ready, so none waits for a
// later frame to come, and all are before any event, new file or change by Set.
//
// The pending frames belong to the run's first node, and its lock guards them.

// mostPending keeps the device busy. More would only add to the latency.
const mostPending = 2

// A pendingFrame is one that a fused run has taken, and not yet passed on.
type pendingFrame struct {
	*buffers.Buffer
	at   *slot
	run  *run // nil for a repeated frame, which only waits for those before it
	done chan struct{}

	began, ended time.Time // its run
}

// mayOverlap reports whether the frames of a trace can be left pending.
func (f *fusion) mayOverlap(t *Trace, compiled *engine.Program) bool {
	mustWait := func(n *node) bool { return !slices.Contains(t.overlapping, n) }
	if slices.ContainsFunc(f.members, mustWait) || f.members[0].pipeline.isComposed {
		return false
	}
	return compiled.Summary().IsOnDevice && !f.needsTensors()
}

// submit begins a frame, and leaves it pending.
func (p *program) submit(at *slot, b *buffers.Buffer, h *Host) error {
	n := h.node
	skipTurn(b)
	f := &pendingFrame{Buffer: b.Retain(), at: at, done: make(chan struct{})}
	if b.Flags.Has(buffers.Repeated) {
		close(f.done)
		n.addPending(f)
		return nil
	}
	if err := n.guard(func() error { return f.begin(p, h) }); err != nil {
		f.Release()
		return err
	}
	n.addPending(f)
	n.pipeline.threads.Go(func() {
		f.compute()
		n.completeReady()
	})
	return nil
}

func (f *pendingFrame) begin(p *program, h *Host) (err error) {
	if count, _ := p.divide(f.Buffer, h); count != 1 {
		return fmt.Errorf("it has called MayOverlap, but divides a frame into %d parts", count)
	}
	f.run, err = p.begin(part{count: 1}, f.Buffer, nil, h)
	if err == nil {
		f.run.keepInputs()
	}
	return err
}

func (f *pendingFrame) compute() {
	f.began = time.Now()
	f.run.compute()
	f.ended = time.Now()
	close(f.done)
}

func (f *pendingFrame) isDone() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// addPending also tells the scheduler when the model has no room for more. A live queue then waits to pick its frame,
// which would otherwise grow old at the model's door.
func (n *node) addPending(f *pendingFrame) {
	n.pending = append(n.pending, f)
	if len(n.pending) == mostPending {
		processScheduler.enter(&n.fusion.demand)
	}
}

// completeReady completes the frames that are ready, unless the next frame's arrival already has.
func (n *node) completeReady() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(n.pending) > 0 && n.pending[0].isDone() {
		n.completeOldest()
	}
	n.adoptChanges()
}

// makeRoomFor completes the frames that must go before a buffer that has come to the node.
func (n *node) makeRoomFor(at *slot, b *buffers.Buffer) {
	left := mostPending - 1
	if n.changes.hasAny.Load() || int64(b.FileNumber) != at.fileNumber.Load() {
		left = 0
	}
	if len(n.pending) > left {
		skipTurn(b) // or it would keep a core while it waits
		n.completeAllBut(left)
	}
}

func (n *node) completeAllBut(left int) {
	for len(n.pending) > left {
		n.completeOldest()
	}
}

// completeOldest waits for that frame, and passes it on.
func (n *node) completeOldest() {
	f, h := n.pending[0], n.host.Load()
	<-f.done
	if len(n.pending) == mostPending {
		defer processScheduler.leave(&n.fusion.demand)
	}
	n.pending = slices.Delete(n.pending, 0, 1)
	defer f.Release()
	if f.run != nil {
		n.countDeviceTime(f)
	}
	if n.pipeline.isAborted() || f.at.err.get() != nil {
		return
	}
	_ = h.call(f.at.stream, func() error { return f.push(h) }) // an error has failed the stream
}

// countDeviceTime adds a frame's run to the statistics and the timeline, less what overlapped the run before.
func (n *node) countDeviceTime(f *pendingFrame) {
	began := f.began
	if began.Before(n.deviceBusyUntil) {
		began = n.deviceBusyUntil
	}
	if f.ended.After(began) {
		n.deviceBusyUntil = f.ended
		n.busy.Add(int64(f.ended.Sub(began)))
		n.record(n.deviceLane(), began, f.ended, f.Buffer)
	}
}

func (f *pendingFrame) push(h *Host) error {
	if f.run == nil {
		return f.at.pushRepeated(f.Buffer, h.output())
	}
	return f.at.pushComputed(f.Buffer, h.output(), func() (err error) {
		defer processScheduler.countInferred(f.at.stream, f.Frame)
		f.Tensors, err = f.run.end(f.Buffer, h)
		if err != nil {
			return err
		}
		return h.node.fusion.finish(f.Buffer)
	})
}
