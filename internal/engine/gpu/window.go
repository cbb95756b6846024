package gpu

import "github.com/weft/weft/internal/engine/op"

// tap returns the input under a window, for the result that lies so many pixels to the right of a tile's corner.
func tap(w op.Window, corner point, pixel int, dy, dx index) point {
	y := corner[1].times(w.Stride[0]).plus(dy.times(w.Dilation[0]))
	x := corner[2].add(pixel).times(w.Stride[1]).plus(dx.times(w.Dilation[1]))
	return point{corner[0], y, x, corner[3]}
}

// slide folds each channel under a window. First gives the value that a sum starts from, and fold adds one input to it.
// A row of the window is unrolled, so that neighbouring pixels share their reads.
func (k *kernel) slide(
	w op.Window, first func(channel index, lanes int) string, fold func(sum, x string, weight point, lanes int),
) {
	const widestUnrolled = 5
	var t tile
	tallestUnrolled := 1
	if k.target.IsCPU {
		t = k.chooseTile(k.anchor.Size(2), k.anchor.Size(3), 1)
	} else {
		t = k.planWindow()
		tallestUnrolled = widestUnrolled // so that all the loads are under way together
	}
	corner := k.assignTiles(k.anchor.Shape, t.rows, t.lanes)
	k.startSums(&t, func(int) string { return first(corner[3], t.lanes) })
	k.unrolled(w.Size[0], tallestUnrolled, func(dy index) {
		k.unrolled(w.Size[1], widestUnrolled, func(dx index) {
			for pixel, sum := range t.sums {
				x := k.read(k.anchor.Args[0], tap(w, corner, pixel, dy, dx), t.lanes)
				fold(sum, x, point{dy, dx, fixed(0), corner[3]}, t.lanes)
			}
		})
	})
	k.finishTile(&t, corner)
}

func (k *kernel) depthwise(o op.Conv) {
	k.Name = "depthwise"
	weights, bias := k.anchor.Args[1].Transpose(1, 2, 3, 0), k.anchor.Args[2]
	k.slide(o.Window,
		func(channel index, lanes int) string { return k.read(bias, point{channel}, lanes) },
		func(sum, x string, at point, lanes int) { k.addProducts(lanes, sum, x, k.read(weights, at, lanes)) })
}

func (k *kernel) maxPool(o op.MaxPool) {
	k.slide(o.Window,
		func(_ index, lanes int) string { return k.splat(k.anchor, lanes, neutral[op.Max]) },
		func(sum, x string, _ point, lanes int) { k.fold(op.Max, lanes, sum, x) })
}
