package op

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
)

// The products of a quantised model take bytes and int8 or int16 weights, and give the exact sums as int32.
// The bytes are uint8, or the same values as int16.

// IntegerConv is Conv for those, without a bias.
type IntegerConv struct{ Conv }

// Infer implements Op.
func (c IntegerConv) Infer(in []array.Type) (array.Type, error) {
	bias := array.Type{DType: array.Int32, Shape: in[1].Shape[:min(in[1].Rank(), 1)]}
	return inferInInt32(c.Conv, in[0], in[1], bias)
}

// IntegerMatMul is MatMul for those.
type IntegerMatMul struct{ MatMul }

// Infer implements Op.
func (m IntegerMatMul) Infer(in []array.Type) (array.Type, error) {
	return inferInInt32(m.MatMul, in[0], in[1])
}

func inferInInt32(product Op, in ...array.Type) (array.Type, error) {
	x, weights := in[0].DType, in[1].DType
	if x != array.Uint8 && x != array.Int16 || weights != array.Int8 && weights != array.Int16 {
		return in[0], errors.New("it takes uint8 or int16, and int8 or int16 weights")
	}
	in[0].DType, in[1].DType = array.Int32, array.Int32
	return product.Infer(in)
}
