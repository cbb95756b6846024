package allocator

import (
	"os"
	"sync/atomic"
)

// A Memory is one holder's reference to some bytes. They stay valid until every reference is released.
type Memory struct {
	shared   *allocation
	holder   string
	released atomic.Bool
}

// An allocation is one use of some bytes. A pool recycles the bytes, never the allocation,
// so a stale reference cannot mistake the next use for its own.
type allocation struct {
	data []byte
	refs atomic.Int32
	pool *Pool // nil for wrapped memory
	file *os.File
	free func()

	surface Surface // in place of data, in the Device domain
}

// A Surface is memory in the [Device] domain.
type Surface interface {
	// Offers lists the kinds of memory that it can be read as without a copy, its own first.
	Offers() []Requirement
}

// Wrap returns a reference to bytes that someone else made. Once the last reference is released,
// release is called, unless it is nil.
func Wrap(data []byte, release func()) *Memory {
	return (&allocation{data: data, free: release}).reference("")
}

// WrapSurface is Wrap for a device's memory, which has no bytes.
func WrapSurface(s Surface, release func()) *Memory {
	return (&allocation{surface: s, free: release}).reference("")
}

func (a *allocation) reference(holder string) *Memory {
	a.refs.Add(1)
	a.pool.count(holder, 1)
	return &Memory{shared: a, holder: holder}
}

// Bytes returns the memory, or nil once this reference is released.
func (m *Memory) Bytes() []byte {
	if m.released.Load() {
		return nil
	}
	return m.shared.data
}

// File returns the file that maps memory of the [Shared] domain from its start, or else nil. Its size is sealed.
// It is the same each time that a pool recycles these bytes, and the pool closes it when it frees them.
func (m *Memory) File() *os.File { return m.shared.file }

// Surface returns memory of the [Device] domain, or else nil.
func (m *Memory) Surface() Surface { return m.shared.surface }

// Retain returns another reference. An exhausted pool names the holders of its memory.
func (m *Memory) Retain(holder string) *Memory {
	if m.released.Load() {
		panic("allocator: Retain of released memory")
	}
	return m.shared.reference(holder)
}

// Release gives this reference up. Further calls do nothing.
func (m *Memory) Release() {
	if m.released.Swap(true) {
		return
	}
	m.shared.pool.count(m.holder, -1)
	if m.shared.refs.Add(-1) == 0 && m.shared.free != nil {
		m.shared.free()
	}
}

// Alive reports whether anyone still holds the memory.
func (m *Memory) Alive() bool { return m.shared.refs.Load() > 0 }

// References returns how many there are to the memory.
func (m *Memory) References() int { return int(m.shared.refs.Load()) }

// Exclusive reports whether the memory may be written: it is from a pool, and nobody else holds it.
func (m *Memory) Exclusive() bool {
	return m.shared.pool != nil && m.shared.refs.Load() == 1 && !m.released.Load()
}
