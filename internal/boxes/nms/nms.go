// Package nms is greedy non-maximum suppression, for the nms element and for the operator inside models.
package nms

import "github.com/weft/weft/internal/boxes/nearby"

// A Suppressor holds the working memory of suppression, so that later runs reuse it. Its zero value is ready.
type Suppressor[T any] struct{ grid nearby.Grid }

// Keep takes candidates that are sorted best first, and keeps each one that no kept candidate suppresses, until it
// has limit of them. The result reuses the slice.
//
// A candidate that was dropped suppresses nothing. If A overlaps B and B overlaps C, in that order of score, then A
// and C are kept.
//
// The caller decides what overlaps too much, since the formats of boxes round differently. To stay fast on thousands of
// candidates, suppresses is asked only about pairs whose boxes lie close, so it must be false for boxes that are apart.
func (s *Suppressor[T]) Keep(ranked []T, limit int, boxOf func(*T) nearby.Box, suppresses func(kept, c *T) bool) []T {
	kept := ranked[:0]
	grid := &s.grid
	nearby.Reset(grid, ranked, boxOf)
	isSuppressed := func(candidate *T, box nearby.Box) bool {
		for i := range grid.Near(box) {
			if suppresses(&kept[i], candidate) {
				return true
			}
		}
		return false
	}
	for i := 0; i < len(ranked) && len(kept) < limit; i++ {
		candidate := &ranked[i]
		box := boxOf(candidate)
		if !isSuppressed(candidate, box) {
			grid.Add(len(kept), box)
			kept = append(kept, *candidate)
		}
	}
	return kept
}
