package vision

import (
	"cmp"
	"slices"
	"time"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/boxes/nearby"
)

// A tracker follows the objects of one source, from one inferred frame to the next.
type tracker struct {
	minHits int      // 0 goes by evidence
	maxAge  Interval // zero goes by the memories below
	frame   buffers.Box

	now          time.Duration
	hasBegun     bool
	trajectories []*trajectory
	lastID       int
}

// A sighting is a detection, as track weighs it.
type sighting struct {
	*buffers.Detection
	x, y                   extent
	isFollowable, mayStart bool
	strength               float64 // its score, over the one that starts a track
	crowding               float64 // from 0 to 1, how much it coincides with another object of its kind

	frame   *frameColours
	colours *colourBands // once they have been needed
}

// isFaint reports whether the score is far below the one that starts a track.
func (s *sighting) isFaint() bool { return s.strength < 0.7 }

// appearance reads the pixels only now, since most weak sightings are near no object.
func (s *sighting) appearance() appearance {
	if s.colours == nil && s.frame.pixels() != nil {
		s.colours = coloursOf(s.frame.pixels(), s.Box)
	}
	return appearance{s.colours, s.Embedding}
}

// These are how long an object may be missed.
const (
	unconfirmedMemory = 100 * time.Millisecond
	// edgeMemory is for one that was leaving the frame. Whoever comes in there next is someone else.
	edgeMemory  = 200 * time.Millisecond
	usualMemory = 3 * time.Second
	// One that has stood in its place gets a second for each restForMemory seconds of that, up to longestMemory.
	restForMemory = 4
	longestMemory = 30 * time.Second
)

// enoughEvidence confirms an object. Evidence is the seconds for which it has been seen, times the square of its
// strength. So a score of 0.9 where 0.5 starts a track takes 0.08 s, and at any rate it takes a second sighting.
const enoughEvidence = 0.25

// update takes the sightings of a frame, and returns the trajectory of each, or nil.
func (t *tracker) update(sightings []sighting, elapsed time.Duration) []*trajectory {
	t.now += elapsed
	for _, known := range t.trajectories {
		known.predict(elapsed)
	}
	for i := range sightings {
		s := &sightings[i]
		s.x, s.y = extentsOf(s.Box, vector{float64(t.frame.Width), float64(t.frame.Height)})
	}
	grid := gridOf(sightings)
	setAsideDuplicates(sightings, grid)
	matches := associate(t.trajectories, sightings, grid)
	t.noteCrowding(sightings, matches, grid)
	for i, match := range matches {
		if s := &sightings[i]; match != nil {
			match.evidence += elapsed.Seconds() * s.strength * s.strength
			match.hit(s)
		}
	}
	t.dropLost(elapsed)
	for i := range sightings {
		if matches[i] == nil && sightings[i].startsTrack() {
			matches[i] = newTrajectory(&sightings[i])
			t.trajectories = append(t.trajectories, matches[i])
		}
		if matches[i] != nil && !matches[i].isConfirmed() {
			t.confirmIfSure(matches[i])
		}
	}
	t.hasBegun = true
	return matches
}

// gridOf lists the sightings that can have a track.
func gridOf(sightings []sighting) *nearby.Grid {
	grid := nearby.For(sightings, func(s *sighting) nearby.Box { return nearby.Box(s.Box) })
	for i, s := range sightings {
		if s.isFollowable {
			grid.Add(i, nearby.Box(s.Box))
		}
	}
	return grid
}

// setAsideDuplicates leaves only the best of the boxes that a detector has given one object under several labels.
// Those get through nms, which takes each class by itself.
func setAsideDuplicates(sightings []sighting, grid *nearby.Grid) {
	for i := range sightings {
		s := &sightings[i]
		if !hasAlikeLabels(s.Label) {
			continue
		}
		for j := range grid.Near(nearby.Box(s.Box)) {
			other := &sightings[j]
			isBetter := other.Score > s.Score || other.Score == s.Score && j < i
			isOtherName := other.Label != s.Label && areAlike(other.Label, s.Label)
			if isBetter && isOtherName && overlap(other.Box, s.Box) > usualIOU {
				s.isFollowable = false
			}
		}
	}
}

