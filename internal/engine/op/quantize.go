package op

import (
	"errors"
	"math"

	"github.com/weft/weft/internal/engine/array"
)

// Quantize takes float32 x, a float32 scale and an integer zero point, which broadcast. It gives the integer, of the
// zero point's type, that is nearest to x/scale + zero. NaN gives the least of that type.
type Quantize struct {
	// HalvesAway rounds a half away from zero, as TFLite does. ONNX takes it to the even neighbour.
	HalvesAway bool
}

// Infer implements Op.
func (Quantize) Infer(in []array.Type) (array.Type, error) {
	out, err := broadcast(in)
	if err != nil {
		return out, err
	}
	if in[0].DType != array.Float32 || in[1].DType != array.Float32 || !in[2].DType.IsInteger() {
		return out, errors.New("it takes float32, a float32 scale and an integer zero point")
	}
	out.DType = in[2].DType
	return out, nil
}

// Eval implements Op.
func (q Quantize) Eval(out array.Array, in []array.Array) error {
	round := math.RoundToEven
	if q.HalvesAway {
		round = math.Round
	}
	low, high := out.DType.Limits()
	xs, scales, zeros := array.As[float32](in[0].Data), array.As[float32](in[1].Data), &in[2]
	loop := loopOverThree(out, in)
	for at := range loop.All() {
		whole := round(float64(xs[at[1]]/scales[at[2]])) + zeros.Float(at[3])
		if !(whole > low) {
			whole = low
		}
		out.SetFloat(at[0], min(whole, high))
	}
	return nil
}

// loopOverThree visits the result, and the same element of each of three arguments that broadcast.
func loopOverThree(out array.Array, in []array.Array) array.Loop {
	shape := out.Shape
	return array.NewLoop(array.Dense(shape), spread(&in[0], shape), spread(&in[1], shape), spread(&in[2], shape))
}

// Dequantize takes integers q, a float32 scale and a zero point of q's type, which broadcast.
// It gives float32 (q - zero) * scale.
type Dequantize struct{}

// Infer implements Op.
func (Dequantize) Infer(in []array.Type) (array.Type, error) {
	out, err := broadcast(in)
	if err != nil {
		return out, err
	}
	if !in[0].DType.IsInteger() || in[1].DType != array.Float32 || in[2].DType != in[0].DType {
		return out, errors.New("it takes integers, a float32 scale and a zero point of their type")
	}
	out.DType = array.Float32
	return out, nil
}

// Eval implements Op.
func (Dequantize) Eval(out array.Array, in []array.Array) error {
	loop := loopOverThree(out, in)
	results, scales := array.As[float32](out.Data), array.As[float32](in[1].Data)
	switch in[0].DType { // whole models are stored as bytes
	case array.Int8:
		dequantizeBytes(&loop, results, array.As[int8](in[0].Data), scales, array.As[int8](in[2].Data))
	case array.Uint8:
		dequantizeBytes(&loop, results, in[0].Data, scales, in[2].Data)
	default:
		for at := range loop.All() {
			results[at[0]] = float32(in[0].Float(at[1])-in[2].Float(at[3])) * scales[at[2]]
		}
	}
	return nil
}

func dequantizeBytes[T int8 | uint8](loop *array.Loop, results []float32, values []T, scales []float32, zeros []T) {
	step := loop.Step(array.Columns)
	for start := range loop.RowStarts() {
		for i := range loop.Size[array.Columns] {
			centred := int32(values[start[1]+i*step[1]]) - int32(zeros[start[3]+i*step[3]])
			results[start[0]+i] = float32(centred) * scales[start[2]+i*step[2]]
		}
	}
}

// LookUp replaces each byte of its first argument by that entry of its second, a table of 256 bytes. Either may be
// int8 or uint8; an int8 index counts as the uint8 with the same bits.
type LookUp struct{}

// Infer implements Op.
func (LookUp) Infer(in []array.Type) (array.Type, error) {
	if !in[0].DType.IsByte() || !in[1].DType.IsByte() || in[1].Len() != 256 {
		return in[0], errors.New("it takes bytes, and a table of 256")
	}
	return array.Type{DType: in[1].DType, Shape: in[0].Shape}, nil
}

// Eval implements Op.
func (LookUp) Eval(out array.Array, in []array.Array) error {
	for i, index := range in[0].Data {
		out.Data[i] = in[1].Data[index]
	}
	return nil
}
