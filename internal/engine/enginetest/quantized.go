package enginetest

import (
	"math"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// Quantized draws a graph as the readers spell a quantised model, and inputs for it. Every scale is a power of two, so
// the reference kernels' floats are exact, and ties are common. Its results must match to the last bit.
func Quantized(t *rapid.T) (graph.Graph, []array.Array) {
	b := &quantizer{grower: newGrower(t)}
	b.dtype, b.halvesAway = array.DType(b.oneOf(int(array.Uint8), int(array.Int8))), b.between(0, 1) == 1
	shape := array.Shape{b.oneOf(1, 1, 2), b.channels(), b.between(1, 7), b.between(1, 13)}

	// The second and third inputs stand for the scale and the zero point that dynamic quantisation finds.
	inputs := []array.Array{Values(b.random, 2, shape...), array.Of([]float32{1.0 / 32}), b.bytes(array.Uint8)}
	var g graph.Graph
	for _, input := range inputs {
		g.Inputs = append(g.Inputs, graph.Input(input.Type))
	}
	b.dynamic = graph.Quantization{Scale: g.Inputs[1], Zero: g.Inputs[2]}
	b.nodes = []*graph.Node{b.roundTrip(g.Inputs[0], b.quantization())}

	layers := []func(*graph.Node) *graph.Node{
		b.conv, b.conv, b.depthwise, b.matMul, b.pool, b.table, b.pairwise, b.concat, b.concat,
		b.shuffle, b.shuffle, b.evenOrOdd, b.slice, b.take, b.transpose, b.reshape, b.pad,
	}
	for range b.between(1, 8) {
		x := b.nodes[len(b.nodes)-1]
		if b.between(0, 3) == 0 {
			x = b.earlier()
		}
		n := layers[b.between(0, len(layers)-1)](x)
		if n.Err == nil && n.Len() <= 8000 {
			b.nodes = append(b.nodes, b.roundTrip(n, b.quantizationAfter(x)))
		}
	}
	g.Outputs = []*graph.Node{b.nodes[len(b.nodes)-1], b.earlier().Args[0]}
	return g, inputs
}

// A quantizer's nodes are each a Dequantize.
type quantizer struct {
	*grower
	dtype      array.DType
	halvesAway bool
	dynamic    graph.Quantization
}

// bytes draws elements, of which many are at the ends of their range.
func (b *quantizer) bytes(dtype array.DType, shape ...int) array.Array {
	a := array.New(array.Type{DType: dtype, Shape: shape})
	low, high := dtype.Limits()
	for i := range a.Len() {
		a.SetFloat(i, min(max(low-30+float64(b.random.IntN(316)), low), high))
	}
	return a
}

func (b *quantizer) quantization() graph.Quantization {
	scale := graph.Scalar(array.Float32, math.Ldexp(1, -b.between(4, 6)))
	return graph.Quantization{Scale: scale, Zero: graph.Const(b.bytes(b.dtype)), HalvesAway: b.halvesAway}
}

func (b *quantizer) quantizationAfter(x *graph.Node) graph.Quantization {
	switch b.between(0, 5) {
	case 0:
		return b.dynamic
	case 1, 2:
		return x.Quantization()
	}
	return b.quantization()
}

func (b *quantizer) roundTrip(x *graph.Node, q graph.Quantization) *graph.Node {
	return x.Quantize(q).Dequantize(q)
}

// weights draws them in any of the forms that files have, and a bias of whole steps for the columns along an axis.
func (b *quantizer) weights(x *graph.Node, axis int, shape ...int) (weights, bias *graph.Node) {
	dtype, columns := array.DType(b.oneOf(int(array.Int8), int(array.Uint8))), shape[axis]
	stored, count := graph.Const(b.bytes(dtype, shape...)), b.oneOf(columns, 1)
	scales := graph.Table(array.Float32, count, func(int) float64 { return math.Ldexp(1, -8-b.random.IntN(3)) })
	zeros := graph.Const(b.bytes(dtype, count))
	if b.between(0, 1) == 0 {
		zeros = stored.Like(map[array.DType]float64{array.Uint8: 128}[dtype]).Broadcast(count)
	}
	q := graph.Quantization{Scale: scales.Along(stored, axis), Zero: zeros.Along(stored, axis)}
	weights = stored.DequantizeStored(q)

	step, isFixed := x.Quantization().Scale.Number()
	if !isFixed {
		step = 1.0 / 32
	}
	steps := graph.Table(array.Float32, columns, func(int) float64 {
		return step * float64(b.random.IntN(20001)-10000)
	})
	return weights, steps.Mul(scales)
}

func (b *quantizer) grouped(x *graph.Node, outputs, groups int) *graph.Node {
	w, border := b.window()
	if w.Size[0]*w.Size[1]*x.Size(1)/groups > 240 { // the sums could pass 2^24
		return x.ReLU()
	}
	weights, bias := b.weights(x, 0, outputs, x.Size(1)/groups, w.Size[0], w.Size[1])
	return b.clamped(x.ChannelsLast().Conv(weights.ChannelsLast(), bias, w, border, groups).ChannelsFirst())
}

func (b *quantizer) clamped(y *graph.Node) *graph.Node {
	return []*graph.Node{y, y.ReLU(), y.Clamp(-0.3, 1.7), y.LeakyReLU(y.Like(0.25))}[b.between(0, 3)]
}

func (b *quantizer) conv(x *graph.Node) *graph.Node {
	return b.grouped(x, b.oneOf(x.Size(1), b.channels()), min(b.oneOf(1, 1, 1, 2), x.Size(1)))
}

func (b *quantizer) depthwise(x *graph.Node) *graph.Node { return b.grouped(x, x.Size(1), x.Size(1)) }

func (b *quantizer) matMul(x *graph.Node) *graph.Node {
	if x.Size(3) > 240 {
		return x.ReLU()
	}
	weights, bias := b.weights(x, 1, x.Size(3), b.channels())
	return b.clamped(x.MatMul(weights).Add(bias))
}

func (b *quantizer) pool(x *graph.Node) *graph.Node {
	w, border := b.window()
	w.Dilation = [2]int{1, 1} // so that no window sees only the border
	if b.between(0, 1) == 0 {
		return x.ChannelsLast().MaxPool(w, border).ChannelsFirst()
	}
	w.Size, border = [2]int{2, 2}, graph.Border{After: [2]int{1, 1}}
	return x.ChannelsLast().AveragePool(w, border, border).ChannelsFirst()
}

// table is an activation, which kernels would not compute to the last bit, but a table of fixed scales does.
func (b *quantizer) table(x *graph.Node) *graph.Node {
	if _, _, isFixed := x.Quantization().Constants(); !isFixed {
		return x.ReLU()
	}
	gate := b.roundTrip(x.Unary(op.Sigmoid), b.quantization())
	return b.roundTrip([]*graph.Node{x.Mul(gate), x.HardSwish(), x.GELU(false)}[b.between(0, 2)], b.quantization())
}

func (b *quantizer) pairwise(x *graph.Node) *graph.Node {
	f := op.Binary(b.oneOf(int(op.Add), int(op.Add), int(op.Sub), int(op.Mul), int(op.Max)))
	return b.partner(func(other *graph.Node) *graph.Node {
		return x.Binary(f, other.Slice(2, 0, b.oneOf(other.Size(2), 1), 1))
	})
}
