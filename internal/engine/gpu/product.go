package gpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

const mostVectors = 4

// isDense reports whether a node is a convolution in which each result sums over channels of its own group.
func isDense(n *graph.Node) bool {
	conv, is := n.Op.(op.Conv)
	return is && (conv.Groups == 1 || conv.Groups != n.Size(-1) || conv.Groups != n.Args[0].Size(-1))
}

// weightsByRuns returns a dense convolution's weights as [H,W,I,O], with the inputs in the order of the runs.
func (k *kernel) weightsByRuns() *graph.Node {
	var order []int
	for _, r := range k.runs {
		order = append(order, r.inputs...)
	}
	return k.anchor.Args[1].Take(3, graph.Ints(order...)).Transpose(1, 2, 3, 0)
}

func (k *kernel) convolve(o op.Conv) {
	if !k.target.IsCPU {
		k.convolveInSlices(o)
		return
	}
	n, weights, bias := k.anchor, k.weightsByRuns(), k.anchor.Args[2]
	width := n.Size(-1) / o.Groups
	t := k.chooseTile(n.Size(2), width, mostVectors)
	at := k.assignTiles(array.Shape{o.Groups, n.Size(0), n.Size(1), n.Size(2), width}, t.rows, t.width())
	group, corner := at[0], at[1:].with(3, at[0].times(width).plus(at[4]))
	k.startSums(&t, func(column int) string { return k.read(bias, corner[3:].moved(column), t.lanes) })
	k.loop(o.Size[0], func(dy index) {
		k.loop(o.Size[1], func(dx index) {
			done := 0
			for _, r := range k.runs {
				k.unrolled(len(r.inputs), 3, func(i index) {
					channel := group.times(weights.Size(2)).plus(i.times(r.step)).add(r.first)
					input := func(row int) string {
						return k.read(r.source, tap(o.Window, corner, row, dy, dx).with(3, channel), 1)
					}
					weight := func(column int) string {
						return k.read(weights, point{dy, dx, i.add(done), corner[3].add(column)}, t.lanes)
					}
					k.multiplyAdd(&t, input, weight)
				})
				done += len(r.inputs)
			}
		})
	})
	k.finishTile(&t, corner)
}

func (k *kernel) matMul() {
	if !k.target.IsCPU {
		k.matMulInSlices()
		return
	}
	n, a, b := k.anchor, k.anchor.Args[0], k.anchor.Args[1]
	rows := n.Rank() - 2
	t := k.chooseTile(n.Size(-2), n.Size(-1), mostVectors)
	corner := k.assignTiles(n.Shape, t.rows, t.width())
	k.startSums(&t, func(int) string { return "0" })
	k.loop(a.Size(-1), func(i index) {
		left := func(row int) string {
			at := corner.with(rows, corner[rows].add(row)).with(rows+1, i)
			return k.read(a, at.within(a.Shape), 1)
		}
		right := func(column int) string {
			at := corner.with(rows, i).moved(column)
			return k.read(b, at.within(b.Shape), t.lanes)
		}
		k.multiplyAdd(&t, left, right)
	})
	k.finishTile(&t, corner)
}
