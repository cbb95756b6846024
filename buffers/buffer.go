// Package buffers holds what flows through a pipeline: buffers, their metadata and results, and their formats.
package buffers

import (
	"slices"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/infer/tensor"
)

// A Buffer is a packet, a coded frame or a raw frame, with all that is known about it.
//
// An element's function and a loop's body borrow their buffer: it is released when they return. They may change
// its metadata, but its bytes are read-only. To keep it, call [Buffer.Retain].
type Buffer struct {
	Format Format
	// Planes holds the bytes: one plane, or one for each plane of a raw frame's pixel format.
	// A frame that lies on a device has a [Surface] instead.
	Planes []Plane
	Meta
	// Tensors is a model's inputs after preprocess, and its outputs after infer, for the elements that ask for them.
	// They last as long as the buffer.
	Tensors []tensor.Tensor
	// Holder names whoever has the buffer now, so that an exhausted pool can say who retained its memory.
	Holder string

	memory  *allocator.Memory   // under Planes; nil for Go's heap
	tensors []*allocator.Memory // under Tensors

	// A header from Lend has no reference of its own to the memory, nor to the first so many of the tensors.
	borrowsMemory   bool
	borrowedTensors int
}

// A Plane is bytes. In a raw frame they are rows, Stride apart.
type Plane struct {
	Data   []byte
	Stride int
}

// New returns a buffer over planes that lie in memory. It takes that reference over.
// For bytes on Go's heap, memory is nil.
func New(format Format, memory *allocator.Memory, planes ...Plane) *Buffer {
	return &Buffer{Format: format, Planes: planes, memory: memory}
}

// FromBytes returns a buffer over data, which must not change afterwards. It needs no release.
func FromBytes(format Format, data []byte) *Buffer { return New(format, nil, Plane{Data: data}) }

// Bytes returns the first plane: the whole of a packet or a coded frame.
func (b *Buffer) Bytes() []byte {
	if len(b.Planes) == 0 {
		return nil
	}
	return b.Planes[0].Data
}

// Size returns the bytes in all planes, or in a surface.
func (b *Buffer) Size() (size int) {
	if d := b.deviceFrame(); d != nil {
		return d.size
	}
	for _, plane := range b.Planes {
		size += len(plane.Data)
	}
	return size
}

// Memory returns what the planes or the surface lie in, or nil for Go's heap. The buffer keeps the reference.
func (b *Buffer) Memory() *allocator.Memory { return b.memory }

// Retain returns a buffer that shares b's bytes and has its own copy of the metadata. The caller must release it.
func (b *Buffer) Retain() *Buffer {
	kept := New(b.Format, nil, slices.Clone(b.Planes)...)
	if b.memory != nil {
		kept.memory = b.memory.Retain(b.Holder)
	}
	kept.Inherit(b)
	return kept
}

// Lend returns a copy of the header that borrows b's bytes and tensors, and so must not outlast b. Unlike Retain it
// does not count as a second holder, so a frame that only b holds may still be drawn on in place.
// The caller must release it, which gives up only what it has gained since.
func (b *Buffer) Lend() *Buffer {
	lent := *b
	lent.Planes = slices.Clone(b.Planes)
	lent.Tensors = slices.Clone(b.Tensors)
	lent.Results = b.Clone()
	lent.tensors = slices.Clip(b.tensors)
	lent.borrowsMemory = true
	lent.borrowedTensors = len(b.tensors)
	return &lent
}

// Inherit gives b its own copy of the metadata and tensors of the buffer that it was made from.
func (b *Buffer) Inherit(from *Buffer) {
	b.Meta = from.Meta
	b.Holder = from.Holder
	b.Tensors = slices.Clone(from.Tensors)
	b.Results = from.Clone()
	for _, memory := range from.tensors {
		b.Hold(memory.Retain(from.Holder))
	}
}

// Hold takes over a reference to the memory under one of the buffer's tensors.
func (b *Buffer) Hold(memory *allocator.Memory) { b.tensors = append(b.tensors, memory) }

// Release gives up the buffer's bytes and tensors. Its metadata stays readable, and further calls do nothing.
func (b *Buffer) Release() {
	if b.memory != nil && !b.borrowsMemory {
		b.memory.Release()
	}
	for _, memory := range b.tensors[b.borrowedTensors:] {
		memory.Release()
	}
	b.Planes = nil
	b.Tensors = nil
	b.memory = nil
	b.tensors = nil
	b.borrowsMemory = false
	b.borrowedTensors = 0
}
