//go:build linux || darwin

package opencl

import (
	"unsafe"

	"github.com/weft/weft/infer/internal/dynlib"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/picture"
)

// Stage implements driver.Queue. OpenCL's way to pinned memory is to map a buffer that the driver has put on the host.
func (q *queue) Stage(size int) (driver.Staging, error) {
	size = max(size, 1)
	buffer, err := q.allocate(allocateHost, size, nil)
	if err != nil {
		return driver.Staging{}, err
	}
	var s status
	first := q.cl.EnqueueMapBuffer(q.commands, handle(buffer), 1, mapReadWrite, 0, size, 0, nil, nil, &s)
	if s != 0 {
		q.Free(buffer)
		return driver.Staging{}, s.err("map memory for transfers")
	}
	return driver.Staging{Bytes: unsafe.Slice(first, size), Buffer: buffer}, nil
}

// Unstage implements driver.Queue.
func (q *queue) Unstage(s driver.Staging) {
	q.cl.EnqueueUnmapMemObject(q.commands, handle(s.Buffer), &s.Bytes[0], 0, nil, nil)
	q.Free(s.Buffer)
}

// Upload implements driver.Queue.
func (q *queue) Upload(to driver.Buffer, offset int, from []byte) error {
	return q.transfer(q.cl.perRun.EnqueueWriteBuffer, to, offset, from).err("upload the inputs")
}

// Download implements driver.Queue.
func (q *queue) Download(to []byte, from driver.Buffer, offset int) error {
	return q.transfer(q.cl.perRun.EnqueueReadBuffer, from, offset, to).err("download the outputs")
}

func (q *queue) transfer(f dynlib.Function, buffer driver.Buffer, offset int, host []byte) status {
	const nonBlocking, noWaits, noEvent = 0, 0, 0
	return q.call(f, uintptr(q.commands), uintptr(buffer), nonBlocking, uintptr(offset), uintptr(len(host)),
		uintptr(unsafe.Pointer(&host[0])), noWaits, 0, noEvent)
}

// Borrow implements driver.Borrower.
func (q *queue) Borrow(input int, frame *picture.Picture) error {
	first := len(q.planes)
	for i := range frame.Layout.Planes {
		rows := frame.Rows(i)
		plane := q.caller.Call(q.cl.perRun.CreateBuffer, uintptr(q.context), readOnly|useHost, uintptr(len(rows)),
			uintptr(unsafe.Pointer(&rows[0])), uintptr(unsafe.Pointer(&q.outcome)))
		if q.outcome != 0 {
			return q.outcome.err("read a frame in place")
		}
		q.planes = append(q.planes, handle(plane))
	}
	for i := range q.launches {
		if q.launches[i].Picture != input {
			continue
		}
		for channel, samples := range frame.Layout.Samples {
			if s := q.setBuffer(q.kernels[i].plain, gpu.Spaces+channel, q.planes[first+samples.Plane]); s != 0 {
				return s.err("give a kernel the frame")
			}
		}
	}
	return nil
}

// ReadImages implements driver.ImageReader.
func (q *queue) ReadImages(input int, frame *picture.Picture) (bool, error) {
	images := frame.Surface.Images(q.OpenCL())
	for i := range q.launches {
		k := &q.kernels[i]
		if q.launches[i].Picture != input {
			continue
		}
		if k.forImages == 0 || images == nil { // then it is so for every launch
			return false, nil
		}
		for channel, samples := range frame.Layout.Samples {
			if s := q.setBuffer(k.forImages, gpu.Spaces+channel, handle(images[samples.Plane])); s != 0 {
				return false, s.err("give a kernel the frame")
			}
		}
		k.readsImages = true
	}
	return true, nil
}
