package libav

// #include "ffmpeg.h"
import "C"

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
)

// A surface is one of FFmpeg's hardware frames. It is a buffers.Surface, and an interop.Images.
type surface struct {
	frame       *C.AVFrame
	device      *device
	format      buffers.Format // of what is shown, once it is on the host
	pixels      C.int          // FFmpeg's format for a download, which may need converting
	modifier    uint64
	newFrame    frameAllocator
	quota       *surfaceQuota
	isOverQuota bool // so it must not go downstream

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
		// FFmpeg would copy the tiles as if they were rows. A build that can undo them downloads into another format.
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

func drmDescriptorOf(frame *C.AVFrame) *C.AVDRMFrameDescriptor {
	return (*C.AVDRMFrameDescriptor)(unsafe.Pointer(frame.data[0]))
}

// linear is the modifier of plain rows.
const linear = 0

// modifierOf returns how a frame is tiled. Only DRM shows that: the other devices undo it for whoever reads a frame.
func modifierOf(frame *C.AVFrame) uint64 {
	if frame.format != C.AV_PIX_FMT_DRM_PRIME {
		return linear
	}
	descriptor := drmDescriptorOf(frame)
	for _, object := range descriptor.objects[:descriptor.nb_objects] {
		if object.format_modifier != linear {
			return uint64(object.format_modifier)
		}
	}
	return linear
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
	if !s.mapsToOpenCL() {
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
	if !isVisible || !s.isPlain() || s.isOverQuota { // a mapping holds its surface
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
