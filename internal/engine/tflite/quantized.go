package tflite

import (
	"fmt"
	"math"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// An operator on quantised tensors is the float one, between a Dequantize and a Quantize.

// A quantization has one scale and zero point for a whole tensor, or one for each slice along an axis.
// That of a tensor which is not quantised has none.
type quantization struct {
	dtype  array.DType
	scales []float32
	zeros  []int64
	axis   int
}

func readQuantization(t table, of array.Type) (quantization, error) {
	const scale, zeroPoint, quantizedDimension = 2, 3, 6 // QuantizationParameters
	q := quantization{
		dtype:  of.DType,
		scales: list(t, scale, 4, func(at int) float32 { return flatbuffers.GetFloat32(t.data[at:]) }),
		zeros:  list(t, zeroPoint, 8, func(at int) int64 { return flatbuffers.GetInt64(t.data[at:]) }),
		axis:   t.int(quantizedDimension),
	}
	if !of.DType.IsInteger() || !slices.ContainsFunc(q.scales, func(scale float32) bool { return scale != 0 }) {
		return quantization{}, nil
	}
	if of.Rank() == 1 { // early converters gave a bias the axis of its weights
		q.axis = 0
	}
	if len(q.zeros) == 1 {
		q.zeros = slices.Repeat(q.zeros, len(q.scales))
	}
	return q, q.check(of.Shape)
}

func (q quantization) check(shape array.Shape) error {
	if len(q.zeros) != len(q.scales) {
		return fmt.Errorf("it has %d scales, but %d zero points", len(q.scales), len(q.zeros))
	}
	if len(q.scales) > 1 && (q.axis < 0 || q.axis >= len(shape) || shape[q.axis] != len(q.scales)) {
		return fmt.Errorf("its %d scales do not suit axis %d of %v", len(q.scales), q.axis, shape)
	}
	stored := array.New(array.Type{DType: q.dtype})
	for i, scale := range q.scales {
		stored.SetInt(0, q.zeros[i])
		zeroFits := stored.Int(0) == q.zeros[i]
		if !zeroFits || !(scale >= 0 && scale <= math.MaxFloat32) {
			return fmt.Errorf("%v cannot have the scale %v and the zero point %d", q.dtype, scale, q.zeros[i])
		}
	}
	return nil
}

// whole reports whether there is one scale for the whole tensor, as there is for all but weights.
func (q quantization) whole() bool { return len(q.scales) == 1 }

// nodes returns the quantization of a tensor of so many axes. TFLite rounds halves away from zero.
func (q quantization) nodes(rank int) graph.Quantization {
	shape := array.Shape(slices.Repeat([]int{1}, rank))
	if !q.whole() {
		shape[q.axis] = len(q.scales)
	}
	zeros := graph.Const(array.Of(q.zeros, shape...)).Cast(q.dtype)
	return graph.Quantization{Scale: graph.Const(array.Of(q.scales, shape...)), Zero: zeros, HalvesAway: true}
}

// real and integers each give a tensor's value in one form, and pass on one that is not quantised.
func (q quantization) real(x *graph.Node) *graph.Node {
	if len(q.scales) == 0 || x.DType != q.dtype {
		return x
	}
	return x.DequantizeStored(q.nodes(x.Rank()))
}

func (q quantization) integers(x *graph.Node) *graph.Node {
	if !q.whole() || x.DType != array.Float32 {
		return x
	}
	return x.Quantize(q.nodes(0))
}

// keepRange lists the operators that only pick among their input's values, whose results need no rounding.
var keepRange = []string{
	"BATCH_TO_SPACE_ND", "BROADCAST_TO", "DENSIFY", "DEPTH_TO_SPACE", "EXPAND_DIMS", "GATHER", "GATHER_ND",
	"MIRROR_PAD", "PAD", "RESHAPE", "RESIZE_NEAREST_NEIGHBOR", "REVERSE_V2", "SLICE", "SPACE_TO_BATCH_ND",
	"SPACE_TO_DEPTH", "SPLIT", "SPLIT_V", "SQUEEZE", "STRIDED_SLICE", "TILE", "TOPK_V2", "TRANSPOSE", "UNPACK",
}

func quantize(c call) *graph.Node {
	if !c.result(0).whole() {
		return c.Failf("its output has no scale")
	}
	return c.Arg(0).Widened()
}
