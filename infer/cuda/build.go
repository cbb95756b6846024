//go:build linux || darwin

package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/panics"
)

// A program is a driver.Kernels. Each kernel is a module of its own, so they compile side by side,
// and the cache serves every model that has a layer of the same shape.
type program struct {
	*card
	modules   []handle
	functions map[string]handle
}

// Build implements driver.Driver.
func (c *card) Build(source gpu.Source) (driver.Kernels, error) {
	binaries, err := c.compiler.binaries(source, c.capability)
	if err != nil {
		return nil, err
	}
	p := &program{card: c, functions: map[string]handle{}}
	err = c.newCaller().do("load the kernels on "+c.name, func() status {
		for i, k := range source.Kernels {
			if s := p.load(k.Name, binaries[i]); s != 0 {
				return s
			}
		}
		return 0
	})
	if err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

func (p *program) load(name string, binary []byte) status {
	var module, function handle
	if s := p.cu.ModuleLoadData(&module, &binary[0]); s != 0 {
		return s
	}
	p.modules = append(p.modules, module)
	s := p.cu.ModuleGetFunction(&function, module, name)
	p.functions[name] = function
	return s
}

// Release implements driver.Kernels.
func (p *program) Release() {
	_ = p.newCaller().do("unload the kernels", func() status {
		for _, module := range p.modules {
			p.cu.ModuleUnload(module) // if one fails, the others are still unloaded
		}
		return 0
	})
}

// compiling has a place for each compilation that may run at once.
var compiling = make(chan struct{}, runtime.GOMAXPROCS(0))

// binaries returns each kernel's machine code, from the cache or else from the compiler.
// The kernels compile on goroutines of their own, and a panic on one of those is returned as an error.
func (c *compiler) binaries(source gpu.Source, capability int) ([][]byte, error) {
	binaries, errs := make([][]byte, len(source.Kernels)), make([]error, len(source.Kernels))
	var all sync.WaitGroup
	for i, k := range source.Kernels {
		compiling <- struct{}{}
		all.Go(func() {
			defer func() { <-compiling }()
			defer panics.Recover(&errs[i])
			binaries[i], errs[i] = c.binary(source.Preamble+k.Text, compileOptions(capability))
		})
	}
	all.Wait()
	return binaries, cmp.Or(errs...)
}

func (c *compiler) binary(source string, options []string) ([]byte, error) {
	key := fmt.Sprintln("NVRTC", c.version, options, source)
	if binary := driver.CachedBinary(key); binary != nil {
		return binary, nil
	}
	binary, err := c.compile(source, options)
	if err == nil {
		driver.CacheBinary(key, binary)
	}
	return binary, err
}
