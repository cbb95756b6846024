// Package driver runs the plans of package gpu, on anything that can compile kernels, hold buffers and queue work.
// It has all that the devices opencl and cuda share. Each of those supplies only a [Driver].
package driver

import (
	"time"

	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/picture"
)

// A Driver is one device, as its maker's library presents it. It is safe for concurrent use.
type Driver interface {
	// Start readies the device. It is called once, before the rest.
	Start() error
	// Build compiles kernels. There may be none.
	Build(source gpu.Source) (Kernels, error)
	// Allocate returns at least one byte of the device's memory. If contents is not nil,
	// it has that size and is copied there.
	Allocate(size int, contents []byte) (Buffer, error)
	Free(b Buffer)
}

// A Buffer is memory on a device. Zero is none.
type Buffer uintptr

// Kernels are compiled, and loaded on the device. They are safe for concurrent use.
type Kernels interface {
	// NewQueue returns a queue that makes those launches.
	NewQueue(launches []gpu.Launch) (Queue, error)
	// Release is called once all its queues are released.
	Release()
}

// A Queue does transfers and launches in order, while the host goes on. It is for one goroutine at a time.
// Upload, Launch, Download and Wait allocate nothing.
type Queue interface {
	// Stage returns at least one byte of pinned memory: the host's memory,
	// which the device can reach without the CPU's help.
	Stage(size int) (Staging, error)
	Unstage(s Staging)
	// Bind gives the kernels their buffers, indexed by gpu.Space. They find pictures in that of the inputs.
	Bind(spaces [gpu.Spaces]Buffer) error

	// Upload copies staging memory to an offset in a buffer.
	Upload(to Buffer, offset int, from []byte) error
	// Launch runs every kernel.
	Launch() error
	// Profile is Launch and Wait, and also fills in each launch's time by the device's own clock.
	Profile(times []time.Duration) error
	// Download copies from an offset in a buffer to staging memory.
	Download(to []byte, from Buffer, offset int) error
	// Wait returns once all that was queued is done.
	Wait() error

	Release()
}

// A Borrower is a Queue of a device that can read the host's memory in place.
type Borrower interface {
	// Borrow has the kernels that sample an input read the frame's own planes, until the next Wait.
	Borrow(input int, frame *picture.Picture) error
}

// An ImageReader is a Queue of a device that may be able to read a frame which lies on a device.
type ImageReader interface {
	// ReadImages has the kernels that sample an input read the frame's surface, until the next Wait.
	// It reports false if they cannot.
	ReadImages(input int, frame *picture.Picture) (bool, error)
}

// Staging is pinned memory.
type Staging struct {
	Bytes  []byte
	Buffer Buffer // what it belongs to, for a driver that needs to know
}
