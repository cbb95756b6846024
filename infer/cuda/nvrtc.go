//go:build linux || darwin

package cuda

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/infer/internal/dynlib"
)

// A compiler is NVRTC, which turns CUDA C++ into a GPU's machine code. It needs no GPU, and is safe for concurrent use.
type compiler struct {
	nvrtc
	version string
}

// nvrtc is the calls that are used, by their names in nvrtc.h, less "nvrtc".
type nvrtc struct {
	Version           func(major, minor *int32) status
	GetErrorString    func(s status) string
	CreateProgram     func(program *handle, source, name string, headers int32, texts, names **byte) status
	CompileProgram    func(program handle, count int32, options **byte) status
	GetProgramLogSize func(program handle, size *int) status
	GetProgramLog     func(program handle, log *byte) status
	GetCUBINSize      func(program handle, size *int) status
	GetCUBIN          func(program handle, binary *byte) status
	DestroyProgram    func(program *handle) status
}

// oldestMajor is the first major version of CUDA that will do.
const oldestMajor = 12

// compilerNames returns where an NVRTC for a compute capability may be, newest first.
// A driver runs the code of its own major version and of earlier ones.
func compilerNames(driverMajor, capability int) (names []string) {
	newest := driverMajor
	if capability < 75 {
		newest = min(newest, 12) // CUDA 13 dropped these cards
	}
	for major := newest; major >= oldestMajor; major-- {
		name := fmt.Sprint("libnvrtc.so.", major)
		names = append(names, name, "/usr/local/cuda/lib64/"+name)
	}
	return names
}

// loadCompiler loads the first of some libraries that is there.
func loadCompiler(names []string) (*compiler, error) {
	var first error
	for _, name := range names {
		loaded, err := dynlib.Open(name)
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		c := &compiler{}
		if missing := loaded.Bind(&c.nvrtc, "nvrtc"); missing != "" {
			return nil, fmt.Errorf("%s is not NVRTC: it has no %s", name, missing)
		}
		var major, minor int32
		c.Version(&major, &minor)
		c.version = fmt.Sprint(major, ".", minor)
		// NVRTC opens this by its name alone, and so would miss it in a folder that is off the library path.
		// If it is nowhere, compiling says so.
		_, _ = dynlib.Open(filepath.Join(filepath.Dir(name), "libnvrtc-builtins.so."+c.version))
		return c, nil
	}
	return nil, fmt.Errorf("cannot load NVRTC, which compiles the kernels (%w); "+
		"install the CUDA toolkit's cuda-nvrtc, or add its folder to LD_LIBRARY_PATH", first)
}

// compileOptions returns the options for a compute capability, such as 90.
// Products and sums are rounded apart, and by default division and square roots are rounded correctly.
func compileOptions(capability int) []string {
	return []string{fmt.Sprint("--gpu-architecture=sm_", capability), "--fmad=false", "--disable-warnings"}
}

// compile returns a module's binary.
func (c *compiler) compile(source string, options []string) ([]byte, error) {
	var program handle
	if s := c.CreateProgram(&program, source, "kernel.cu", 0, nil, nil); s != 0 {
		return nil, c.err(s, "")
	}
	defer c.DestroyProgram(&program)

	var pins runtime.Pinner
	defer pins.Unpin()
	texts := make([]*byte, len(options))
	for i, option := range options {
		texts[i] = &[]byte(option + "\x00")[0]
		pins.Pin(texts[i])
	}
	if s := c.CompileProgram(program, int32(len(texts)), &texts[0]); s != 0 {
		log, _ := fetch(program, c.GetProgramLogSize, c.GetProgramLog)
		return nil, fmt.Errorf("%w (options: %s)", c.err(s, unix.ByteSliceToString(log)), options)
	}
	binary, s := fetch(program, c.GetCUBINSize, c.GetCUBIN)
	if s != 0 {
		return nil, c.err(s, "")
	}
	return binary, nil
}

// fetch returns a product of the compiler, given the calls for its size and its bytes.
func fetch(program handle, measure func(handle, *int) status, get func(handle, *byte) status) ([]byte, status) {
	var size int
	if s := measure(program, &size); s != 0 {
		return nil, s
	}
	bytes := make([]byte, max(size, 1))
	return bytes, get(program, &bytes[0])
}

func (c *compiler) err(s status, log string) error {
	return fmt.Errorf("NVRTC %s cannot compile the kernels: %s: %.2000s", c.version, c.GetErrorString(s), log)
}
