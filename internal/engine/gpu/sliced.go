package gpu

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// These are the products for a GPU. Each step of their loop reads a vector of depth from each row, and one of columns
// for each of its lanes. The steps are shared between slices: see split.

// widestWindow is the most taps of a convolution's row that are written out,
// so that neighbouring pixels share their reads.
const widestWindow = 7

func (k *kernel) convolveInSlices(o op.Conv) {
	n, bias := k.anchor, k.anchor.Args[2]
	p := product{batches: o.Groups * n.Size(0) * n.Size(1), rows: n.Size(2), columns: n.Size(3) / o.Groups}
	for _, r := range k.runs {
		p.steps += o.Size[0] * len(r.inputs) / k.depthOf(r)
	}
	t := k.planProduct(p)
	g := newGrid(array.Shape{o.Groups, n.Size(0), n.Size(1), p.rows, p.columns}, t.rows, t.width())
	tile := k.tileInBands(g)
	at := k.corner(g, tile)
	group, corner := at[0], at[1:].with(3, at[0].times(p.columns).plus(at[4]))
	weights := packColumns(k.weightsByRuns(), o.Groups, t)
	// The bias is asked for now, but added last, so that nothing waits for it.
	var biases []string
	for vector := range t.vectors {
		biases = append(biases, k.read(bias, corner[3:].moved(vector*t.lanes), t.lanes))
	}
	k.startSums(&t, func(int) string { return k.splat(n, t.lanes, "0.0f") })
	done := 0
	for _, r := range k.runs {
		depth := k.depthOf(r)
		k.sharedLoop(o.Size[0]*len(r.inputs)/depth, unrollFor(t, depth, o.Size[1]), func(step index) {
			dy, input := k.divide(step.times(depth), len(r.inputs))
			channel := group.times(weights.Size(2)).plus(input.times(r.step)).add(r.first)
			k.unrolled(o.Size[1], widestWindow, func(dx index) {
				k.multiplyVectors(&t, depth,
					func(row int) string {
						return k.read(r.source, tap(o.Window, corner, row, dy, dx).with(3, channel), depth)
					},
					func(i, column int) string {
						packed := group.times(t.vectors).add(column / t.lanes).times(g.tiles[4]).plus(tile[4])
						return k.read(weights, point{dy, dx, input.add(done + i), packed.times(t.lanes)}, t.lanes)
					})
			})
		})
		done += len(r.inputs)
	}
	k.block(fmt.Sprintf("if (%v == 0) ", k.split.slice), func() {
		for i, sum := range t.sums {
			k.fold(op.Add, t.lanes, sum, biases[i%t.vectors])
		}
	})
	k.finishTile(&t, corner)
}

// depthOf returns how many of a run's channels are read as one vector.
func (k *kernel) depthOf(r run) int {
	if r.step != 1 {
		return 1
	}
	return gcd(len(r.inputs), k.variant.lanes)
}

// packColumns orders the last axis of weights as [group, vector, tile, lane], with the overlap of the last tile
// repeated. Every vector is then aligned, and work-items with neighbouring tiles read neighbouring vectors.
func packColumns(weights *graph.Node, groups int, t tile) *graph.Node {
	columns := weights.Size(-1) / groups
	if t.vectors == 1 && columns%t.lanes == 0 {
		return weights
	}
	var order []int
	for group := range groups {
		for vector := range t.vectors {
			for tile := range pieces(columns, t.width()) {
				first := group*columns + min(tile*t.width(), columns-t.width()) + vector*t.lanes
				for i := range t.lanes {
					order = append(order, first+i)
				}
			}
		}
	}
	return weights.Take(weights.Rank()-1, graph.Ints(order...))
}

func (k *kernel) matMulInSlices() {
	n, a, b := k.anchor, k.anchor.Args[0], k.anchor.Args[1]
	rows := n.Rank() - 2
	p := product{batches: n.Shape[:rows].Len(), rows: n.Size(-2), columns: n.Size(-1)}
	depth := gcd(a.Size(-1), k.variant.lanes)
	p.steps = a.Size(-1) / depth
	t := k.planProduct(p)
	g := newGrid(n.Shape, t.rows, t.width())
	corner := k.corner(g, k.tileInBands(g))
	k.startSums(&t, func(int) string { return k.splat(n, t.lanes, "0.0f") })
	k.sharedLoop(p.steps, unrollFor(t, depth, 1), func(step index) {
		first := step.times(depth)
		k.multiplyVectors(&t, depth,
			func(row int) string {
				return k.read(a, corner.with(rows, corner[rows].add(row)).with(rows+1, first).within(a.Shape), depth)
			},
			func(i, column int) string {
				return k.read(b, corner.with(rows, first.add(i)).moved(column).within(b.Shape), t.lanes)
			})
	})
	k.finishTile(&t, corner)
}

// multiplyVectors is multiplyAdd for each lane i of the vectors that left gives, which have so many.
func (k *kernel) multiplyVectors(t *tile, depth int, left func(row int) string, right func(i, column int) string) {
	for i := range depth {
		k.multiplyAdd(t,
			func(row int) string { return lane(left(row), i, depth) },
			func(column int) string { return right(i, column) })
	}
}
