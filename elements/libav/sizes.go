//go:build cgo

package libav

import "math"

// A sizeModel learns how large one stream's coded frames are while its scene is quiet, and tells when they grow.
//
// A quiet frame's size depends on its place in the group, since each frame refines what the key frame left coarse.
// So there is an expected size for each place. What a frame has beyond that is its excess, which is measured in
// spreads: the mean distance between quiet frames and their expected sizes. For a camera on an empty street:
//
//	place      1    2     3     4     20    21    22    23
//	expected   950  1100  1300  1330  900   890   880   880     the spread is 80
//	size       930  1180  1250  1400  2100  1860  2010  1930    someone comes at 20
//	evidence   0    0     0     0     3     6     9
//
// The evidence is a cumulative sum (Page's CUSUM). A small excess that lasts raises it, and one large frame, such as a
// clock's tick, does not raise it far.
//
// A size is learnt only once it is known to have been quiet. Until then it is pending.
type sizeModel struct {
	keySize float64 // of the latest key frame
	place   int     // of the latest frame in its group

	// Frames that nothing is predicted from are coded more coarsely, so they have sizes of their own.
	references, disposables sizeProfile

	learnt   int
	mean     float64
	spread   float64
	peak     float64 // the largest excess of a quiet frame lately, in bytes
	evidence float64
	pending  []sizeSample
}

// A sizeProfile has the expected size at each place of a group. The last place stands for all later ones.
type sizeProfile struct {
	places [64]runningMean
	recent runningMean // for a place that has not been seen yet
}

type sizeSample struct {
	profile *sizeProfile
	place   int
	size    float64
}

// A runningMean is the mean of its first values, and then forgets old ones.
type runningMean struct {
	value float64
	count int
}

// add takes a value. Memory is about how many values the mean stands for.
func (m *runningMean) add(value float64, memory int) {
	m.count = min(m.count+1, memory)
	m.value += (value - m.value) / float64(m.count)
}

// These are in spreads.
const (
	usualExcess   = 1   // adds no evidence
	largestExcess = 4   // adds no more than this does
	enoughProof   = 8.5 // three frames of the largest excess
	mostEvidence  = 12  // so that it is soon gone once the scene is quiet
)

// These are shares of a key frame's size. A pedestrian who is a sixth as tall as the picture adds about 0.8%.
const (
	leastSpread = 0.0005 // a stream with no noise has no spread at all
	clearSpread = 0.002  // with more, that pedestrian may not stand out at once
	// With larger quiet frames the encoder is spending a budget on noise, and will spend no more when someone comes.
	clearMean = 0.06
	leastJump = 0.005 // a single frame with less excess never counts
	keyChange = 0.01  // key frames of the same scene differ by less
)

const (
	leastLearnt      = 12 // frames, before sizes can tell anything
	mostPendingSizes = 512
)

// seeKey takes the size of a key frame, and reports whether it differs from the last as if the scene had changed.
func (m *sizeModel) seeKey(size int) (differs bool) {
	differs = math.Abs(float64(size)-m.keySize) > keyChange*m.keySize
	m.keySize = float64(size)
	m.place = 0
	return differs
}

// see takes the size of any other frame, and reports whether the sizes now say that something moves.
func (m *sizeModel) see(size int, disposable bool) (showsMotion bool) {
	m.place++
	sample := sizeSample{profile: &m.references, size: float64(size)}
	if disposable {
		sample.profile = &m.disposables
	}
	sample.place = min(m.place, len(sample.profile.places)) - 1
	if len(m.pending) < mostPendingSizes {
		m.pending = append(m.pending, sample)
	}
	if m.learnt < leastLearnt {
		return false
	}
	excess := sample.excess()
	spread := m.usableSpread()
	step := min(excess/spread, largestExcess) - usualExcess
	m.evidence = min(max(m.evidence+step, 0), mostEvidence)
	// Something that is there from one frame to the next, and then stays, makes only that frame larger.
	jumps := excess > max(2*m.peak, leastJump*m.keySize, enoughProof*spread)
	return jumps || m.showsMotion()
}

func (s sizeSample) excess() float64 {
	switch expected := s.profile.places[s.place]; {
	case expected.count > 0:
		return s.size - expected.value
	case s.profile.recent.count > 0:
		return s.size - s.profile.recent.value
	default:
		return 0
	}
}

// showsMotion reports whether the latest sizes have been too large for a quiet scene.
func (m *sizeModel) showsMotion() bool { return m.evidence >= enoughProof }

func (m *sizeModel) usableSpread() float64 { return max(m.spread, leastSpread*m.keySize, 1) }

// isCalm reports whether the pending sizes have come to nothing.
func (m *sizeModel) isCalm() bool { return m.evidence == 0 }

// learnPending takes the pending sizes as quiet ones.
func (m *sizeModel) learnPending() {
	const (
		placeMemory, recentMemory, overallMemory = 8, 4, 128 // values
		peakDecay                                = 0.9995    // halves it in about a minute
	)
	for _, sample := range m.pending {
		excess := sample.excess()
		distance := math.Abs(excess)
		if m.learnt >= leastLearnt { // a clock's tick is for the peak, and not for the spread
			distance = min(distance, largestExcess*m.usableSpread())
		}
		m.learnt = min(m.learnt+1, overallMemory)
		m.spread += (distance - m.spread) / float64(m.learnt)
		m.mean += (sample.size - m.mean) / float64(m.learnt)
		m.peak = max(m.peak*peakDecay, excess)
		sample.profile.places[sample.place].add(sample.size, placeMemory)
		sample.profile.recent.add(sample.size, recentMemory)
	}
	m.dropPending()
}

// dropPending forgets the pending sizes, and the evidence that they gave.
func (m *sizeModel) dropPending() {
	m.pending = m.pending[:0]
	m.evidence = 0
}

// canTell reports whether the quiet sizes are so small and so steady that someone who comes is sure to show in them.
func (m *sizeModel) canTell() bool {
	return m.learnt >= leastLearnt && m.mean <= clearMean*m.keySize && m.spread <= clearSpread*m.keySize
}
