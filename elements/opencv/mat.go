//go:build opencv

package opencv

import (
	"errors"
	"fmt"
	"runtime"

	"gocv.io/x/gocv"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/buffers"
	"github.com/weft/weft/internal/rawframe"
)

var errLeftOpen = errors.New("a Mat that shares the frame's pixels, such as a Region, was left open; " +
	"Close it, and Clone what you keep")

// View calls f with a Mat over a frame's own pixels, which must be in a packed format such as BGR.
// They are as stored, before Format.Orientation, and read-only unless the frame has been made writable.
//
// The Mat is closed when f returns; Clone keeps the picture. It is an error for f to leave open a Mat that shares
// the pixels, such as a Region, since that would outlive the frame.
func View(frame *buffers.Buffer, f func(m *gocv.Mat) error) error {
	t, err := matType(frame.Format.Pixels)
	if err != nil {
		return err
	}
	if _, err := rawframe.Picture(frame); err != nil {
		return err
	}
	var pinner runtime.Pinner // the frame may be on Go's heap
	defer pinner.Unpin()
	pinner.Pin(&frame.Bytes()[0])

	whole := matOver(frame.Planes[0], frame.Format.Width, frame.Format.Height, t)
	defer whole.Close()
	if err := lend(share(whole), f); err != nil {
		return err
	}
	if users(whole) > 1 {
		return errLeftOpen
	}
	return nil
}

func lend(m gocv.Mat, f func(*gocv.Mat) error) error {
	defer m.Close()
	return f(&m)
}

// FromMat returns a frame over the pixels of an 8-bit Mat. The caller must release the frame, which frees them.
// It takes the Mat over, even if it fails, and leaves *m closed, so a deferred Close does no harm.
func FromMat(m *gocv.Mat, pixels buffers.PixelFormat) (*buffers.Buffer, error) {
	owned := *m
	*m = gocv.Mat{}
	format, plane, err := describe(owned, pixels)
	if err != nil {
		owned.Close()
		return nil, err
	}
	return buffers.New(format, allocator.Wrap(plane.Data, func() { owned.Close() }), plane), nil
}

// describe returns a Mat in the terms of a frame, if it can be one.
func describe(m gocv.Mat, pixels buffers.PixelFormat) (format buffers.Format, plane buffers.Plane, err error) {
	switch t, err := matType(pixels); {
	case err != nil:
		return format, plane, err
	case m.Closed() || m.Empty():
		return format, plane, errors.New("the Mat is empty or closed")
	case m.Type() != t || len(m.Size()) != 2:
		const problem = "the Mat is %v of size %v, but a %s frame is rows and columns of %v"
		return format, plane, fmt.Errorf(problem, m.Type(), m.Size(), pixels, t)
	}
	format = buffers.Format{Media: buffers.RawVideo, Pixels: pixels, Width: m.Cols(), Height: m.Rows()}
	_, err = rawframe.Describe(format).Layout()
	return format, planeOf(m), err
}
