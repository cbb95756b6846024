package tfops

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
)

// Amounts returns input i, which holds an amount before and one after for each axis.
func Amounts(c *translate.Call, i int) (before, after []int) {
	pairs := c.Ints(i)
	if len(pairs)%2 != 0 || slices.ContainsFunc(pairs, func(amount int) bool { return amount < 0 }) {
		c.Failf("%v are not pairs of amounts", pairs)
		return nil, nil
	}
	for pair := range slices.Chunk(pairs, 2) {
		before, after = append(before, pair[0]), append(after, pair[1])
	}
	return before, after
}

// Pad surrounds input 0 with input 2, or else with zeros.
func Pad(c *translate.Call) *graph.Node {
	x := c.Arg(0)
	before, after := Amounts(c, 1)
	if c.Has(2) {
		return x.Pad(before, after, c.Arg(2).Reshape())
	}
	return x.Pad(before, after, x.Like(0))
}

// inBlocks gives f the input as [N,H,W,C], the block, and the amounts for all four axes.
func inBlocks(c *translate.Call, f func(x *graph.Node, block [2]int, before, after []int) *graph.Node) *graph.Node {
	x, block := c.Arg(0), c.Ints(1)
	before, after := Amounts(c, 2)
	switch {
	case len(before) != len(block):
	case len(block) == 2:
		return f(x, [2]int(block), []int{0, before[0], before[1], 0}, []int{0, after[0], after[1], 0})
	case len(block) == 1:
		return f(x.Unsqueeze(1), [2]int{1, block[0]}, []int{0, 0, before[0], 0}, []int{0, 0, after[0], 0}).Squeeze(1)
	}
	return c.Failf("the block %v and the amounts %v are not for one or two axes", block, c.Ints(2))
}

// SpaceToBatch pads input 0, and makes a picture of each position within its blocks.
func SpaceToBatch(c *translate.Call) *graph.Node {
	return inBlocks(c, func(x *graph.Node, block [2]int, before, after []int) *graph.Node {
		return x.Pad(before, after, x.Like(0)).SpaceToBatch(block)
	})
}

// BatchToSpace undoes SpaceToBatch.
func BatchToSpace(c *translate.Call) *graph.Node {
	return inBlocks(c, func(x *graph.Node, block [2]int, before, after []int) *graph.Node {
		x = x.BatchToSpace(block)
		for axis := 1; axis <= 2; axis++ {
			x = x.Slice(axis, before[axis], x.Size(axis)-before[axis]-after[axis], 1)
		}
		return x
	})
}
