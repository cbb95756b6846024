package gpu

import "github.com/weft/weft/internal/engine/array"

// A large tile reads less for each product, and small tiles and slices give a GPU more work-items to run side by side.
// This file weighs the two.

// A product is the loops of a convolution or a matrix product.
type product struct {
	batches       int // how many matrices of results there are
	rows, columns int // of each
	steps         int // that slices can share
}

func (k *kernel) wantedItems() int { return k.target.ComputeUnits * k.variant.itemsPerUnit }

// slicesFor returns how many slices it takes to fill the GPU with so many tiles.
func (k *kernel) slicesFor(tiles, most int) int {
	slices := 1
	for tiles*slices < k.wantedItems() && 2*slices <= min(most, k.variant.groupSize) {
		slices *= 2
	}
	return slices
}

// planProduct returns the largest tile with which slices can fill the GPU, and sets the split.
func (k *kernel) planProduct(p product) (t tile) {
	const leastSteps, leastTilesInGroup = 2, 4
	lanes := k.lanes(array.Shape{p.columns})
	mostSlices := min(p.steps/leastSteps, k.variant.groupSize/leastTilesInGroup)
	for _, size := range []struct{ rows, vectors int }{{8, 2}, {8, 1}, {4, 1}, {2, 1}, {1, 1}} {
		if size.rows*size.vectors > k.variant.vectors {
			continue
		}
		t = tile{rows: evenly(p.rows, size.rows), vectors: min(size.vectors, p.columns/lanes), lanes: lanes}
		tiles := p.batches * pieces(p.rows, t.rows) * pieces(p.columns, t.width())
		k.split.slices = k.slicesFor(tiles, mostSlices)
		if tiles*k.split.slices >= k.wantedItems()*3/4 {
			break
		}
	}
	return t
}

// evenly returns the least size of piece that covers a whole in as few pieces as the largest size does.
func evenly(whole, largest int) int { return pieces(whole, pieces(whole, largest)) }

// unrollFor returns how many steps of a product to write out, if each has so many taps of that depth.
func unrollFor(t tile, depth, taps int) int {
	const loadsUnderWay = 24
	loads := t.rows + taps*depth*t.vectors
	return max(1, loadsUnderWay/loads)
}

// planWindow returns the tile of a depthwise convolution or a pool.
func (k *kernel) planWindow() tile {
	const mostRows = 4
	n := k.anchor
	t := tile{rows: 1, vectors: 1, lanes: k.lanes(n.Shape)}
	for 2*t.rows <= min(mostRows, n.Size(2), k.variant.vectors) && n.Len()/(2*t.rows*t.lanes) >= k.wantedItems() {
		t.rows *= 2
	}
	return t
}
