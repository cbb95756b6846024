package vision

import (
	"cmp"
	"time"

	"github.com/weft/weft/buffers"
)

// A frameTimer tells the time between one source's frames.
type frameTimer struct {
	last    frameTime
	file    int
	running bool
}

// nominalPeriod is what a frame counts for where timestamps do not advance, as in old results of photos.
const nominalPeriod = 40 * time.Millisecond

// tick returns the time since the frame before, or 0 where a stream begins, or its frames count from the start again.
func (s *frameTimer) tick(b *buffers.Buffer) time.Duration {
	last, running := s.last, s.running
	s.last = frameTime{b.Frame, b.PTS}
	s.running = true
	// Photos are all frame 0, so only its time shows that a video begins after them. After a lone photo, both are at 0.
	// Old results of photos are all at 0 too, but they have no duration.
	goesBack := b.PTS < last.pts || b.PTS == last.pts && b.Duration > 0
	startsAgain := b.FileNumber != s.file && goesBack
	s.file = b.FileNumber
	switch {
	case !running || b.Frame < last.frame || startsAgain:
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

// isBreak reports whether the gap before a frame is too long to be the stream's own pace, or a few dropped frames.
func isBreak(gap, lastPeriod time.Duration) bool {
	return lastPeriod > 0 && gap > max(4*lastPeriod, time.Second)
}
