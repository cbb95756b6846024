package op

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
)

// Compact takes float32 rows [N,K] and a threshold, and gives [N+1,K]. It keeps the rows whose first element reaches
// the threshold. The result's first element counts them, and they follow from its second row on, in their order.
// All else in the result is undefined, so a device need not send it back.
type Compact struct{}

// Infer implements Op.
func (Compact) Infer(in []array.Type) (array.Type, error) {
	if in[0].DType != array.Float32 || in[0].Rank() != 2 || in[0].Shape[1] == 0 || in[1].Len() != 1 {
		return in[0], errors.New("it takes float32 rows and a threshold")
	}
	return array.Type{DType: array.Float32, Shape: in[0].Shape.With(0, in[0].Shape[0]+1)}, sameDType(in)
}

// Eval implements Op.
func (Compact) Eval(out array.Array, in []array.Array) error {
	rows, kept, width, count := array.As[float32](in[0].Data), array.As[float32](out.Data), out.Shape[1], 0
	for ; len(rows) > 0; rows = rows[width:] {
		if rows[0] >= array.As[float32](in[1].Data)[0] {
			count++
			copy(kept[count*width:], rows[:width])
		}
	}
	kept[0] = float32(count)
	return nil
}
