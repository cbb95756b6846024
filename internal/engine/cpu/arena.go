package cpu

import (
	"fmt"
	"math"

	"github.com/weft/weft/internal/engine/arena"
	"github.com/weft/weft/internal/engine/cpu/kernel"
)

// largestArena is what the kernels' 32-bit offsets can reach.
const largestArena = 4 * math.MaxInt32

// packArena gives each buffer its place, and returns the arena's size.
func packArena(buffers []*buffer) (int, error) {
	blocks := make([]arena.Block, len(buffers))
	for i, b := range buffers {
		blocks[i] = arena.Block{Size: b.size, First: b.first, Last: b.last}
	}
	starts, size := arena.Pack(blocks, kernel.CacheLine)
	for i, b := range buffers {
		b.start = starts[i]
	}
	if size > largestArena {
		const message = "the graph needs %d bytes of working memory, and the cpu device has at most %d"
		return 0, fmt.Errorf(message, size, largestArena)
	}
	return size, nil
}
