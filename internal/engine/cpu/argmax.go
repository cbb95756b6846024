package cpu

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func argMax(n *graph.Node) *task {
	o, finds := n.Op.(op.ArgMax)
	if !finds || n.Args[0].DType != array.Float32 {
		return nil
	}
	build := func(out value, args []value) step {
		x := args[0]
		starts := array.NewLoop(out.View, x.Slice(o.Axis, 0, 1, 1))
		return step{parts: 1, run: func(m *memory, _, _ int) {
			indexes, values := array.As[int64](m.bytes(out.buffer)), array.As[float32](m.bytes(x.buffer))
			for at := range starts.All() {
				indexes[at[0]] = int64(greatest(values[at[1]:], x.Size[o.Axis], x.Stride[o.Axis]))
			}
		}}
	}
	return &task{KernelTime: named("argmax"), args: arguments(forward, n.Args...), build: build}
}

// greatest returns the index of the first greatest value, or of the first NaN.
// It is kept out of line so that its loop has the registers to itself.
//
//go:noinline
func greatest(values []float32, size, stride int) (index int) {
	best := values[0]
	for i := range size {
		if v := values[i*stride]; !(v <= best) {
			best, index = v, i
			if math.IsNaN(float64(v)) {
				break
			}
		}
	}
	return index
}