// noteCrowding compares each sighting with where the confirmed objects other than its own are expected.
func (t *tracker) noteCrowding(sightings []sighting, matches []*trajectory, grid *nearby.Grid) {
	for _, other := range t.trajectories {
		if !other.isConfirmed() {
			continue
		}
		box := other.box()
		for i := range grid.Near(nearby.Box(box)) {
			s := &sightings[i]
			if matches[i] != other && areAlike(s.Label, other.labels.commonest().label) {
				shared := area(intersection(box, s.Box)) / min(area(box), area(s.Box))
				s.crowding = max(s.crowding, float64(shared))
			}
		}
	}
}

// startsTrack takes a sighting that is of no known object. The more it coincides with one, the higher it must score,
// since it may be a second box of that object: its upper half, say.
func (s *sighting) startsTrack() bool {
	const mostCrowding = 0.5 // at the least score
	return s.isFollowable && s.mayStart && s.crowding < mostCrowding*s.strength*s.strength
}

// confirmIfSure gives an object its number. What is in the first frame gets one at once.
func (t *tracker) confirmIfSure(object *trajectory) {
	const longestPath = 256
	isSure := object.evidence >= enoughEvidence
	if t.minHits > 0 {
		isSure = object.hits >= t.minHits
	}
	if isSure || !t.hasBegun {
		t.lastID++
		object.id = t.lastID
		return
	}
	object.path = append(object.path, pastPlace{object.last, t.now})
	object.path = object.path[max(len(object.path)-longestPath, 0):]
}

// dropLost counts a miss for each trajectory that was not hit, and drops those that have been missed for too long.
func (t *tracker) dropLost(elapsed time.Duration) {
	t.trajectories = slices.DeleteFunc(t.trajectories, func(known *trajectory) bool {
		if known.unseen == 0 {
			return false
		}
		known.miss(elapsed)
		return t.isLost(known)
	})
}

func (t *tracker) isLost(object *trajectory) bool {
	switch {
	case !object.isConfirmed():
		return object.missing > unconfirmedMemory
	case t.maxAge.Time > 0:
		return object.missing > t.maxAge.Time
	case t.maxAge.Frames > 0:
		return object.misses > t.maxAge.Frames || t.maxAge.isWrittenAsZero()
	case t.hasLeftFrame(object):
		return object.missing > edgeMemory
	}
	return object.missing > max(usualMemory, object.rested/restForMemory)
}

func (t *tracker) hasLeftFrame(object *trajectory) bool {
	const leastInFrame = 0.6 // of its box
	box := object.box()
	return !object.isAtRest() && area(intersection(box, t.frame)) < leastInFrame*area(box)
}

// noteBreak takes it that nothing could be seen for a while.
func (t *tracker) noteBreak() {
	for _, known := range t.trajectories {
		known.wasHidden = true
	}
}

// halt takes it that the picture has been still for some time.
func (t *tracker) halt(still time.Duration) {
	t.now += still
	for _, known := range t.trajectories {
		known.halt(still)
	}
}

// A trackReport is attached to a frame by track, for zones.
type trackReport struct {
	active []activeTrack // in the order of their numbers
	now    time.Duration // by the tracker's clock
}

// An activeTrack is one that may yet be seen again.
type activeTrack struct {
	id    int
	doubt float64     // see trajectory
	path  []pastPlace // where it was before it was confirmed, if that was lately
}

// find returns the zero activeTrack for a track that has ended.
func (r trackReport) find(id int) (_ activeTrack, isActive bool) {
	byID := func(t activeTrack, id int) int { return cmp.Compare(t.id, id) }
	at, isActive := slices.BinarySearchFunc(r.active, id, byID)
	if !isActive {
		return activeTrack{}, false
	}
	return r.active[at], true
}

func (t *tracker) newReport() trackReport {
	const pathMemory = 3 * time.Second // so that a path reaches zones even if frames are dropped on the way
	report := trackReport{now: t.now, active: make([]activeTrack, 0, len(t.trajectories))}
	for _, known := range t.trajectories {
		if !known.isConfirmed() {
			continue
		}
		report.active = append(report.active, activeTrack{known.id, known.doubt, known.path})
		if len(known.path) > 0 && t.now-known.path[len(known.path)-1].time > pathMemory {
			known.path = nil
		}
	}
	slices.SortFunc(report.active, func(a, b activeTrack) int { return cmp.Compare(a.id, b.id) })
	return report
}
