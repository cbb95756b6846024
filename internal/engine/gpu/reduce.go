package gpu

import (
	"math"

	"github.com/weft/weft/internal/engine/op"
)

// neutral has the value that each fold starts from.
var neutral = map[op.Binary]string{op.Add: "0.0f", op.Mul: "1.0f", op.Max: "-INFINITY", op.Min: "INFINITY"}

func (k *kernel) fold(with op.Binary, lanes int, total, x string) {
	k.line("%s = %s;", total, k.apply(cType(k.anchor, lanes), lanes, onFloats[with], total, x))
}

// startFold returns a variable that holds the fold of nothing.
func (k *kernel) startFold(with op.Binary, lanes int) string {
	return k.declare(cType(k.anchor, lanes), "%s", k.splat(k.anchor, lanes, neutral[with]))
}

func (k *kernel) reduce(o op.Reduce) {
	if !k.target.IsCPU {
		k.reduceInSlices(o)
		return
	}
	n, x := k.anchor, k.anchor.Args[0]
	lanes, size, done := k.lanes(n.Shape), x.Shape[o.Axis], 0
	at := k.assignTiles(n.Shape, lanes)
	total := k.startFold(o.With, lanes)
	if along := k.lanes(x.Shape); o.Axis == x.Rank()-1 && along > 1 {
		totals := k.startFold(o.With, along)
		k.loop(size/along, func(i index) {
			k.fold(o.With, along, totals, k.read(x, at.with(o.Axis, i.times(along)), along))
		})
		for i := range along {
			k.fold(o.With, 1, total, lane(totals, i, along))
		}
		done = size / along * along
	}
	if done < size {
		k.loop(size-done, func(i index) {
			k.fold(o.With, lanes, total, k.read(x, at.with(o.Axis, i.add(done)), lanes))
		})
	}
	k.finish(at, lanes, total)
}

// reduceInSlices is reduce for a GPU.
func (k *kernel) reduceInSlices(o op.Reduce) {
	const unroll = 8
	n, x := k.anchor, k.anchor.Args[0]
	lanes, size := k.lanes(n.Shape), x.Shape[o.Axis]
	// The slices' results are folded one after another. With the square root, that takes as long as a slice.
	k.split.slices = k.slicesFor(n.Len()/lanes, int(2*math.Sqrt(float64(size-1))))
	k.split.adjacent = o.Axis == x.Rank()-1
	at := k.assignTiles(n.Shape, lanes)
	total := k.startFold(o.With, lanes)
	k.sharedLoop(size, unroll, func(i index) { k.fold(o.With, lanes, total, k.read(x, at.with(o.Axis, i), lanes)) })
	if k.split.slices == 1 {
		k.finish(at, lanes, total)
		return
	}
	k.combine([]string{total}, lanes, o.With, func(_ index, total string) { k.finish(at, lanes, total) })
}

func (k *kernel) argMax(o op.ArgMax) {
	x, at := k.anchor.Args[0], k.assignTiles(k.anchor.Shape)
	best, place := k.declare("float", "-INFINITY"), k.declare("int", "0")
	k.loop(x.Shape[o.Axis], func(i index) {
		value := k.read(x, at.with(o.Axis, i), 1)
		k.line("if (!(%s <= %s) && %[2]s == %[2]s) %[2]s = %[1]s, %[3]s = %v;", value, best, place, i)
	})
	k.finish(at, 1, place)
}
