package tfops

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
)

// AddN adds up all the inputs.
func AddN(c *translate.Call) *graph.Node {
	sum := c.Arg(0)
	for _, x := range c.All()[1:] {
		sum = sum.Add(x)
	}
	return sum
}

// Select chooses between inputs 1 and 2. A list of conditions chooses along the first axis.
func Select(c *translate.Call) *graph.Node {
	condition, x := c.Arg(0), c.Arg(1)
	if condition.Rank() == 1 && x.Rank() > 1 {
		condition = condition.Along(x, 0)
	}
	return condition.Where(x, c.Arg(2))
}

// MatMul multiplies two matrices, or batches of them, of which either may be transposed first.
func MatMul(c *translate.Call, transposesLeft, transposesRight bool) *graph.Node {
	left, right := c.Arg(0), c.Arg(1)
	if transposesLeft {
		left = left.SwapAxes(-1, -2)
	}
	if transposesRight {
		right = right.SwapAxes(-1, -2)
	}
	return left.MatMul(right)
}
