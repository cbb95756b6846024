package pipeline

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A clock ties one stream's timestamps to the wall clock, from the first buffer of each file that starts them again.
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
	startsAgain := file != c.file && at <= c.last // a sequence of photos runs on
	if c.zero.IsZero() || startsAgain || hasJumped {
		c.zero = time.Now().Add(-at)
	}
	c.last, c.file = at, file
	return c.zero.Add(at)
}

// paced is attached to a file's frame that has waited for its timestamp already, at a join.
type paced struct{}

// paceAtJoin has a file's frame wait before it enters a join that cameras share, if an element further down would make
// it wait. There it would hold the locks of all the elements in between, and the cameras' frames would be dropped.
func (n *node) paceAtJoin(at *slot, b *buffers.Buffer) {
	isShared := n.rule.has(Joins) && n.offer.live
	if isShared && n.below.paces && !at.stream.Live() && b.Format.Media == buffers.RawVideo {
		at.awaitTimestamp(b)
		buffers.Attach(b, paced{})
	}
}

// pace has a buffer wait if the element's traits ask for that.
func (n *node) pace(at *slot, b *buffers.Buffer) {
	if n.rule.has(Clocked) || n.rule.has(ClocksFiles) && !at.stream.Live() {
		at.awaitTimestamp(b)
	}
}

// awaitTimestamp returns when the clock reaches a buffer's timestamp, or at once if the pipeline is stopping.
func (at *slot) awaitTimestamp(b *buffers.Buffer) {
	if _, hasWaited := buffers.Attached[paced](b); hasWaited {
		return
	}
	timestamp := b.DTS
	if b.Format.Media == buffers.RawVideo {
		timestamp = b.PTS
	}
	at.mu.Lock()
	due := at.clock.due(timestamp, b.FileNumber)
	at.mu.Unlock()
	early := time.Until(due)
	if early <= 0 {
		return
	}
	select {
	case <-time.After(early):
	case <-at.node.pipeline.stopping.Done():
	}
}
