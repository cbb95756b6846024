package rtp

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// longestStep is how far a timestamp may stray from the wall clock, from one frame to the next, and be believed.
const longestStep = 10 * time.Second

// A timeline turns RTP timestamps into times that start at 0, and carry on when the sender's wrap, jump or restart.
type timeline struct {
	host    *pipeline.Host
	stated  int // ticks a second, by the caps
	rate    int // and as far as is known
	meter   rateMeter
	warned  bool
	restart bool // the next timestamp has nothing to do with the last

	last   *packet
	origin time.Duration
	ticks  int64 // from origin to last
	end    time.Duration
	decode decodeClock
}

// state takes the clock rate of the caps.
func (t *timeline) state(rate int) {
	if rate != t.stated {
		t.stated, t.restart = rate, true
	}
}

// times returns the times of the frame that a packet belongs to.
func (t *timeline) times(p *packet) (pts, dts time.Duration) {
	if t.restart {
		t.rate = t.stated
	}
	if t.last != nil {
		step, elapsed := int64(int32(p.Timestamp-t.last.Timestamp)), p.arrival().Sub(t.last.arrival())
		t.ticks += step
		if jump := t.period(step); t.restart || jump < -longestStep || jump-longestStep > elapsed {
			t.origin, t.ticks, t.meter = t.end+max(elapsed, time.Millisecond), 0, rateMeter{}
		} else {
			t.measure(step, elapsed)
		}
	}
	pts = t.origin + t.period(t.ticks)
	t.last, t.restart, t.end = p, false, max(t.end, pts)
	return pts, t.decode.dts(pts)
}

func (t *timeline) period(ticks int64) time.Duration {
	return buffers.Fraction{Num: t.rate, Den: 1}.Period(ticks)
}

// measure takes the step from one frame to the next.
func (t *timeline) measure(ticks int64, elapsed time.Duration) {
	steady, isMeasured := t.meter.add(ticks, elapsed)
	if isMeasured && steady.rate() >= 1 && !steady.isBacklog(t.stated) {
		t.correct(int(steady.rate()))
	}
}

// correct goes by the measured rate for as long as that is far from the stated one.
func (t *timeline) correct(measured int) {
	if measured < wrongRate*t.stated && t.stated < wrongRate*measured {
		measured = t.stated
	}
	if measured == t.rate {
		return
	}
	t.origin, t.ticks, t.rate = t.origin+t.period(t.ticks), 0, measured
	if !t.warned {
		t.warned = true
		const message = "timestamps advance by about %d a second, though clock-rate is %d; going by the former"
		t.host.Log().Warn(fmt.Sprintf(message, measured, t.stated))
	}
}

// deepestReorder is the most frames that can be decoded before a frame, and shown after it.
const deepestReorder = 16

// A decodeClock derives DTS from the PTS of frames in decoding order: it is the same times, sorted, and
// delayed by as many frames as the stream has been seen to reorder.
type decodeClock struct {
	latest []time.Duration // the greatest PTS so far, greatest first
	delay  int
	now    time.Duration
}

func (c *decodeClock) dts(pts time.Duration) time.Duration {
	shownAfter, _ := slices.BinarySearchFunc(c.latest, pts, func(a, b time.Duration) int { return cmp.Compare(b, a) })
	c.latest = slices.Insert(c.latest[:min(len(c.latest), deepestReorder+1)], min(shownAfter, deepestReorder+1), pts)
	if shownAfter <= deepestReorder {
		c.delay = max(c.delay, shownAfter)
	}
	c.now = max(c.now, c.latest[c.delay])
	return c.now
}
