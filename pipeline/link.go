package pipeline

import (
	"sync"

	"github.com/weft/weft/buffers"
)

// A link carries buffers and stream events from one node to another, on one thread at a time.
type link struct {
	from, to *node
	pad      string
	input    int              // its place in to.inputs
	format   buffers.Format   // the latest
	settled  []buffers.Format // those known to be fine

	pushing sync.Mutex // an element's own thread may push just as an outage flushes the events of its log
}

// target is l.to, for those who are not on the link's own thread. That may put a converter there at any time.
func (l *link) target() *node {
	l.from.pipeline.mu.Lock()
	defer l.from.pipeline.mu.Unlock()
	return l.to
}

// push carries a buffer whose header the next node may change.
func (l *link) push(b *buffers.Buffer) error {
	if b.Flags.Has(buffers.EventsOnly) {
		l.to.logEvents(b)
		return l.deliverEventsOnly(b)
	}
	isUnused := l.to.need.least < Sampled && l.to.useOf(b) == Unused
	if isUnused || l.dropsLate(b) {
		l.to.logEvents(b)
		return nil
	}
	if b.Format != l.format {
		if err := l.settle(b.Format); err != nil {
			return err
		}
	}
	l.to.logEvents(b)
	if l.to.needsReservation(b) {
		return l.to.receiveInTurn(b)
	}
	return l.to.receive(b)
}
