//go:build cgo

package libav

// A forecast expects key frames, and wanted frames, to keep their last spacing.
type forecast struct{ keys, wanted spacing }

// A spacing measures how many frames apart some kind of frame comes.
type spacing struct {
	since int // frames since the latest one
	last  int // frames between the latest two
}

func (s *spacing) see(marked bool) {
	s.since++
	if marked {
		s.last = s.since
		s.since = 0
	}
}

// untilNext returns how many frames remain until the next is expected. That is 0 or less if it is overdue.
func (s *spacing) untilNext() int { return s.last - s.since }

// shortSpacing is less than any camera puts between key frames, so it does not matter if theirs is unknown.
const shortSpacing = 8

// needs takes the next frame, and reports whether one is likely to be wanted before the next key frame. A live stream
// then decodes it at once: that work is sure to come, and would otherwise come in a burst, and delay the result.
func (f *forecast) needs(key, wanted bool) bool {
	f.keys.see(key)
	f.wanted.see(wanted)
	untilWanted, untilKey := f.wanted.untilNext(), f.keys.untilNext()
	switch {
	case untilWanted <= 0:
		return false
	case untilKey <= 0: // nothing says when the next key frame will come
		return f.wanted.last <= shortSpacing
	}
	return untilWanted < untilKey
}
