//go:build linux

package cuda

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/infer/internal/gputest"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/panics"
	"github.com/weft/weft/internal/test/testenv"
)

// first returns a copy of the first device and of its driver, which a test may change. Without a card,
// it skips the test.
func first(t *testing.T) (*driver.Device, *card) {
	t.Helper()
	if _, err := device.Find("cuda"); err != nil {
		t.Skip(err)
	}
	devices, err := device.Open("cuda")
	if err != nil {
		t.Fatal(err)
	}
	d := *devices[0].(*driver.Device)
	c := *d.Driver.(*card)
	d.Driver = &c
	return &d, &c
}

func TestKernels(t *testing.T) {
	d, _ := first(t)
	gputest.Run(t, d)
}

func second[T any](_ T, err error) error { return err }

func wantErrors(t *testing.T, errs map[string]error) {
	t.Helper()
	for want, err := range errs {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestErrorsSayWhatIsMissing(t *testing.T) {
	const absent, other = "libAbsent.so", "libm.so.6"
	wantErrors(t, map[string]error{
		"cannot load NVIDIA's driver (" + absent:          second(load(absent)),
		other + " is not a driver for CUDA 12.3 or later": second(load(other)),
		"NVRTC, which compiles the kernels (" + absent:    second(loadCompiler([]string{absent})),
		other + " is not NVRTC":                           second(loadCompiler([]string{absent, other})),
	})
}

func TestADriverWithoutACard(t *testing.T) {
	succeed := func(*int32) status { return 0 }
	for _, outcome := range []status{errorNoDevice, 0} {
		cu := &library{Init: func(uint32) status { return outcome }, DeviceGetCount: succeed, DriverGetVersion: succeed}
		if _, err := find(cu); !errors.Is(err, errNoCard) {
			t.Errorf("after status %d, it gives %v", outcome, err)
		}
	}
}

func TestADriverThatFailsToStartIsAskedNoMore(t *testing.T) {
	cu := &library{ // whose other functions are nil
		Init:           func(uint32) status { return 3 },
		GetErrorString: func(status, **byte) status { return 0 },
	}
	wantErrors(t, map[string]error{"CUDA cannot start": second(find(cu))})
}

func faultyCompiler(*handle, string, string, int32, **byte, **byte) status {
	panic("a faulty compiler")
}

func TestAPanicWhileCompilingIsAnError(t *testing.T) {
	t.Setenv("WEFT_CACHE", t.TempDir())
	c := &compiler{nvrtc: nvrtc{CreateProgram: faultyCompiler}}
	// There are more kernels than may compile at once, so this ends only if a panic frees its place.
	source := gpu.Source{Kernels: slices.Repeat([]gpu.Kernel{{Name: "k"}}, cap(compiling)+1)}
	_, err := c.binaries(source, 90)
	recovered, ok := errors.AsType[*panics.Error](err)
	if !ok || recovered.Value != "a faulty compiler" || !strings.Contains(err.Error(), "cuda.faultyCompiler") {
		t.Errorf("got %v, want the panic and its stack", err)
	}
}

func TestErrorsSayWhatWasFound(t *testing.T) {
	_, c := first(t)
	nonsense := gpu.Source{Kernels: []gpu.Kernel{{Name: "k", Text: "nonsense"}}}
	wantErrors(t, map[string]error{
		"device cuda:99: there is no such device; found cuda:0 (":                 engine.CheckDevice("cuda:99,cpu"),
		"cannot allocate 1125899906842624 bytes on " + c.name + ": out of memory": second(c.Allocate(1<<50, nil)),
		"cannot compile the kernels: NVRTC_ERROR_COMPILATION: kernel.cu":          second(c.Build(nonsense)),
	})
}

func TestBinariesAreCachedAndMayBeDamaged(t *testing.T) {
	d, c := first(t)
	compile, compiled := c.compiler.CompileProgram, 0
	counting := *c.compiler
	counting.CompileProgram = func(program handle, count int32, options **byte) status {
		compiled++
		return compile(program, count, options)
	}
	c.compiler = &counting
	gputest.BinariesAreCached(t, d, &compiled)
}

func TestAnOldCardGetsACompilerThatKnowsIt(t *testing.T) {
	for capability, want := range map[int]string{61: "libnvrtc.so.12", 75: "libnvrtc.so.13"} {
		if got := compilerNames(13, capability)[0]; got != want {
			t.Errorf("sm_%d gets %s, not %s", capability, got, want)
		}
	}
}

// TestKernelsCompile needs NVRTC, but no card.
func TestKernelsCompile(t *testing.T) {
	c, err := loadCompiler(append(compilerNames(13, 75), testenv.NVRTC()...))
	if err != nil {
		testenv.Missing(t, "NVRTC")
	}
	target := gpu.Target{Language: gpu.CUDA, ComputeUnits: 8, LargestGroup: 1024, HasDoubles: true}
	for i, source := range gputest.Sources(t, target) {
		capability := []int{75, earlyStartsFrom}[i%2]
		if _, err := c.binaries(source, capability); err != nil {
			t.Errorf("for sm_%d: %v", capability, err)
		}
	}
}
