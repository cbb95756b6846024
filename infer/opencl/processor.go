//go:build linux || darwin

package opencl

import (
	"fmt"

	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/interop"
)

// A processor is the driver.Driver of one OpenCL device. Its context lasts as long as the process.
type processor struct {
	cl                         *library
	id, context                handle
	name, version, description string
	buildOptions               string
	cachesItself               bool // and compiles every kernel a second time if it is asked for a binary
	largestBuffer              int
	readsVAAPI                 bool // in a context that is made for it
}

// Start implements driver.Driver.
func (p *processor) Start() error {
	var major, minor int
	if _, err := fmt.Sscanf(p.version, "OpenCL %d.%d", &major, &minor); err != nil || major == 1 && minor < 2 {
		return fmt.Errorf("it needs OpenCL 1.2 or later, but %s has %q", p.name, p.version)
	}
	if p.readsVAAPI && interop.FFmpeg() != nil { // a camera that is decoded there may come at any time
		p.context = handle(interop.FFmpeg().SharedContext(uintptr(p.id)))
	}
	var s status
	if p.context == 0 {
		p.context = p.cl.CreateContext(0, 1, &p.id, 0, 0, &s)
	}
	return s.err("open " + p.name)
}

// OpenCL implements interop.OpenCLUser.
func (p *processor) OpenCL() interop.OpenCL {
	return interop.OpenCL{Device: uintptr(p.id), Context: uintptr(p.context)}
}

// Allocate implements driver.Driver.
func (p *processor) Allocate(size int, contents []byte) (driver.Buffer, error) {
	if len(contents) == 0 {
		return p.allocate(readWrite, size, nil)
	}
	return p.allocate(readOnly|copyHost, size, &contents[0])
}

func (p *processor) allocate(flags uint64, size int, host *byte) (driver.Buffer, error) {
	var s status
	buffer := p.cl.CreateBuffer(p.context, flags, max(size, 1), host, &s)
	if s != 0 {
		doing := fmt.Sprintf("allocate %d bytes on %s, where a buffer has at most %d", size, p.name, p.largestBuffer)
		return 0, s.err(doing)
	}
	return driver.Buffer(buffer), nil
}

// Free implements driver.Driver.
func (p *processor) Free(b driver.Buffer) { p.cl.ReleaseMemObject(handle(b)) }
