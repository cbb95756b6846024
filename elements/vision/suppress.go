package vision

import (
	"cmp"
	"slices"

	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/boxes/nearby"
	"github.com/weft/weft/internal/boxes/nms"
)

// suppress keeps, best first, each candidate that no better survivor of its class overlaps by more than iou, up to a
// limit unless that is 0. It reuses the slice.
func suppress(candidates []buffers.Detection, iou float32, classAgnostic bool, limit int) []buffers.Detection {
	slices.SortStableFunc(candidates, bestFirst)
	if limit == 0 {
		limit = len(candidates)
	}
	boxOf := func(d *buffers.Detection) nearby.Box { return nearby.Box(d.Box) }
	suppresses := func(kept, d *buffers.Detection) bool {
		return (classAgnostic || kept.Class == d.Class) && overlap(kept.Box, d.Box) > iou
	}
	var suppressor nms.Suppressor[buffers.Detection]
	return suppressor.Keep(candidates, limit, boxOf, suppresses)
}

func bestFirst(a, b buffers.Detection) int { return cmp.Compare(b.Score, a.Score) }

// A partDetection is a detection in one part of a frame, such as a tile.
type partDetection struct {
	buffers.Detection
	cut bool // by the edge of its tile
}

// nested is the share of the smaller box that lies in the larger, above which two detections are of one object.
const nested = 0.6

// merge makes one detection of those that several tiles gave for the same object. It reuses the slice.
//
// Plain suppression would not do: a tile that sees only a third of a bus gives a box whose overlap with the whole bus
// is low. So two detections are duplicates when the smaller lies mostly inside the larger. The one with the better
// score stays, and if its tile had cut it off, it grows to cover the other. For example, a cut box from x=0 to 50 and a
// lesser one from 10 to 70 become one from 0 to 70, which may in turn have a duplicate that neither had before.
func merge(all []partDetection, classAgnostic bool) []partDetection {
	slices.SortStableFunc(all, func(a, b partDetection) int { return bestFirst(a.Detection, b.Detection) })
	grid := nearby.For(all, func(d *partDetection) nearby.Box { return nearby.Box(d.Box) })
	absorbed := make([]bool, len(all))
	// bestDuplicate returns the index of the best duplicate among those in the grid, or -1.
	bestDuplicate := func(i int) int {
		d, best := &all[i], -1
		for j := range grid.Near(nearby.Box(d.Box)) {
			other := &all[j]
			if j == i || absorbed[j] || !classAgnostic && other.Class != d.Class {
				continue
			}
			shared := area(intersection(other.Box, d.Box)) / min(area(other.Box), area(d.Box))
			if shared > nested && (best < 0 || j < best) {
				best = j
			}
		}
		return best
	}
	for i := range all {
		grid.Add(i, nearby.Box(all[i].Box))
		survivor := i
		for duplicate := bestDuplicate(survivor); duplicate >= 0; duplicate = bestDuplicate(survivor) {
			lesser := max(survivor, duplicate)
			survivor = min(survivor, duplicate)
			absorbed[lesser] = true
			if all[survivor].growOver(&all[lesser]) {
				grid.Add(survivor, nearby.Box(all[survivor].Box))
			}
		}
	}
	kept := all[:0]
	for i, d := range all {
		if !absorbed[i] {
			kept = append(kept, d)
		}
	}
	return kept
}

// growOver extends a cut detection over a duplicate that reaches beyond it, and reports whether it did.
func (d *partDetection) growOver(duplicate *partDetection) bool {
	grows := d.cut && area(duplicate.Box) > area(intersection(d.Box, duplicate.Box))
	if grows {
		d.Box = union(d.Box, duplicate.Box)
		d.cut = duplicate.cut
	}
	return grows
}
