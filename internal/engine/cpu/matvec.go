package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A model that gives one token at a time multiplies single rows by large matrices. Each weight is then used once, and
// the time goes into reading it. The tasks here read as little as they can. They have no epilogue.

// rowProduct returns the task for such a product, or nil.
func (s *selector) rowProduct(n *graph.Node) *task {
	switch {
	case n.ReadsByteWeights():
		return s.rowByBytes(n)
	case isRowByMatrices(n):
		return s.rowByMatrices(n)
	}
	return nil
}

// isRowByMatrices reports whether n is single rows by matrices that change in each run, as when one token attends to
// a cache. Matrices that lie transposed are left to the product that packs them.
func isRowByMatrices(n *graph.Node) bool {
	if _, multiplies := n.Op.(op.MatMul); !multiplies || n.Size(-2) != 1 || n.Args[1].IsConst() {
		return false
	}
	transpose, isTransposed := n.Args[1].Op.(op.Transpose)
	return !isTransposed || transpose.Order[n.Rank()-1] == n.Rank()-1
}

func (s *selector) rowByMatrices(n *graph.Node) *task {
	a, b, batch := n.Args[0], n.Args[1], n.Shape[:n.Rank()-2]
	product := kernel.RowProduct{Depth: b.Size(-2), Columns: b.Size(-1)}
	t := &task{KernelTime: describeMatMul("row matmul", layer{core: n}), writes: contiguousRows}
	t.args = []argument{{a, forward}, {b, contiguousRows}}
	t.build = func(out value, args []value) step {
		results, x, y := newBatch(out, batch), newBatch(args[0], batch), newBatch(args[1], batch)
		return step{parts: batch.Len(), run: func(m *memory, first, end int) {
			for i := first; i < end; i++ {
				matrix := array.Bytes(y.from(m, i, 0).Data)
				product.Run(results.from(m, i, 0).Data, x.from(m, i, 0).Data, x.across, matrix, y.down)
			}
		}}
	}
	return t
}

// rowByBytes is for weights that are kept as bytes: see [graph.Node.ReadsByteWeights].
// They are packed in strips of columns, so that the kernel reads them in order.
func (s *selector) rowByBytes(n *graph.Node) *task {
	weights, about := n.Args[1], describeMatMul("byte matmul", layer{core: n})
	t := &task{KernelTime: about, writes: dense, args: arguments(dense, n.Args[0])}
	t.build = func(out value, args []value) step {
		packed, product := packStrips(weights)
		columns, size := out.Size[out.Rank-1], product.Depth*product.Columns
		return step{parts: ceilDiv(columns, product.Columns), run: func(m *memory, first, end int) {
			for i := first; i < end; i++ {
				strip, to := product, m.floats(&out)[i*product.Columns:]
				strip.Columns = min(product.Columns, columns-i*product.Columns)
				strip.Run(to, m.floats(&args[0]), 1, array.Bytes(packed.values)[i*size:], product.Columns)
			}
		}}
	}
	return t
}

// packStrips lays weights out strip after strip, as unsigned bytes. It also returns the product for a whole strip.
func packStrips(weights *graph.Node) (*packed, kernel.RowProduct) {
	const width = kernel.RowStrip
	stored, _ := weights.Args[0].Value()
	scale, zero, _ := weights.Quantization().Constants()
	var flip byte
	if stored.DType == array.Int8 {
		flip = 0x80 // adds 128
	}
	depth, columns := weights.Size(-2), weights.Size(-1)
	floats := ceilDiv(columns, width) * depth * width / 4
	shape := kernel.Panels{Depth: depth, Columns: columns}
	p := packFloats("strips", shape, floats, stored.Data, []byte{flip}, func(to []float32) {
		bytes := array.Bytes(to)
		for k := range depth {
			for j, b := range stored.Data[k*columns:][:columns] {
				bytes[(j/width*depth+k)*width+j%width] = b ^ flip
			}
		}
	})
	product := kernel.RowProduct{Depth: depth, Columns: width, OfBytes: true}
	product.Zero, product.Scale = byte(int(zero))^flip, float32(scale)
	return p, product
}
