package cpu

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// argSort is TopK for float32. Each element becomes one integer key, which holds its rank above its index.
func argSort(n *graph.Node) *task {
	o, sorts := n.Op.(op.ArgSort)
	if !sorts || n.Args[0].DType != array.Float32 || n.Args[0].Shape[o.Axis] > math.MaxInt32 {
		return nil
	}
	build := func(out value, args []value) step {
		x, scratch := args[0], args[1]
		starts := array.NewLoop(out.Slice(o.Axis, 0, 1, 1), x.Slice(o.Axis, 0, 1, 1))
		return step{parts: 1, run: func(m *memory, _, _ int) {
			indexes, values := array.As[int64](m.bytes(out.buffer)), array.As[float32](m.bytes(x.buffer))
			keys := array.As[uint64](m.bytes(scratch.buffer))[:o.Keep]
			for at := range starts.All() {
				leastKeys(keys, values[at[1]:], x.Size[o.Axis], x.Stride[o.Axis], o.Descending)
				for i, key := range keys {
					indexes[at[0]+i*out.Stride[o.Axis]] = int64(uint32(key))
				}
			}
		}}
	}
	t := &task{KernelTime: named("argsort"), writes: forward, args: arguments(forward, n.Args...), build: build}
	t.scratch = 2 * o.Keep // a key takes the room of two floats
	return t
}

// sortKey returns an integer that sorts as the element does: by its value, with NaN greatest, and then by its index.
func sortKey(v float32, index int, descending bool) uint64 {
	const signBit = 1 << 31
	rank := math.Float32bits(v)
	switch {
	case math.IsNaN(float64(v)):
		rank = math.MaxUint32
	case v < 0:
		rank = ^rank
	default: // -0 too, which equals 0
		rank |= signBit
	}
	if descending {
		rank = ^rank
	}
	return uint64(rank)<<32 | uint64(index)
}

// leastKeys fills keys with the least of a line's, in order. Until the end they are a heap, with the greatest first.
func leastKeys(keys []uint64, values []float32, size, stride int, descending bool) {
	for i := range keys {
		keys[i] = sortKey(values[i*stride], i, descending)
	}
	for root := len(keys) / 2; root >= 0 && size > len(keys); root-- {
		siftDown(keys, root)
	}
	for i := len(keys); i < size; i++ {
		if key := sortKey(values[i*stride], i, descending); key < keys[0] {
			keys[0] = key
			siftDown(keys, 0)
		}
	}
	slices.Sort(keys)
}

func siftDown(heap []uint64, parent int) {
	for child := 2*parent + 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child] < heap[child+1] {
			child++
		}
		if heap[parent] > heap[child] {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}
