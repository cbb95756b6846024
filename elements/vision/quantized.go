package vision

import (
	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// An elementType is the type of a port's values. Where scale is not 0, an integer q stands for (q - zero) * scale.
type elementType struct {
	dtype tensor.DType
	scale float64
	zero  int
}

func elementTypeOf(p infer.Port) elementType { return elementType{p.DType, p.Scale, p.Zero} }

// The graph's own two conversions cancel against their opposites at the model's edge.

func (e elementType) quantize(x tensor.Tensor) tensor.Tensor {
	return tensor.Tensor(graph.Handle(x).Node().Quantize(e.quantization()).Handle())
}

func (e elementType) dequantize(x tensor.Tensor) tensor.Tensor {
	if e.scale == 0 {
		return x
	}
	return tensor.Tensor(graph.Handle(x).Node().Dequantize(e.quantization()).Handle())
}

func (e elementType) quantization() graph.Quantization {
	number := func(v float64) *graph.Node { return graph.Const(array.Of([]float64{v}, 1)).Reshape() }
	scale := number(e.scale).Cast(array.Float32)
	zero := number(float64(e.zero)).Cast(array.DType(e.dtype))
	return graph.Quantization{Scale: scale, Zero: zero}
}
