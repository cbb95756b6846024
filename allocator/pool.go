package allocator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// ErrExhausted is the cause of [Pool.Get]'s error when all of a pool's memory is held.
var ErrExhausted = errors.New("the pool is exhausted")

// A Pool recycles memory of one size. It grows only when it must, up to a bound. It is safe for concurrent use.
type Pool struct {
	requirement Requirement
	size, bound int

	mu      sync.Mutex
	idle    []region
	inUse   int
	holders map[string]int
	closed  bool
}

// A region is pages from the operating system.
type region struct {
	pages []byte
	file  *os.File // for the Shared domain
}

// NewPool returns a pool of at most bound pieces of the given size. It allocates nothing yet.
func NewPool(r Requirement, size, bound int) *Pool {
	r.Padding = max(r.Padding, 0)
	return &Pool{requirement: r, size: size, bound: bound, holders: map[string]int{}}
}

// Get returns memory whose contents are arbitrary. It never waits: if all is held, the error names the holders.
func (p *Pool) Get(holder string) (*Memory, error) {
	r, err := p.take()
	if err != nil {
		return nil, err
	}
	address := int(uintptr(unsafe.Pointer(&r.pages[0])))
	data := r.pages[roundUp(address, p.requirement.Align)-address:][: p.size : p.size+p.requirement.Padding]
	a := &allocation{data: data, pool: p, file: r.file, free: func() { p.put(r) }}
	return a.reference(holder), nil
}

func (p *Pool) take() (r region, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch last := len(p.idle) - 1; {
	case p.closed:
		return r, errors.New("the pool is closed")
	case last >= 0: // the latest is the likeliest to be in cache
		r, p.idle = p.idle[last], p.idle[:last]
	case p.inUse >= p.bound:
		return r, fmt.Errorf("%w: its %d buffers are held by %s", ErrExhausted, p.bound, p.listHolders())
	default:
		r, err = p.grow()
		if err != nil {
			return r, fmt.Errorf("allocating %d bytes of %v: %w", p.size, p.requirement, err)
		}
	}
	p.inUse++
	return r, nil
}

func (p *Pool) grow() (r region, err error) {
	slack := 0 // to move the start by, where pages are not aligned enough
	if align := p.requirement.Align; align > 0 && os.Getpagesize()%align != 0 {
		slack = align
	}
	if p.size < 0 || p.size > math.MaxInt-p.requirement.Padding-slack {
		return r, errors.New("no memory has that size")
	}
	size := max(p.size+p.requirement.Padding+slack, 1)
	switch domain := p.requirement.domain(); {
	case domain&Host != 0:
	case domain&Shared != 0 && slack > 0:
		return r, errors.New("it starts where its file does, which is aligned to no more than whole pages")
	case domain&Shared != 0:
		r.file, err = sharedFile(size)
		if err != nil {
			return r, err
		}
	default:
		return r, errors.New("only the device can allocate that")
	}
	r.pages, err = mapPages(size, r.file)
	if r.file == nil {
		return r, err
	}
	if err != nil {
		r.file.Close()
		return r, err
	}
	forbidWriters(r.file)
	return r, nil
}

func (p *Pool) put(r region) {
	if r.file == nil { // another process may read on after this one has ended
		poison(r.pages)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inUse--
	if p.closed {
		r.free()
	} else {
		p.idle = append(p.idle, r)
	}
}

// Close frees the idle memory now, and the rest as it is released.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.idle {
		r.free()
	}
	p.idle, p.closed = nil, true
}

func (r region) free() {
	unmapPages(r.pages)
	if r.file != nil {
		r.file.Close()
	}
}

func (p *Pool) count(holder string, change int) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holders[holder] += change
	if p.holders[holder] == 0 {
		delete(p.holders, holder)
	}
}

func (p *Pool) listHolders() string {
	names := slices.SortedFunc(maps.Keys(p.holders), func(a, b string) int {
		return cmp.Or(p.holders[b]-p.holders[a], strings.Compare(a, b))
	})
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, p.holders[name])
	}
	return strings.Join(names, ", ")
}
