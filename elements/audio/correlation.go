package audio

import (
	"math"
	"time"
)

const (
	// A channel is inverted if its correlation with another is below invertedBelow. It takes less to undo that:
	// a correlation above uprightAbove.
	invertedBelow = -0.7
	uprightAbove  = 0.3
	// A channel with less than this share of another's power, or 26 dB below it, cancels nothing that matters.
	// It may be no more than crosstalk.
	leastPowerShare = 1.0 / 400
	// longestDelay is the most by which one channel is taken to be a late copy of another: 8 metres, for sound in air.
	longestDelay = 25 * time.Millisecond
)

// A correlation is the sums that tell how alike two signals are.
type correlation struct{ xx, yy, xy float64 }

func (c *correlation) add(x, y float32) {
	c.xx += float64(x) * float64(x)
	c.yy += float64(y) * float64(y)
	c.xy += float64(x) * float64(y)
}

// coefficient is 1 for copies, -1 for inverted ones, and about 0 for signals that have nothing to do with each other.
// It is also 0 if one is much quieter.
func (c *correlation) coefficient() float64 {
	if !(min(c.xx, c.yy) > leastPowerShare*max(c.xx, c.yy)) {
		return 0
	}
	return c.xy / math.Sqrt(c.xx*c.yy)
}

// A channelPair is two channels that are mixed together.
type channelPair struct {
	earlier, later int

	// A run is the latest frames, for as long as they have contradicted the channels' signs.
	isInRun  bool
	runStart int64 // the number of its first frame
	run      correlation
}

// extendRun takes a frame with its number, and the sign that each channel has for now.
func (p *channelPair) extendRun(number int64, frame, signs []float32) {
	if !p.isInRun {
		p.runStart, p.run = number, correlation{}
	}
	p.run.add(frame[p.earlier], frame[p.later])
	if signs[p.earlier] == signs[p.later] {
		p.isInRun = p.run.xy < 0 && p.run.coefficient() < invertedBelow
	} else {
		p.isInRun = p.run.xy > 0 && p.run.coefficient() > uprightAbove
	}
}

// An excerpt is some frames, of which one in every stride is compared.
type excerpt struct {
	samples []float32
	format  sound
	stride  int
}

func (e excerpt) frames() int { return len(e.samples) / e.format.Channels }

// likeness returns the correlation of two channels, or 0 if that does not show how they are wired.
func (e excerpt) likeness(p *channelPair) float64 {
	likeness := e.correlate(p, 0)
	if likeness > uprightAbove || likeness < invertedBelow && !e.isDelayed(p) {
		return likeness
	}
	return 0
}

// isDelayed reports whether a delay explains two channels clearly better than an inversion does. Two microphones
// that stand apart hear a note in opposite phase if one is half a wave further away, and that is ordinary stereo.
func (e excerpt) isDelayed(p *channelPair) bool {
	const comparedFrames, negligible = 1000, 0.002
	e.stride = max(e.stride, e.frames()/comparedFrames)
	unexplained := 1 + e.correlate(p, 0)
	if unexplained < negligible {
		return false
	}
	for delay := range int(longestDelay.Seconds() * float64(e.format.Rate)) {
		best := max(e.correlate(p, delay), e.correlate(p, -delay))
		if 1-best < unexplained/2 {
			return true
		}
	}
	return false
}

// correlate compares the earlier channel with the later one as it is some frames on.
func (e excerpt) correlate(p *channelPair, delay int) float64 {
	var sums correlation
	channels, end := e.format.Channels, min(e.frames(), e.frames()-delay)
	for i := max(-delay, 0); i < end; i += e.stride {
		sums.add(e.samples[i*channels+p.earlier], e.samples[(i+delay)*channels+p.later])
	}
	return sums.coefficient()
}
