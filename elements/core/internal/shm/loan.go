package shm

import (
	"errors"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

// A loan is a buffer as every reader gets it: planes in shared memory, or else bytes.
type loan struct {
	description description
	memory      *allocator.Memory
	holder      string
	planes      []plane
	bytes       []byte
}

var errNotShared = errors.New("the frame does not lie in shared memory")

func loanOf(b *buffers.Buffer, caps string) (loan, error) {
	l := loan{description: describe(b, caps), holder: b.Holder}
	if b.Format.Media != buffers.RawVideo || b.Size() == 0 {
		for _, p := range b.Planes {
			l.bytes = append(l.bytes, p.Data...)
		}
		return l, nil
	}
	l.memory = b.Memory()
	if l.memory == nil || l.memory.File() == nil {
		return l, errNotShared
	}
	whole := l.memory.Bytes()
	for _, p := range b.Planes {
		offset := address(p.Data) - address(whole)
		if offset < 0 || offset+len(p.Data) > cap(whole) {
			return l, errNotShared
		}
		l.planes = append(l.planes, plane{offset, len(p.Data), p.Stride})
	}
	return l, nil
}

func address(data []byte) int { return int(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }
