package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
)

// A model that gives one token at a time multiplies single rows by large matrices. Each weight is then used once, and
// the time goes into reading it. The two tasks here read as little as they can.

// isRowByMatrices reports whether a layer is single rows by matrices that change in each run, as when one token attends
// to a cache of keys.
func isRowByMatrices(l layer) bool {
	a, b := l.core.Args[0], l.core.Args[1]
	isPlain := l.bias == nil && l.Epilogue == kernel.Epilogue{}
	return isPlain && !b.IsConst() && a.Size(-2) == 1 && b.Size(-1) > 1
}

// rowByMatrices swaps the two sides, since packing a matrix would cost more than its product. The row is packed, as a
// matrix of one column. The matrix is read where it lies, with each of its columns as one of the kernel's rows.
func (s *selector) rowByMatrices(l layer) *task {
	a, b := l.core.Args[0], l.core.Args[1]
	depth, columns, batch := b.Size(-2), b.Size(-1), l.core.Shape[:l.core.Rank()-2]
	panels := kernel.NewPanels(kernel.Floats, depth, 1, 0)
	t := &task{KernelTime: describeMatMul("row matmul", l), writes: forward, args: arguments(forward, a, b)}
	bands := min(max(s.Threads, 1), batch.Len())
	t.scratch = bands * panels.Len()
	t.build = func(out value, args []value) step {
		results, x, y, scratch := newBatch(out, batch), newBatch(args[0], batch), newBatch(args[1], batch), args[2]
		table := make([]kernel.Row, columns)
		for j := range table {
			table[j] = kernel.Row{In: int32(j * y.across), Out: int32(j * results.across)}
		}
		taps := make([]int32, depth)
		for k := range taps {
			taps[k] = int32(k * y.down)
		}
		product := kernel.NewProduct(kernel.NewRows(table), taps, panels, kernel.Epilogue{})
		return step{parts: bands, run: func(m *memory, first, end int) {
			packed := m.floats(&scratch)[first*panels.Len():]
			for i := first * batch.Len() / bands; i < end*batch.Len()/bands; i++ {
				panels.Pack(packed, x.from(m, i, 0).Data, x.across, 1, nil)
				product.Run(results.from(m, i, 0).Data, y.from(m, i, 0).Data, nil, packed, 0, product.Parts())
			}
		}}
	}
	return t
}

// byteMatMul multiplies a few rows of floats by weights that are stored as bytes: see [graph.Node.ReadsByteWeights].
// It turns one panel of them at a time into floats, which never leave the cache.
func (s *selector) byteMatMul(l layer) *task {
	a, weights := l.core.Args[0], l.core.Args[1]
	depth, columns := weights.Size(-2), weights.Size(-1)
	panels := kernel.NewPanel(depth)
	width, bias := panels.Columns, slices.Clone(floatsOf(l.bias))
	count := ceilDiv(columns, width)
	columnOf := func(panel int) int { return min(panel*width, columns-width) } // the last overlaps the one before

	t := &task{KernelTime: describeMatMul("byte matmul", l), writes: contiguousRows, args: arguments(contiguousRows, a)}
	if l.residual != nil {
		t.args = append(t.args, argument{l.residual, contiguousRows})
	}
	bands := max(s.Threads, 1)
	t.scratch = bands * panels.Len()
	t.build = func(out value, args []value) step {
		x, residual, scratch := args[0], args[len(args)-2], args[len(args)-1]
		table := s.rowTable(x.Slice(x.Rank-1, 0, 1, 1), out, residual, l.Epilogue)
		product, epilogue := kernel.NewProduct(table, inOrder(depth), panels, l.Epilogue), l.Epilogue
		packed, conversion := packBytes(weights, panels, count, columnOf)
		run := func(m *memory, floats []float32, panel int) {
			column, size := columnOf(panel), depth*width
			clear(floats[:width])
			if bias != nil {
				copy(floats[:width], bias[column:])
			}
			from := kernel.Block{Data: array.Bytes(packed.values)[panel*size:], Across: 1}
			conversion.Run(kernel.Block{Data: array.Bytes(floats[width:]), Across: 1}, from, 1, size)
			added := residualAt(epilogue, m, &residual, column)
			product.Run(m.floats(&out)[column:], m.floats(&x), added, floats, 0, product.Parts())
		}
		return step{parts: bands, run: func(m *memory, first, end int) {
			for panel := first * count / bands; panel < end*count/bands; panel++ {
				run(m, m.floats(&scratch)[first*panels.Len():], panel)
			}
		}}
	}
	return t
}

// packBytes lays weights out panel after panel, as unsigned bytes. It also returns what turns those into floats.
func packBytes(
	weights *graph.Node, panels kernel.Panels, count int, columnOf func(int) int,
) (*packed, *kernel.Conversion) {
	stored, _ := weights.Args[0].Value()
	scale, zero, _ := weights.Quantization().Constants()
	var flip byte
	if stored.DType == array.Int8 {
		flip = 0x80 // adds 128
	}
	width, columns := panels.Columns, weights.Size(-1)
	floats := ceilDiv(count*panels.Depth*width, 4)
	p := packFloats("bytes", panels, floats, stored.Data, []byte{flip}, func(to []float32) {
		bytes := array.Bytes(to)[:0]
		for panel := range count {
			for k := range panels.Depth {
				for _, b := range stored.Data[k*columns+columnOf(panel):][:width] {
					bytes = append(bytes, b^flip)
				}
			}
		}
	})
	return p, &kernel.Conversion{Kind: kernel.Dequantize, Scale: float32(scale), Zero: byte(int(zero)) ^ flip}
}
