package passes

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// simplify gives arithmetic with a constant one form, so that later passes and devices need to know only that.
// It changes no value.
//
//	2 * x   becomes   x * 2
//	x - 3   becomes   x + -3
//	x * 1   becomes   x
//	x ^ 2   becomes   x * x
func simplify(n *graph.Node) *graph.Node {
	f, binary := n.Op.(op.Binary)
	if !binary || n.DType != array.Float32 {
		return n
	}
	x, c := n.Args[0], n.Args[1]
	if x.IsConst() && f.Commutes() {
		x, c = c, x
	}
	if !c.IsConst() || x.Len() != n.Len() {
		return n
	}
	switch {
	case f == op.Add:
		return shift(x, c)
	case f == op.Sub:
		return shift(x, c.Neg())
	case f == op.Mul:
		return scale(x, c)
	case f == op.Pow && all(c, equals(2)):
		return x.Mul(x)
	case f == op.Max:
		return atLeast(x, c)
	case f == op.Min:
		return atMost(x, c)
	default:
		return x.Binary(f, c)
	}
}

// atLeast returns max(x, c). With atMost, it makes one min(max(x, low), high) of any run of clamps, such as an
// activation and the saturation after it.
func atLeast(x, c *graph.Node) *graph.Node {
	if inner, high, ok := x.WithConstant(op.Min); ok && alongOneAxis(high, c) {
		return atLeast(inner, c).Min(high.Max(c))
	}
	if inner, low, ok := x.WithConstant(op.Max); ok && alongOneAxis(low, c) {
		return inner.Max(low.Max(c))
	}
	return x.Max(c)
}

// atMost returns min(x, c).
func atMost(x, c *graph.Node) *graph.Node {
	if inner, high, ok := x.WithConstant(op.Min); ok && alongOneAxis(high, c) {
		return inner.Min(high.Min(c))
	}
	return x.Min(c)
}

// shift returns x + c, or x itself if c is 0.
func shift(x, c *graph.Node) *graph.Node {
	if all(c, equals(0)) {
		return x
	}
	return x.Add(c)
}

// scale returns x * c, or x itself if c is 1.
func scale(x, c *graph.Node) *graph.Node {
	if all(c, equals(1)) {
		return x
	}
	return x.Mul(c)
}

// alongOneAxis reports whether a and b, which have the same rank, together vary along one axis at most.
func alongOneAxis(a, b *graph.Node) bool {
	axes := 0
	for axis := range a.Shape {
		if a.Shape[axis] > 1 || b.Shape[axis] > 1 {
			axes++
		}
	}
	return axes <= 1
}

func equals(want float64) func(float64) bool { return func(v float64) bool { return v == want } }

// all reports whether c is a constant whose every element passes the test.
func all(c *graph.Node, test func(float64) bool) bool {
	value, err := c.Value()
	if err != nil {
		return false
	}
	for i := range value.Len() {
		if !test(value.Float(i)) {
			return false
		}
	}
	return true
}
