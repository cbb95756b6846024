package libav

// #include "ffmpeg.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/pipeline"
)

// A surfaceDemand returns how many surfaces of a size the elements downstream may hold.
type surfaceDemand func(size int, offers []allocator.Requirement) int

// A surfacePool counts the surfaces that are downstream. A decoder's pool is fixed, and it cannot go on once that is
// empty. So when the elements hold all that were meant for them, further frames go in host memory.
type surfacePool struct {
	most int
	lent atomic.Int32
}

// spilledCounter counts those frames.
const spilledCounter = "spilled"

func (p *surfacePool) hasRoom() bool { return int(p.lent.Load()) < p.most }

// A surface is one of FFmpeg's hardware frames. It is a buffers.Surface, and an interop.Images.
type surface struct {
	frame        *C.AVFrame
	device       *device
	format       buffers.Format // of what is shown, once it is on the host
	pixels       C.int          // FFmpeg's format for a download, which may need converting
	modifier     uint64
	newFrame     frameAllocator
	isOneTooMany bool // for its pool to spare, so that it must not go downstream

	mu             sync.Mutex
	onHost, opencl mapping
}

// A mapping is a frame as it is seen from the host or from another device. It is tried once.
type mapping struct {
	isTried bool
	frame   *C.AVFrame // nil if there is none
}

// newSurface borrows a hardware frame. The caller must set its format, and lend or free it.
func newSurface(frame *C.AVFrame, on *device, newFrame frameAllocator) (*surface, error) {
	var formats *C.enum_AVPixelFormat
	listed := call(func() C.int {
		return C.av_hwframe_transfer_get_formats(frame.hw_frames_ctx, C.AV_HWFRAME_TRANSFER_DIRECTION_FROM, &formats, 0)
	})
	if listed.failed() {
		return nil, fmt.Errorf("its frames cannot be downloaded: %v", listed)
	}
	defer C.av_free(unsafe.Pointer(formats))
	s := &surface{device: on, pixels: C.int(*formats), modifier: modifierOf(frame), newFrame: newFrame}
	if s.modifier != linear && *formats == poolOf(frame).sw_format {
		// FFmpeg would copy the tiles as if they were rows. One that can undo them has a pixel format for the tiled frame.
		return nil, fmt.Errorf("its frames are tiled (modifier %#x), and this FFmpeg cannot undo that", s.modifier)
	}
	s.frame = C.av_frame_clone(frame)
	if s.frame == nil {
		return nil, errNoMemory
	}
	return s, nil
}

func isOnDevice(frame *C.AVFrame) bool { return frame.hw_frames_ctx != nil }

func poolOf(frame *C.AVFrame) *C.AVHWFramesContext {
	return (*C.AVHWFramesContext)(unsafe.Pointer(frame.hw_frames_ctx.data))
}

// linear is the modifier of plain rows.
const linear = 0

// modifierOf returns how a frame is tiled. Only DRM shows that: the other devices undo it for whoever reads a frame.
func modifierOf(frame *C.AVFrame) uint64 {
	if frame.format != C.AV_PIX_FMT_DRM_PRIME {
		return linear
	}
	descriptor := (*C.AVDRMFrameDescriptor)(unsafe.Pointer(frame.data[0]))
	for _, object := range descriptor.objects[:descriptor.nb_objects] {
		if object.format_modifier != linear {
			return uint64(object.format_modifier)
		}
	}
	return linear
}

// lend returns a buffer that takes the surface over. It counts against the pool for as long as anyone holds it.
func (s *surface) lend(pool *surfacePool) *buffers.Buffer {
	s.isOneTooMany = !pool.hasRoom()
	pool.lent.Add(1)
	return buffers.FromSurface(s.format, s, func() {
		s.free()
		pool.lent.Add(-1)
	})
}

// spill moves a frame to the host if its pool cannot spare its surface.
func spill(b *buffers.Buffer, h *pipeline.Host) error {
	if s, isOnDevice := b.Surface().(*surface); !isOnDevice || !s.isOneTooMany {
		return nil
	}
	h.Remark("downloads some frames, as the elements after it hold all the surfaces that it can spare")
	h.Count(b.Stream, spilledCounter, 1)
	downloaded, err := b.MoveToHost()
	if downloaded {
		h.Count(b.Stream, pipeline.FrameDownloads, 1)
	}
	return err
}

