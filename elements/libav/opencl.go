package libav

// #include "ffmpeg.h"
import "C"

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/weft/weft/internal/interop"
)

// FFmpeg and the device "opencl" work in one OpenCL context, so that kernels can read FFmpeg's frames. The context is
// that device's, and FFmpeg is lent it. Only where it must be made for a VA-API decoder does FFmpeg make it.

// openCLDevices has FFmpeg's device for each context. Like the context, it lasts as long as the process.
var openCLDevices = struct {
	sync.Mutex
	byContext map[interop.OpenCL]*device
}{byContext: map[interop.OpenCL]*device{}}

func openCLDevice(cl interop.OpenCL) (*device, error) {
	openCLDevices.Lock()
	defer openCLDevices.Unlock()
	if d := openCLDevices.byContext[cl]; d != nil {
		return d, nil
	}
	context := C.av_hwdevice_ctx_alloc(C.AV_HWDEVICE_TYPE_OPENCL)
	if context == nil {
		return nil, fmt.Errorf("OpenCL is not in this FFmpeg (version %s)", C.GoString(C.av_version_info()))
	}
	*handlesOf(context) = C.WeftOpenCLDevice{device_id: C.uintptr_t(cl.Device), context: C.uintptr_t(cl.Context)}
	started := call(func() C.int { return C.av_hwdevice_ctx_init(context) })
	if started.failed() {
		C.av_buffer_unref(&context)
		return nil, fmt.Errorf("FFmpeg cannot use the OpenCL device: %v", started)
	}
	d := newDevice(deviceName{kind: "opencl"}, context)
	openCLDevices.byContext[cl] = d
	return d, nil
}

func handlesOf(context *C.AVBufferRef) *C.WeftOpenCLDevice {
	return (*C.WeftOpenCLDevice)((*C.AVHWDeviceContext)(unsafe.Pointer(context.data)).hwctx)
}

// sharedContexts has the VA-API device that each context was made for. Neither is ever closed.
var sharedContexts sync.Map // from uintptr to *device

// SharedContext implements interop.Decoders.
func (hardwareDecoders) SharedContext(openCL uintptr) uintptr {
	for _, name := range (deviceName{kind: "vaapi"}).candidates() {
		d, err := name.open()
		if err != nil {
			continue
		}
		var derived *C.AVBufferRef
		if C.av_hwdevice_ctx_create_derived(&derived, C.AV_HWDEVICE_TYPE_OPENCL, d.context, 0) < 0 {
			continue
		}
		if handles := handlesOf(derived); uintptr(handles.device_id) == openCL {
			sharedContexts.Store(uintptr(handles.context), d)
			return uintptr(handles.context)
		}
		C.av_buffer_unref(&derived)
	}
	return 0
}

// Images implements interop.Images.
func (s *surface) Images(in interop.OpenCL) []uintptr {
	frame := s.frame
	if s.device.kind != "opencl" {
		frame = s.mapToOpenCL(in)
	}
	if frame == nil || uintptr(handlesOf(poolOf(frame).device_ref).context) != in.Context {
		return nil
	}
	return (*[3]uintptr)(unsafe.Pointer(&frame.data))[:]
}

// mapsToOpenCL reports whether FFmpeg's mapping would show the surface as it is. From VA-API it takes every surface
// for NV12, and from DRM every row for as long as the pool is wide.
func (s *surface) mapsToOpenCL() bool {
	if !s.isPlain() || s.pixels != C.AV_PIX_FMT_NV12 {
		return false
	}
	if s.device.kind != "drm" {
		return s.device.kind == "vaapi"
	}
	descriptor := drmDescriptorOf(s.frame)
	for _, layer := range descriptor.layers[:descriptor.nb_layers] {
		for _, plane := range layer.planes[:layer.nb_planes] {
			if int(plane.pitch) != int(poolOf(s.frame).width) {
				return false
			}
		}
	}
	return true
}

// mapToOpenCL returns nil unless a context can read the surface where it lies.
func (s *surface) mapToOpenCL(in interop.OpenCL) *C.AVFrame {
	// A surface of VA-API is only a number, which on another display would be another picture.
	madeFor, _ := sharedContexts.Load(in.Context)
	if !s.mapsToOpenCL() || s.device.kind == "vaapi" && madeFor != s.device {
		return nil
	}
	target, err := openCLDevice(in)
	if err != nil {
		return nil
	}
	return s.mapOnce(&s.opencl, func(to *C.AVFrame) C.int {
		var pool *C.AVBufferRef
		from := s.frame.hw_frames_ctx
		const flags = C.AV_HWFRAME_MAP_READ | C.AV_HWFRAME_MAP_DIRECT
		code := C.av_hwframe_ctx_create_derived(&pool, C.AV_PIX_FMT_OPENCL, target.context, from, flags)
		if code < 0 {
			return code
		}
		to.format, to.hw_frames_ctx = C.AV_PIX_FMT_OPENCL, pool
		return C.av_hwframe_map(to, s.frame, flags)
	})
}
