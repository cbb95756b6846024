package audio

import (
	"math"
	"slices"
	"time"
)

const (
	// proofLength is how long two channels must oppose each other before one is inverted. It is also the longest that
	// sound is held back.
	proofLength = 400 * time.Millisecond
	// shortestProof will do where the sound ends sooner, if the correlation is at least nearlyExact.
	shortestProof = 100 * time.Millisecond
	nearlyExact   = 0.95
	// onsetLength is the start of a run, which proves nothing: two clicks that coincide may look like copies.
	onsetLength = 20 * time.Millisecond
	// fadeLength is how long a channel takes to change its sign, so that it does not click.
	fadeLength = 5 * time.Millisecond
	// lowestHeard is in hertz. Offsets, hum and rumble are below it, and say nothing of how channels are wired.
	lowestHeard = 150
	// pairsPerFrame bounds the work. With more pairs of channels than that, only some of the frames are compared.
	pairsPerFrame = 32
)

// A polarityCorrector inverts the channels that would cancel others in a mix, as when one is wired the wrong way round.
// It leaves all other sound as it is, bit for bit.
//
// It compares each pair of channels that are mixed together. A run begins at a frame in which they have opposite signs,
// and lasts while their correlation since that frame stays strongly negative. In ordinary sound, a run is over within
// a few milliseconds. If one lasts for proofLength, the signs are chosen anew, and hold from the run's first frame.
// So frames are settled only up to the start of the oldest run:
//
//	frames    given | settled | in a run ...
//	                ^first    ^run's start   ^taken
//
// Everything goes by the count of frames, so it does not matter how they come in buffers.
type polarityCorrector struct {
	format sound
	pairs  []channelPair // by their later channel
	stride int           // one frame in so many is compared

	first, taken int64     // the number of the first frame that is held, and of the next to come
	held         []float32 // interleaved
	heard        []float32 // the same frames, without what is below lowestHeard
	lows         []float64 // by channel, the state of that filter

	signs   []float32    // by channel, as last chosen
	changes []signChange // that have yet to be given
	fader   signFader
}

// A signChange is the signs that hold from some frame on.
type signChange struct {
	from  int64
	signs []float32
}

func newPolarityCorrector(format sound, m mix) *polarityCorrector {
	c := &polarityCorrector{
		format: format,
		lows:   make([]float64, format.Channels),
		signs:  slices.Repeat([]float32{1}, format.Channels),
	}
	c.fader = newSignFader(c.signs, c.framesIn(fadeLength))
	for later := range format.Channels {
		for earlier := range later {
			if m.combines(earlier, later) {
				c.pairs = append(c.pairs, channelPair{earlier: earlier, later: later})
			}
		}
	}
	c.stride = 1 + len(c.pairs)/pairsPerFrame
	return c
}

func (c *polarityCorrector) framesIn(d time.Duration) int64 {
	return int64(c.format.Rate) * int64(d) / int64(time.Second)
}

// take adds whole frames.
func (c *polarityCorrector) take(samples []float32) {
	c.held = append(c.held, samples...)
	if c.pairs == nil {
		c.taken += int64(len(samples) / c.format.Channels)
		return
	}
	smoothing := 1 - math.Exp(-2*math.Pi*lowestHeard/float64(c.format.Rate))
	proof := c.framesIn(proofLength)
	for frame := range slices.Chunk(samples, c.format.Channels) {
		heard := c.hear(frame, smoothing)
		number := c.taken
		c.taken++
		if number%int64(c.stride) != 0 {
			continue
		}
		for i := range c.pairs {
			c.pairs[i].extendRun(number, heard, c.signs)
		}
		for i := range c.pairs {
			if c.lengthOfRun(&c.pairs[i]) >= proof {
				c.judgeRun(&c.pairs[i])
			}
		}
	}
}

// hear adds a frame to those that are heard, through a high-pass filter, and returns it.
func (c *polarityCorrector) hear(frame []float32, smoothing float64) []float32 {
	const inaudible = 1e-7 // less than a step of 24 bits
	for channel, sample := range frame {
		high := float64(sample) - c.lows[channel]
		if math.Abs(high) < inaudible {
			high = 0
		}
		c.lows[channel] += smoothing * high
		c.heard = append(c.heard, float32(high))
	}
	return c.heard[len(c.heard)-len(frame):]
}

