package driver

import (
	"unsafe"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/picture"
)

// upload sends all the inputs, through staging memory. Frames follow the rest, unless the device can read them in place.
func (r *runner) upload(p *program, inputs []array.Array) error {
	size := p.InputBytes + r.frameBytes(inputs)
	if err := r.makeRoom(size); err != nil {
		return err
	}
	end := p.InputBytes
	for i, input := range inputs {
		place := r.up.Bytes[p.Inputs[i].Offset:]
		copy(place, input.Data)
		if input.Picture == nil {
			continue
		}
		starts, err := r.lend(i, input.Picture, &end)
		if err != nil {
			return err
		}
		(*gpu.Geometry)(unsafe.Pointer(&place[0])).Describe(input.Picture, starts)
	}
	return r.queue.Upload(r.inputs, 0, r.up.Bytes[:max(size, 1)])
}

// frameBytes returns how much of the inputs' frames must be uploaded.
func (r *runner) frameBytes(inputs []array.Array) (size int) {
	for _, input := range inputs {
		if input.Picture == nil || r.loaded.device.Unified {
			continue
		}
		for i := range input.Picture.Layout.Planes {
			size += len(input.Picture.Rows(i))
		}
	}
	return size
}

// lend returns where each plane of a frame starts, in the memory that the kernels are given for it.
func (r *runner) lend(input int, frame *picture.Picture, end *int) (starts [3]int, err error) {
	if r.loaded.device.Unified {
		return starts, r.queue.(Borrower).Borrow(input, frame)
	}
	for i := range frame.Layout.Planes {
		starts[i] = *end
		*end += copy(r.up.Bytes[*end:], frame.Rows(i))
	}
	return starts, nil
}
