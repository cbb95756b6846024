package pipeline

import (
	"errors"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/panics"
)

// call runs one of the element's methods, for a stream or, if that is nil, for all that the element serves.
// It times the method, turns a panic into an error, and fails whatever an error is about.
// The one exception is a frame that its device turns out not to have decoded, which is only skipped.
// The caller holds the node's lock.
func (h *Host) call(s *stream, method func() error) error {
	n := h.node
	n.gate.enter()
	defer n.gate.leave()
	if s != nil {
		h.latest.Store(s)
	}
	h.serving.Store(s)
	start := time.Now()
	n.resume(start)
	err := n.guard(method)
	n.busy.Add(int64(time.Since(start)))
	h.serving.Store(h.stream.Load())
	if errors.Is(err, buffers.ErrCorruptSurface) {
		h.noteCorrupt(s, err)
		return nil
	}
	if err != nil {
		h.fail(s, err)
	}
	return err
}

// guard runs some of the element's code. Its error, or its panic, comes back as an error that names the element.
func (n *node) guard(code func() error) (err error) {
	defer func() { err = n.blame(err) }()
	defer panics.Recover(&err)
	return code()
}

// A gate lets Pipeline.Set use an element at a moment when none of the element's own code is running.
//
// The node's lock cannot do that. It is held for a whole call, and a call includes Push, which returns only when the
// rest of the chain is done. If that rest is a program's loop, and the loop calls Set, the lock never comes free.
// An element that waits in Push is outside the gate, so Set can go ahead.
type gate struct {
	mu      sync.Mutex
	changed sync.Cond
	inside  int // it is below 0 while a source, or an element's own thread, is in Push
	isHeld  bool
}

func (g *gate) enter() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.isHeld {
		g.changed.Wait()
	}
	g.inside++
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside--
	if g.isHeld {
		g.changed.Broadcast()
	}
}

// hold waits until the element is outside, and keeps it out until release. Only one caller may hold a gate at a time.
func (g *gate) hold() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.changed.L = &g.mu
	g.isHeld = true
	for g.inside > 0 {
		g.changed.Wait()
	}
}

func (g *gate) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isHeld = false
	g.changed.Broadcast()
}
