//go:build linux || darwin

package opencl

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
)

// A program is a driver.Kernels.
type program struct {
	*processor
	compiled handle // zero if there are no kernels
}

// Build implements driver.Driver.
func (p *processor) Build(source gpu.Source) (driver.Kernels, error) {
	if len(source.Kernels) == 0 {
		return &program{processor: p}, nil
	}
	compiled, err := p.build(source.String())
	if err != nil {
		return nil, err
	}
	return &program{processor: p, compiled: compiled}, nil
}

// Release implements driver.Kernels.
func (p *program) Release() {
	if p.compiled != 0 {
		p.cl.ReleaseProgram(p.compiled)
	}
}

// build compiles kernels, or takes what that gave before from the cache.
func (p *processor) build(source string) (handle, error) {
	if p.cachesItself {
		return p.buildFrom([]byte(source), false)
	}
	key := p.description + p.buildOptions + source
	if binary := driver.CachedBinary(key); binary != nil {
		if compiled, err := p.buildFrom(binary, true); err == nil {
			return compiled, nil
		}
	}
	compiled, err := p.buildFrom([]byte(source), false)
	if err == nil {
		driver.CacheBinary(key, p.binary(compiled))
	}
	return compiled, err
}

// buildOptions asks for correctly rounded division, which is an error on a device that lacks it.
func buildOptions(target gpu.Target) string {
	if target.DividesExactly {
		return "-w -cl-fp32-correctly-rounded-divide-sqrt"
	}
	return "-w"
}

func (p *processor) buildFrom(data []byte, isBinary bool) (program handle, err error) {
	var s status
	var pins runtime.Pinner
	defer pins.Unpin()
	first, size := &data[0], len(data)
	pins.Pin(first)
	if isBinary {
		program = p.cl.CreateProgramWithBinary(p.context, 1, &p.id, &size, &first, nil, &s)
	} else {
		program = p.cl.CreateProgramWithSource(p.context, 1, &first, &size, &s)
	}
	if s != 0 {
		return 0, s.err("take the kernels")
	}
	s = p.cl.BuildProgram(program, 1, &p.id, p.buildOptions, 0, 0)
	if err := s.err("compile the kernels for " + p.name); err != nil {
		defer p.cl.ReleaseProgram(program)
		log := infoCall(func(of handle, name uint32, room int, value unsafe.Pointer, size *int) status {
			return p.cl.GetProgramBuildInfo(of, p.id, name, room, value, size)
		})
		return 0, fmt.Errorf("%w: %.2000s", err, log.text(program, programBuildLog))
	}
	return program, nil
}

func (p *processor) binary(program handle) []byte {
	binary := make([]byte, p.cl.GetProgramInfo.number(program, programBinarySizes))
	if len(binary) == 0 {
		return nil
	}
	first := &binary[0]
	if p.cl.GetProgramInfo(program, programBinaries, int(unsafe.Sizeof(first)), unsafe.Pointer(&first), nil) != 0 {
		return nil
	}
	return binary
}
