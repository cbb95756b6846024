package inuse

import "sync"

// Idle holds what runs have finished with, for later ones.
// Unlike a sync.Pool it drops nothing, so a warm run never allocates.
type Idle[T any] struct {
	mu     sync.Mutex
	values []*T
}

// Take returns the value that was put back last, or nil.
func (p *Idle[T]) Take() (value *T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.values) - 1; last >= 0 {
		value, p.values = p.values[last], p.values[:last]
	}
	return value
}

// Put keeps a value.
func (p *Idle[T]) Put(value *T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.values = append(p.values, value)
}
