package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// plainLoop has Go loops for the float64 arithmetic that training spends its time in, and for that of indexes.
func plainLoop(n *graph.Node) *task {
	switch n.DType {
	case array.Float64:
		return plainLoopOf[float64](n)
	case array.Int64:
		return plainLoopOf[int64](n)
	case array.Int32:
		return plainLoopOf[int32](n)
	}
	return nil
}

type plainNumber interface{ float64 | int64 | int32 }

func plainLoopOf[T plainNumber](n *graph.Node) *task {
	about := KernelTime{Name: n.DType.String() + " " + op.Name(n.Op), FLOPs: n.FLOPs()}
	t := &task{KernelTime: about, writes: dense, args: arguments(anyStrides, n.Args...)}
	switch o := n.Op.(type) {
	case op.Binary:
		dividesIntegers := o == op.Div && n.DType != array.Float64 // which panics in Go if the divisor is zero
		if o > op.Div || dividesIntegers {
			return nil
		}
		t.build = func(out value, args []value) step {
			return pairwise[T](o, out, args[0].filling(out.Shape()), args[1].filling(out.Shape()), false)
		}
	case op.Reduce:
		if o.With != op.Add {
			return nil
		}
		t.build = func(out value, args []value) step {
			sums := out.filling(args[0].Shape())
			return inSequence(zeros[T](out), pairwise[T](op.Add, sums, sums, args[0], false))
		}
	case op.MatMul:
		if n.Rank() == array.MaxRank {
			return nil
		}
		t.build = func(out value, args []value) step {
			// Over [..., M, K, N], each sum gains its row's element times its column's.
			last := out.Rank
			sums, x, y := withNewAxis(out, last-1), withNewAxis(args[0], last), withNewAxis(args[1], last-2)
			shape := sums.Shape().With(last-1, x.Size[last-1])
			products := pairwise[T](op.Mul, sums.filling(shape), x.filling(shape), y.filling(shape), true)
			return inSequence(zeros[T](out), products)
		}
	default:
		return nil
	}
	return t
}

// withNewAxis adds an axis of size 1.
func withNewAxis(v value, axis int) value {
	copy(v.Size[axis+1:], v.Size[axis:])
	copy(v.Stride[axis+1:], v.Stride[axis:])
	v.Rank, v.Size[axis], v.Stride[axis] = v.Rank+1, 1, 0
	return v
}

func zeros[T plainNumber](v value) step {
	size := v.Shape().Len()
	return step{parts: 1, run: func(m *memory, _, _ int) { clear(array.As[T](m.bytes(v.buffer))[v.Offset:][:size]) }}
}

// pairwise sets, or adds to, out: x with y, all of one shape.
func pairwise[T plainNumber](f op.Binary, out, x, y value, adds bool) step {
	loop := array.NewLoop(out.View, x.View, y.View)
	across := loop.Step(array.Columns)
	return step{parts: 1, run: func(m *memory, _, _ int) {
		to, a, b := array.As[T](m.bytes(out.buffer)), array.As[T](m.bytes(x.buffer)), array.As[T](m.bytes(y.buffer))
		for start := range loop.RowStarts() {
			pairwiseRow(f, adds, to, a, b, start, across, loop.Size[array.Columns])
		}
	}}
}

func pairwiseRow[T plainNumber](f op.Binary, adds bool, out, x, y []T, at, step array.Offsets, count int) {
	o, i, j := at[0], at[1], at[2]
	for range count {
		switch {
		case adds:
			out[o] += x[i] * y[j]
		case f == op.Mul:
			out[o] = x[i] * y[j]
		case f == op.Add:
			out[o] = x[i] + y[j]
		case f == op.Sub:
			out[o] = x[i] - y[j]
		default:
			out[o] = x[i] / y[j]
		}
		o, i, j = o+step[0], i+step[1], j+step[2]
	}
}
