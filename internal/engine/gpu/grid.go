package gpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/arena"
	"github.com/weft/weft/internal/engine/array"
)

// assignTiles gives each work-item a tile of a shape, and returns its corner.
// The extents are a tile's sizes along the last axes.
func (k *kernel) assignTiles(shape array.Shape, extents ...int) point {
	g := newGrid(shape, extents...)
	return k.corner(g, k.locate(k.tileNumber(g.tiles.Len()), g.tiles))
}

// A grid is a shape that is cut into tiles. The last tile along an axis overlaps the one before, so none is cut short.
type grid struct {
	shape, extents array.Shape
	tiles          array.Shape // how many there are along each axis
}

func newGrid(shape array.Shape, extents ...int) grid {
	g := grid{shape: shape, tiles: make(array.Shape, len(shape))}
	g.extents = append(slices.Repeat([]int{1}, len(shape)), extents...)[len(extents):]
	for axis, size := range shape {
		g.tiles[axis] = pieces(size, g.extents[axis])
	}
	return g
}

// pieces returns how many of some size it takes to cover a whole.
func pieces(whole, size int) int { return arena.RoundUp(whole, size) / size }

// corner returns where a tile starts.
func (k *kernel) corner(g grid, tile point) point {
	corner := make(point, len(tile))
	for axis, size := range g.shape {
		// Clamping in whole units keeps it known that the corner is aligned.
		extent := g.extents[axis]
		unit := gcd(extent, size)
		units, _ := k.clamp(tile[axis].times(extent/unit), (size-extent)/unit)
		corner[axis] = units.times(unit)
	}
	return corner
}

// tileNumber sizes the launch for so many tiles, and returns which is this work-item's.
func (k *kernel) tileNumber(count int) index {
	if k.split.slices > 1 {
		return k.sharedTileNumber(count)
	}
	k.GroupSize = min(k.variant.groupSize, count)
	k.Items = arena.RoundUp(count, k.GroupSize)
	k.line("if (get_global_id(0) >= %d) return;", count)
	return k.bounded(0, count-1, "get_global_id(0)")
}

// tileInBands returns this work-item's tile of a product, whose last axis is its columns.
//
// The tiles are counted down one narrow band of columns after another. So a work-group covers a block that is about
// square, and its items find in the cache both the rows and the columns that others of them have read.
func (k *kernel) tileInBands(g grid) point {
	last := len(g.tiles) - 1
	band := bandWidth(g.tiles[last])
	order := slices.Concat([]int{g.tiles[last] / band}, g.tiles[:last], []int{band})
	at := k.locate(k.tileNumber(g.tiles.Len()), order)
	return at[1:].with(last, at[0].times(band).plus(at[last+1]))
}

// bandWidth returns a divisor of so many tiles. Eight vectors fill a line of a GPU's cache.
func bandWidth(tiles int) int {
	for _, width := range []int{8, 7, 6, 5, 4, 9, 10, 11, 13} {
		if tiles%width == 0 {
			return width
		}
	}
	return tiles
}
