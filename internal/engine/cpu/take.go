package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// take copies one slice for each index. Single elements of many rows are left to the reference kernel.
func take(n *graph.Node) *task {
	o, takes := n.Op.(op.Take)
	if !takes || n.Args[0].Len() == 0 || n.Shape[o.Axis+1:].Len() == 1 && n.Shape[:o.Axis].Len() > 1 {
		return nil
	}
	dtype, indexType := n.DType, n.Args[1].Type
	build := func(out value, args []value) step {
		x := args[0]
		slice := array.NewLoop(out.Slice(o.Axis, 0, 1, 1), x.Slice(o.Axis, 0, 1, 1))
		run := slice.Size[array.Columns]
		isContiguous := run == 1 || slice.Step(array.Columns) == array.Offsets{1, 1}
		isOneRun := isContiguous && array.Shape(slice.Size[:]).Len() == run
		if isOneRun && indexType.DType == array.Int64 {
			return takeRuns(out, x, args[1], o.Axis, run, dtype.Size())
		}
		return step{parts: 1, run: func(m *memory, _, _ int) {
			indexes, loop := m.array(&args[1], indexType), slice
			for i := range indexes.Len() {
				index, err := op.IndexAt(&indexes, i, x.Size[o.Axis])
				if err != nil {
					m.err = err
					return
				}
				loop.Start[0], loop.Start[1] = out.Offset+i*out.Stride[o.Axis], x.Offset+index*x.Stride[o.Axis]
				loop.Copy(dtype, m.bytes(out.buffer), m.bytes(x.buffer))
			}
		}}
	}
	return &task{KernelTime: named("take"), args: []argument{{n.Args[0], anyStrides}, {n.Args[1], dense}}, build: build}
}

// takeRuns is take for slices of so many neighbouring elements, such as the pixels that GridSample reads.
func takeRuns(out, x, indexes value, axis, run, size int) step {
	toStep, fromStep, limit, bytes := out.Stride[axis]*size, x.Stride[axis]*size, x.Size[axis], run*size
	return step{parts: 1, run: func(m *memory, _, _ int) {
		to, from := m.bytes(out.buffer), m.bytes(x.buffer)
		toStart, fromStart := out.Offset*size, x.Offset*size
		for i, index := range array.As[int64](m.elements(&indexes, 8))[:out.Size[axis]] {
			at := int(index)
			if uint64(index) >= uint64(limit) {
				at, m.err = op.Index(index, limit)
				if m.err != nil {
					return
				}
			}
			copy(to[toStart+i*toStep:][:bytes], from[fromStart+at*fromStep:][:bytes])
		}
	}}
}
