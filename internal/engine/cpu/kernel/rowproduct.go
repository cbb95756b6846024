package kernel

import "github.com/weft/weft/internal/engine/array"

// A RowProduct multiplies one row by a matrix, which it reads where it lies:
//
//	out[j] = Σ x[k] * matrix[k][j]
//
// Each element of the matrix is used once, so packing it as a Product does would cost more than the product.
type RowProduct struct {
	Depth, Columns int
	// OfBytes says that the matrix holds bytes, each of which stands for (byte - Zero) * Scale. Else it holds floats.
	OfBytes bool
	Zero    uint8
	Scale   float32
}

// stripVectors is how many vectors of sums a row product keeps in registers. The generator has the same number.
const stripVectors = 6

// RowStrip is a number of columns that every instruction set takes in whole strips.
const RowStrip = stripVectors * 16

// rowProductArgs is one strip of columns.
type rowProductArgs struct {
	out, x      []float32
	matrix      []byte
	columns     [stripVectors]int // where each vector starts; they may overlap, or be the same
	xStep, down int               // in bytes
	depth       int
	lanes       int // of each vector that are real; fewer than all only in portable Go
	zeros       uint32
	scale       float32
}

// Run sets out from x, whose elements are xStep apart. The matrix's rows are contiguous, and down elements apart.
func (p RowProduct) Run(out, x []float32, xStep int, matrix []byte, down int) {
	set, size := active.fitting(p.Columns), 4
	loop := set.rowOfFloats
	if p.OfBytes {
		loop, size = set.rowOfBytes, 1
	}
	a := rowProductArgs{xStep: 4 * xStep, down: down * size, depth: p.Depth, lanes: min(set.lanes, p.Columns)}
	a.out = within(out, p.Columns)
	a.x = within(x, matrixLen(xStep, 0, p.Depth, 1))
	a.matrix = within(matrix, matrixLen(down, 1, p.Depth, p.Columns)*size)
	a.zeros, a.scale = uint32(p.Zero)*0x01010101, p.Scale
	for first := 0; first < p.Columns; first += stripVectors * a.lanes {
		for v := range a.columns {
			a.columns[v] = min(first+v*a.lanes, p.Columns-a.lanes)
		}
		call(loop, &a)
	}
}

func portableRowOfFloats(a rowProductArgs) { sumRow(&a, array.As[float32](a.matrix), a.down/4, 0, 1) }

func portableRowOfBytes(a rowProductArgs) {
	sumRow(&a, a.matrix, a.down, float32(uint8(a.zeros)), a.scale)
}

func sumRow[T float32 | uint8](a *rowProductArgs, matrix []T, down int, zero, scale float32) {
	for v, column := range a.columns {
		if v > 0 && column == a.columns[v-1] {
			return
		}
		var sums [portableLanes]float32
		for k := range a.depth {
			x := a.x[k*a.xStep/4]
			for j, element := range matrix[k*down+column:][:a.lanes] {
				sums[j] += x * (float32(element) - zero)
			}
		}
		for j, sum := range sums[:a.lanes] {
			a.out[column+j] = sum * scale
		}
	}
}
