package core

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A pacer picks frames of one source at a rate, by their timestamps.
//
// It keeps a schedule: frame n of its output is due at start + n periods. It prefers key frames, which are the cheapest
// to decode, where they come at least once a period. For example, with a period of 2 s and a key frame every second, it
// takes the key frame that is within half a second of each due time, and no other frame needs decoding.
type pacer struct {
	rate  buffers.Fraction // zero for all frames
	start time.Duration    // the timestamp that the schedule counts from
	kept  int64            // frames picked since start
	last  time.Duration    // the timestamp of the latest frame

	hasKey  bool
	lastKey time.Duration // the timestamp of the latest key frame
	keyStep time.Duration // between the latest two key frames; zero while unknown
}

func (p *pacer) setRate(rate buffers.Fraction) {
	if rate != p.rate {
		p.rate = rate
		p.kept = 0
	}
}

// isDue reports whether to keep a frame. It must be called for every frame, in order.
func (p *pacer) isDue(b *buffers.Buffer) bool {
	step := b.PTS - p.last
	if step < -time.Second { // the timestamps have started again
		*p = pacer{rate: p.rate}
	}
	p.last = b.PTS
	isKey := b.Flags.Has(buffers.KeyFrame)
	if isKey {
		p.noteKeyFrame(b.PTS)
	}

	period := p.rate.Period(1)
	late := b.PTS - p.start - p.rate.Period(p.kept) // negative for a frame that comes before the next is due
	// Timestamps are rounded, and those of a camera jitter, so any frame may be this much early.
	slack := min(max(step, 0), period) / 3

	// Key frames suffice if only some frames are key frames, and they have come about once a period or more often.
	// Then there is one within keyReach of any time.
	keySlack := max(slack, period/16)
	keyReach := p.keyStep / 2
	longestKeyGap := max(p.keyStep, b.PTS-p.lastKey)
	keysSuffice := p.keyStep > step && longestKeyGap <= period+keySlack

	var earliest time.Duration // the least lateness at which this frame is taken
	switch {
	case !keysSuffice:
		earliest = -slack
	case isKey:
		earliest = -keyReach
	default: // wait for a key frame, until it is overdue or the period is about to end
		earliest = min(keyReach+2*keySlack, period-step-slack)
	}
	if p.kept > 0 && period > 0 && late < earliest {
		return false
	}

	switch {
	case p.kept == 0 || late >= period+slack: // the first frame, or a gap: start a new schedule
		p.start = b.PTS
		p.kept = 0
	case keysSuffice && isKey && p.keyStep > period:
		// Key frames come a little too slowly. Move the schedule after them, or they would drift out of reach.
		drift := max(late-keyReach, 0)
		p.start += min(drift, p.keyStep-period, period/16)
	}
	p.kept++
	return true
}

func (p *pacer) noteKeyFrame(pts time.Duration) {
	if p.hasKey {
		p.keyStep = pts - p.lastKey
	}
	p.hasKey = true
	p.lastKey = pts
}
