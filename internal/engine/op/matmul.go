package op

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
)

// MatMul multiplies [..., M, K] by [..., K, N]. The ranks are equal, and the leading axes broadcast.
type MatMul struct{}

// Infer implements Op.
func (MatMul) Infer(in []array.Type) (array.Type, error) {
	a, b := in[0], in[1]
	rows := a.Rank() - 2
	if rows < 0 || a.Rank() != b.Rank() || a.Shape[rows+1] != b.Shape[rows] {
		return a, errors.New("the inner sizes differ")
	}
	if !a.DType.IsNumber() {
		return a, undefinedFor(a.DType)
	}
	left := array.Type{DType: a.DType, Shape: a.Shape.With(rows+1, 1)}
	right := array.Type{Shape: b.Shape.With(rows, 1)}
	out, err := broadcast([]array.Type{left, right})
	if err != nil {
		return out, err
	}
	return out, sameDType(in)
}

// Eval implements Op.
func (MatMul) Eval(out array.Array, in []array.Array) error {
	a, b := &in[0], &in[1]
	rows := out.Rank() - 2
	depth, columns := a.Shape[rows+1], b.Shape[rows+1]
	rowStarts := array.Dense(a.Shape).Slice(rows+1, 0, 1, 1).Broadcast(out.Shape)
	columnStarts := array.Dense(b.Shape).Slice(rows, 0, 1, 1).Broadcast(out.Shape)
	loop := array.NewLoop(array.Dense(out.Shape), rowStarts, columnStarts)
	for at := range loop.All() {
		var sum dot
		sum.add(a, at[1], b, at[2], columns, depth)
		sum.store(&out, at[0])
	}
	return nil
}

// A dot is a sum of products: exact for integers, in double precision for floats.
type dot struct {
	float   float64
	integer int64
}

// add includes n products of consecutive elements of a, from i, and of elements of b, step apart from j.
func (d *dot) add(a *array.Array, i int, b *array.Array, j, step, n int) {
	switch {
	case n == 0:
	case a.DType == array.Float32: // eager code spends its time here
		d.float += products(array.As[float32](a.Data)[i:i+n], array.As[float32](b.Data)[j:], step)
	case a.DType == array.Float64:
		d.float += products(array.As[float64](a.Data)[i:i+n], array.As[float64](b.Data)[j:], step)
	case a.DType.IsFloat():
		for k := range n {
			d.float += a.Float(i+k) * b.Float(j+k*step)
		}
	default:
		for k := range n {
			d.integer += a.Int(i+k) * b.Int(j+k*step)
		}
	}
}

func products[T float32 | float64](a, b []T, step int) (sum float64) {
	for k, v := range a {
		sum += float64(v) * float64(b[k*step])
	}
	return sum
}

func (d *dot) store(out *array.Array, i int) {
	if out.DType.IsFloat() {
		out.SetFloat(i, d.float)
	} else {
		out.SetInt(i, d.integer)
	}
}
