package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
)

const (
	// The elements in a tile. Several small ones fit the first-level cache,
	// and a large one is some microseconds of work.
	smallTile, largeTile = 2 << 10, 16 << 10
	// leastColumns keeps a tile some vectors wide, however long the axis that runs down it.
	leastColumns = 16
	mostOperands = 40
)

// The two dimensions of a tile. The kernels' vectors lie along its rows, and so across its columns.
const rows, columns = 0, 1

// A dimension is one or more axes that every operand crosses evenly.
type dimension struct {
	size    int
	strides [mostOperands]int
}

// tiles cuts operands of one shape into matrices. An axis that is reduced is never cut.
type tiles struct {
	starts   [mostOperands]int
	operands int
	plane    [2]dimension
	outer    []dimension // innermost first
	extent   [2]int      // of a whole tile
	reduced  int         // rows, columns or noAxis
	count    int
}

// tilesOver begins the tiles of a plane. They have no outer dimensions yet, and are not yet cut.
func tilesOver(operands []value, plane [2]dimension) *tiles {
	t := &tiles{operands: len(operands), plane: plane, reduced: noAxis}
	for i, v := range operands {
		t.starts[i] = v.Offset
	}
	return t
}

// cut settles the extent of a whole tile.
func (t *tiles) cut(extent [2]int) {
	t.extent = extent
	t.count = ceilDiv(t.plane[rows].size, extent[rows]) * ceilDiv(t.plane[columns].size, extent[columns])
	for _, d := range t.outer {
		t.count *= d.size
	}
}

// newTiles chooses the plane, which is the two dimensions that a tile spans, and cuts it into tiles of about so many
// elements. The other dimensions are looped over.
//
// The innermost dimension, or the axis that is reduced, runs along the tile's rows. The two change places if those
// rows would be shorter than a vector, or if no operand is contiguous along the reduced axis. With 2048 elements,
// contiguous operands of [100,500] are one dimension, and give tiles of 1x2048. If axis 1 is reduced they give 4x500,
// and if axis 0 is, 100x16.
func newTiles(operands []value, axis, elements int) *tiles {
	t := tilesOver(operands, [2]dimension{})
	all := append(dimensions(operands, axis), dimension{size: 1}, dimension{size: 1})
	if axis != noAxis {
		all, t.reduced = slices.Insert(all, 0, dimensionOf(operands, axis)), columns
	}
	for i := 2; i < len(all) && all[0].size*all[1].size < elements/4; i++ {
		if all[i].size > all[1].size { // a tile of few elements would be all overhead
			all[1], all[i] = all[i], all[1]
		}
	}
	t.plane = [2]dimension{rows: all[1], columns: all[0]}
	t.outer = append(t.outer, all[2:len(all)-min(2, len(all)-2)]...) // a copy, so that the program keeps no more
	short := all[0].size < kernel.ShortestRow && all[1].size > all[0].size
	if short || axis != noAxis && !slices.Contains(all[0].strides[:], 1) {
		t.plane[rows], t.plane[columns] = all[0], all[1]
		if axis != noAxis {
			t.reduced = rows
		}
	}
	height, width := t.plane[rows].size, t.plane[columns].size
	switch {
	case t.reduced == rows || short:
		t.cut([2]int{height, min(width, max(elements/height/leastColumns, 1)*leastColumns)})
	case t.reduced == columns || width <= elements:
		t.cut([2]int{min(height, max(elements/width, 1)), width})
	default:
		t.cut([2]int{1, elements})
	}
	return t
}

func dimensionOf(operands []value, axis int) dimension {
	d := dimension{size: operands[0].Size[axis]}
	for i, v := range operands {
		d.strides[i] = v.Stride[axis]
	}
	return d
}

// dimensions merges all axes but one, and returns them innermost first.
func dimensions(operands []value, except int) (all []dimension) {
	for axis := operands[0].Rank - 1; axis >= 0; axis-- {
		d := dimensionOf(operands, axis)
		if axis == except || d.size == 1 {
			continue
		}
		last := len(all) - 1
		merges := last >= 0
		for i := 0; i < len(operands) && merges; i++ {
			merges = d.strides[i] == all[last].strides[i]*all[last].size
		}
		if merges {
			all[last].size *= d.size
		} else {
			all = append(all, d)
		}
	}
	return all
}

func (t *tiles) place(operand int) place {
	return place{operand, 0, [2]int{t.plane[rows].strides[operand], t.plane[columns].strides[operand]}}
}

// denseStrides returns those of a register.
func (t *tiles) denseStrides(thin bool) [2]int {
	if !thin {
		return [2]int{t.extent[columns], 1}
	}
	strides := [2]int{1, 1}
	strides[t.reduced] = 0
	return strides
}

// A tile is where each operand's part lies, and then the scratch.
type tile struct {
	memory  [mostOperands + 1][]byte
	offsets [mostOperands + 1]int
	extent  [2]int
	reduced int
	// loaded is the part of each repeated operand that its register holds.
	loaded [mostOperands]struct{ offset, rows, columns int }
}

// isNew reports whether an operand's part is more than that of the last tile for which it was new.
func (t *tile) isNew(operand int) bool {
	last := &t.loaded[operand]
	if last.offset == t.offsets[operand] && last.rows >= t.extent[rows] && last.columns >= t.extent[columns] {
		return false
	}
	last.offset, last.rows, last.columns = t.offsets[operand], t.extent[rows], t.extent[columns]
	return true
}

// locate sets the offsets and the extent of tile number i. Tiles are counted across, then down, then outwards.
func (t *tiles) locate(i int, to *tile) {
	copy(to.offsets[:], t.starts[:t.operands])
	advance := func(d *dimension, step int) int {
		count := ceilDiv(d.size, step)
		at := i % count * step
		for operand := range t.operands {
			to.offsets[operand] += at * d.strides[operand]
		}
		i /= count
		return min(step, d.size-at)
	}
	to.extent[columns] = advance(&t.plane[columns], t.extent[columns])
	to.extent[rows] = advance(&t.plane[rows], t.extent[rows])
	for d := range t.outer {
		advance(&t.outer[d], 1)
	}
}

func (t *tile) start(p place) int { return t.offsets[p.operand] + p.offset }

func (t *tile) matrix(p place) kernel.Matrix {
	data := array.As[float32](t.memory[p.operand])[t.start(p):]
	return kernel.Matrix{Data: data, Down: p.strides[rows], Across: p.strides[columns]}
}

// block is matrix for elements of any size.
func (t *tile) block(p place, size int) kernel.Block {
	return kernel.Block{Data: t.memory[p.operand][t.start(p)*size:], Down: p.strides[rows], Across: p.strides[columns]}
}

// joinRows makes one long row of a tile whose rows follow each other without gaps, as those of one column do.
func joinRows(extent *[2]int, places ...*place) {
	for _, p := range places {
		if extent[columns] == 1 {
			p.strides[columns] = p.strides[rows]
		} else if p.strides[rows] != p.strides[columns]*extent[columns] {
			return
		}
	}
	*extent = [2]int{1, extent[rows] * extent[columns]}
}
