package pipeline

import (
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/buffers"
)

// How long a live frame may wait while a newer one of its stream is queued.
const (
	rawPatience   = 400 * time.Millisecond
	codedPatience = 500 * time.Millisecond
	// A consumer that has let a frame go stale is slow, not held up by a burst, and is better served with fresh ones.
	behindPatience = 100 * time.Millisecond
)

// A backlog is what waits in a queue, and what it takes to drop some of its buffers.
type backlog struct {
	entries      []entry // the oldest first
	count, bytes int     // of the buffers
	isBehind     bool    // a frame has gone stale since the consumer was last idle
}

// An entry is a buffer or, if that is nil, an event.
type entry struct {
	buffer *buffers.Buffer
	slot   *slot
	since  time.Time
	event  streamEvent
}

// A lane is one stream's part of a backlog.
type lane struct {
	queued     int
	gapAtFront bool // buffers were dropped before its oldest
	gapAtBack  bool // and after its newest
	marksKeys  bool // without that, to wait for a key frame would be to wait for ever
	needsKey   bool
}

func (l *backlog) addEvent(e streamEvent) { l.entries = append(l.entries, entry{event: e}) }

// addBuffer retains a buffer, unless it is a coded frame that depends on a dropped one.
func (l *backlog) addBuffer(at *slot, b *buffers.Buffer) {
	lane := &at.lane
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
	added := entry{buffer: b, slot: at, since: time.Now()}
	l.entries = append(l.entries, added)
	l.tally(added, 1)
}

// tally counts a buffer in, or with a sign of -1, out.
func (l *backlog) tally(e entry, sign int) {
	e.slot.lane.queued += sign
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
	l.tally(e, -1)
	return e
}

// oldest returns the place of the oldest buffer among those of the chosen streams, or -1.
func (l *backlog) oldest(chosen func(*stream) bool) int {
	return slices.IndexFunc(l.entries, func(e entry) bool { return e.buffer != nil && chosen(e.slot.stream) })
}

// isStale reports whether the buffer at a place is a frame that has waited too long.
func (l *backlog) isStale(place int) bool {
	e := l.entries[place]
	waited := time.Since(e.since)
	switch {
	case e.slot.lane.queued == 1:
		return false
	case e.buffer.Format.Media != buffers.RawVideo:
		isPicture := e.isPredicted() || strings.HasPrefix(e.buffer.Format.Media, "image/")
		return isPicture && waited > codedPatience
	case l.isBehind:
		return waited > behindPatience
	default:
		return waited > rawPatience
	}
}

// shed drops the buffer at a place, which is its stream's oldest. If asked, and if the stream's next frames depend on
// that one, it drops them too, up to the latest key frame.
func (l *backlog) shed(place int, toKeyFrame bool) {
	first := l.entries[place]
	at, end := first.slot, place+1
	if toKeyFrame && first.isPredicted() {
		end = l.latestKeyFrame(place)
		at.lane.needsKey = at.lane.needsKey || end == len(l.entries)
	}
	// The entries that stay move towards the back, so that dropping the very oldest moves nothing.
	front := end
	for _, e := range slices.Backward(l.entries[:end]) {
		if e.slot != at {
			front--
			l.entries[front] = e
			continue
		}
		l.tally(e, -1)
		at.node.count(at.stream, Dropped, 1)
		e.buffer.Release()
	}
	clear(l.entries[:front])
	l.entries = l.entries[front:]
	at.lane.gapAtFront = true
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
