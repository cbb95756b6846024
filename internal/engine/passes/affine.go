package passes

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// mergeAffine turns any run of divisions, multiplications and additions by constants into x*a + b:
//
//	((x + -127) / 2) * 4 + 4   becomes   x*2 + -250
//
// It merges only constants that vary along one axis at most, as those that normalise a picture do. Constants along
// different axes would broadcast to a large one.
func mergeAffine(g graph.Graph) graph.Graph {
	uses, precisions := g.Uses(), Precisions(g)
	return g.Map(func(old, n *graph.Node) *graph.Node {
		f, _ := n.Op.(op.Binary)
		x, c, ok := n.WithConstant(f)
		if !ok || n.DType != array.Float32 || n.Len() == 0 || precisions[old] != Tolerant {
			return n
		}
		if f == op.Div && all(c, moderate) {
			f, c = op.Mul, c.Reciprocal()
		}
		switch {
		case uses[old.Args[0]] > 1:
			// x is needed anyway, and merging would hide the pattern by which devices recognise an activation.
			return x.Binary(f, c)
		case f == op.Mul && all(c, moderate):
			return mergeScale(x, c)
		case f == op.Add:
			return mergeShift(x, c)
		}
		return x.Binary(f, c)
	})
}

// mergeShift returns x + c. It makes inner + (b+c) of (inner + b) + c.
func mergeShift(x, c *graph.Node) *graph.Node {
	if inner, b, ok := x.WithConstant(op.Add); ok && alongOneAxis(b, c) && all(b.Add(c), finite) {
		return shift(inner, b.Add(c))
	}
	return x.Add(c)
}

// mergeScale returns x * c. It makes inner*c + b*c of (inner + b) * c, and inner * (a*c) of (inner * a) * c.
func mergeScale(x, c *graph.Node) *graph.Node {
	if inner, b, ok := x.WithConstant(op.Add); ok && alongOneAxis(b, c) {
		return shift(mergeScale(inner, c), b.Mul(c))
	}
	if inner, a, ok := x.WithConstant(op.Mul); ok && alongOneAxis(a, c) && all(a, moderate) {
		return scale(inner, a.Mul(c))
	}
	return scale(x, c)
}

// moderate reports whether a factor can be inverted, or multiplied by another, without overflow.
func moderate(v float64) bool { return math.Abs(v) > 1e-12 && math.Abs(v) < 1e12 }
