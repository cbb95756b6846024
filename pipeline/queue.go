package pipeline

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/weft/weft/buffers"
)

// A Queue in a [Rule] gives an element a thread of its own. Buffers wait for that thread within these bounds.
// The start and end of a stream wait in line with them, take no room, and are never dropped.
type Queue struct {
	// MaxBuffers and MaxBytes are the most that may wait, though one buffer always may. Zero is no limit.
	MaxBuffers, MaxBytes int
	WhenFull             Overflow
}

// An Overflow is what a [Queue] does with a buffer for which it has no room.
type Overflow uint8

// The ways to overflow.
const (
	// KeepUp is Wait for a file, and on the way to a recording. Of any other stream, it drops frames once it is
	// behind, and none in a burst that it can catch up on.
	KeepUp Overflow = iota
	Wait
	DropNewest
	DropOldest
)

// mostBuffers is finite, so that pools can allow for it.
func (q Queue) mostBuffers() int { return cmp.Or(q.MaxBuffers, mostCounted) }

// mostOfSize returns how many buffers of a size may wait.
func (q Queue) mostOfSize(size int) int {
	if q.MaxBytes == 0 {
		return q.mostBuffers()
	}
	return min(q.mostBuffers(), max(q.MaxBytes/max(size, 1), 1))
}

// A queue is the boundary between the threads that feed a node and the node's own.
type queue struct {
	Queue
	node           *node
	added, removed signal
	// unusedTicket is the place in line of a reservation whose frame was dropped, if the next was not for the model.
	unusedTicket uint64

	mu      sync.Mutex
	backlog backlog
	holdsUp bool // a live stream has waited for room since the consumer was last idle
}

func newQueue(n *node) *queue {
	return &queue{Queue: *n.rule.Queue, node: n, added: make(signal, 1), removed: make(signal, 1)}
}

func (q *queue) addEvent(e streamEvent) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.backlog.addEvent(e)
	q.added.raise()
}

// addBuffer returns the error with which the node has refused an earlier buffer of the stream, if it has.
func (q *queue) addBuffer(at *slot, b *buffers.Buffer) error {
	isLookedAt := q.node.looksAt(b)
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.hasRoom(b) && q.mustWait(at.stream) || q.hasItsShare(at) {
		if err := q.awaitRoom(at.stream); err != nil {
			return err
		}
	}
	if err := at.err.get(); err != nil {
		return err
	}
	if q.WhenFull == DropNewest && !q.hasRoom(b) {
		at.refuse()
		return nil
	}
	q.backlog.addBuffer(at, b, isLookedAt)
	q.shedExcess()
	q.shedStale(at)
	q.added.raise()
	return nil
}

func (q *queue) exceeds(count, bytes int) bool {
	return count > q.mostBuffers() || count > 1 && q.MaxBytes > 0 && bytes > q.MaxBytes
}

func (q *queue) hasRoom(b *buffers.Buffer) bool {
	return !q.exceeds(q.backlog.count+1, q.backlog.bytes+b.Size())
}

// hasItsShare reports whether a file must wait because it has a buffer in a queue that is meant for cameras.
// A file is never dropped and always has more, so it would fill the queue, and leave them no room.
func (q *queue) hasItsShare(at *slot) bool {
	return q.WhenFull == KeepUp && !q.node.offer.waits && !at.stream.Live() && at.lane.queued > 0
}

// awaitRoom lets go of q.mu until a buffer has left, or it is time to judge a live stream's lag again.
func (q *queue) awaitRoom(s *stream) error {
	var impatient <-chan time.Time
	if q.keepsUp(s) {
		impatient = time.After(rawTolerance.wait)
	}
	q.mu.Unlock()
	defer q.mu.Lock()
	select {
	case <-q.removed:
	case <-impatient:
	case <-q.node.pipeline.aborted:
		return context.Canceled
	}
	return nil
}

// run is the node's thread. It ends with the node's last input.
func (q *queue) run() {
	n := q.node
	for !n.finished.Load() {
		if !q.serve() {
			<-q.added
		}
	}
}

// serve hands the oldest entry to the node, and reports whether there was one.
func (q *queue) serve() bool {
	var reserved reservation
	if s := q.nextToInfer(); s != nil {
		var release func()
		reserved, release = processScheduler.reserve(s, &q.node.model.demand, q.unusedTicket)
		defer release()
	}
	next, isLosing, found := q.take()
	switch {
	case !found:
		return false
	case next.buffer == nil:
		q.node.handleEvent(next.event)
		return true
	}
	defer next.buffer.Release()
	if reserved.turn != nil {
		buffers.Attach(next.buffer, reserved)
		q.unusedTicket = 0
		if !next.isLookedAt {
			q.unusedTicket = reserved.ticket
		}
	}
	isCoded := !isRaw(next.buffer.Format)
	if err := q.node.handle(next.slot, next.buffer); err != nil {
		next.slot.err.set(err) // for addBuffer to pass upstream
	}
	if isLosing {
		q.node.warnOfOverload(next.slot.stream, isCoded)
	}
	return true
}

// take removes the oldest entry that is still worth having. IsLosing says that its stream is behind, and loses frames.
func (q *queue) take() (next entry, isLosing, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.removed.raise()
	if len(q.backlog.entries) == 0 {
		q.holdsUp = false
		return entry{}, false, false
	}
	if at := q.backlog.entries[0].slot; at != nil {
		q.shedStale(at)
		q.shedSparePlaces(at)
	}
	if q.node.model != nil {
		q.shedFinal()
	}
	next = q.backlog.entries[0]
	if next.buffer != nil && q.keepsUp(next.stream()) {
		lane, now := &next.slot.lane, time.Now()
		isLate := next.isPredicted() && next.isStale(now)
		if isLate {
			buffers.Attach(next.buffer, late{})
			lane.lag.noteLoss(now)
		}
		isLosing = lane.lag.isBehind(now) && (isLate || lane.gapAtFront)
	}
	return q.backlog.pop(), isLosing, true
}

// A signal tells one waiter to look again.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
