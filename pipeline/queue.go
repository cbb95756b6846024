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
	// KeepUp is Wait for a file, and on the way to a recording. Of any other stream, it drops what has waited too long.
	KeepUp Overflow = iota
	Wait
	DropNewest
	DropOldest
)

// mostBuffers is finite, so that pools can allow for it.
func (q Queue) mostBuffers() int { return cmp.Or(q.MaxBuffers, mostCounted) }

// burstPatience is how long, in all, a full queue may hold a live stream up before it drops. It is granted anew only
// when the consumer has caught up, so a burst loses nothing, and a consumer that is too slow delays the stream once.
const burstPatience = 200 * time.Millisecond

// A queue is the boundary between the threads that feed a node and the node's own.
type queue struct {
	Queue
	node           *node
	added, removed signal

	mu       sync.Mutex
	backlog  backlog
	patience time.Duration // what is left of burstPatience
}

func newQueue(n *node) *queue {
	return &queue{
		Queue: *n.rule.Queue, node: n,
		added: make(signal, 1), removed: make(signal, 1), patience: burstPatience,
	}
}

func (q *queue) addEvent(e streamEvent) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.backlog.addEvent(e)
	q.added.raise()
}

// addBuffer returns the error with which the node has refused an earlier buffer of the stream, if it has.
func (q *queue) addBuffer(at *slot, b *buffers.Buffer) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.hasRoom(b) && q.mustWait(at.stream) || q.hasHadItsTurn(at) {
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
	q.backlog.addBuffer(at, b)
	q.shedExcess()
	q.shedStale()
	q.added.raise()
	return nil
}

func (q *queue) exceeds(count, bytes int) bool {
	return count > q.mostBuffers() || count > 1 && q.MaxBytes > 0 && bytes > q.MaxBytes
}

func (q *queue) hasRoom(b *buffers.Buffer) bool {
	return !q.exceeds(q.backlog.count+1, q.backlog.bytes+b.Size())
}

// keepsUp reports whether the queue drops a stream's buffers rather than fall behind.
func (q *queue) keepsUp(s *stream) bool {
	n := q.node
	isDraining := n.pipeline.stopping.Err() != nil
	return q.WhenFull == KeepUp && s.Live() && !n.offer.waits && !n.need.records && !isDraining
}

func (q *queue) mustWait(s *stream) bool {
	if q.keepsUp(s) {
		return q.patience > 0
	}
	return q.WhenFull == KeepUp || q.WhenFull == Wait
}

// hasHadItsTurn reports whether a file must wait because it has a buffer in a queue that is meant for cameras.
// A file is never dropped and always has more, so it would fill the queue, and leave them no room.
func (q *queue) hasHadItsTurn(at *slot) bool {
	return q.WhenFull == KeepUp && !q.node.offer.waits && !at.stream.Live() && at.lane.queued > 0
}

// awaitRoom lets go of q.mu until a buffer has left, or patience has run out.
func (q *queue) awaitRoom(s *stream) error {
	var impatient <-chan time.Time
	usesPatience := q.keepsUp(s)
	if usesPatience {
		impatient = time.After(q.patience)
	}
	start := time.Now()
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		if usesPatience {
			q.patience -= time.Since(start)
		}
	}()
	select {
	case <-q.removed:
	case <-impatient:
	case <-q.node.pipeline.aborted:
		return context.Canceled
	}
	return nil
}

func (q *queue) mayDrop(s *stream) bool { return q.WhenFull == DropOldest || q.keepsUp(s) }

// shedExcess drops the oldest buffers that it may, until the rest fit.
func (q *queue) shedExcess() {
	for q.exceeds(q.backlog.count, q.backlog.bytes) {
		oldest := q.backlog.oldest(q.mayDrop)
		if oldest < 0 {
			return
		}
		q.backlog.shed(oldest, q.WhenFull == KeepUp)
	}
}

func (q *queue) shedStale() {
	for q.WhenFull == KeepUp && !q.node.offer.waits {
		oldest := q.backlog.oldest(q.keepsUp)
		if oldest < 0 || !q.backlog.isStale(oldest) {
			return
		}
		q.backlog.shed(oldest, true)
		q.backlog.isBehind = true
	}
}

// run is the node's thread. It ends with the node's last input.
func (q *queue) run() {
	n := q.node
	for !n.finished.Load() {
		next, found := q.take()
		switch {
		case !found:
			<-q.added
		case next.buffer == nil:
			n.handleEvent(next.event)
		default:
			if err := n.handle(next.slot, next.buffer); err != nil {
				next.slot.err.set(err) // for addBuffer to pass upstream
			}
			next.buffer.Release()
		}
	}
}

func (q *queue) take() (next entry, found bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.removed.raise()
	q.shedStale()
	if len(q.backlog.entries) == 0 {
		q.patience, q.backlog.isBehind = burstPatience, false
		return entry{}, false
	}
	return q.backlog.pop(), true
}

// A signal tells one waiter to look again.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
