package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// For gradients, and on devices without integer kernels, a quantised model runs in float32. Weights are dequantised
// once, and between layers a value is only held to the range of its integers: rounding it too would cost a pass, and
// leave no gradient. The place is marked, so that it can be rounded after all where a Floor, a cast or a comparison
// would show the difference.

// InFloats returns the outputs without any Quantize or Dequantize. It does not look behind the given nodes.
func InFloats(outputs []*Node, given func(*Node) bool) []*Node {
	rewrite := func(outputs []*Node, replace func(*Node) *Node) []*Node {
		return rebuild(Ancestors(outputs, given), outputs, func(old *Node, args []*Node) *Node {
			if given(old) {
				return old
			}
			return replace(old.on(args))
		})
	}
	outputs = rewrite(outputs, func(n *Node) *Node {
		if !n.Is(op.Dequantize{}) || n.IsWeights() {
			return n.Folded()
		}
		if x := n.Args[0].unquantized(n.Quantization(), map[*Node]*Node{}); x != nil && x.Type.Equal(n.Type) {
			return x
		}
		return n
	})
	return rewrite(outputs, (*Node).InArithmetic)
}

// InArithmetic returns a Quantize or a Dequantize as other operations that give the same, and any other node as it is.
func (n *Node) InArithmetic() *Node {
	switch n.Op.(type) {
	case op.Quantize:
		q := n.Quantization()
		steps := n.Args[0].Div(q.Scale).rounded(q.HalvesAway)
		return steps.Add(q.Zero.Cast(array.Float32)).Clamp(n.DType.Limits()).Cast(n.DType)
	case op.Dequantize:
		q, x := n.Quantization(), n.Args[0].Cast(array.Float32)
		if zero, isNumber := q.Zero.Number(); !isNumber || zero != 0 {
			x = x.Sub(q.Zero.Cast(array.Float32))
		}
		return x.Mul(q.Scale)
	}
	return n
}

func (n *Node) rounded(halvesAway bool) *Node {
	if !halvesAway {
		return n.Unary(op.Round)
	}
	nearest, half := n.Unary(op.Round), n.Like(0.5)
	isHalf := n.Sub(nearest).Unary(op.Abs).Equal(half)
	return isHalf.Where(n.Add(n.Less(n.Like(0)).Where(half.Neg(), half)), nearest)
}

// saturate holds a layer's result to the range that q can stand for, and marks it with q's scale, which must be one
// number. Rounded or Unrounded later takes the mark away.
func (n *Node) saturate(q Quantization) *Node {
	low, high := q.Zero.DType.Limits()
	bound := func(v float64) *Node { return n.Like(v).Sub(q.Zero.Cast(n.DType)).Mul(q.Scale) }
	step, _ := q.Scale.Number()
	return Apply(op.Identity{Step: step, HalvesAway: q.HalvesAway}, n.Max(bound(low)).Min(bound(high)))
}

// IsSaturated reports whether n is a layer's result that InFloats has marked.
func (n *Node) IsSaturated() bool {
	mark, _ := n.Op.(op.Identity)
	return mark.Step != 0
}

// Rounded returns a saturated node as quantising and dequantising it would.
func (n *Node) Rounded() *Node {
	mark := n.Op.(op.Identity)
	step := n.Like(mark.Step)
	return n.Args[0].Div(step).rounded(mark.HalvesAway).Mul(step)
}

// Unrounded returns a saturated node to within one step. It keeps the clamp, unless the value is sure never to
// pass either end by more than that, as a sigmoid that is quantised to 0..255/256 is.
func (n *Node) Unrounded(bounds Bounds) *Node {
	clamped := n.Args[0]
	x, low, high, ok := clamped.MatchClamp()
	if !ok {
		return clamped
	}
	step, reach := n.Op.(op.Identity).Step, bounds.of(x)
	if reach.low < low-step || reach.high > high+step {
		return clamped
	}
	return x
}

// unquantized looks back, through whatever only picks among elements, for the Quantize that q undoes.
// It returns the floats that n stands for, or nil.
func (n *Node) unquantized(q Quantization, found map[*Node]*Node) *Node {
	if found[n] != nil {
		return found[n]
	}
	if _, quantizes := n.Op.(op.Quantize); quantizes && q.Matches(n.Quantization()) {
		found[n] = n.Args[0].saturate(n.Quantization())
		return found[n]
	}
	if n.MovedArgs() == 0 {
		return nil
	}
	args := slices.Clone(n.Args)
	for i, arg := range n.Args[:n.MovedArgs()] {
		if arg.IsConst() && q.IsPerTensor() {
			args[i] = arg.Dequantize(q)
		} else {
			args[i] = arg.unquantized(q, found)
		}
		if args[i] == nil {
			return nil
		}
	}
	found[n] = Apply(n.Op, args...)
	return found[n]
}
