package cpu

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
)

// matMul is one product for each matrix of the right side. One constant matrix is packed now, and others at each run.
func (s *selector) matMul(l layer) *task {
	a, b, e := l.core.Args[0], l.core.Args[1], l.Epilogue
	bias := slices.Clone(floatsOf(l.bias))
	t := &task{KernelTime: describeMatMul("matmul", l), writes: contiguousRows, args: arguments(contiguousRows, a)}
	panels := kernel.NewPanels(kernel.Floats, b.Size(-2), b.Size(-1), s.tunable(t).Tiling)
	if l.residual != nil {
		t.args = append(t.args, argument{l.residual, contiguousRows})
	}
	residualIndex, matrices := len(t.args)-1, b.Shape[:b.Rank()-2]
	constant := b.IsConst() && matrices.Len() == 1
	if !constant {
		t.args = append(t.args, argument{b, forward})
		t.scratch = matrices.Len() * panels.Len()
	}
	t.build = func(out value, args []value) step {
		last, residual := out.Rank-1, args[residualIndex]
		x := args[0].with(args[0].Slice(last, 0, 1, 1).Broadcast(out.Shape().With(last, 1)))
		// The axes along which the right side varies count the products; the others are all rows of each.
		within := func(v value) value { return v.with(keepAxes(v.View, matrices, false)) }
		among := func(v value) array.View {
			v.Offset = 0
			return keepAxes(v.View, matrices, true)
		}
		table := s.rowTable(within(x).View, within(out), within(residual), e)
		product := kernel.NewProduct(table, inOrder(panels.Depth), panels, e)
		outs, xs, residuals := among(out), among(x), among(residual)
		if e.When == kernel.NoResidual {
			residuals = outs
		}
		run := func(m *memory, i int, packed []float32, first, end int) {
			to, from := m.floats(&out)[outs.At(i):], m.floats(&x)[xs.At(i):]
			product.Run(to, from, residualAt(e, m, &residual, residuals.At(i)), packed, first, end)
		}
		if constant {
			packed := pack("matmul", panels, 1, array.Bytes(floatsOf(b)), array.Bytes(bias), func(to []float32) {
				panels.Pack(to, floatsOf(b), panels.Columns, 1, bias)
			})
			return step{parts: product.Parts(), run: func(m *memory, first, end int) {
				run(m, 0, packed.values, first, end)
			}}
		}
		y, scratch := args[len(args)-2], args[len(args)-1]
		ys := among(y)
		return step{parts: matrices.Len(), run: func(m *memory, first, end int) {
			// Each thread keeps to one place in the scratch, which stays in its cache.
			packed := m.floats(&scratch)[first*panels.Len():]
			for i := first; i < end; i++ {
				panels.Pack(packed, m.floats(&y)[ys.At(i):], y.Stride[last-1], y.Stride[last], bias)
				run(m, i, packed, 0, product.Parts())
			}
		}}
	}
	return t
}

func describeMatMul(name string, l layer) KernelTime {
	detail := fmt.Sprintf("%v by %v%v", l.core.Args[0].Shape, l.core.Args[1].Shape, l.Epilogue)
	return KernelTime{Name: name, Detail: detail, FLOPs: l.core.FLOPs()}
}

// keepAxes cuts a view down to the axes along which there are several matrices, or to the others.
func keepAxes(v array.View, matrices array.Shape, several bool) array.View {
	for axis := range v.Rank {
		if (axis < len(matrices) && matrices[axis] > 1) != several {
			v = v.Slice(axis, 0, 1, 1)
		}
	}
	return v
}
