package gpu

import (
	"fmt"

	"github.com/weft/weft/internal/engine/op"
)

// A split shares the loop of each tile between several work-items of one group, which are its slices.
//
// A GPU needs tens of thousands of work-items to be busy, and a late layer of a network has few results, each a long
// sum. Take 7x7 pixels of 512 channels, in tiles of 7 pixels and 4 channels: that is only 896 tiles. With 32 slices,
// item s of a tile sums steps s, s+32, s+64 and so on, which makes 28672 items. Each leaves its sums in local memory.
// After a barrier, the slices share out the tile's vectors, add up each one's 32 parts, and finish it.
type split struct {
	slices int
	// adjacent is true if neighbouring work-items are slices of one tile, and false if they have neighbouring tiles.
	// It should be whichever makes them read neighbouring addresses.
	adjacent bool

	slice  index // this work-item's
	first  index // the work-item that has slice 0 of its tile
	stride int   // in work-items, from one slice to the next
}

// sharedTileNumber is tileNumber for a split. No work-item may leave before the barrier, so those that are left over
// repeat the last tile.
func (k *kernel) sharedTileNumber(count int) index {
	s := &k.split
	perGroup := min(k.variant.groupSize/s.slices, count)
	groups := pieces(count, perGroup)
	k.GroupSize = perGroup * s.slices
	k.Items = groups * k.GroupSize
	item := k.bounded(0, k.GroupSize-1, "get_local_id(0)")
	var tile index
	if s.adjacent {
		tile, s.slice = k.divide(item, s.slices)
		s.first, s.stride = tile.times(s.slices), 1
	} else {
		s.slice, tile = k.divide(item, perGroup)
		s.first, s.stride = tile, perGroup
	}
	number, _ := k.clamp(k.bounded(0, groups-1, "get_group_id(0)").times(perGroup).plus(tile), count-1)
	return number
}

// sharedLoop does this slice's part of so many steps. The compiler is asked to write out so many at a time,
// so that their loads are under way together.
func (k *kernel) sharedLoop(steps, unroll int, body func(step index)) {
	s := k.split
	rounds, rest := steps/s.slices, steps%s.slices
	if rounds > 1 {
		k.line("#pragma unroll %d", min(unroll, rounds))
	}
	if rounds > 0 {
		k.loop(rounds, func(round index) { body(round.times(s.slices).plus(s.slice)) })
	}
	if rest > 0 {
		k.block(fmt.Sprintf("if (%v < %d) ", s.slice, rest), func() {
			body(k.bounded(0, rest-1, "%v", s.slice).add(steps - rest))
		})
	}
}

// combine folds each of a tile's sums over the slices, and has one work-item finish it.
func (k *kernel) combine(sums []string, lanes int, with op.Binary, finish func(sum index, total string)) {
	s, vectorType := k.split, cType(k.anchor, lanes)
	part := func(sum, slice index) string {
		return fmt.Sprintf("parts[%v]", sum.times(k.GroupSize).plus(s.first).plus(slice.times(s.stride)))
	}
	k.line("LOCAL %s parts[%d];", vectorType, len(sums)*k.GroupSize)
	for i, sum := range sums {
		k.line("%s = %s;", part(fixed(i), s.slice), sum)
	}
	k.line("BARRIER;")
	k.sharedLoop(len(sums), 1, func(sum index) {
		total := k.declare(vectorType, "%s", part(sum, fixed(0)))
		k.loop(s.slices-1, func(slice index) {
			k.fold(with, lanes, total, k.let(vectorType, "%s", part(sum, slice.add(1))))
		})
		finish(sum, total)
	})
}
