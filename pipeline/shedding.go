package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
)

// This is the part of a [queue] that decides whether a source waits, and which buffers are dropped. A [lag] says
// whether a stream is behind, and the [backlog] does the dropping. All of it runs under the queue's lock.
//
//	shedExcess       the queue is over its bounds
//	shedStale        a stream is behind, and has a newer frame than its late one
//	shedSparePlaces  some stream is behind, and another has two places in line
//	shedFinal        a stream that was behind has ended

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
	lag := &oldest.slot.lane.lag
	if q.excuses(oldest, now) {
		lag.excuse(now)
		return
	}
	lateSince, trial := oldest.lateSince(now), oldest.tolerance().trial
	if q.holdsUp {
		lateSince, trial = now, oldest.trialWhenFull()
	}
	lag.judge(now, lateSince, oldest.buffer.PTS, trial)
	waitsForTurns := q.node.model != nil && oldest.isLookedAt && !lateSince.IsZero()
	if waitsForTurns && !lag.hasBurst && processScheduler.isSaturated(&q.node.model.demand, now) {
		lag.fallBehind(now)
	}
}

// gatedStart is how long the frames of a stream that will sleep may wait as it starts. The model runs on every camera's
// first frame, and most of those that wait meanwhile will cost next to nothing.
const gatedStart = 3 * time.Second

// excuses reports whether a stream's frames wait for work that is known to be done only once.
func (q *queue) excuses(oldest entry, now time.Time) bool {
	if oldest.isPredicted() {
		return oldest.slot.stream.catchUps.Load() > 0
	}
	return q.node.need.still.sleepers != nil && now.Sub(oldest.slot.lane.lag.firstCame) < gatedStart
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

// bestServed returns the one of the chosen streams that can best afford to lose a buffer. If it were the one with the
// oldest buffer, then with more cameras than room, the moments at which they send would decide which are ever served.
func (l *backlog) bestServed(chosen func(*stream) bool) (best *slot) {
	for _, e := range l.entries {
		isRival := e.buffer != nil && e.slot != best && chosen(e.slot.stream)
		if isRival && (best == nil || e.slot.lane.isBetterServedThan(&best.lane)) {
			best = e.slot
		}
	}
	return best
}

// isBetterServedThan goes by who has more buffers waiting, then by who has fewer for the model, and then by who has
// had one taken more lately.
func (l *lane) isBetterServedThan(other *lane) bool {
	return cmp.Or(l.queued-other.queued, other.lookedAt-l.lookedAt, l.lag.lastTaken.Compare(other.lag.lastTaken)) > 0
}

// lateSince returns when a stream's oldest buffer became late, or zero. Its newest is never late.
func (e entry) lateSince(now time.Time) time.Time {
	since := e.since.Add(e.tolerance().wait)
	if e.slot.lane.queued == 1 || !now.After(since) {
		return time.Time{}
	}
	return since
}

func (e entry) tolerance() tolerance {
	if e.isPredicted() {
		return codedTolerance
	}
	return rawTolerance
}

// trialWhenFull is how long a full queue holds a source up before it judges the stream. To drop a packet, or a coded
// frame with no key frame at hand, costs the rest of the group. So their trial outlasts that of a full queue of
// pictures further down, which holds the decoder up meanwhile.
func (e entry) trialWhenFull() time.Duration {
	if e.buffer.Format.Media == buffers.RTP || e.isPredicted() && !e.isSuperseded() {
		return 3 * rawTolerance.trial
	}
	return rawTolerance.trial
}

// isStale reports whether a stream's oldest buffer should give way to newer ones.
func (e entry) isStale(now time.Time) bool {
	return !e.lateSince(now).IsZero() && e.slot.lane.lag.mustHurry(now, e.buffer.PTS)
}

// isSuperseded reports whether a stream's oldest buffer is a frame that a newer one can stand for. A coded frame needs
// a key frame for that. A frame that the model is to look at needs another such, or the results would stay old.
func (e entry) isSuperseded() bool {
	lane := &e.slot.lane
	switch {
	case e.isPredicted() && e.buffer.Flags.Has(buffers.KeyFrame):
		return lane.keys > 1
	case e.isPredicted():
		return lane.keys > 0
	case e.isLookedAt:
		return lane.lookedAt > 1
	}
	return e.buffer.Format.Media == buffers.RawVideo || strings.HasPrefix(e.buffer.Format.Media, "image/")
}
