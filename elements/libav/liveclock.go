//go:build cgo

package libav

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A live stream's timestamp is believed unless it goes further back than reordering does, or runs far ahead of the
// time between arrivals.
const (
	longestReordering = 2 * time.Second
	longestLead       = 10 * time.Second
)

// A liveClock gives the frames of one track numbers and times that start at 0, and carry on when the camera's jump or
// start again. Where the camera gives no time that can be believed, a frame follows the last by as long as it arrived
// after it.
type liveClock struct {
	frames   int64
	isBroken bool          // the next timestamp has nothing to do with the last
	offset   time.Duration // from the camera's timestamps to ours
	end      time.Duration // the greatest of ours so far
	arrived  time.Time     // when the latest frame did
}

// stamp takes a frame with the camera's timestamps, which may be noTime.
func (c *liveClock) stamp(m *buffers.Meta) {
	elapsed := max(m.Arrived.Sub(c.arrived), time.Millisecond)
	byArrival := c.end + elapsed
	if c.frames == 0 {
		byArrival = 0
	} else if c.isBroken {
		m.Flags |= buffers.Discontinuous
	}
	if m.PTS == noTime {
		m.PTS = m.DTS
	}
	if m.DTS == noTime {
		m.DTS = m.PTS
	}
	if m.PTS == noTime {
		m.PTS, m.DTS = byArrival-c.offset, byArrival-c.offset
	}
	step := m.PTS + c.offset - c.end
	if c.isBroken || step < -longestReordering || step-longestLead > elapsed {
		c.offset = byArrival - m.PTS
	}
	m.Frame, m.PTS, m.DTS = c.frames, m.PTS+c.offset, m.DTS+c.offset
	c.frames++
	c.isBroken, c.end, c.arrived = false, max(c.end, m.PTS), m.Arrived
}
