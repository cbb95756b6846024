package buffers

import (
	"errors"
	"sync"

	"github.com/weft/weft/allocator"
	"github.com/weft/weft/internal/picture"
)

// A Surface is a raw frame in a device's own memory, as a hardware decoder gives. It is safe for concurrent use.
//
// A buffer that has one has no planes. The pipeline moves it to the host before any element that reads pixels, unless
// that element's rule lists memory that the surface offers.
type Surface interface {
	allocator.Surface
	// Map returns the planes where they lie, if they are plain rows that the CPU can see. Otherwise it returns nil.
	// They last as long as the surface.
	Map() []Plane
	// Download returns a copy of the frame in host memory. The caller must release it.
	Download() (*Buffer, error)
}

// ErrCorruptSurface is the cause of a download's error if the frame is lost and its stream is not: the device has only
// then found the data bad, or it has failed and another will take over. The pipeline skips the frame, and counts it.
var ErrCorruptSurface = errors.New("the device could not decode the frame")

// A deviceFrame is what all the buffers of one surface share.
type deviceFrame struct {
	Surface
	size int // of its pixels, in plain rows

	mu   sync.Mutex
	host *Buffer // its download, kept for whoever else holds the surface
}

// FromSurface returns a raw frame that lies on a device. Release is called once no buffer holds the surface.
func FromSurface(format Format, s Surface, release func()) *Buffer {
	d := &deviceFrame{Surface: s}
	if layout := picture.LayoutOf(string(format.Pixels)); layout != nil {
		for _, plane := range layout.Planes {
			rowBytes, rows := plane.Size(format.Width, format.Height)
			d.size += rowBytes * rows
		}
	}
	return New(format, allocator.WrapSurface(d, func() {
		if d.host != nil {
			d.host.Release()
		}
		release()
	}))
}

func (b *Buffer) deviceFrame() *deviceFrame {
	if b.memory == nil {
		return nil
	}
	d, _ := b.memory.Surface().(*deviceFrame)
	return d
}

// Surface returns where a frame lies if that is on a device, and otherwise nil.
func (b *Buffer) Surface() Surface {
	if d := b.deviceFrame(); d != nil {
		return d.Surface
	}
	return nil
}

// HasPixels reports whether a raw frame has planes or a surface. One that was never decoded has neither.
func (b *Buffer) HasPixels() bool { return len(b.Planes) > 0 || b.deviceFrame() != nil }

// MoveToHost gives a frame planes in place of its surface, if it has one. It reports whether that took a download.
// A surface that can be mapped takes none, and no surface takes more than one, however many buffers hold it.
//
// Elements call the pipeline's MakeReadable instead, which counts the download.
func (b *Buffer) MoveToHost() (downloaded bool, err error) {
	d := b.deviceFrame()
	if d == nil {
		return false, nil
	}
	var frame *Buffer
	if planes := d.Map(); planes != nil {
		surface := b.memory.Retain(b.Holder)
		frame = New(b.StoredFormat(), allocator.Wrap(planes[0].Data, surface.Release), planes...)
	} else {
		frame, downloaded, err = d.download(b.memory.References() > 1)
		if err != nil {
			return false, err
		}
	}
	frame.Format = b.StoredFormat()
	frame.Inherit(b)
	frame.DeferConversion(b.Format)
	b.Release()
	*b = *frame
	return downloaded, nil
}

// download returns the frame in host memory, and whether this call has fetched it. If nobody else holds the surface,
// the caller gets the only reference, and so may draw on the frame.
func (d *deviceFrame) download(isShared bool) (frame *Buffer, isNew bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	isNew = d.host == nil
	if isNew {
		d.host, err = d.Download()
		if err != nil {
			return nil, false, err
		}
	}
	if isShared {
		return d.host.Retain(), isNew, nil
	}
	frame, d.host = d.host, nil
	return frame, isNew, nil
}
