//go:build cgo

package libav

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// A sizedCamera gives the frame sizes of an empty street to a model, which learns them as a sleeping decoder's does.
type sizedCamera struct {
	sizeModel
	random *rand.Rand
	frame  int

	mean, jitter int  // of a quiet frame's size
	hasBFrames   bool // every other frame is disposable, and a quarter of the size
}

const (
	streetKeySize, streetGroup = 150_000, 50
	pedestrianSize             = streetKeySize * 8 / 1000
)

func newStreet(seed uint64) *sizedCamera {
	return &sizedCamera{random: rand.New(rand.NewPCG(seed, 0)), mean: 900, jitter: 80}
}

// next gives one frame that is so many bytes larger than a quiet one, and reports whether the model showsMotion.
func (c *sizedCamera) next(extra int) bool {
	if c.frame%streetGroup == 0 {
		c.seeKey(streetKeySize)
		c.frame++
	}
	place := c.frame % streetGroup
	c.frame++
	size := c.mean + c.random.IntN(2*c.jitter+1) - c.jitter
	if place < 5 { // these refine the key frame
		size += c.mean / 2
	}
	disposable := c.hasBFrames && place%2 == 1
	if disposable {
		size /= 4
	}
	return c.see(size+extra, disposable)
}

// learn gives frames whose pictures are seen to be still.
func (c *sizedCamera) learn(frames int) {
	for range frames {
		c.next(0)
	}
	c.learnPending()
}

// sleep gives frames until the model showsMotion, and returns how many did not stir it.
func (c *sizedCamera) sleep(frames, extra int) int {
	for n := range frames {
		if c.next(extra) {
			return n
		}
		if c.isCalm() {
			c.learnPending()
		}
	}
	return frames
}

func TestSizesTellAPedestrianFromAnEmptyStreet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newStreet(rapid.Uint64().Draw(t, "seed"))
		c.mean = rapid.IntRange(100, 1500).Draw(t, "mean")
		c.jitter = rapid.IntRange(0, c.mean/10).Draw(t, "jitter")
		c.hasBFrames = rapid.Bool().Draw(t, "B-frames")
		c.learn(2 * streetGroup)
		quiet := rapid.IntRange(0, 1000).Draw(t, "quiet frames")
		if n := c.sleep(quiet, 0); n < quiet || !c.canTell() {
			t.Fatalf("it stirred after %d frames, or cannot tell: %+v", n, c.sizeModel)
		}
		if n := c.sleep(10, pedestrianSize); n > 2 {
			t.Fatalf("it slept through %d frames of a pedestrian", n)
		}
	})
}

func TestSizesTellNothingUntilEnoughAreLearnt(t *testing.T) {
	c := newStreet(1)
	c.learn(leastLearnt - 1)
	if c.canTell() || c.next(streetKeySize) {
		t.Error("it judged too soon")
	}
	c.dropPending()
	c.learn(1)
	if !c.canTell() {
		t.Errorf("it cannot tell: %+v", c.sizeModel)
	}
}

func TestSizesThatCannotTell(t *testing.T) {
	for name, quiet := range map[string]struct{ mean, jitter int }{
		"a constant rate":  {mean: streetKeySize / 10},
		"sizes that swing": {mean: 3000, jitter: 2000},
	} {
		c := newStreet(1)
		c.mean, c.jitter = quiet.mean, quiet.jitter
		c.learn(4 * streetGroup)
		if c.canTell() {
			t.Errorf("it relies on %s", name)
		}
	}
}

func TestASmallExcessCountsIfItLasts(t *testing.T) {
	c := newStreet(1)
	c.learn(4 * streetGroup)
	const small = pedestrianSize / 4
	if c.sleep(1, small) != 1 || c.sleep(20, 0) != 20 || !c.isCalm() {
		t.Fatal("one frame stirred it")
	}
	if n := c.sleep(10, small); n == 10 || !c.showsMotion() {
		t.Fatal("ten frames did not stir it")
	}
	for range 2 * mostEvidence {
		c.next(0)
	}
	if c.showsMotion() {
		t.Error("it still showsMotion once the street is empty")
	}
}

func TestOneLargeFrameCountsUnlessAClockHasThose(t *testing.T) {
	const tick, second = 2000, 25
	plain, withClock := newStreet(1), newStreet(1)
	plain.learn(4 * second)
	if plain.sleep(1, tick) != 0 {
		t.Error("it missed something that appeared at once")
	}
	for range 4 {
		withClock.next(tick)
		withClock.learn(second)
	}
	for n := range 120 {
		if withClock.sleep(1, tick) != 1 || withClock.sleep(second, 0) != second {
			t.Fatalf("tick %d stirred it", n)
		}
	}
	if !withClock.canTell() || withClock.sleep(1, 3*tick) != 0 {
		t.Errorf("the clock has blinded it: %+v", withClock.sizeModel)
	}
}

func TestSizesOfAVisitAreNotLearnt(t *testing.T) {
	c := newStreet(1)
	c.learn(2 * streetGroup)
	for range 2 * mostPendingSizes {
		c.next(pedestrianSize)
	}
	if len(c.pending) > mostPendingSizes {
		t.Errorf("%d sizes are pending", len(c.pending))
	}
	c.dropPending()
	if c.sleep(streetGroup, 0) != streetGroup || c.sleep(3, pedestrianSize) == 3 {
		t.Error("the visit changed what is quiet")
	}
}

func TestKeyFramesThatDifferInSize(t *testing.T) {
	var m sizeModel
	for _, key := range []struct {
		size    int
		differs bool
	}{{100_000, true}, {100_500, false}, {99_800, false}, {102_000, true}, {40_000, true}, {40_000, false}} {
		if m.seeKey(key.size) != key.differs {
			t.Errorf("%+v", key)
		}
	}
}
