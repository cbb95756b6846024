// Package nearby finds the boxes that may touch another, without a look at all of them.
package nearby

import (
	"image"
	"iter"
	"math"
	"slices"
)

// A Box has the fields of buffers.Box, which converts to it. That package imports the engine, which imports this one.
type Box struct{ X, Y, Width, Height float32 }

// A Grid lists boxes, by number, in each of the cells that they touch.
type Grid struct {
	x, y    axis
	latest  []int32 // for each cell, its latest entry, or 0
	entries []entry
}

type entry struct {
	number, earlier         int32
	startsColumn, startsRow bool // the box is in no cell to the left, or above
}

// An axis cuts a stretch into cells. The outer ones reach on for ever.
type axis struct {
	start, scale float32
	cells        int
}

// For returns an empty grid whose cells suit the boxes of some items. Other boxes are found too, only more slowly.
func For[T any](items []T, boxOf func(*T) Box) *Grid {
	g := new(Grid)
	Reset(g, items, boxOf)
	return g
}

// Reset makes g what [For] would return, and reuses its memory.
func Reset[T any](g *Grid, items []T, boxOf func(*T) Box) {
	const far = math.MaxFloat32
	var left, top, right, bottom, widths, heights float32 = far, far, -far, -far, 0, 0
	for i := range items {
		b := boxOf(&items[i])
		left, top = min(left, b.X), min(top, b.Y)
		right, bottom = max(right, b.X+b.Width), max(bottom, b.Y+b.Height)
		widths += b.Width
		heights += b.Height
	}
	g.x = cut(left, right, widths, len(items))
	g.y = cut(top, bottom, heights, len(items))
	cells := g.x.cells * g.y.cells
	g.latest = slices.Grow(g.latest[:0], cells)[:cells]
	clear(g.latest)
	g.entries = slices.Grow(g.entries[:0], 1+len(items))[:1] // entry 0 stands for none
}

// cut makes cells of the boxes' mean size, but in all no more than there are boxes.
func cut(start, end, sizes float32, count int) axis {
	cells := min((end-start)/sizes*float32(count), float32(math.Sqrt(float64(count))))
	if !(cells > 1) {
		return axis{cells: 1}
	}
	return axis{start, cells / (end - start), int(cells)}
}

func (a axis) cellOf(place float32) int {
	if cell := (place - a.start) * a.scale; cell > 0 {
		return int(min(cell, float32(a.cells-1)))
	}
	return 0
}

// cellsOf returns the first and the last.
func (g *Grid) cellsOf(b Box) (first, last image.Point) {
	return image.Pt(g.x.cellOf(b.X), g.y.cellOf(b.Y)), image.Pt(g.x.cellOf(b.X+b.Width), g.y.cellOf(b.Y+b.Height))
}

// Add lists a box.
func (g *Grid) Add(number int, b Box) {
	first, last := g.cellsOf(b)
	for y := first.Y; y <= last.Y; y++ {
		for x := first.X; x <= last.X; x++ {
			latest := &g.latest[y*g.x.cells+x]
			g.entries = append(g.entries, entry{int32(number), *latest, x == first.X, y == first.Y})
			*latest = int32(len(g.entries) - 1)
		}
	}
}

// Near yields, in no order, the number of each box that touches b, and of some that only come close. Each comes once.
func (g *Grid) Near(b Box) iter.Seq[int] {
	return func(yield func(int) bool) {
		first, last := g.cellsOf(b)
		for y := first.Y; y <= last.Y; y++ {
			for x := first.X; x <= last.X; x++ {
				for i := g.latest[y*g.x.cells+x]; i != 0; i = g.entries[i].earlier {
					e := g.entries[i]
					firstShared := (e.startsColumn || x == first.X) && (e.startsRow || y == first.Y)
					if firstShared && !yield(int(e.number)) {
						return
					}
				}
			}
		}
	}
}
