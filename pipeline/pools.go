package pipeline

import (
	"errors"
	"fmt"
	"sync"

	"github.com/weft/weft/allocator"
)

// spareBuffers is how many buffers may be retained without any element having said so.
const spareBuffers = 32

// staleAfter is the number of allocations of other sizes after which a pool is left to drain.
// Sources of different sizes behind a funnel take turns, so the previous size may well come again.
const staleAfter = 16

// pools holds an element's pool for each size that it has allocated lately.
type pools struct {
	mu       sync.Mutex
	bySize   map[int]*agingPool
	turn     int
	isClosed bool
}

type agingPool struct {
	*allocator.Pool
	lastTurn int
}

// allocate returns pooled memory. Each buffer may carry as many as perBuffer blocks of that size.
func (h *Host) allocate(size, perBuffer int) (*allocator.Memory, error) {
	memory, err := h.pools.get(size, perBuffer, h.node)
	if errors.Is(err, allocator.ErrExhausted) {
		err = fmt.Errorf("%w; release what is retained, or declare it in the holder's Rule.Holds", err)
	}
	return memory, err
}

func (p *pools) get(size, perBuffer int, n *node) (*allocator.Memory, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isClosed { // a surface that has outlasted its decoder is being downloaded
		single := allocator.NewPool(n.memory, size, 1)
		defer single.Close()
		return single.Get(n.name)
	}
	if p.bySize == nil {
		p.bySize = map[int]*agingPool{}
	}
	if p.bySize[size] == nil {
		mostBuffers := n.rule.Holds + n.below.holds + spareBuffers
		p.bySize[size] = &agingPool{Pool: allocator.NewPool(n.memory, size, perBuffer*mostBuffers)}
	}
	p.turn++
	p.bySize[size].lastTurn = p.turn
	for other, pool := range p.bySize {
		if p.turn-pool.lastTurn > staleAfter*n.offer.sources {
			pool.Close()
			delete(p.bySize, other)
		}
	}
	return p.bySize[size].Get(n.name)
}

func (p *pools) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pool := range p.bySize {
		pool.Close()
	}
	p.bySize = nil
	p.isClosed = true
}
