package gpu

import (
	"fmt"
	"math"
	"strings"

	"github.com/weft/weft/internal/engine/arena"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
)

// A Target is what the generator must know of a device.
type Target struct {
	Name string
	// IsCPU is true where a work-item has a core's vector registers to itself, and false where thousands run side by side.
	IsCPU        bool
	ComputeUnits int
	LargestGroup int
	// DividesExactly is true where division and square roots are correctly rounded.
	DividesExactly bool
	HasDoubles     bool
}

// A variant is the most lanes in a vector, vectors in a tile, and work-items in a group.
type variant struct{ lanes, vectors, groupSize int }

// The first of each is the rule of thumb, and "pipe-model tune" tries the others.
var (
	cpuVariants = [device.Tilings]variant{{8, 12, 256}, {8, 8, 256}, {8, 12, 32}, {16, 6, 256}, {16, 24, 256}, {4, 24, 256}}
	gpuVariants = [device.Tilings]variant{{4, 4, 64}, {4, 2, 128}, {4, 1, 128}, {4, 8, 64}, {4, 16, 64}, {4, 4, 256}}
)

func (t Target) variant(tiling int) variant {
	v := gpuVariants[tiling]
	if t.IsCPU {
		v = cpuVariants[tiling]
	}
	v.groupSize = min(v.groupSize, t.LargestGroup)
	return v
}

// A tile is the sums that one work-item holds: some rows, which are the last axis but one, of some vectors each.
type tile struct {
	rows, vectors, lanes int
	sums                 []string
}

func (t *tile) width() int { return t.vectors * t.lanes }

// chooseTile returns the tile that covers so many rows and columns in the fewest steps.
// A step takes as long as its arithmetic, its loads, or the wait for its last sums.
func (k *kernel) chooseTile(rows, columns, mostVectors int) (best tile) {
	const latency, mostRows = 8, 8
	least, lanes := math.MaxInt, k.lanes(array.Shape{columns})
	for vectors := 1; vectors <= min(mostVectors, columns/lanes); vectors++ {
		for r := 1; r <= min(mostRows, rows, k.variant.vectors/vectors); r++ {
			t := tile{rows: r, vectors: vectors, lanes: lanes}
			count := arena.RoundUp(rows, r) / r * (arena.RoundUp(columns, t.width()) / t.width())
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
		k.addProduct(sum, left(i/t.vectors), right(i%t.vectors*t.lanes))
	}
}

// finishTile runs the rest of the group in a loop, so that its code is compiled once.
func (k *kernel) finishTile(t *tile, corner point) {
	k.line("const %s tile[] = {%s};", cType(k.anchor, t.lanes), strings.Join(t.sums, ", "))
	rows := len(corner) - 2
	k.loop(t.rows, func(row index) {
		k.loop(t.vectors, func(vector index) {
			at := corner.with(rows, corner[rows].plus(row)).with(rows+1, corner[rows+1].plus(vector.times(t.lanes)))
			k.finish(at, t.lanes, fmt.Sprintf("tile[%v]", row.times(t.vectors).plus(vector)))
		})
	})
}
