package gpu

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A tile is the sums that one work-item holds: some rows, which are the last axis but one, of some vectors each.
type tile struct {
	rows, vectors, lanes int
	sums                 []string
}

func (t *tile) width() int { return t.vectors * t.lanes }

// chooseTile returns the tile with which a CPU covers so many rows and columns in the fewest steps.
// A step takes as long as its arithmetic, its loads, or the wait for its last sums.
func (k *kernel) chooseTile(rows, columns, mostVectors int) (best tile) {
	const latency, mostRows = 8, 8
	least, lanes := math.MaxInt, k.lanes(array.Shape{columns})
	for vectors := 1; vectors <= min(mostVectors, columns/lanes); vectors++ {
		for r := 1; r <= min(mostRows, rows, k.variant.vectors/vectors); r++ {
			t := tile{rows: r, vectors: vectors, lanes: lanes}
			count := pieces(rows, r) * pieces(columns, t.width())
			if cost := count * (2*max(r*vectors, latency) + r + vectors); cost < least {
				best, least = t, cost
			}
		}
	}
	return best
}

func (k *kernel) startSums(t *tile, first func(column int) string) {
	for i := range t.rows * t.vectors {
		t.sums = append(t.sums, k.declare(cType(k.anchor, t.lanes), "%s", first(i%t.vectors*t.lanes)))
	}
}

// multiplyAdd adds the product of an element for each row and a vector for each column.
func (k *kernel) multiplyAdd(t *tile, left func(row int) string, right func(column int) string) {
	for i, sum := range t.sums {
		k.addProduct(t.lanes, sum, left(i/t.vectors), right(i%t.vectors*t.lanes))
	}
}

// finishTile runs the rest of the group on each of the tile's sums.
func (k *kernel) finishTile(t *tile, corner point) {
	rows := len(corner) - 2
	pointOf := func(row, vector index) point {
		return corner.with(rows, corner[rows].plus(row)).with(rows+1, corner[rows+1].plus(vector.times(t.lanes)))
	}
	switch {
	case k.target.IsCPU: // in a loop, so that the code is compiled once
		k.line("const %s tile[] = {%s};", cType(k.anchor, t.lanes), strings.Join(t.sums, ", "))
		k.loop(t.rows, func(row index) {
			k.loop(t.vectors, func(vector index) {
				k.finish(pointOf(row, vector), t.lanes, fmt.Sprintf("tile[%v]", row.times(t.vectors).plus(vector)))
			})
		})
	case k.split.slices > 1:
		k.combine(t.sums, t.lanes, op.Add, func(sum index, total string) {
			k.finish(pointOf(k.divide(sum, t.vectors)), t.lanes, total)
		})
	default: // with the stores last, as a compiler dare not start a load before a store that precedes it
		points, values := make([]point, len(t.sums)), make([]string, len(t.sums))
		for i, sum := range t.sums {
			k.result = sum
			points[i] = pointOf(fixed(i/t.vectors), fixed(i%t.vectors))
			values[i] = k.compute(k.root, points[i], t.lanes)
		}
		for i, value := range values {
			k.store(points[i], t.lanes, value)
		}
	}
}
