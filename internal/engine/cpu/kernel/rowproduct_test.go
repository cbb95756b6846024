//go:build unix

package kernel

import (
	"testing"

	"github.com/weft/weft/internal/engine/array"
)

func TestRowProductAtEveryEdge(t *testing.T) {
	eachRig(t, func(r *rig) {
		for columns := 1; columns <= 2*RowStrip+1; columns++ {
			for _, ofBytes := range []bool{false, true} {
				p := RowProduct{Depth: 1 + columns%5, Columns: columns, OfBytes: ofBytes}
				p.Zero, p.Scale = uint8(7*columns), 0.01
				checkRowProduct(r, p, columns%3, columns+columns%2)
			}
		}
	})
}

func checkRowProduct(r *rig, p RowProduct, xStep, down int) {
	length := (p.Depth-1)*down + p.Columns
	x, elements := r.floats((p.Depth-1)*xStep+1), r.floats(length)
	matrix := array.Bytes(elements)
	if p.OfBytes {
		matrix = r.bytes(length)
		for i := range matrix {
			matrix[i] = byte(r.random.Uint32())
			elements[i] = (float32(matrix[i]) - float32(p.Zero)) * p.Scale
		}
	}
	got, want := r.floats(p.Columns), make([]float32, p.Columns)
	for j := range want {
		for k := range p.Depth {
			want[j] += x[k*xStep] * elements[k*down+j]
		}
	}
	p.Run(got, x, xStep, matrix, down)
	r.same(got, want, 1e-5, p, xStep, down)
}
