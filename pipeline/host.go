package pipeline

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Host is the pipeline, as one element sees it. Each copy of a [PerSource] element has its own.
type Host struct {
	node    *node
	element Element
	ctx     context.Context
	cancel  context.CancelFunc
	pools   pools
	err     firstError  // the element is called no more
	threads atomic.Bool // it has used Go

	stream  atomic.Pointer[stream] // the only one that it serves, if it is PerSource
	serving atomic.Pointer[stream] // the one that its present call is for
	latest  atomic.Pointer[stream] // the last that a call was for

	// The node's lock guards these.
	isFlushed, isClosed bool

	timerMu sync.Mutex
	timer   *time.Timer
	due     time.Time // of the next Wake
}

func (n *node) newHost(e Element) *Host {
	h := &Host{node: n, element: e}
	h.ctx, h.cancel = context.WithCancel(n.pipeline.hosting)
	return h
}

// bind makes the host that of one stream.
func (h *Host) bind(s *stream) {
	h.stream.Store(s)
	h.serving.Store(s)
	h.latest.Store(s)
}

// start calls the element's Start. If that fails, nothing more of the element is called.
func (h *Host) start() error {
	if sink, ok := h.element.(*AppSink); ok { // it has no Start, so that Close ends its loop whatever fails
		sink.aborted = h.Aborted()
	}
	starter, ok := h.element.(Starter)
	if !ok {
		return nil
	}
	err := h.node.guard(func() error { return starter.Start(h) })
	if err != nil {
		h.err.set(err)
		h.free()
	}
	return err
}

// flush calls the element's Flush, once. One that has failed, or in which every stream has, is spared, unless its
// threads wait to hear of the end.
func (h *Host) flush() {
	if h.isFlushed || h.isClosed {
		return
	}
	h.isFlushed = true
	n := h.node
	failed := n.streamsFailed.Load()
	hasFailed := h.err.get() != nil || failed > 0 && failed == n.streamsStarted.Load()
	if !hasFailed || h.threads.Load() {
		h.drain()
	}
}

// drain has the element push what it holds.
func (h *Host) drain() {
	flusher, ok := h.element.(Flusher)
	if ok && !h.node.pipeline.isAborted() {
		_ = h.call(h.stream.Load(), func() error { return flusher.Flush(h.output()) }) // call has reported it
	}
}

// close calls the element's Close, once. An error stops no stream: the element's own are over, and others may need
// the same file or device to the end.
func (h *Host) close() {
	if h.isClosed {
		return
	}
	owner := h.node.pipeline
	if s := h.stream.Load(); s != nil {
		owner = s.owner
	}
	if closer, ok := h.element.(io.Closer); ok {
		if err := h.node.guard(closer.Close); err != nil && !owner.isInterruption(err) {
			owner.reportClosing(err, h.stream.Load())
		}
	}
	h.free()
}

func (h *Host) free() {
	h.isClosed = true
	h.WakeAt(time.Time{})
	h.pools.close()
	h.cancel()
}

// Name returns the element's name.
func (h *Host) Name() string { return h.node.name }

// Log returns the pipeline's logger, with the element's name attached.
func (h *Host) Log() *slog.Logger { return h.node.pipeline.log().With("element", h.node.name) }

// Context returns a context that is done once the element is asked to stop. Buffers still flow while the pipeline
// drains. It has the values of the context that [Pipeline.Run] was given.
func (h *Host) Context() context.Context { return h.ctx }

// withValues is a context that also has the values of another.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// Aborted returns a channel that is closed when the pipeline is cancelled. Whatever blocks must then return.
func (h *Host) Aborted() <-chan struct{} { return h.node.pipeline.aborted }

// Live reports whether a live source feeds the element.
func (h *Host) Live() bool { return h.node.offer.live }

// OnlyLive reports whether every source that feeds the element is live.
func (h *Host) OnlyLive() bool { return !h.node.offer.waits }

// MayRepeat reports whether the element may save work by repeating earlier results: nothing downstream is [Fresh].
func (h *Host) MayRepeat() bool { return !h.node.below.fresh }

// Outputs returns each linked output, for an element that has several.
func (h *Host) Outputs() []Output {
	outputs := make([]Output, len(h.node.outputs))
	for i, l := range h.node.outputs {
		outputs[i] = Output{h, l}
	}
	return outputs
}

func (h *Host) output() Output {
	if len(h.node.outputs) == 0 {
		return Output{host: h}
	}
	return Output{h, h.node.outputs[0]}
}

// Go runs a function on a thread of the element's own. Its error or panic stops the pipeline, or only the stream of
// a [PerSource] element. The function must return by the end of Flush, or once the pipeline is aborted.
func (h *Host) Go(f func() error) {
	h.threads.Store(true)
	h.node.pipeline.threads.Go(func() {
		if err := h.node.guard(f); err != nil {
			h.fail(h.stream.Load(), err)
		}
	})
}

// WakeAt arranges one call to the element's [Waker.Wake], in place of any that was due. The zero time cancels it.
// It may be called from any goroutine.
func (h *Host) WakeAt(t time.Time) {
	h.timerMu.Lock()
	defer h.timerMu.Unlock()
	h.due = t
	switch {
	case t.IsZero() && h.timer != nil:
		h.timer.Stop()
	case t.IsZero():
	case h.timer != nil:
		h.timer.Reset(time.Until(t))
	default:
		h.timer = time.AfterFunc(time.Until(t), h.wake)
	}
}

func (h *Host) wake() {
	n := h.node
	<-n.pipeline.flowing
	n.mu.Lock()
	defer n.mu.Unlock()
	waker, ok := h.element.(Waker)
	isOver := h.isFlushed || h.isClosed || h.err.get() != nil || n.pipeline.isAborted()
	if ok && !isOver && h.takeWake() {
		_ = h.call(h.stream.Load(), func() error { return waker.Wake(h.output()) }) // call has reported it
	}
}

// takeWake reports whether a wake is due. It may have been cancelled or put off while the timer waited for the node.
func (h *Host) takeWake() bool {
	h.timerMu.Lock()
	defer h.timerMu.Unlock()
	if h.due.IsZero() {
		return false
	}
	if early := time.Until(h.due); early > 0 {
		h.timer.Reset(early)
		return false
	}
	h.due = time.Time{}
	return true
}

// Remark tells the plan of work that the element saves, in words for its user. Saying it again adds nothing.
func (h *Host) Remark(text string) { h.node.remark(text) }

// mostRemarks bounds what an element that meets no end of formats can say.
const mostRemarks = 8

func (n *node) remark(text string) {
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	if len(n.remarks) < mostRemarks && !slices.Contains(n.remarks, text) {
		n.remarks = append(n.remarks, text)
	}
}
