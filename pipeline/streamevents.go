package pipeline

import (
	"slices"

	"github.com/weft/weft/buffers"
)

// Between its buffers, a link carries events: the start of a stream, each time that it goes offline, its end, and last
// of all the end of the link. They keep their order among the buffers, no queue drops one, and they flow even when the
// pipeline is aborted.
// So every node sees the end of every stream that it saw start, and frees its slot in one place, endStream.
//
// A new file is the one event that travels on the buffers themselves, as Meta.FileNumber. That keeps it in its place
// behind an element that holds buffers back, as an encoder does. Each node turns it into a call: see followFile.

// A streamEvent is what a link carries beside buffers.
type streamEvent struct {
	kind   eventKind
	stream *stream // nil for inputEnd
}

type eventKind uint8

const (
	streamStart eventKind = iota
	streamOffline
	streamEnd
	inputEnd
)

// forward sends an event on each of the node's outputs.
func (n *node) forward(e streamEvent) {
	for _, l := range n.outputs {
		if e.kind == streamOffline {
			l.flushEvents(e.stream)
		}
		if e.kind == streamEnd {
			l.flushEvents(e.stream)
			e.stream.endsUnseen.Add(1)
		}
		next := l.target()
		if e.kind != inputEnd || next.pipeline == n.pipeline { // a branch's end is not its parent's
			next.receiveEvent(e)
		}
	}
}

func (n *node) receiveEvent(e streamEvent) {
	if n.queue != nil {
		n.queue.addEvent(e)
		return
	}
	n.handleEvent(e)
}

func (n *node) handleEvent(e streamEvent) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.completeAllBut(0)
	n.adoptChanges()
	switch e.kind {
	case streamStart:
		n.startStream(e.stream.slotAt(n))
	case streamOffline:
		n.goOffline(e.stream.slotAt(n))
	case streamEnd:
		n.countEnd(e.stream.slotAt(n))
	case inputEnd:
		n.inputsEnded++
		if !n.expectsMoreInput() {
			n.finish()
		}
	}
}

// startStream opens a slot, unless it is open. It may be: a stream can come by two inputs.
func (n *node) startStream(at *slot) {
	if at.started.Swap(true) {
		return
	}
	n.streamsStarted.Add(1)
	n.slotsMu.Lock()
	n.slots = append(n.slots, at)
	n.slotsMu.Unlock()
	if first := n.host.Load(); first != nil && !n.pristine.IsValid() {
		first.tellStart(at.stream)
	} else if first != nil && is[StreamStarter](first.element) { // other copies are made for their first buffer
		_, _ = n.hostFor(at) // an error has failed the stream
	}
	n.forward(streamEvent{streamStart, at.stream})
}

// countEnd takes a stream's end from one input, and ends the stream once no other input can bring more of it.
func (n *node) countEnd(at *slot) {
	n.startStream(at) // a converter that was added lately may have seen nothing of the stream
	at.ends++
	switch {
	case n.rule.has(Joins) && at.ends < at.stream.linksInto(n):
		at.stream.endSeen()
	case n.mayStillHold(at.stream):
		at.endRoute()
	default:
		n.endStream(at)
	}
}

// linksInto counts the links by which the stream reaches a node that joins. After a tee there may be several.
func (s *stream) linksInto(join *node) int {
	p := join.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.joinLinks == nil { // one walk serves every join
		s.joinLinks = map[*node]int{}
		for _, from := range slices.AppendSeq([]*node{s.origin}, s.origin.reach(downwards, nil)) {
			for _, l := range from.outputs {
				s.joinLinks[l.to]++
			}
		}
	}
	return s.joinLinks[join]
}

// mayStillHold reports whether a stream's end must wait for the element's Flush. One that knows nothing of streams
// may push their buffers then, or read their state.
// A branch's stream cannot wait, as there is no bound on how many there are.
func (n *node) mayStillHold(s *stream) bool {
	h := n.host.Load()
	if h == nil || n.pristine.IsValid() || s.owner != n.pipeline {
		return false
	}
	return is[Flusher](h.element) && !is[StreamEnder](h.element)
}

// endStream tells the element and what follows of a stream's end, and frees the slot.
func (n *node) endStream(at *slot) {
	s := at.stream
	at.endRoute()
	n.restoreNotes(at)
	if at.copy != nil {
		at.copy.tellEnd(s)
		at.copy.flush()
		at.copy.close()
	} else if shared := n.host.Load(); shared != nil && !n.pristine.IsValid() {
		shared.tellEnd(s)
	}
	at.endChildren()
	n.forward(streamEvent{streamEnd, s})
	n.slotsMu.Lock()
	n.slots = slices.DeleteFunc(n.slots, func(other *slot) bool { return other == at })
	n.slotsMu.Unlock()
	at.free()
	s.endSeen()
}

// endSeen notes that one of the stream's end events has arrived. After the last, the stream is over.
func (s *stream) endSeen() {
	if s.endsUnseen.Add(-1) != 0 {
		return
	}
	if s.job != nil && !s.hasParent {
		s.job.end()
	}
	s.cancel()
	s.owner.removeStream(s)
}

// expectsMoreInput reports whether an input has yet to end. An open funnel has one more, for the branches to come.
func (n *node) expectsMoreInput() bool {
	inputs := len(n.inputs)
	if n.rule.has(Open) {
		inputs++
	}
	return n.inputsEnded < inputs
}

// finish flushes the element once nothing more can come to it, and ends its streams and its outputs.
func (n *node) finish() {
	n.finished.Store(true)
	n.tap.endNamedRoute()
	if h := n.host.Load(); h != nil {
		h.flush()
	}
	for _, at := range n.openSlots() {
		n.endStream(at)
	}
	for _, s := range n.opener.all() {
		n.endOpened(s)
	}
	n.forward(streamEvent{kind: inputEnd})
}

// openSlots returns the slots of the streams that have started at the node and not ended, the oldest first.
func (n *node) openSlots() []*slot {
	n.slotsMu.Lock()
	defer n.slotsMu.Unlock()
	return slices.Clone(n.slots)
}

// followFile tells the element if a buffer is its first of a new file. The caller holds the node's lock.
func (h *Host) followFile(at *slot, b *buffers.Buffer) error {
	number := int64(b.FileNumber)
	if number == at.fileNumber.Load() || b.Flags.Has(buffers.EventsOnly) {
		return nil
	}
	defer at.fileNumber.Store(number) // afterwards, as what NextFile pushes is of the old file
	follower, follows := h.element.(FileFollower)
	if !follows {
		return nil
	}
	return h.call(at.stream, func() error { return follower.NextFile(at.stream, h.output()) })
}

func (h *Host) tellStart(s *stream) {
	if starter, ok := h.element.(StreamStarter); ok {
		_ = h.call(s, func() error { return starter.StartStream(s) }) // an error has failed the stream
	}
}

func (h *Host) tellEnd(s *stream) {
	if ender, ok := h.element.(StreamEnder); ok {
		_ = h.call(s, func() error { return ender.EndStream(s, h.output()) }) // an error has failed the stream
	}
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}
