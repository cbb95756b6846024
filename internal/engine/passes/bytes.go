package passes

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// The ONNX and TFLite readers write each layer of a quantised model as Dequantize, the float operation, and Quantize.
// The passes in this file keep the values in bytes wherever an operation does not need floats.

// withArgs returns n's operation on other first arguments.
func withArgs(n *graph.Node, first ...*graph.Node) *graph.Node {
	return graph.Apply(n.Op, slices.Concat(first, n.Args[len(first):])...)
}

// makeUnsigned stores each int8 between two layers as the uint8 that is 128 more, with a zero point to match.
// Kernels then need to know only one kind of byte.
func makeUnsigned(g graph.Graph) graph.Graph {
	unsigned := unsignedForms{}
	return g.Map(func(_, n *graph.Node) *graph.Node {
		switch n.Op.(type) {
		case op.Quantize:
			if n.DType == array.Int8 {
				q := n.Quantization()
				q.Zero = flipSign(q.Zero)
				bytes := n.Args[0].Quantize(q)
				n = flipSign(bytes) // for whoever needs the int8 itself
				unsigned[n] = bytes
			}
		case op.Dequantize:
			if n.Args[0].DType == array.Int8 && !n.IsWeights() {
				return withArgs(n, unsigned.of(n.Args[0]), n.Args[1], flipSign(n.Args[2]))
			}
		}
		return n
	})
}

// flipSign turns int8 into the uint8 that is 128 more, or the reverse.
func flipSign(n *graph.Node) *graph.Node {
	offset, to := 128.0, array.Uint8
	if n.DType == array.Uint8 {
		offset, to = -128, array.Int8
	}
	x := n.Cast(array.Float32)
	return x.Add(x.Like(offset)).Cast(to)
}

// unsignedForms holds, for some int8 nodes, the uint8 that is 128 more.
type unsignedForms map[*graph.Node]*graph.Node

// of returns the uint8 form of n. If n only moves bytes, as a reshape does, it moves the uint8 form of its arguments
// in the same way, so that nothing need be converted.
func (t unsignedForms) of(n *graph.Node) *graph.Node {
	if t[n] != nil {
		return t[n]
	}
	count := n.MovedArgs()
	if count == 0 {
		t[n] = flipSign(n)
		return t[n]
	}
	args := make([]*graph.Node, count)
	for i := range args {
		args[i] = t.of(n.Args[i])
	}
	t[n] = withArgs(n, args...)
	return t[n]
}

// keepBytes moves each Dequantize down past the operations that only pick among elements, and each Quantize up past
// a concatenation. Where the two then meet, they cancel, or makeTables later makes a table of them.
//
//	quantize(maxpool(dequantize(bytes)))   becomes   maxpool(bytes)   if both have the same scale and zero point
func keepBytes(g graph.Graph) graph.Graph {
	uses := g.Uses()
	return g.Map(func(old, n *graph.Node) *graph.Node {
		if n.QuantizesToBytes() {
			return hoistQuantize(n.Args[0], n.Quantization(), uses[old.Args[0]] == 1)
		}
		return sinkDequantize(n)
	})
}

// dequantizedBytes matches a Dequantize of uint8 with one scale and one zero point.
func dequantizedBytes(n *graph.Node) (bytes *graph.Node, q graph.Quantization, ok bool) {
	if !n.DequantizesBytes() || n.IsWeights() {
		return nil, q, false
	}
	return n.Args[0], n.Quantization(), true
}

// hoistQuantize quantises x, or returns the bytes that x was dequantised from, if they are the same.
// If x is a concatenation that nothing else reads, it quantises the parts one by one.
func hoistQuantize(x *graph.Node, q graph.Quantization, isOnlyReader bool) *graph.Node {
	if bytes, before, ok := dequantizedBytes(x); ok && q.Matches(before) {
		return bytes
	}
	if _, joins := x.Op.(op.Concat); !joins || !isOnlyReader {
		return x.Quantize(q)
	}
	parts := make([]*graph.Node, len(x.Args))
	for i, part := range x.Args {
		parts[i] = hoistQuantize(part, q, false)
	}
	return withArgs(x, parts...)
}

// sinkDequantize makes dequantize(n(bytes)) of n(dequantize(bytes)), if n only picks among elements.
func sinkDequantize(n *graph.Node) *graph.Node {
	if n.MovedArgs() == 0 {
		return n
	}
	if _, pools := n.Op.(op.MaxPool); pools {
		return sinkThroughMaxPool(n)
	}
	bytes, q, ok := dequantizedBytes(n.Args[0])
	if !ok {
		return n
	}
	args := []*graph.Node{bytes}
	switch n.Op.(type) {
	case op.Pad:
		if !all(n.Args[1], equals(0)) {
			return n
		}
		args = append(args, q.Zero) // the padding holds the zero point
	case op.Concat:
		for _, part := range n.Args[1:] {
			bytes, own, ok := dequantizedBytes(part)
			if !ok || !own.Matches(q) {
				return n
			}
			args = append(args, bytes)
		}
	}
	return withArgs(n, args...).Dequantize(q)
}

// sinkThroughMaxPool is sinkDequantize for a max pool. The scale must be positive, so that the greatest byte stands
// for the greatest value. A border of -Inf never wins, so the byte 0 will do in its place.
func sinkThroughMaxPool(n *graph.Node) *graph.Node {
	x := n.Args[0]
	pad, isPadded := x.Op.(op.Pad)
	isPadded = isPadded && all(x.Args[1], equals(math.Inf(-1))) && n.Op.(op.MaxPool).AlwaysMeetsInside(pad)
	if isPadded {
		x = x.Args[0]
	}
	bytes, q, ok := dequantizedBytes(x)
	if !ok || !all(q.Scale, func(scale float64) bool { return scale > 0 }) {
		return n
	}
	if isPadded {
		bytes = graph.Apply(pad, bytes, bytes.Like(0))
	}
	return withArgs(n, bytes).Dequantize(q)
}

// lowerQuantize leaves only the Quantize and Dequantize that kernels do: those of uint8 with one scale, and those of
// the sums of an integer product. Weights that no such product has taken become floats, unless they are read as bytes.
func lowerQuantize(g graph.Graph) graph.Graph {
	uses, readsAsBytes := g.Uses(), map[*graph.Node]int{}
	for _, n := range g.Nodes() {
		if n.ReadsByteWeights() {
			readsAsBytes[n.Args[1]]++
		}
	}
	return g.Map(func(old, n *graph.Node) *graph.Node {
		switch {
		case n.Op == nil || n.Len() == 0 || readsAsBytes[old] == uses[old]:
			return n
		case n.IsWeights():
			return n.Folded()
		case n.QuantizesToBytes(), n.DequantizesBytes(), n.IsScaledProduct():
			return n
		}
		return n.InArithmetic()
	})
}
