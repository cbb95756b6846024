package core

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A pacer picks frames of one source at a rate, by their timestamps.
type pacer struct {
	rate       buffers.Fraction // zero for all frames
	zero, last time.Duration    // the timestamps of the frame that the count starts from, and of the latest
	kept       int64

	keyed   bool
	key     time.Duration // the timestamp of the latest key frame
	keyStep time.Duration // from the one before; zero while unknown
}

func (p *pacer) setRate(rate buffers.Fraction) {
	if rate != p.rate {
		p.rate, p.kept = rate, 0
	}
}

func (p *pacer) isDue(b *buffers.Buffer) bool {
	period, step, isKey := p.rate.Period(1), b.PTS-p.last, b.Flags.Has(buffers.KeyFrame)
	if step < -time.Second { // the timestamps have started again
		*p = pacer{rate: p.rate}
	}
	late := b.PTS - p.zero - p.rate.Period(p.kept)
	// Timestamps are rounded, and a camera's waver, so a frame may be a little early.
	slack := min(max(step, 0), period) / 3
	if p.last = b.PTS; isKey {
		if p.keyed {
			p.keyStep = b.PTS - p.key
		}
		p.keyed, p.key = true, b.PTS
	}
	// A key frame is the cheapest to decode. If they come often enough, one is within half their step of any time.
	leeway, reach := max(slack, period/16), p.keyStep/2
	keysSuffice := p.keyStep > step && max(p.keyStep, b.PTS-p.key) <= period+leeway
	earliest := -slack
	if keysSuffice {
		earliest = either(isKey, -reach, min(reach+2*leeway, period-step-slack))
	}
	switch {
	case p.kept > 0 && period > 0 && late < earliest:
		return false
	case p.kept == 0 || late >= period+slack: // the start, or a gap
		p.zero, p.kept = b.PTS, 0
	case keysSuffice && isKey && p.keyStep > period: // they are a little slow, and must not drift out of reach
		p.zero += min(max(late-reach, 0), p.keyStep-period, period/16)
	}
	p.kept++
	return true
}
