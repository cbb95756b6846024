package activity

import "time"

// Criteria say when the scores of successive windows amount to a span.
type Criteria struct {
	// A span starts at the Threshold. A pause starts Hysteresis below that, or at half of it if that is higher.
	Threshold, Hysteresis float64
	// A shorter span than MinDuration does not count, and a shorter pause than MinSilence does not end one.
	MinDuration, MinSilence time.Duration
}

// Starts reports whether a score starts a span, or ends a pause.
func (c Criteria) Starts(score float32) bool { return score >= float32(c.Threshold) }

func (c Criteria) pauses(score float32) bool {
	return score < float32(max(c.Threshold-c.Hysteresis, c.Threshold/2))
}

// A Span is a time in which something is heard. The zero value has yet to open.
type Span struct {
	IsOpen, IsPaused bool
	Start, End       time.Duration
	Peak             float32 // the highest score
}

// Add takes the score of the next window, and reports whether an open span has now paused for long enough to be over.
// A score that neither starts a span nor a pause continues whichever came last.
func (s *Span) Add(c Criteria, score float32, from, to time.Duration) (isOver bool) {
	if !s.IsOpen && !c.Starts(score) {
		return false
	}
	if !s.IsOpen {
		*s = Span{IsOpen: true, Start: from}
	}
	s.Peak = max(s.Peak, score)
	s.IsPaused = c.pauses(score) || s.IsPaused && !c.Starts(score)
	if !s.IsPaused {
		s.End = to
	}
	return s.IsPaused && to-s.End >= c.MinSilence
}

// Counts reports whether the span is open, and has lasted long enough for an event.
func (s *Span) Counts(c Criteria) bool { return s.IsOpen && s.End-s.Start >= c.MinDuration }
