package fmp4

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
)

const (
	assumedStep  = 40 * time.Millisecond
	shortestStep = time.Millisecond
	// Timestamps that go further than these have jumped, and the gap is closed.
	furthestAhead = 10 * time.Second
	furthestBack  = 4 * time.Second // B-frames go back a little
)

// A timeline gives samples times that a player accepts. A browser stalls at a gap in decoding times, and a sample's
// duration is not known before the next one comes. So each is decoded a frame early, and lasts until its own DTS.
type timeline struct {
	shift   time.Duration // from the source's clock
	step    time.Duration // between frames; zero before the first
	decoded time.Duration // the end of the latest sample
	shown   time.Duration // the greatest so far
}

func (t *timeline) place(s *Sample, b *buffers.Buffer) {
	lead := min(max(b.PTS-b.DTS, 0), furthestBack)
	switch ahead := b.PTS + t.shift - t.shown; {
	case t.step == 0:
		t.step = min(max(cmp.Or(b.Duration, b.Format.FrameRate.Period(1), assumedStep), shortestStep), time.Second)
		t.shift = t.step + lead - b.PTS
	case ahead > furthestAhead, ahead < -furthestBack, ahead <= 0 && s.Key:
		t.shift += t.step - ahead
	}
	s.Shown, s.Decoded = b.PTS+t.shift, t.decoded
	s.Duration = max(s.Shown-lead-s.Decoded, shortestStep)
	t.decoded, t.shown = s.Decoded+s.Duration, max(t.shown, s.Shown)
}
