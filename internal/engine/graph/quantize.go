package graph

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A Quantization says that an integer q stands for (q - Zero) * Scale. Both broadcast, and Zero has q's type.
type Quantization struct {
	Scale, Zero *Node
	// HalvesAway is as in op.Quantize.
	HalvesAway bool
}

// Quantization returns that of a Quantize or a Dequantize. A scale or zero point of one element has no axes.
func (n *Node) Quantization() Quantization {
	plain := func(x *Node) *Node {
		if x.Len() == 1 {
			return x.Reshape()
		}
		return x
	}
	quantize, _ := n.Op.(op.Quantize)
	return Quantization{plain(n.Args[1]), plain(n.Args[2]), quantize.HalvesAway}
}

// IsPerTensor reports whether there is one scale and one zero point.
func (q Quantization) IsPerTensor() bool { return q.Scale.Len() == 1 && q.Zero.Len() == 1 }

// Constants returns the scale and the zero point, if there is one of each, and both are constants.
func (q Quantization) Constants() (scale, zero float64, ok bool) {
	scale, hasScale := q.Scale.Number()
	zero, hasZero := q.Zero.Number()
	return scale, zero, hasScale && hasZero
}

// Matches reports whether integers are sure to mean the same under both, each of which has one positive scale.
func (q Quantization) Matches(other Quantization) bool {
	scale, zero, ok := q.Constants()
	otherScale, otherZero, otherOK := other.Constants()
	return ok && otherOK && scale > 0 && scale == otherScale && zero == otherZero && q.Zero.DType == other.Zero.DType
}

// Quantize returns the nearest integers.
func (n *Node) Quantize(q Quantization) *Node {
	if q.Zero.Err == nil && !q.Zero.DType.IsInteger() {
		return Failf("cannot quantise to %v", q.Zero.DType)
	}
	args := alignRanks(n.Cast(array.Float32), q.Scale.Cast(array.Float32), q.Zero)
	return Apply(op.Quantize{HalvesAway: q.HalvesAway}, args...)
}

// Dequantize returns, as float32, what integers stand for.
func (n *Node) Dequantize(q Quantization) *Node {
	return Apply(op.Dequantize{}, alignRanks(n, q.Scale.Cast(array.Float32), q.Zero)...)
}

// DequantizeStored is Dequantize for what a model file holds. Constant bytes of two or more axes stay bytes: the result
// is weights, which a device may multiply as integers. They stay so through transposes and most reshapes.
// Any other operation on weights and constants computes at once, as ever.
func (n *Node) DequantizeStored(q Quantization) *Node {
	args := alignRanks(n, q.Scale.Cast(array.Float32), q.Zero)
	computed := func(arg *Node) bool { return !arg.IsConst() || arg.IsBorrowed() || arg.IsRecorded() }
	if !n.DType.IsByte() || n.Rank() < 2 || n.Len() < 2 || slices.ContainsFunc(args, computed) {
		return n.Dequantize(q)
	}
	t, err := infer(op.Dequantize{}, args)
	if err != nil || !slices.Equal(t.Shape, n.Shape) {
		return n.Dequantize(q)
	}
	return &Node{Type: t, Op: op.Dequantize{}, Args: args}
}

// IsWeights reports whether n is a Dequantize of constants, which DequantizeStored has left undone.
func (n *Node) IsWeights() bool {
	return n.Is(op.Dequantize{}) && n.Args[0].IsConst() && n.Args[1].IsConst() && n.Args[2].IsConst()
}

// Folded returns weights as a constant, and any other node as it is.
func (n *Node) Folded() *Node {
	if !n.IsWeights() {
		return n
	}
	return Apply(n.Op, n.Args...)
}

// moved returns weights after a transpose or a reshape, or nil if their scales cannot follow.
func (n *Node) moved(o op.Op) *Node {
	var move func(x *Node) *Node
	switch o := o.(type) {
	case op.Transpose:
		move = func(x *Node) *Node { return x.Transpose(o.Order...) }
	case op.Reshape:
		move = func(x *Node) *Node { return x.followReshape(n.Shape, o.Shape) }
	default:
		return nil
	}
	scale, zero := move(n.Args[1]), move(n.Args[2])
	if scale == nil || zero == nil {
		return nil
	}
	return move(n.Args[0]).DequantizeStored(Quantization{Scale: scale, Zero: zero})
}

// followReshape makes n, which broadcasts to one shape, broadcast to that reshaped. It returns nil unless n fills the
// shape, or varies along at most one axis, which the reshape leaves whole.
func (n *Node) followReshape(from, to array.Shape) *Node {
	switch {
	case n.Len() == 1:
		return n.Reshape()
	case n.Len() == from.Len():
		return n.Reshape(to...)
	}
	axis := slices.Index(n.Shape, n.Len())
	for i, size := range to {
		if axis >= 0 && size == n.Len() && to[:i].Len() == from[:axis].Len() {
			return n.Reshape(array.Shape(slices.Repeat([]int{1}, len(to))).With(i, size)...)
		}
	}
	return nil
}

// ReadsByteWeights reports whether n multiplies one row by a large matrix of weights that has one scale, as the last
// layer of a decoder does. Such weights are best kept as bytes: as floats they would take four times as long to read.
func (n *Node) ReadsByteWeights() bool {
	const leastColumns, leastWeights = 64, 1 << 18
	if _, multiplies := n.Op.(op.MatMul); !multiplies || !n.Args[1].IsWeights() || n.Len() != n.Size(-1) {
		return false
	}
	weights := n.Args[1]
	return n.Len() >= leastColumns && weights.Len() >= leastWeights && weights.Quantization().IsPerTensor()
}

// IsIntegerProduct reports whether n is an IntegerConv or an IntegerMatMul.
func (n *Node) IsIntegerProduct() bool {
	switch n.Op.(type) {
	case op.IntegerConv, op.IntegerMatMul:
		return true
	}
	return false
}

// IsScaledProduct reports whether n is a Dequantize of the sums of an integer product.
func (n *Node) IsScaledProduct() bool { return n.Is(op.Dequantize{}) && n.Args[0].IsIntegerProduct() }

// QuantizesToBytes reports whether n is a Quantize that kernels can do: to uint8, with one scale and one zero point.
func (n *Node) QuantizesToBytes() bool {
	_, quantizes := n.Op.(op.Quantize)
	return quantizes && n.DType == array.Uint8 && n.Quantization().IsPerTensor()
}

// DequantizesBytes reports whether n is the reverse of that.
func (n *Node) DequantizesBytes() bool {
	return n.Is(op.Dequantize{}) && n.Args[0].DType == array.Uint8 && n.Quantization().IsPerTensor()
}
