package pipeline

import (
	"slices"
	"time"

	"github.com/weft/weft/buffers"
)

// A backlog is what waits in a queue, and what it takes to drop some of its buffers.
type backlog struct {
	entries      []entry // the oldest first
	count, bytes int     // of the buffers
}

// An entry is a buffer or, if that is nil, an event.
type entry struct {
	buffer *buffers.Buffer
	slot   *slot
	since  time.Time
	event  streamEvent
	// isLookedAt is set for a raw frame whose pixels are used, and that does not just repeat earlier results.
	isLookedAt bool
}

func (e entry) stream() *stream {
	if e.buffer == nil {
		return e.event.stream
	}
	return e.slot.stream
}

// A lane is one stream's part of a backlog.
type lane struct {
	queued         int
	gapAtFront     bool // buffers were dropped before its oldest
	gapAtBack      bool // and after its newest
	marksKeys      bool // without that, to wait for a key frame would be to wait for ever
	needsKey       bool
	keys, lookedAt int // of those queued
	lag            lag
}

func (l *backlog) addEvent(e streamEvent) { l.entries = append(l.entries, entry{event: e}) }

// addBuffer retains a buffer, unless it is a coded frame that depends on a dropped one.
func (l *backlog) addBuffer(at *slot, b *buffers.Buffer, isLookedAt bool) {
	lane := &at.lane
	lane.lag.noteArrival(b.PTS, lane.queued > 0)
	if b.Flags.Has(buffers.KeyFrame) {
		lane.marksKeys, lane.needsKey = true, false
	}
	if lane.needsKey && b.Format.IsCodedVideo() {
		at.refuse()
		return
	}
	b = b.Retain()
	if lane.gapAtBack {
		b.Flags |= buffers.Discontinuous
		lane.gapAtBack = false
	}
	added := entry{buffer: b, slot: at, since: time.Now(), isLookedAt: isLookedAt}
	l.entries = append(l.entries, added)
	l.tally(added, 1)
}

// tally counts a buffer in, or with a sign of -1, out.
func (l *backlog) tally(e entry, sign int) {
	e.slot.lane.queued += sign
	if e.buffer.Flags.Has(buffers.KeyFrame) {
		e.slot.lane.keys += sign
	}
	if e.isLookedAt {
		e.slot.lane.lookedAt += sign
	}
	l.count += sign
	l.bytes += sign * e.buffer.Size()
}

// refuse drops a buffer that was never added.
func (at *slot) refuse() {
	at.lane.gapAtBack = true
	at.node.count(at.stream, Dropped, 1)
}

// pop removes the oldest entry. The caller must release its buffer.
func (l *backlog) pop() entry {
	e := l.entries[0]
	l.entries[0] = entry{}
	l.entries = l.entries[1:]
	if e.buffer == nil {
		return e
	}
	if e.slot.lane.gapAtFront {
		e.buffer.Flags |= buffers.Discontinuous
		e.slot.lane.gapAtFront = false
	}
	e.slot.lane.lag.lastTaken = time.Now()
	l.tally(e, -1)
	return e
}

// oldest returns the place of the oldest buffer among those of the chosen streams, or -1.
func (l *backlog) oldest(chosen func(*stream) bool) int {
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.buffer != nil && chosen(e.slot.stream) })
}

// oldestOf returns the place of a stream's oldest buffer, or -1.
func (l *backlog) oldestOf(at *slot) int {
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.slot == at })
}

// hasEndOf reports whether a stream's end is waiting.
func (l *backlog) hasEndOf(s *stream) bool {
	return slices.ContainsFunc(l.entries, func(e entry) bool { return e.event == streamEvent{streamEnd, s} })
}

// shed is remove, as a loss that keeps a stream behind.
func (l *backlog) shed(place int, toKeyFrame bool) {
	l.entries[place].slot.lane.lag.noteLoss(time.Now())
	l.remove(place, toKeyFrame)
}

// remove drops the buffer at a place, which is its stream's oldest. If asked, and if the stream's next frames depend on
// that one, it drops them too, up to the latest key frame.
func (l *backlog) remove(place int, toKeyFrame bool) {
	first := l.entries[place]
	at, end := first.slot, place+1
	if toKeyFrame && first.isPredicted() {
		end = l.latestKeyFrame(place)
		at.lane.needsKey = at.lane.needsKey || end == len(l.entries)
	}
	var kept []entry // of the stream
	for i, e := range l.entries {
		switch {
		case e.slot == at && i < end:
			l.drop(e)
		case e.stream() == at.stream:
			kept = append(kept, e)
		}
	}
	l.moveUp(at.stream, kept)
	at.lane.gapAtFront = true
}

// shedOneOf drops a stream's oldest buffer. But if that is its only frame for the model, it drops the next, if any.
func (l *backlog) shedOneOf(at *slot) {
	oldest := l.oldestOf(at)
	if !l.entries[oldest].isLookedAt || at.lane.lookedAt > 1 || at.lane.queued == 1 {
		l.shed(oldest, true)
		return
	}
	place := l.next(oldest)
	if after := l.next(place); after >= 0 {
		l.entries[after].buffer.Flags |= buffers.Discontinuous
	} else {
		at.lane.gapAtBack = true
	}
	l.drop(l.entries[place])
	l.entries = slices.Delete(l.entries, place, place+1)
	at.lane.lag.noteLoss(time.Now())
}

// next returns the place of the buffer that follows one in its stream, or -1.
func (l *backlog) next(place int) int {
	for i := place + 1; i < len(l.entries); i++ {
		if l.entries[i].slot == l.entries[place].slot {
			return i
		}
	}
	return -1
}

// drop counts a buffer out, and releases it. The caller removes its entry.
func (l *backlog) drop(e entry) {
	l.tally(e, -1)
	e.slot.node.count(e.slot.stream, Dropped, 1)
	e.buffer.Release()
}

// moveUp puts what is left of a stream in the first of its places, and removes the others. So a stream that shares the
// queue keeps its place in the line, however often its frame is replaced by a newer one.
func (l *backlog) moveUp(s *stream, kept []entry) {
	count := 0
	for _, e := range l.entries {
		if e.stream() == s {
			if len(kept) == 0 {
				continue
			}
			e, kept = kept[0], kept[1:]
		}
		l.entries[count] = e
		count++
	}
	clear(l.entries[count:])
	l.entries = l.entries[:count]
}

// latestKeyFrame returns the place of the last key frame that follows a buffer in its stream, or else the end.
func (l *backlog) latestKeyFrame(after int) int {
	for i := len(l.entries) - 1; i > after; i-- {
		if e := l.entries[i]; e.slot == l.entries[after].slot && e.buffer.Flags.Has(buffers.KeyFrame) {
			return i
		}
	}
	return len(l.entries)
}

// isPredicted reports whether the buffer is of a stream whose frames depend on those before.
func (e entry) isPredicted() bool { return e.slot.lane.marksKeys && e.buffer.Format.IsCodedVideo() }
