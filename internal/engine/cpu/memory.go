package cpu

import (
	"github.com/weft/weft/internal/engine/array"
)

// A memory is all that one run changes. Concurrent runs of a program each have their own.
type memory struct {
	slots  [][]byte // the arena, the inputs, the outputs, the constants
	inputs []array.Array
	bound  int         // slots that belong to the caller
	state  map[any]any // the value of each stepState
	pool   threadPool
	err    error // a step of one part sets this to fail the run
}

const (
	arenaSlot      = 0
	firstInputSlot = 1
)

func newMemory(p *Program) *memory {
	m := &memory{bound: len(p.signature.Inputs) + len(p.signature.Outputs), state: map[any]any{}}
	m.slots = make([][]byte, firstInputSlot+m.bound)
	for _, c := range p.constants {
		m.slots = append(m.slots, c.data)
	}
	m.pool.init(p.threads)
	return m
}

func (m *memory) bind(arena []byte, inputs, outputs []array.Array) {
	m.inputs, m.err = inputs, nil
	m.slots[arenaSlot] = arena
	for i := range inputs {
		m.slots[firstInputSlot+i] = inputs[i].Data
	}
	for i := range outputs {
		m.slots[firstInputSlot+len(inputs)+i] = outputs[i].Data
	}
}

func (m *memory) unbind() {
	m.pool.stopWorkers()
	m.inputs = nil
	clear(m.slots[:firstInputSlot+m.bound])
}

// bytes returns the memory that a buffer's views count from.
func (m *memory) bytes(b *buffer) []byte { return m.slots[b.slot][b.start:] }

// floats returns the memory from a value's first element on.
func (m *memory) floats(v *value) []float32 {
	return array.As[float32](m.bytes(v.buffer))[v.Offset:]
}

// elements is floats for elements of any size.
func (m *memory) elements(v *value, size int) []byte { return m.bytes(v.buffer)[v.Offset*size:] }

// array returns a dense value as an array.
func (m *memory) array(v *value, t array.Type) array.Array {
	return array.Array{Type: t, Data: m.elements(v, t.DType.Size())[:t.Bytes()]}
}

// A stepState is the key to a T that each memory has one of. A step of one part keeps things there between runs.
type stepState[T any] struct{ _ byte } // not empty, so that each has its own address

func (l *stepState[T]) in(m *memory) *T {
	if m.state[l] == nil {
		m.state[l] = new(T)
	}
	return m.state[l].(*T)
}

// A buffer is a stretch of one slot.
type buffer struct {
	slot        int
	start, size int // bytes
	first, last int // the calls between which it is in use
}

// A value is where a node's elements lie.
type value struct {
	buffer *buffer
	array.View
}

// A layout is what a kernel demands of a value. Each includes those before it.
type layout uint8

const (
	anyStrides     layout = iota
	forward               // no stride is negative
	contiguousRows        // the last axis has no gaps
	dense
	inArena // and so at a known distance from others
)

func (v value) has(l layout) bool {
	for axis, size := range v.Shape() {
		if size <= 1 {
			continue
		}
		if l >= forward && v.Stride[axis] < 0 {
			return false
		}
		if l >= contiguousRows && axis == v.Rank-1 && v.Stride[axis] != 1 {
			return false
		}
	}
	return (l < dense || v.IsDense()) && (l < inArena || v.buffer.slot == arenaSlot)
}

// filling repeats the axes of size 1 to fill a shape.
func (v value) filling(shape array.Shape) value { return v.with(v.Broadcast(shape)) }

// with returns another view of the same buffer. The stride of an axis of size 1 means nothing, so it is set to 0.
func (v value) with(view array.View) value {
	for axis, size := range view.Shape() {
		if size == 1 {
			view.Stride[axis] = 0
		}
	}
	return value{v.buffer, view}
}
