package driver

import (
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/picture"
)

// pieceBytes is how much is staged before it is sent,
// so that the device fetches one piece while the host copies the next.
const pieceBytes = 512 << 10

// upload sends all the inputs, through staging memory. Frames follow the rest,
// unless the device can read them in place.
func (r *runner) upload(p *program, inputs []array.Array) error {
	if err := r.lendSurfaces(inputs); err != nil {
		return err
	}
	size := p.InputBytes
	for _, input := range inputs {
		_, size = r.placeFrame(input.Picture, size)
	}
	if err := r.growInputs(size); err != nil {
		return err
	}
	r.sent = 0
	if err := r.stageValues(p, inputs); err != nil {
		return err
	}
	if err := r.stageFrames(p, inputs); err != nil {
		return err
	}
	if size > p.InputBytes { // its pieces count as one
		r.transfers.FrameUploads++
	} else {
		r.transfers.Uploads++
	}
	return r.send(size)
}

// lendSurfaces has the kernels read the frames that lie on a device. Any that they cannot comes by way of the host.
func (r *runner) lendSurfaces(inputs []array.Array) (err error) {
	reader, readsImages := r.queue.(ImageReader)
	for i, input := range inputs {
		frame := input.Picture
		if frame == nil || frame.Surface == nil {
			continue
		}
		isLent := false
		if readsImages {
			isLent, err = reader.ReadImages(i, frame)
		}
		if err == nil && !isLent {
			err = frame.Fetch()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// placeFrame returns where each plane of a frame starts and where the last ends, if they are uploaded from an offset
// on. A frame that is nil or is read in place takes no room, and its planes start at 0.
func (r *runner) placeFrame(frame *picture.Picture, offset int) (starts [3]int, end int) {
	if frame == nil || frame.Surface != nil || r.loaded.device.Unified {
		return starts, offset
	}
	for i := range frame.Layout.Planes {
		starts[i] = offset
		offset += len(frame.Rows(i))
	}
	return starts, offset
}

// stageValues stages each tensor, and each frame's geometry.
func (r *runner) stageValues(p *program, inputs []array.Array) error {
	var starts [3]int
	end := p.InputBytes
	for i, input := range inputs {
		offset := p.Inputs[i].Offset
		if input.Picture != nil {
			starts, end = r.placeFrame(input.Picture, end)
			(*gpu.Geometry)(unsafe.Pointer(&r.up.Bytes[offset])).Describe(input.Picture, starts)
		} else if err := r.stage(offset, input.Data); err != nil {
			return err
		}
	}
	return nil
}

// stageFrames stages each frame's planes, or lends them to the device.
func (r *runner) stageFrames(p *program, inputs []array.Array) error {
	var starts [3]int
	end := p.InputBytes
	for i, input := range inputs {
		frame := input.Picture
		if frame == nil || frame.Surface != nil {
			continue
		}
		if r.loaded.device.Unified {
			if err := r.queue.(Borrower).Borrow(i, frame); err != nil {
				return err
			}
			continue
		}
		starts, end = r.placeFrame(frame, end)
		for plane := range frame.Layout.Planes {
			if err := r.stage(starts[plane], frame.Rows(plane)); err != nil {
				return err
			}
		}
	}
	return nil
}

// stage copies bytes to staging memory, and sends them piece by piece. All before the offset must be staged already.
func (r *runner) stage(offset int, bytes []byte) error {
	for piece := range slices.Chunk(bytes, pieceBytes) {
		offset += copy(r.up.Bytes[offset:], piece)
		if offset-r.sent < pieceBytes || r.loaded.device.Unified {
			continue
		}
		if err := r.send(offset); err != nil {
			return err
		}
	}
	return nil
}

// send queues the upload of what is staged and not yet sent.
func (r *runner) send(end int) error {
	start := r.sent
	if end <= start {
		return nil
	}
	r.sent = end
	return r.queue.Upload(r.inputs, start, r.up.Bytes[start:end])
}
