package vision

import (
	"time"

	"github.com/weft/weft/buffers"
)

// A trajectory is one object, as track follows it.
type trajectory struct {
	id         int // 0 until it is confirmed
	x, y       axisFilter
	labels     labelVotes
	appearance appearance
	strength   float64 // what its sightings have had lately

	last      buffers.Box   // as it was last detected
	doubt     float64       // how many times less exact that box is than a clear one
	restPlace buffers.Box   // where it came to rest, or last moved to
	rested    time.Duration // how long it has been seen there

	hits, misses int           // each in a row
	wasHidden    bool          // by a miss or a break in the frames, since it was last detected
	unseen       time.Duration // since it was last detected
	faint        time.Duration // since it was last detected by more than a faint sighting
	missing      time.Duration // since the first of the misses

	evidence float64     // that it is real; see enoughEvidence
	path     []pastPlace // where it was before it was confirmed
}

// A pastPlace is where an object was, by a tracker's clock.
type pastPlace struct {
	box  buffers.Box
	time time.Duration
}

func newTrajectory(s *sighting) *trajectory {
	size := sizeOf(s.Box)
	if s.x.cut != 0 || s.y.cut != 0 { // it may be a sliver of the object
		size = max(s.x.length, s.y.length)
	}
	t := &trajectory{
		x: newAxisFilter(s.x, widthNoise, size), y: newAxisFilter(s.y, heightNoise, size),
		strength: s.strength, last: s.Box, doubt: 1, restPlace: s.Box, hits: 1,
	}
	t.labels.add(s.Detection)
	t.appearance.learn(s.appearance(), 0)
	return t
}

func (t *trajectory) isConfirmed() bool { return t.id != 0 }

// box returns where the object is expected. It may reach outside the frame.
func (t *trajectory) box() (b buffers.Box) {
	b.X, b.Width = t.x.expected()
	b.Y, b.Height = t.y.expected()
	return b
}

// velocity is in pixels a second.
func (t *trajectory) velocity() vector { return vector{t.x.centre.Velocity, t.y.centre.Velocity} }

func (t *trajectory) predict(elapsed time.Duration) {
	size := sizeOf(t.box())
	t.x.predict(elapsed.Seconds(), size)
	t.y.predict(elapsed.Seconds(), size)
	t.unseen += elapsed
}

// fullness compares a sighting's score with the object's usual one. It falls below 1 as the object is hidden.
func (t *trajectory) fullness(s *sighting) float64 { return s.strength / max(t.strength, 1) }

// hit takes in the object's detection.
//
// A box that lies on another object may be of both, and one with a low score may be of a part. Such a box moves the
// filters little, so that two people who pass each other come out with the speeds that they went in with.
func (t *trajectory) hit(s *sighting) {
	const crowdedDoubt, faintDoubt = 3.5, 6
	const clearView = 0.2 // the most crowding at which the colours are the object's own
	const strengthMemory = 3 * time.Second

	t.doubt = 1 + crowdedDoubt*s.crowding + faintDoubt*max(1-t.fullness(s), 0)
	size := sizeOf(t.box())
	t.x.update(s.x, t.doubt*size)
	t.y.update(s.y, t.doubt*size)
	t.faint += t.unseen
	if !s.isFaint() {
		t.faint = 0
	}
	t.strength += learningRate(t.unseen, strengthMemory) * (s.strength - t.strength)
	t.labels.add(s.Detection)
	if s.crowding < clearView {
		t.appearance.learn(s.appearance(), t.unseen)
	}
	t.noteRest(s.Box)
	t.last = s.Box
	t.hits++
	t.misses = 0
	t.wasHidden = false
	t.unseen = 0
	t.missing = 0
}

// learningRate returns how far a running mean moves towards a new value, so that it remembers about so long a time.
func learningRate(elapsed, memory time.Duration) float64 {
	return min(elapsed.Seconds()/memory.Seconds(), 0.5)
}

// noteRest keeps count of how long the object has stood in one place. A box that is out of place for a moment, as when
// a passer-by hides half of it, only takes some of that time off.
func (t *trajectory) noteRest(b buffers.Box) {
	const samePlace = 0.6 // the least IoU
	const forgetting = 30 // times as fast as it adds up
	if overlap(b, t.restPlace) >= samePlace {
		t.rested = min(t.rested+t.unseen, restForMemory*longestMemory)
		return
	}
	t.rested -= forgetting * min(t.unseen, longestMemory)
	if t.rested <= 0 {
		t.rested = 0
		t.restPlace = b
	}
}

// isAtRest reports whether the object has stopped.
func (t *trajectory) isAtRest() bool { return t.rested >= time.Second }

func (t *trajectory) miss(elapsed time.Duration) {
	t.hits = 0
	t.misses++
	t.wasHidden = true
	if t.misses > 1 {
		t.missing += elapsed
	}
	// A box shrinks as its object goes behind something, and that must not go on.
	t.x.length.Velocity = 0
	t.y.length.Velocity = 0
	if t.isAtRest() { // and any speed that it seems to have is jitter
		t.stop()
	}
}

func (t *trajectory) stop() {
	t.x.centre.Velocity, t.x.length.Velocity = 0, 0
	t.y.centre.Velocity, t.y.length.Velocity = 0, 0
}

// halt takes it that the picture has been still for some time, in which no model has looked.
func (t *trajectory) halt(still time.Duration) {
	t.stop()
	if t.misses > 0 {
		t.missing += min(still, time.Second) // so it takes a few more looks to give the object up
		return
	}
	t.unseen += still
	t.evidence += still.Seconds()
}

// shift returns how far the object moves in some time.
func (t *trajectory) shift(elapsed time.Duration) buffers.Point {
	const jitterSpeed = 0.1 // what a detector's jitter alone can cause, in sizes a second
	velocity := t.velocity()
	if velocity.length() < jitterSpeed*sizeOf(t.box()) {
		return buffers.Point{}
	}
	return buffers.Point{X: float32(velocity.x * elapsed.Seconds()), Y: float32(velocity.y * elapsed.Seconds())}
}
