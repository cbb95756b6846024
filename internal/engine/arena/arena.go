// Package arena lays the values of a program out in one stretch of memory.
package arena

import (
	"cmp"
	"slices"
)

// A Block is some bytes that are in use from one step to another, both included.
type Block struct{ Size, First, Last int }

// Pack gives each block a start, so that blocks which are in use at the same step do not overlap. It returns the size
// of the whole too. Starts and the size are multiples of align.
//
// It is greedy: it takes the largest block first, and gives each the lowest place that is free throughout its life.
// In a chain of layers each value is written at one step and read at the next, so every other one shares its memory:
//
//	block  size  steps  start
//	a      400   0-1    0
//	b      300   1-2    400    it is in use with a at step 1
//	c      200   2-3    0      a is dead by then, and c fits below b
//	d      100   3-4    200    it is in use with c at step 3
//
// That takes 700 bytes, and not 1000.
func Pack(blocks []Block, align int) (starts []int, size int) {
	starts = make([]int, len(blocks))
	end := func(i int) int { return RoundUp(starts[i]+blocks[i].Size, align) }
	compareStart := func(i, start int) int { return cmp.Compare(starts[i], start) }

	var placed []int // in the order of their starts
	for _, i := range largestFirst(blocks) {
		// Block i starts at 0, and moves up past each block that is in its way.
		for _, other := range placed {
			if starts[other] >= end(i) { // it fits below this one, and so below all the rest
				break
			}
			if blocks[i].isLiveWith(blocks[other]) {
				starts[i] = max(starts[i], end(other))
			}
		}
		at, _ := slices.BinarySearchFunc(placed, starts[i], compareStart)
		placed = slices.Insert(placed, at, i)
		size = max(size, end(i))
	}
	return starts, size
}

// isLiveWith reports whether there is a step at which both blocks are in use.
func (b Block) isLiveWith(other Block) bool { return other.First <= b.Last && b.First <= other.Last }

// largestFirst returns the indexes of the blocks, by falling size.
func largestFirst(blocks []Block) []int {
	order := make([]int, len(blocks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(blocks[b].Size, blocks[a].Size) })
	return order
}

// RoundUp returns the first multiple of unit from n on.
func RoundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
