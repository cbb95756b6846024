package onnx

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// quantization returns the scale in input i and the zero point after it, which if omitted is a zero of dtype.
func (c call) quantization(i int, dtype array.DType) graph.Quantization {
	q := graph.Quantization{Scale: c.Arg(i), Zero: c.Optional(i + 1)}
	if q.Zero == nil {
		q.Zero = graph.Scalar(dtype, 0)
	}
	if !q.Scale.DType.IsFloat() || !q.Zero.DType.IsInteger() {
		c.Failf("its scale is %v and its zero point %v, not floats and integers", q.Scale.Type, q.Zero.Type)
	}
	return q
}

// spread makes a scale and zero point broadcast over x.
func (c call) spread(q graph.Quantization, x *graph.Node, axis int) graph.Quantization {
	return graph.Quantization{Scale: c.spreadOne(q.Scale, x, axis), Zero: c.spreadOne(q.Zero, x, axis)}
}

// spreadOne takes one value for all of x, for each position along an axis, or for each block along it.
func (c call) spreadOne(values, x *graph.Node, axis int) *graph.Node {
	switch block, size := c.int("block_size", 0), x.Size(axis); {
	case values.Len() == 1:
		return values.Reshape()
	case block > 0 && values.Rank() == x.Rank() && size > 0 && values.Size(axis) == (size-1)/block+1:
		return values.Pick(axis, size, func(i int) int { return i / block }).Broadcast(x.Shape...)
	case block == 0 && values.Rank() == 1 && x.HasAxis(axis) && values.Len() == size:
		return values.Along(x, axis)
	}
	return c.Failf("%v does not fit axis %d of %v", values.Type, axis, x.Type)
}

func quantizeLinear(c call) *graph.Node {
	x, dtype := c.Arg(0), array.Uint8
	if code := c.int("output_dtype", 0); code != 0 {
		dtype = c.dtype(code)
	}
	return x.Quantize(c.spread(c.quantization(1, dtype), x, c.int("axis", 1)))
}

func dequantizeLinear(c call) *graph.Node {
	for i, arg := range c.Args {
		if arg != nil && arg.Err != nil {
			parts := c.Parts(i, fourBit)
			if parts == nil {
				return arg
			}
			c.Args[i] = parts[0]
		}
	}
	return c.dequantized(0, c.int("axis", 1))
}

// dequantized returns what input i stands for, by the scale and zero point after it.
func (c call) dequantized(i, axis int) *graph.Node {
	x := c.Arg(i)
	q := c.quantization(i+1, x.DType)
	if q.Zero.DType != x.DType {
		return c.Failf("its input %d is %v, but the zero point is %v", i, x.Type, q.Zero.Type)
	}
	return x.DequantizeStored(c.spread(q, x, axis))
}

func dynamicQuantizeLinear(c call) *graph.Node {
	x := c.Arg(0)
	extreme := func(f op.Binary) *graph.Node { return x.ReduceAll(f).Binary(f, x.Like(0)) }
	low, high := extreme(op.Min), extreme(op.Max)
	scale := low.Equal(high).Where(x.Like(1), high.Sub(low).Div(x.Like(255)))
	zero := low.Neg().Quantize(graph.Quantization{Scale: scale, Zero: graph.Scalar(array.Uint8, 0)})
	return c.Several(x.Quantize(graph.Quantization{Scale: scale, Zero: zero}), scale, zero)
}
