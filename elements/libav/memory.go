package libav

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

// decoderMemory suits FFmpeg's widest vector code, which also reads a little past the end of a plane.
var decoderMemory = allocator.Requirement{Align: 64, PitchAlign: 64, Padding: 128}

// A frameAllocator returns an empty frame from a pool.
type frameAllocator func(buffers.Format) (*buffers.Buffer, error)

// A frameMemory gives a decoder frames from a pool, and turns what it decodes into buffers.
type frameMemory struct {
	newFrame     frameAllocator
	opaque       unsafe.Pointer
	acceleration *acceleration // nil for a decoder in software
	// retained is the frames that someone downstream still reads. Some decoders draw the next picture over the last,
	// unless FFmpeg's own count of references shows another.
	retained []*C.AVFrame

	mu     sync.Mutex                     // decoding threads allocate and free
	pooled map[*C.uint8_t]*buffers.Buffer // what FFmpeg holds, by address
	err    error                          // why a frame was refused; FFmpeg would blame the data
}

func newFrameMemory(newFrame frameAllocator) *frameMemory {
	m := &frameMemory{newFrame: newFrame, pooled: map[*C.uint8_t]*buffers.Buffer{}}
	m.opaque = newOpaque(m)
	return m
}

func provideMemory(c *C.AVCodecContext, newFrame frameAllocator) *frameMemory {
	m := newFrameMemory(newFrame)
	c.opaque, c.get_buffer2 = m.opaque, (*[0]byte)(C.weftGetBuffer)
	return m
}

// close must follow the decoder's.
func (m *frameMemory) close() {
	for _, frame := range m.retained {
		C.av_frame_free(&frame)
	}
	freeOpaque(m.opaque)
}

//export weftGetBuffer
func weftGetBuffer(c *C.AVCodecContext, frame *C.AVFrame, flags C.int) C.int {
	m := valueOf[*frameMemory](c.opaque)
	if err := checkSize(frame.width, frame.height); err != nil {
		return m.refuse(err)
	}
	if a := m.acceleration; a != nil {
		if C.avcodec_default_get_buffer2(c, frame, flags) < 0 {
			return m.refuse(a.device.failure("it has no surface left"))
		}
		return 0
	}
	f, fitsPool := paddedFormat(c, frame)
	if !fitsPool {
		return C.avcodec_default_get_buffer2(c, frame, flags)
	}
	if err := m.allocate(frame, f); err != nil {
		return m.refuse(err)
	}
	return 0
}

// refuse keeps the first reason why the decoder is denied a frame, and returns the code to give FFmpeg.
func (m *frameMemory) refuse(err error) C.int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = cmp.Or(m.err, err)
	return -C.ENOMEM
}

// paddedFormat returns the format of all that the decoder will touch, if a pool can hold that.
func paddedFormat(c *C.AVCodecContext, frame *C.AVFrame) (buffers.Format, bool) {
	width, height := frame.width, frame.height
	var strideAlign [C.AV_NUM_DATA_POINTERS]C.int
	C.avcodec_align_dimensions2(c, &width, &height, &strideAlign[0])
	pixels := pixelFormats[frame.format]
	f := buffers.Format{Media: buffers.RawVideo, Pixels: pixels, Width: int(width), Height: int(height)}
	takesOurMemory := c.codec.capabilities&C.AV_CODEC_CAP_DR1 != 0
	return f, pixels != "" && takesOurMemory && checkSize(width, height) == nil
}

func (m *frameMemory) allocate(frame *C.AVFrame, f buffers.Format) error {
	b, err := m.newFrame(f)
	if err != nil {
		return err
	}
	all := b.Memory().Bytes()
	address := (*C.uint8_t)(&all[0])
	frame.buf[0] = C.av_buffer_create(address, C.size_t(cap(all)), (*[0]byte)(C.weftFreeBuffer), m.opaque, 0)
	if frame.buf[0] == nil {
		b.Release()
		return errNoMemory
	}
	for i, plane := range b.Planes {
		frame.data[i], frame.linesize[i] = (*C.uint8_t)(&plane.Data[0]), C.int(plane.Stride)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pooled[address] = b
	return nil
}

//export weftFreeBuffer
func weftFreeBuffer(opaque unsafe.Pointer, address *C.uint8_t) {
	m := valueOf[*frameMemory](opaque)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pooled[address].Release()
	delete(m.pooled, address)
}

// refusal returns, once, why the decoder was denied a frame.
func (m *frameMemory) refusal() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err, m.err = m.err, nil
	return err
}

// owner returns the pool's buffer that a frame lies in, or nil.
func (m *frameMemory) owner(frame *C.AVFrame) *buffers.Buffer {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pooled[frame.buf[0].data]
}

// planesOf returns the shown part of a frame's own planes.
func planesOf(frame *C.AVFrame, f buffers.Format) ([]buffers.Plane, error) {
	layout, err := rawframe.Describe(f).Layout()
	if err != nil {
		return nil, err
	}
	planes := make([]buffers.Plane, len(layout.Planes))
	for i, plane := range layout.Planes {
		rowBytes, rows := plane.Size(f.Width, f.Height)
		stride := int(frame.linesize[i])
		room := (rows-1)*stride + rowBytes
		if around := C.av_frame_get_plane_buffer(frame, C.int(i)); around != nil {
			room = int(around.size) - int(uintptr(unsafe.Pointer(frame.data[i]))-uintptr(unsafe.Pointer(around.data)))
		}
		planes[i] = buffers.Plane{Data: bytesAt(frame.data[i], room)[:min(rows*stride, room)], Stride: stride}
	}
	return planes, nil
}

// share returns a buffer over those planes. The caller must release it.
func (m *frameMemory) share(frame *C.AVFrame, f buffers.Format) (*buffers.Buffer, error) {
	planes, err := planesOf(frame, f)
	if err != nil {
		return nil, err
	}
	if owner := m.owner(frame); owner != nil {
		b := owner.Retain()
		b.Format, b.Planes = f, planes
		return b, nil
	}
	kept := C.av_frame_clone(frame)
	if kept == nil {
		return nil, errNoMemory
	}
	return buffers.New(f, allocator.Wrap(planes[0].Data, func() { C.av_frame_free(&kept) }), planes...), nil
}

// finish empties a frame that has been downstream.
func (m *frameMemory) finish(frame *C.AVFrame) {
	if !isOnDevice(frame) && m.isRetained(frame) {
		kept := C.av_frame_alloc()
		C.av_frame_move_ref(kept, frame)
		m.retained = append(m.retained, kept)
	}
	C.av_frame_unref(frame)
}

// reclaim lets go of the frames that nobody downstream reads any more.
func (m *frameMemory) reclaim() {
	m.retained = slices.DeleteFunc(m.retained, func(frame *C.AVFrame) bool {
		if m.isRetained(frame) {
			return false
		}
		C.av_frame_free(&frame)
		return true
	})
}

func (m *frameMemory) isRetained(frame *C.AVFrame) bool {
	owner := m.owner(frame)
	return owner != nil && !owner.Memory().Exclusive()
}
