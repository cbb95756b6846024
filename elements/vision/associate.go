package vision

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/vision/internal/assign"
	"github.com/weft/weft/internal/boxes/nearby"
)

// associate returns the trajectory of each sighting, or nil. The grid lists the sightings.
//
// It finds the likeliest pairing. Each pair gets the log odds that the sighting is of that object rather than of a new
// one, and the Hungarian method picks the pairs with the greatest sum. Overlap, which SORT goes by, would not do: at
// two frames a second a walker's box no longer touches the one before. Odds hold at any rate, since the Kalman filter
// says how far off its prediction may be by now. They also put a lost object, which could be anywhere, behind one that
// was seen a moment ago.
func associate(all []*trajectory, sightings []sighting, grid *nearby.Grid) []*trajectory {
	options := make([][]assign.Option, len(all))
	for row, t := range all {
		searched := t.searchArea()
		for i := range grid.Near(nearby.Box(searched)) {
			s := &sightings[i]
			if !s.isFollowable || area(intersection(searched, s.Box)) == 0 {
				continue
			}
			if odds := t.oddsOf(s); odds > 0 {
				options[row] = withOption(options[row], assign.Option{Column: i, Gain: odds})
			}
		}
	}
	matches := make([]*trajectory, len(sightings))
	for row, i := range assign.Best(options, len(sightings)) {
		if i != assign.None {
			matches[i] = all[row]
		}
	}
	return matches
}

// searchArea returns a box that the object's next detection must touch.
func (t *trajectory) searchArea() buffers.Box {
	const deviations, mostSizes = 4, 5
	b := t.box()
	by := float32(min(deviations*t.x.centre.StdDev(), mostSizes*sizeOf(b)))
	widened := buffers.Box{X: b.X - by, Y: b.Y - by, Width: b.Width + 2*by, Height: b.Height + 2*by}
	return union(widened, t.last)
}

// oddsOf returns the log odds that a sighting is of the object. Only a pair with odds above 0 is made.
// The weights were fitted to labelled clips; docs/tracking.md says which.
func (t *trajectory) oddsOf(s *sighting) float64 {
	const baseOdds, confirmedOdds = 4.5, 0.75
	labelOdds, canBe := t.labels.oddsOf(s.Label)
	hasFadedAway := s.isFaint() && t.faint > longestFaint
	if !canBe || hasFadedAway || !t.couldHaveReached(s) {
		return 0
	}
	odds := baseOdds + labelOdds
	odds += t.oddsOfPlace(s)
	odds += t.oddsOfSize(s)
	odds += t.oddsOfScore(s)
	if t.isConfirmed() { // so that a stray box beside an object does not take over its identity
		odds += confirmedOdds
	}
	if odds < -mostByColour && s.Embedding == nil { // no colours would make up for it, so they are not read
		return 0
	}
	return odds + t.appearance.oddsOf(s.appearance())
}

// longestFaint is how long faint sightings alone keep a track. Otherwise a coat stand, which always looks a little like
// a person, would carry on the track of someone who has vanished beside it.
const longestFaint = 10 * time.Second

// offsetOf returns how far a sighting lies from where the object is expected.
func (t *trajectory) offsetOf(s *sighting) vector { return vector{t.x.offset(s.x), t.y.offset(s.y)} }

// couldHaveReached tells an object that has been out of sight from another that appears meanwhile. It may have stopped
// at once, or gone on for up to twice as far as expected, and strayed from that course by about its own size. It has
// hardly gone back, though: that is where the next in a line appears. If it took over a box that is further off, its
// jump would count as a crossing of any line between. Only an embedding tells enough to overrule this.
func (t *trajectory) couldHaveReached(s *sighting) bool {
	const mostStraying, mostBack = 1.25, 0.6 // sizes
	if !t.isConfirmed() || !t.wasHidden || t.appearance.isSurely(s.Embedding) {
		return true
	}
	size := sizeOf(t.box())
	offset := t.offsetOf(s)
	way := t.velocity().times(t.unseen.Seconds())
	if way.length() < mostBack*size { // that gives it no course to speak of
		return offset.length() <= mostStraying*size
	}
	course := polygon{way.times(-1), way} // through the expected place, which is 0 here
	back := -offset.dot(way)/way.length() - way.length()
	return course.distance(offset) <= mostStraying*size && back <= mostBack*size
}

// oddsOfPlace goes by the predicted place. An object at rest may also be where it was, however long ago that is.
func (t *trajectory) oddsOfPlace(s *sighting) float64 {
	const restSpread = 0.25
	size := sizeOf(t.box())
	oddsAt := func(offset vector, spread float64) float64 {
		return logDensity(offset.length()/(spread*size)) - 2*math.Log(spread)
	}
	odds := oddsAt(t.offsetOf(s), math.Hypot(t.x.centre.StdDev()/size, centreNoise))
	if t.isAtRest() {
		odds = max(odds, oddsAt(centreOf(s.Box).minus(centreOf(t.last)), restSpread))
	}
	return odds
}

func (t *trajectory) oddsOfSize(s *sighting) float64 {
	size := sizeOf(t.box())
	return logDensity(math.Hypot(t.x.lengthDeviations(s.x, size), t.y.lengthDeviations(s.y, size)))
}

// oddsOfScore has the effect of ByteTrack's second round: a low score continues a track only if its box fits closely,
// and no better one does.
func (t *trajectory) oddsOfScore(s *sighting) float64 {
	const weight, leastFullness, mostFullness = 6, 0.25, 1.15
	return weight * math.Log(min(max(t.fullness(s), leastFullness), mostFullness))
}

// logDensity is that of Student's t distribution in a plane, so many deviations from its centre, less a constant. Its
// tails are heavier than a normal distribution's, as people turn on the spot and boxes lose an edge.
func logDensity(deviations float64) float64 {
	const degreesOfFreedom = 3.0
	return -(degreesOfFreedom + 2) / 2 * math.Log1p(deviations*deviations/degreesOfFreedom)
}

// mostOptions bounds the detections that one trajectory chooses from, in a pile of boxes.
const mostOptions = 16

// withOption inserts an option into a list that is sorted best first, and keeps at most mostOptions.
func withOption(options []assign.Option, o assign.Option) []assign.Option {
	at, _ := slices.BinarySearchFunc(options, o, func(a, b assign.Option) int { return cmp.Compare(b.Gain, a.Gain) })
	options = slices.Insert(options, at, o)
	return options[:min(len(options), mostOptions)]
}
