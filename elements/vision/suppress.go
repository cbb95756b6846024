package vision

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/nearby"
)

// suppress keeps, best first, each candidate that no better survivor of its class overlaps by more than iou, up to a
// limit unless that is 0. It reuses the slice.
func suppress(candidates []buffers.Detection, iou float32, classAgnostic bool, limit int) []buffers.Detection {
	slices.SortStableFunc(candidates, bestFirst)
	survivors, grid := candidates[:0], nearby.For(candidates, func(d *buffers.Detection) buffers.Box { return d.Box })
	isBeaten := func(d *buffers.Detection) bool {
		for i := range grid.Near(d.Box) {
			if better := &survivors[i]; (classAgnostic || better.Class == d.Class) && overlap(better.Box, d.Box) > iou {
				return true
			}
		}
		return false
	}
	for i := 0; i < len(candidates) && (limit == 0 || len(survivors) < limit); i++ {
		if d := &candidates[i]; !isBeaten(d) {
			grid.Add(len(survivors), d.Box)
			survivors = append(survivors, *d)
		}
	}
	return survivors
}

func bestFirst(a, b buffers.Detection) int { return cmp.Compare(b.Score, a.Score) }

// A sighting is a detection in one tile.
type sighting struct {
	buffers.Detection
	cut bool // by the edge of its tile
}

// nested is the share of the smaller box that lies in the larger, above which two sightings are of one thing.
const nested = 0.6

// merge makes one detection of those that tiles saw of the same thing. A whole sighting beats a cut one,
// and cut ones join. Plain suppression would leave a part inside the whole.
func merge(sightings []sighting, classAgnostic bool) []sighting {
	slices.SortStableFunc(sightings, func(a, b sighting) int { return bestFirst(a.Detection, b.Detection) })
	grid, merged := nearby.For(sightings, func(s *sighting) buffers.Box { return s.Box }), make([]bool, len(sightings))
	// twinOf returns the best other sighting of the same thing, of those so far.
	twinOf := func(i int) (twin int, found bool) {
		s := &sightings[i]
		for j := range grid.Near(s.Box) {
			other := &sightings[j]
			shared := area(intersection(other.Box, s.Box)) / min(area(other.Box), area(s.Box))
			if j != i && !merged[j] && (classAgnostic || other.Class == s.Class) && shared > nested && (!found || j < twin) {
				twin, found = j, true
			}
		}
		return twin, found
	}
	for i := range sightings {
		grid.Add(i, sightings[i].Box)
		for twin, found := twinOf(i); found; twin, found = twinOf(i) { // one that has grown may have more
			lesser := max(i, twin)
			i, merged[lesser] = min(i, twin), true
			if better, s := &sightings[i], sightings[lesser]; better.cut && area(s.Box) > area(intersection(better.Box, s.Box)) {
				better.Box, better.cut = union(better.Box, s.Box), s.cut
				grid.Add(i, better.Box)
			}
		}
	}
	kept := sightings[:0]
	for i, s := range sightings {
		if !merged[i] {
			kept = append(kept, s)
		}
	}
	return kept
}
