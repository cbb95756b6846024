package vision

import (
	"math"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/kalman"
)

// A trajectory is one object, as track follows it.
type trajectory struct {
	id                  int           // 0 until it is confirmed
	x, y, width, height kalman.Filter // x and y are the centre
	labels              labelVotes
	appearance          appearance
	strength            float64 // what its sightings have had lately

	last      buffers.Box   // as it was last detected
	doubt     float64       // how many times less exact that box is than a clear one
	restPlace buffers.Box   // where it came to rest, or last moved to
	rested    time.Duration // how long it has been seen there

	hits, misses int           // each in a row
	unseen       time.Duration // since it was last detected
	missing      time.Duration // since the first of the misses

	evidence float64     // that it is real; see enoughEvidence
	path     []pastPlace // where it was before it was confirmed
}

// A pastPlace is where an object was, by a tracker's clock.
type pastPlace struct {
	box  buffers.Box
	time time.Duration
}

// These are standard deviations, in units of a box's size, and of seconds.
const (
	centreNoise = 0.05 // of a detector
	widthNoise  = 0.1
	heightNoise = 0.15
	firstSpeed  = 2.5 // of an object that was seen once
	firstGrowth = 0.1
	speedNoise  = 0.3 // how much an object's speed changes in a second
	growthNoise = 0.05
)

func sizeOf(b buffers.Box) float64 { return max(math.Sqrt(float64(b.Width)*float64(b.Height)), 1) }

func newTrajectory(s *sighting) *trajectory {
	centre, size := centreOf(s.Box), sizeOf(s.Box)
	t := &trajectory{
		x:      kalman.New(centre.x, centreNoise*size, firstSpeed*size),
		y:      kalman.New(centre.y, centreNoise*size, firstSpeed*size),
		width:  kalman.New(float64(s.Box.Width), widthNoise*size, firstGrowth*size),
		height: kalman.New(float64(s.Box.Height), heightNoise*size, firstGrowth*size),

		strength: s.strength, last: s.Box, doubt: 1, restPlace: s.Box, hits: 1,
	}
	t.labels.add(s.Detection)
	t.appearance.learn(s.appearance(), 0)
	return t
}

func (t *trajectory) isConfirmed() bool { return t.id != 0 }

// box returns where the object is expected.
func (t *trajectory) box() buffers.Box {
	width, height := max(t.width.Position, 1), max(t.height.Position, 1)
	left, top := t.x.Position-width/2, t.y.Position-height/2
	return buffers.Box{X: float32(left), Y: float32(top), Width: float32(width), Height: float32(height)}
}

func (t *trajectory) predict(elapsed time.Duration) {
	dt, size := elapsed.Seconds(), sizeOf(t.box())
	t.x.Predict(dt, speedNoise*size)
	t.y.Predict(dt, speedNoise*size)
	t.width.Predict(dt, growthNoise*size)
	t.height.Predict(dt, growthNoise*size)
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
	centre, noise := centreOf(s.Box), t.doubt*sizeOf(t.box())
	t.x.Update(centre.x, centreNoise*noise)
	t.y.Update(centre.y, centreNoise*noise)
	t.width.Update(float64(s.Box.Width), widthNoise*noise)
	t.height.Update(float64(s.Box.Height), heightNoise*noise)
	t.strength += learningRate(t.unseen, strengthMemory) * (s.strength - t.strength)
	t.labels.add(s.Detection)
	if s.crowding < clearView {
		t.appearance.learn(s.appearance(), t.unseen)
	}
	t.noteRest(s.Box)
	t.last = s.Box
	t.hits++
	t.misses = 0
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

// isParked reports whether it has stood for so long that it will not just have moved off while it was missed.
func (t *trajectory) isParked() bool { return t.rested >= 5*time.Second }

func (t *trajectory) miss(elapsed time.Duration) {
	t.hits = 0
	t.misses++
	if t.misses > 1 {
		t.missing += elapsed
	}
	// A box shrinks as its object goes behind something, and that must not go on.
	t.width.Velocity = 0
	t.height.Velocity = 0
	if t.isParked() {
		t.x.Velocity = 0
		t.y.Velocity = 0
	}
}

// halt takes it that the picture has been still for some time, in which no model has looked.
func (t *trajectory) halt(still time.Duration) {
	t.x.Velocity, t.y.Velocity, t.width.Velocity, t.height.Velocity = 0, 0, 0, 0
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
	if math.Hypot(t.x.Velocity, t.y.Velocity) < jitterSpeed*sizeOf(t.box()) {
		return buffers.Point{}
	}
	return buffers.Point{X: float32(t.x.Velocity * elapsed.Seconds()), Y: float32(t.y.Velocity * elapsed.Seconds())}
}
