package libav

// #include "ffmpeg.h"
import "C"

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/elements/internal/model"
	"github.com/weft/weft/internal/rawframe"
	"github.com/weft/weft/pipeline"
)

// Upload puts frames in the memory of an OpenCL device, so that each model there reads the same copy.
//
//	... ! decodebin ! upload ! tee name=t ! preprocess ! infer device=opencl ! ...
type Upload struct {
	Device string `doc:"where frames go: opencl or opencl:N, as in infer" default:"opencl"`

	host   *pipeline.Host
	device *device
	shape  surfaceShape   // of the latest frame
	pool   *C.AVBufferRef // for that shape; nil if the device cannot hold it
	quota  *surfaceQuota
}

// A surfaceShape is what the surfaces of one pool have in common.
type surfaceShape struct {
	pixels        buffers.PixelFormat
	width, height int
}

// imageFormats holds the pixel formats that OpenCL's images can hold. Those of four bytes go as they are, in any order.
var imageFormats = map[buffers.PixelFormat]C.enum_AVPixelFormat{
	buffers.I420: C.AV_PIX_FMT_YUV420P, buffers.Y42B: C.AV_PIX_FMT_YUV422P, buffers.Y444: C.AV_PIX_FMT_YUV444P,
	buffers.NV12: C.AV_PIX_FMT_NV12, buffers.Gray8: C.AV_PIX_FMT_GRAY8,
	buffers.RGBA: C.AV_PIX_FMT_RGBA, buffers.BGRA: C.AV_PIX_FMT_RGBA,
	buffers.RGBx: C.AV_PIX_FMT_RGBA, buffers.BGRx: C.AV_PIX_FMT_RGBA,
}

// Rule implements [pipeline.Ruled].
func (*Upload) Rule() pipeline.Rule {
	return pipeline.Rule{
		Takes:  buffers.KnownVideo,
		Uses:   pipeline.NoResults,
		Memory: []allocator.Requirement{{}, {Domain: allocator.Device, Device: "opencl"}},
		Traits: pipeline.PerSource | pipeline.Relays | pipeline.HidesNothing | pipeline.Samples,
	}
}

// Start implements [pipeline.Starter].
func (e *Upload) Start(h *pipeline.Host) error {
	e.host = h
	if kind, _, _ := strings.Cut(e.Device, ":"); kind != "opencl" || strings.Contains(e.Device, ",") {
		return pipeline.Invalidf("device=%.80s: frames can be uploaded only to opencl or opencl:N", e.Device)
	}
	context, err := model.OpenCLContext(e.Device)
	if err != nil {
		return err
	}
	e.device, err = openCLDevice(context)
	return err
}

// Process implements [pipeline.Filter].
func (e *Upload) Process(b *buffers.Buffer, out pipeline.Output) error {
	if len(b.Planes) == 0 || b.Flags.Has(buffers.Repeated) || out.UseOf(b) < pipeline.Sampled {
		return out.Push(b) // it is on a device already, or no model will read it
	}
	if b.StoredFormat().Interlace.HasFields() {
		e.host.Remark("leaves interlaced frames in host memory, where they are searched for combs")
		return out.Push(b)
	}
	if err := e.prepare(b, out); err != nil {
		return err
	}
	if e.pool == nil {
		return out.Push(b)
	}
	if !e.quota.hasRoom() {
		e.host.Count(b.Stream, spilledCounter, 1)
		return out.Push(b)
	}
	s, err := e.upload(b, out)
	if err != nil {
		return err
	}
	frame := e.quota.lend(s)
	defer frame.Release()
	frame.Inherit(b)
	frame.DeferConversion(b.Format)
	e.host.Count(b.Stream, pipeline.FrameUploads, 1)
	return out.Push(frame)
}

// prepare makes a pool for a frame, unless the present one will do. The old one goes with the last of its surfaces.
func (e *Upload) prepare(b *buffers.Buffer, out pipeline.Output) error {
	f := b.StoredFormat()
	shape := surfaceShape{f.Pixels, f.Width, f.Height}
	if shape == e.shape {
		return nil
	}
	e.closePool()
	if !e.device.canHold(shape) {
		const remark = "leaves frames in host memory, as the device cannot hold %s of %dx%d"
		e.host.Remark(fmt.Sprintf(remark, f.Pixels, f.Width, f.Height))
		e.shape = shape
		return nil
	}
	pool := C.av_hwframe_ctx_alloc(e.device.context)
	if pool == nil {
		return errNoMemory
	}
	frames := (*C.AVHWFramesContext)(unsafe.Pointer(pool.data))
	frames.format, frames.sw_format = C.AV_PIX_FMT_OPENCL, imageFormats[f.Pixels]
	frames.width, frames.height = C.int(f.Width), C.int(f.Height)
	started := call(func() C.int { return C.av_hwframe_ctx_init(pool) })
	if started.failed() {
		C.av_buffer_unref(&pool)
		return e.device.failure(started)
	}
	e.shape, e.pool = shape, pool
	e.quota = newSurfaceQuota(out.SurfacesHeld(b.Size(), e.device.offers()))
	return nil
}

func (d *device) canHold(shape surfaceShape) bool {
	pixels, isImage := imageFormats[shape.pixels]
	limits := C.av_hwdevice_get_hwframe_constraints(d.context, nil)
	defer C.av_hwframe_constraints_free(&limits)
	if !isImage || limits == nil || limits.valid_sw_formats == nil {
		return false
	}
	// FFmpeg rounds the size of a plane of colour down, which would lose the last column or row of an odd size.
	layout := C.av_pix_fmt_desc_get(pixels)
	if shape.width%(1<<layout.log2_chroma_w) != 0 || shape.height%(1<<layout.log2_chroma_h) != 0 {
		return false
	}
	fits := shape.width <= int(limits.max_width) && shape.height <= int(limits.max_height)
	return fits && slices.Contains(formatList(limits.valid_sw_formats), pixels)
}

// upload returns once the frame is on the device.
func (e *Upload) upload(b *buffers.Buffer, out pipeline.Output) (*surface, error) {
	view, err := rawframe.Picture(b)
	if err != nil {
		return nil, err
	}
	var pins runtime.Pinner // the planes may be on Go's heap
	defer pins.Unpin()
	from, to := C.av_frame_alloc(), C.av_frame_alloc()
	defer C.av_frame_free(&from)
	defer C.av_frame_free(&to)
	if from == nil || to == nil {
		return nil, errNoMemory
	}
	from.format = C.int(imageFormats[e.shape.pixels])
	from.width, from.height = C.int(view.Width), C.int(view.Height)
	for i, plane := range view.Planes[:len(view.Layout.Planes)] {
		pins.Pin(&plane.Data[0])
		from.data[i], from.linesize[i] = (*C.uint8_t)(&plane.Data[0]), C.int(plane.Stride)
	}
	sent := call(func() C.int {
		if code := C.av_hwframe_get_buffer(e.pool, to, 0); code < 0 {
			return code
		}
		return C.av_hwframe_transfer_data(to, from, 0)
	})
	if sent.failed() {
		return nil, e.device.failure(sent)
	}
	s, err := newSurface(to, e.device, out.NewFrame)
	if err == nil {
		s.format = b.StoredFormat()
	}
	return s, err
}

func (e *Upload) closePool() {
	pool := e.pool
	C.av_buffer_unref(&pool)
	e.pool, e.shape = nil, surfaceShape{}
}

// Close implements [io.Closer].
func (e *Upload) Close() error {
	e.closePool()
	return nil
}
