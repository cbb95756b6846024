package tensorflow

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A graph gives the range of real numbers that its integers cover, not a scale and a zero point. That range need not
// hold zero, so these operators are arithmetic in float32, which is done once where they are applied to weights.

// dequantize takes integers, and the least and the greatest of the numbers that they stand for.
func dequantize(c call) *graph.Node {
	q := c.Arg(0)
	if !q.DType.IsInteger() {
		return c.Failf("its input 0 must be integers, not %v", q.Type)
	}
	if c.dtype("dtype", float32Type) != array.Float32 {
		return c.Failf("it can give only float32")
	}
	x := q.Cast(array.Float32)
	low, high := c.bound(1), c.bound(2)
	lowest, highest := q.DType.Limits()
	mode := c.choice("mode", "MIN_COMBINED", "MIN_FIRST", "SCALED")
	if mode == "SCALED" { // zero stays zero, and the scale is the least with which the integers cover the range
		if c.flag("narrow_range", false) {
			lowest++
		}
		scale := high.Div(x.Like(highest))
		if !q.DType.IsUnsigned() {
			scale = scale.Max(low.Div(x.Like(lowest)))
		}
		return x.Mul(scale)
	}
	scale := high.Sub(low).Div(x.Like(highest - lowest))
	if mode == "MIN_FIRST" { // the range moves to the nearest multiple of the scale
		low = low.Equal(high).Where(low, roundHalvesAway(low.Div(scale)).Mul(scale))
	}
	return x.Sub(x.Like(lowest)).Mul(scale).Add(low)
}

// bound returns input i, which is one number, or one for each slice along the node's axis.
func (c call) bound(i int) *graph.Node {
	axis := c.int("axis", -1)
	if axis == -1 {
		return c.Arg(i).Reshape()
	}
	return c.Arg(i).Reshape(c.Arg(0).Size(axis)).Along(c.Arg(0), axis)
}

func roundHalvesAway(x *graph.Node) *graph.Node {
	size := x.Unary(op.Abs)
	whole := size.Unary(op.Floor)
	roundsUp := x.Like(0.5).Binary(op.LessEqual, size.Sub(whole))
	return whole.Add(roundsUp.Cast(x.DType)).Mul(x.Sign())
}

func fakeQuantArgs(c call) *graph.Node {
	x := c.Arg(0)
	return c.fakeQuant(x.Like(c.float("min", -6)), x.Like(c.float("max", 6)))
}

// fakeQuantVars has its range as inputs: one, or one for each slice along the last axis.
func fakeQuantVars(c call) *graph.Node { return c.fakeQuant(c.Arg(1), c.Arg(2)) }

// fakeQuant rounds input 0 to the nearest of evenly spaced levels, and leaves it float. The levels span the range
// from low to high, once that has been moved just enough for zero to be one of them.
func (c call) fakeQuant(low, high *graph.Node) *graph.Node {
	x, bits := c.Arg(0), c.int("num_bits", 8)
	if bits < 2 || bits > 16 || x.DType != array.Float32 {
		return c.Failf("cannot round %v to %d bits", x.Type, bits)
	}
	first, last := x.Like(0), x.Like(float64(int(1)<<bits-1))
	if c.flag("narrow_range", false) {
		first = x.Like(1)
	}
	// An empty range gives zeros, by a last factor of 0. Until then a width of 1 stands in, which can be divided by.
	isEmpty := low.Equal(high)
	width := isEmpty.Where(x.Like(1), high.Sub(low))
	steps := last.Sub(first)
	scale, inverse := width.Div(steps), steps.Div(width)

	zero := roundHalvesAway(first.Sub(low.Div(scale)).Max(first).Min(last))
	low, high = first.Sub(zero).Mul(scale), last.Sub(zero).Mul(scale)
	fromLow := x.Max(low).Min(high).Sub(low).Mul(inverse)
	fromZero := fromLow.Sub(zero.Sub(first)).Add(x.Like(0.5)).Unary(op.Floor)
	return fromZero.Mul(isEmpty.Where(x.Like(0), scale))
}
