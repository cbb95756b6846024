package pipeline

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A decoder that is behind cannot skip coded frames unless a key frame is at hand, and a smart codec's may be a minute
// away. So it catches up by decoding without inferring. Its queue marks the frames that are late, the mark comes out
// with their pictures, and those go no further.

// CatchUp calls work, in which a decoder does what it has put off, such as the long group that it has slept through.
// The frames that come meanwhile are the ones that it woke for, so they do not count as late.
func (h *Host) CatchUp(work func() error) error {
	if s := h.latest.Load(); s != nil {
		s.catchUps.Add(1)
		defer s.catchUps.Add(-1)
	}
	return work()
}

// late is attached to a coded frame whose picture is to go no further.
type late struct{}

// longestSilence is how long a decoder that is catching up may give no picture. It may never catch up.
const longestSilence = 3 * time.Second

// A lateDrops is what a decoder's node keeps for one stream.
type lateDrops struct {
	lastPassed time.Time
	hasGap     bool
}

// dropsLate reports whether a picture that a decoder pushes must go no further.
func (l *link) dropsLate(b *buffers.Buffer) bool {
	if !l.from.rule.has(Decodes) || b.Format.Media != buffers.RawVideo || !b.HasPixels() {
		return false
	}
	s := streamOf(b)
	at := s.slotAt(l.from)
	at.mu.Lock()
	defer at.mu.Unlock()
	state := &at.lateDrops
	_, isLate := buffers.Attached[late](b)
	if isLate && !b.Flags.Has(buffers.KeyFrame) && time.Since(state.lastPassed) < longestSilence {
		state.hasGap = true
		l.from.count(s, Dropped, 1)
		return true
	}
	if state.hasGap {
		b.Flags |= buffers.Discontinuous
	}
	*state = lateDrops{lastPassed: time.Now()}
	return false
}
