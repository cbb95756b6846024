package pipeline

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A clock ties one stream's timestamps to the wall clock, from the first buffer of each file on.
type clock struct {
	zero time.Time
	last time.Duration
	file int
}

// longestGap is the jump in timestamps past which the clock is set again.
const longestGap = time.Minute

// due returns the time for a timestamp.
func (c *clock) due(at time.Duration, file int) time.Time {
	hasJumped := at < c.last-time.Second || at > c.last+longestGap
	if c.zero.IsZero() || file != c.file || hasJumped {
		c.zero, c.file = time.Now().Add(-at), file
	}
	c.last = at
	return c.zero.Add(at)
}

// AwaitTimestamp returns when the clock reaches a buffer's timestamp, or at once if the pipeline is stopping.
// The trait [Clocked] does this for every buffer. Call it from Process or Consume.
func (h *Host) AwaitTimestamp(b *buffers.Buffer) {
	timestamp := b.DTS
	if b.Format.Media == buffers.RawVideo {
		timestamp = b.PTS
	}
	clock := &h.streamFor(b).slotAt(h.node).clock
	early := time.Until(clock.due(timestamp, b.FileNumber))
	if early <= 0 {
		return
	}
	select {
	case <-time.After(early):
	case <-h.ctx.Done():
	}
}