func (s *surface) free() {
	for _, frame := range []*C.AVFrame{s.opencl.frame, s.onHost.frame, s.frame} {
		C.av_frame_free(&frame)
	}
}

// offers returns the memory that a device's frames may be read as, if their format allows it.
func (d *device) offers() []allocator.Requirement {
	offers := []allocator.Requirement{{Domain: allocator.Device, Device: d.kind}}
	if d.kind == "vaapi" || d.kind == "drm" {
		offers = append(offers, allocator.Requirement{Domain: allocator.Device, Device: "opencl"})
	}
	return offers
}

// Offers implements allocator.Surface.
func (s *surface) Offers() []allocator.Requirement {
	offers := s.device.offers()
	if !s.isPlain() {
		offers = offers[:1]
	}
	for i := range offers {
		offers[i].Format = string(s.format.Pixels)
		offers[i].Modifier = s.modifier
	}
	return offers
}

// isPlain reports whether the surface is its format as it stands. If not, it must be converted, untiled, or cut at the
// top or the left, all of which a download does.
func (s *surface) isPlain() bool {
	isConverted := pixelFormats[s.pixels] == "" || s.pixels != C.int(poolOf(s.frame).sw_format)
	return !isConverted && s.modifier == linear && s.frame.crop_left == 0 && s.frame.crop_top == 0
}

// Map implements buffers.Surface. VA-API and OpenCL map too, but by a hidden copy, or to memory that is slow to read.
func (s *surface) Map() []buffers.Plane {
	isVisible := s.device.kind == "drm" || s.device.kind == "videotoolbox"
	if !isVisible || !s.isPlain() || s.isOneTooMany { // a mapping holds its surface
		return nil
	}
	frame := s.mapOnce(&s.onHost, func(to *C.AVFrame) C.int {
		to.format = s.pixels
		return C.av_hwframe_map(to, s.frame, C.AV_HWFRAME_MAP_READ)
	})
	if frame == nil {
		return nil
	}
	planes, _ := planesOf(frame, s.format) // a frame of no known layout has none
	return planes
}

// mapOnce returns a mapping's frame, or nil. The first call has fill make it.
func (s *surface) mapOnce(m *mapping, fill func(to *C.AVFrame) C.int) *C.AVFrame {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.isTried {
		return m.frame
	}
	m.isTried = true
	frame := C.av_frame_alloc()
	if frame != nil && fill(frame) < 0 {
		C.av_frame_free(&frame)
	}
	m.frame = frame
	return frame
}

// Download implements buffers.Surface. It goes straight into a pool's frame, unless it needs converting.
func (s *surface) Download() (*buffers.Buffer, error) {
	memory := newFrameMemory(s.newFrame)
	defer memory.close()
	to := C.av_frame_alloc()
	if to == nil {
		return nil, errNoMemory
	}
	defer C.av_frame_free(&to)
	if err := s.transfer(to, memory); err != nil {
		return nil, err
	}
	to.crop_left, to.crop_top = s.frame.crop_left, s.frame.crop_top // FFmpeg has cut only the other two edges
	if C.av_frame_apply_cropping(to, C.AV_FRAME_CROP_UNALIGNED) < 0 {
		return nil, errors.New("its cropping leaves nothing")
	}
	if !needsConversion(to) {
		return memory.share(to, s.format)
	}
	var c converter
	defer c.close()
	return c.convert(to, s.format, s.newFrame)
}

// transfer fills an empty frame. FFmpeg asks that it have room for the whole surface, with the part that is not shown.
func (s *surface) transfer(to *C.AVFrame, memory *frameMemory) error {
	to.format = s.pixels
	if pixelFormats[s.pixels] != "" { // for any other, FFmpeg allocates
		whole := s.format
		whole.Width, whole.Height = int(poolOf(s.frame).width), int(poolOf(s.frame).height)
		if err := memory.allocate(to, whole); err != nil {
			return err
		}
		to.width, to.height = s.frame.width, s.frame.height
	}
	transferred := call(func() C.int { return C.av_hwframe_transfer_data(to, s.frame, 0) })
	if transferred.failed() {
		return s.device.failure(transferred)
	}
	return nil
}
