package vision

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
)

// A frameTimer tells the time between one source's frames.
type frameTimer struct {
	last    frameTime
	running bool
}

// nominalPeriod is what a frame counts for where timestamps do not advance, as in a folder of photos.
const nominalPeriod = 40 * time.Millisecond

// tick returns the time since the frame before, or 0 where a stream begins, or its frames count from the start again.
func (s *frameTimer) tick(b *buffers.Buffer) time.Duration {
	last, running := s.last, s.running
	s.last = frameTime{b.Frame, b.PTS}
	s.running = true
	switch {
	case !running || b.Frame < last.frame:
		return 0
	case b.PTS > last.pts:
		return b.PTS - last.pts
	}
	return time.Duration(min(max(b.Frame-last.frame, 1), 1<<20)) * nominalPeriod
}

// A sceneClock adds up the times between frames, so it never goes back.
type sceneClock struct {
	frameTimer
	now time.Duration
}

// advance goes to the next frame.
func (c *sceneClock) advance(b *buffers.Buffer) {
	elapsed := c.tick(b)
	c.now += cmp.Or(elapsed, nominalPeriod)
}