// lengthOfRun is in frames, and is 0 for a pair that is in none.
func (c *polarityCorrector) lengthOfRun(p *channelPair) int64 {
	if !p.isInRun {
		return 0
	}
	return c.taken - p.runStart
}

// judgeRun ends a pair's run. If its frames show that the pair has the wrong signs, all are chosen anew.
func (c *polarityCorrector) judgeRun(p *channelPair) {
	p.isInRun = false
	skipped := int(p.runStart + c.framesIn(onsetLength) - c.first)
	proof := excerpt{c.heard[skipped*c.format.Channels:], c.format, c.stride}
	if proof.likeness(p)*float64(c.signs[p.earlier]*c.signs[p.later]) >= 0 {
		return
	}
	c.signs = c.signsFor(proof)
	c.changes = append(c.changes, signChange{p.runStart, c.signs})
	c.endRuns() // so no later change reaches back before this one
}

// signsFor makes each channel agree with the earlier one that is most clearly a copy of it. So the first channel is
// never inverted, and several that are wrong change together.
func (c *polarityCorrector) signsFor(proof excerpt) []float32 {
	signs := slices.Clone(c.signs)
	clearest := make([]float64, len(signs))
	for _, p := range c.pairs {
		likeness := proof.likeness(&p)
		if math.Abs(likeness) > clearest[p.later] {
			clearest[p.later] = math.Abs(likeness)
			signs[p.later] = signs[p.earlier] * float32(math.Copysign(1, likeness))
		}
	}
	return signs
}

func (c *polarityCorrector) endRuns() {
	for i := range c.pairs {
		c.pairs[i].isInRun = false
	}
}

// finish settles all frames, as no more will come.
func (c *polarityCorrector) finish() {
	for i := range c.pairs {
		p := &c.pairs[i]
		if c.lengthOfRun(p) >= c.framesIn(shortestProof) && math.Abs(p.run.coefficient()) >= nearlyExact {
			c.judgeRun(p)
		}
	}
	c.endRuns()
}

// settled returns how many of the frames that are held may be given.
func (c *polarityCorrector) settled() int {
	var longest int64
	for i := range c.pairs {
		longest = max(longest, c.lengthOfRun(&c.pairs[i]))
	}
	return int(c.taken - longest - c.first)
}

// give removes some settled frames, and returns them with their signs.
func (c *polarityCorrector) give(frames int) []float32 {
	count := frames * c.format.Channels
	samples := c.held[:count:count]
	c.held = c.held[count:]
	if c.pairs == nil {
		c.first += int64(frames)
		return samples
	}
	c.heard = c.heard[count:]
	for frame := range slices.Chunk(samples, c.format.Channels) {
		if len(c.changes) > 0 && c.changes[0].from == c.first {
			c.fader.aimAt(c.changes[0].signs)
			c.changes = c.changes[1:]
		}
		c.fader.apply(frame)
		c.first++
	}
	return samples
}

// A signFader multiplies each channel by a gain that moves smoothly to 1 or -1.
type signFader struct {
	signs, gains []float32
	latest       []float32 // the last frame, as it came
	step         float32
}

func newSignFader(signs []float32, frames int64) signFader {
	return signFader{
		signs: signs, gains: slices.Clone(signs),
		latest: make([]float32, len(signs)), step: 2 / float32(frames),
	}
}

// aimAt starts a fade. A channel that has been silent cannot click, so it needs none.
func (f *signFader) aimAt(signs []float32) {
	f.signs = signs
	for channel, sample := range f.latest {
		if sample == 0 {
			f.gains[channel] = signs[channel]
		}
	}
}

func (f *signFader) apply(frame []float32) {
	copy(f.latest, frame)
	for channel, sign := range f.signs {
		if gain := f.gains[channel]; gain != sign {
			f.gains[channel] = min(max(gain+sign*f.step, -1), 1)
		}
		frame[channel] *= f.gains[channel]
	}
}
