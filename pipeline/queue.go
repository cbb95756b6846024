package pipeline

import (
	"cmp"
	"context"
	"slices"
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

// A queue is the boundary between the threads that feed a node and the node's own.
type queue struct {
	Queue
	node           *node
	added, removed signal
	model          *fusion // the one that it reserves turns at, if any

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

// keepsUp reports whether the queue drops a stream's buffers rather than fall behind. Once the pipeline is
// stopping, it drops only those of a stream that was losing frames anyway.
func (q *queue) keepsUp(s *stream) bool {
	n := q.node
	if q.WhenFull != KeepUp || !s.Live() || n.offer.waits || n.need.records {
		return false
	}
	isDraining := n.pipeline.stopping.Err() != nil
	return !isDraining || s.slotAt(n).lane.lag.wasBehind
}

// mustWait reports whether a stream must wait for room. A live one does so in a burst, and not once it is behind.
func (q *queue) mustWait(s *stream) bool {
	if !q.keepsUp(s) {
		return q.WhenFull == KeepUp || q.WhenFull == Wait
	}
	place := q.backlog.oldest(q.keepsUp)
	if place < 0 {
		return false
	}
	oldest, now := q.backlog.entries[place], time.Now()
	q.holdsUp = true
	q.judge(oldest, now)
	return !oldest.slot.lane.lag.isBehind(now)
}

// judge brings the lag of a stream up to date, given its oldest buffer. While a full queue holds a source up, whatever
// is in it is late, and it gets only a short trial.
func (q *queue) judge(oldest entry, now time.Time) {
	lateSince, trial := oldest.lateSince(now), oldest.tolerance().trial
	if q.holdsUp {
		lateSince, trial = now, oldest.trialWhenFull()
	}
	lag := &oldest.slot.lane.lag
	lag.judge(now, lateSince, oldest.buffer.PTS, trial)
	waitsForTurns := q.model != nil && oldest.isLookedAt && !lateSince.IsZero()
	if waitsForTurns && !lag.hasBurst && processScheduler.isSaturated(now) {
		lag.fallBehind(now)
	}
}

// hasHadItsTurn reports whether a file must wait because it has a buffer in a queue that is meant for cameras.
// A file is never dropped and always has more, so it would fill the queue, and leave them no room.
func (q *queue) hasHadItsTurn(at *slot) bool {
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

func (q *queue) mayDrop(s *stream) bool { return q.WhenFull == DropOldest || q.keepsUp(s) }

// shedExcess drops the buffers that it may, until the rest fit.
func (q *queue) shedExcess() {
	for q.exceeds(q.backlog.count, q.backlog.bytes) {
		oldest := q.backlog.oldest(q.mayDrop)
		switch {
		case oldest < 0:
			return
		case q.WhenFull == KeepUp:
			q.backlog.shedOneOf(q.backlog.bestServed(q.mayDrop))
		default:
			q.backlog.shed(oldest, false)
		}
	}
}

// shedStale drops those frames of a live stream that should give way to newer ones, and can.
func (q *queue) shedStale(at *slot) {
	if !q.keepsUp(at.stream) || at.lane.queued == 0 {
		return
	}
	now := time.Now()
	place := q.backlog.oldestOf(at)
	q.judge(q.backlog.entries[place], now)
	for q.backlog.entries[place].isStale(now) && q.backlog.entries[place].isSuperseded() {
		q.backlog.shed(place, true)
		place = q.backlog.oldestOf(at)
	}
}

// shedSparePlaces leaves the stream at the front only its newest frame, if it shares the queue and any stream there is
// behind. With two places in line it would get twice the turns. These frames are not late, so to lose them keeps no
// stream behind.
func (q *queue) shedSparePlaces(at *slot) {
	lane, now := &at.lane, time.Now()
	if lane.queued == 1 || lane.queued == q.backlog.count || !q.keepsUp(at.stream) {
		return
	}
	isBehind := func(e entry) bool { return e.buffer != nil && e.slot.lane.lag.isBehind(now) }
	if !slices.ContainsFunc(q.backlog.entries, isBehind) {
		return
	}
	for lane.queued > 1 {
		place := q.backlog.oldestOf(at)
		if oldest := q.backlog.entries[place]; oldest.isPredicted() || !oldest.isSuperseded() {
			return
		}
		q.backlog.remove(place, false)
	}
}

// shedFinal drops the oldest entry if it is an old frame of a stream that was behind, and has ended. No newer one
// will replace it, so with many cameras it would wait for a whole round, and they would all delay the end.
func (q *queue) shedFinal() {
	e := q.backlog.entries[0]
	if !e.isLookedAt || !q.keepsUp(e.stream()) {
		return
	}
	isOld := time.Since(e.since) > rawTolerance.trial
	if isOld && e.slot.lane.lag.wasBehind && q.backlog.hasEndOf(e.stream()) {
		q.backlog.shed(0, false) // the stream's end takes its place
	}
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
		reserved, release = processScheduler.reserve(s, &q.model.demand)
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

// nextToInfer returns the stream of the oldest entry, if that is a frame for which a turn should be reserved.
func (q *queue) nextToInfer() *stream {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.model == nil || len(q.backlog.entries) == 0 {
		return nil
	}
	if oldest := q.backlog.entries[0]; oldest.isLookedAt && q.reservesFor(oldest.stream()) {
		return oldest.stream()
	}
	return nil
}

// reservesFor reports whether a stream's frames wait for their turn in the queue. Those of a live source that loses
// none, such as one that has met a file, do so if they share the model: see [link.pushInTurn]. But a frame that may
// have to wait for its timestamp must not keep the model meanwhile.
func (q *queue) reservesFor(s *stream) bool {
	n := q.node
	isShared := n.offer.live && q.model.members[0].offer.sources > 1
	return q.keepsUp(s) || isShared && (s.Live() || !n.below.paces)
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
	if q.model != nil {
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
