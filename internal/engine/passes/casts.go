package passes

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// cancelCasts makes x of float32(integer(x)), if x is sure to hold whole numbers that the integer type can hold.
// Quantised models have many such pairs of casts.
func cancelCasts(n *graph.Node) *graph.Node {
	if _, casts := n.Op.(op.Cast); !casts || n.DType != array.Float32 {
		return n
	}
	integers := n.Args[0]
	if _, casts := integers.Op.(op.Cast); !casts || !integers.DType.IsInteger() {
		return n
	}
	budget := searchBudget
	if x := integers.Args[0]; x.DType == array.Float32 && fits(x, integers.DType) && isWhole(x, &budget) {
		return x
	}
	return n
}

// fits reports whether x is clamped to an integer type's range.
// A sum of products of bytes is taken to fit int32, as the models themselves assume.
func fits(x *graph.Node, dtype array.DType) bool {
	if dtype == array.Int32 {
		x = beforeReshape(x)
		return x.FLOPs() > 0 || x.IsScaledProduct()
	}
	count := math.Ldexp(1, 8*dtype.Size())
	least := -count / 2
	if dtype.IsUnsigned() {
		least = 0
	}
	for x.Is(op.Round) {
		x = x.Args[0]
	}
	_, low, high, ok := x.MatchClamp()
	return ok && low >= least && high <= least+count-1
}

// beforeReshape looks through a reshape, such as that which ends a convolution along one axis.
func beforeReshape(n *graph.Node) *graph.Node {
	if _, reshapes := n.Op.(op.Reshape); reshapes {
		return n.Args[0]
	}
	return n
}

// searchBudget bounds the nodes that a search backwards visits.
const searchBudget = 64

// isWhole reports whether every element of n is sure to be a whole number. It gives up once the budget is spent.
func isWhole(n *graph.Node, budget *int) bool {
	*budget--
	if *budget < 0 {
		return false
	}
	switch n.Op.(type) {
	case nil:
		return all(n, func(v float64) bool { return v == math.Trunc(v) })
	case op.Cast:
		return !n.Args[0].DType.IsFloat()
	case op.Dequantize:
		return all(n.Args[1], equals(1))
	case op.Unary:
		return n.Is(op.Round) || n.Is(op.Floor) || n.Is(op.Ceil)
	case op.Binary:
		if !slices.ContainsFunc([]op.Op{op.Add, op.Sub, op.Mul, op.Max, op.Min}, n.Is) {
			return false
		}
	case op.Viewer, op.Pad, op.MatMul, op.Conv: // whole if their arguments are
	default:
		return false
	}
	return !slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return !isWhole(arg, budget) })
}

// sumInIntegers keeps exact what a MatMulInteger or a ConvInteger gives, where that is wanted as int32.
// Floats would round its sums past 2^24.
func sumInIntegers(n *graph.Node) *graph.Node {
	if _, casts := n.Op.(op.Cast); !casts || n.DType != array.Int32 {
		return n
	}
	product, budget := beforeReshape(n.Args[0]), searchBudget
	if product.IsScaledProduct() { // the cpu takes the two as one kernel
		return product.Cast(array.Int32).Reshape(n.Shape...)
	}
	if _, multiplies := product.Op.(op.MatMul); !multiplies || !isWhole(product, &budget) {
		return n
	}
	// It has no integer kernel, as when both sides change. Floats are exact for a part of the depth at a time.
	a, b, depth := product.Args[0], product.Args[1], product.Args[0].Size(-1)
	part := func(first int) *graph.Node {
		size := min(maxDepthInFloats, depth-first)
		return a.Slice(-1, first, size, 1).MatMul(b.Slice(-2, first, size, 1)).Cast(array.Int32)
	}
	sum := part(0)
	for first := maxDepthInFloats; first < depth; first += maxDepthInFloats {
		sum = sum.Add(part(first))
	}
	return sum.Reshape(n.Shape...)
}
