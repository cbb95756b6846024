package gst

// #include "gstreamer.h"
import "C"

import (
	"fmt"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/picture"
	"github.com/weft/weft/internal/rawframe"
)

// A bufferMaker makes GStreamer's buffers from ours.
type bufferMaker struct {
	usual      C.GstVideoInfo // the layout that every element understands
	anyStrides bool           // the next element reads GstVideoMeta
}

// expect prepares for a format, whose caps have been sent through the pad.
func (f *bufferMaker) expect(format buffers.Format, caps *C.GstCaps, pad *C.GstPad) error {
	if format.Media != buffers.RawVideo {
		return nil
	}
	if C.gst_video_info_from_caps(&f.usual, caps) == 0 {
		return fmt.Errorf("GStreamer has no frames of %v", format)
	}
	f.anyStrides = C.weft_accepts_strides(pad, caps) != 0
	return nil
}

// buffer lends a raw frame's planes to GStreamer if it can, and else copies them, as it does the bytes of all else.
func (f *bufferMaker) buffer(b *buffers.Buffer) (buffer *C.GstBuffer, copied bool, err error) {
	if b.Format.Media != buffers.RawVideo {
		return copyBytes(b), false, nil
	}
	from, err := rawframe.Picture(b)
	if err != nil {
		return nil, false, err
	}
	if f.usual.interlace_mode == C.GST_VIDEO_INTERLACE_MODE_PROGRESSIVE {
		from.Deinterlace()
	}
	planes := from.Planes[:len(from.Layout.Planes)]
	pieces, offsets := piecesOf(planes, b.Memory())
	var strides [4]C.gint
	for i, plane := range planes {
		strides[i] = C.gint(plane.Stride)
	}
	isUsual := f.hasUsualLayout(pieces, offsets, strides)
	canLend := b.Format.Orientation == buffers.Upright && from.Field == picture.BothFields && (isUsual || f.anyStrides)
	if !canLend {
		return f.redraw(from), true, nil
	}
	if isUsual {
		pieces[0] = pieces[0][:f.usual.size]
	}
	buffer = C.gst_buffer_new()
	for _, piece := range pieces {
		lend(buffer, piece, b.Memory(), b.Holder)
	}
	width, height := C.guint(f.usual.width), C.guint(f.usual.height)
	format := f.usual.finfo.format
	C.gst_buffer_add_video_meta_full(buffer, 0, format, width, height, C.guint(len(planes)), &offsets[0], &strides[0])
	return buffer, false, nil
}

func (f *bufferMaker) hasUsualLayout(pieces [][]byte, offsets [4]C.gsize, strides [4]C.gint) bool {
	if len(pieces) != 1 || len(pieces[0]) < int(f.usual.size) {
		return false
	}
	return offsets == f.usual.offset && strides == f.usual.stride
}

// copyBytes returns a GstBuffer with a copy of the planes, one after another.
func copyBytes(b *buffers.Buffer) *C.GstBuffer {
	buffer := C.gst_buffer_new_allocate(nil, C.gsize(b.Size()), nil)
	var offset C.gsize
	for _, plane := range b.Planes {
		if len(plane.Data) > 0 {
			offset += C.gst_buffer_fill(buffer, offset, C.gconstpointer(&plane.Data[0]), C.gsize(len(plane.Data)))
		}
	}
	return buffer
}

// piecesOf returns the bytes of a frame, in one piece if its memory holds all the planes, and where each plane starts.
func piecesOf(planes []picture.Plane, memory *allocator.Memory) (pieces [][]byte, offsets [4]C.gsize) {
	var whole []byte
	if memory != nil {
		whole = memory.Bytes()
	}
	address := func(data []byte) int { return int(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }
	first := address(planes[0].Data) - address(whole)
	end := 0
	together := true // the planes lie within whole, in order, and do not overlap
	for i, plane := range planes {
		at := address(plane.Data) - address(whole)
		if at < end || at+len(plane.Data) > len(whole) {
			together = false
		}
		offsets[i] = C.gsize(at - first)
		end = at + len(plane.Data)
	}
	if together {
		return [][]byte{whole[first:end]}, offsets
	}
	end = 0
	for i, plane := range planes {
		pieces = append(pieces, plane.Data)
		offsets[i] = C.gsize(end)
		end += len(plane.Data)
	}
	return pieces, offsets
}

// A loan keeps bytes valid while GStreamer has them, on Go's heap too.
type loan struct {
	memory *allocator.Memory
	pin    runtime.Pinner
}

func lend(buffer *C.GstBuffer, data []byte, memory *allocator.Memory, holder string) {
	l := &loan{}
	l.pin.Pin(&data[0])
	if memory != nil {
		l.memory = memory.Retain(holder)
	}
	C.weft_append(buffer, unsafe.Pointer(&data[0]), C.gsize(len(data)), C.uintptr_t(cgo.NewHandle(l)))
}

//export weftReturn
func weftReturn(id C.uintptr_t) {
	l := cgo.Handle(id).Value().(*loan)
	cgo.Handle(id).Delete()
	l.pin.Unpin()
	if l.memory != nil {
		l.memory.Release()
	}
}

// redraw returns an upright copy of a picture, in the usual layout.
func (f *bufferMaker) redraw(from picture.Picture) *C.GstBuffer {
	data := C.g_malloc0(f.usual.size)
	for i := range from.Layout.Planes {
		to := unsafe.Slice((*byte)(data), f.usual.size)[f.usual.offset[i]:]
		turn(picture.Plane{Data: to, Stride: int(f.usual.stride[i])}, from, i)
	}
	return C.gst_buffer_new_wrapped(data, f.usual.size)
}

// borrow returns a raw frame over a GstBuffer's own memory, which it keeps until the frame is released.
func borrow(buffer *C.GstBuffer, caps *C.GstCaps, f buffers.Format) (*buffers.Buffer, error) {
	layout, err := rawframe.Describe(f).Layout()
	if err != nil {
		return nil, err
	}
	var info C.GstVideoInfo
	frame := new(C.GstVideoFrame)
	if C.gst_video_info_from_caps(&info, caps) == 0 ||
		C.gst_video_frame_map(frame, &info, buffer, C.GST_MAP_READ) == 0 {
		return nil, fmt.Errorf("it gave a frame of %v that cannot be read", f)
	}
	planes := make([]buffers.Plane, len(layout.Planes))
	for i, plane := range layout.Planes {
		rowBytes, rows := plane.Size(f.Width, f.Height)
		stride := int(frame.info.stride[i])
		mapped := frame._map[0]
		if frame.meta != nil { // with a GstVideoMeta, each plane is mapped by itself
			mapped = frame._map[i]
		}
		room := int(mapped.size) - int(uintptr(frame.data[i])-uintptr(unsafe.Pointer(mapped.data)))
		if stride < rowBytes || room < stride*(rows-1)+rowBytes {
			C.gst_video_frame_unmap(frame)
			const text = "it gave a frame of %v whose plane %d has %d bytes, with a stride of %d"
			return nil, fmt.Errorf(text, f, i, room, stride)
		}
		planes[i] = buffers.Plane{Data: unsafe.Slice((*byte)(frame.data[i]), min(stride*rows, room)), Stride: stride}
	}
	whole := unsafe.Slice((*byte)(frame._map[0].data), frame._map[0].size)
	return buffers.New(f, allocator.Wrap(whole, func() { C.gst_video_frame_unmap(frame) }), planes...), nil
}
