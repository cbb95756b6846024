package vision

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
)

// A stopwatch tells the time between one source's frames.
type stopwatch struct {
	last    moment
	running bool
}

// nominalPeriod is what a frame counts for where timestamps do not advance, as in a folder of photos.
const nominalPeriod = 40 * time.Millisecond

// lap returns the time since the frame before, or 0 where a stream begins, or its frames count from the start again.
func (s *stopwatch) lap(b *buffers.Buffer) time.Duration {
	last, running := s.last, s.running
	s.last, s.running = moment{b.Frame, b.PTS}, true
	switch {
	case !running || b.Frame < last.frame:
		return 0
	case b.PTS > last.pts:
		return b.PTS - last.pts
	}
	return time.Duration(min(max(b.Frame-last.frame, 1), 1<<20)) * nominalPeriod
}

// A sceneClock adds the laps up.
type sceneClock struct {
	stopwatch
	now time.Duration
}

// advance goes to the next frame.
func (c *sceneClock) advance(b *buffers.Buffer) {
	lap := c.lap(b)
	c.now += cmp.Or(lap, nominalPeriod)
}
