package drmtest

// #cgo pkg-config: libavutil
// #include <libavutil/hwcontext.h>
// #include <libavutil/hwcontext_drm.h>
import "C"

import (
	"os"
	"path/filepath"
	"testing"
	"unsafe"
)

// NV12 returns an AVFrame over a copy of the bytes, whose rows have no gaps, and a reference to its AVHWDeviceContext.
// The frame lasts until the test ends, and the reference is the caller's.
func NV12(t testing.TB, width, height int, data []byte, modifier uint64) (frame, device unsafe.Pointer) {
	t.Helper()
	context := C.av_hwdevice_ctx_alloc(C.AV_HWDEVICE_TYPE_DRM)
	if context == nil {
		t.Skip("this FFmpeg has no DRM")
	}
	pool := C.av_hwframe_ctx_alloc(context)
	frames := (*C.AVHWFramesContext)(unsafe.Pointer(pool.data))
	frames.format, frames.sw_format = C.AV_PIX_FMT_DRM_PRIME, C.AV_PIX_FMT_NV12
	frames.width, frames.height = C.int(width), C.int(height)
	if C.av_hwdevice_ctx_init(context) < 0 || C.av_hwframe_ctx_init(pool) < 0 {
		t.Fatal("FFmpeg refuses the contexts")
	}

	f := C.av_frame_alloc()
	t.Cleanup(func() {
		freed := f
		C.av_frame_free(&freed)
	})
	f.format, f.width, f.height = C.AV_PIX_FMT_DRM_PRIME, frames.width, frames.height
	f.hw_frames_ctx = pool
	f.buf[0] = C.av_buffer_allocz(C.sizeof_AVDRMFrameDescriptor)
	f.data[0] = f.buf[0].data

	d := (*C.AVDRMFrameDescriptor)(unsafe.Pointer(f.data[0]))
	d.nb_objects, d.nb_layers = 1, 1
	d.objects[0].fd = C.int(fileWith(t, data).Fd())
	d.objects[0].size, d.objects[0].format_modifier = C.size_t(len(data)), C.uint64_t(modifier)
	d.layers[0].nb_planes = 2
	d.layers[0].planes[0].pitch = C.ptrdiff_t(width)
	d.layers[0].planes[1].pitch, d.layers[0].planes[1].offset = C.ptrdiff_t(width), C.ptrdiff_t(width*height)
	return unsafe.Pointer(f), unsafe.Pointer(context)
}

func fileWith(t testing.TB, data []byte) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "frame"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	if _, err := file.Write(data); err != nil {
		t.Fatal(err)
	}
	return file
}
