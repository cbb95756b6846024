//go:build linux

package opencl

import (
	"strings"
	"testing"

	"github.com/weft/weft/infer/internal/gputest"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/test/testenv"
)

// first returns a copy of the first device and of its driver, which a test may change.
func first(t *testing.T) (*driver.Device, *processor) {
	t.Helper()
	testenv.OpenCL(t)
	devices, err := device.Open("opencl")
	if err != nil {
		t.Fatal(err)
	}
	d := *devices[0].(*driver.Device)
	p := *d.Driver.(*processor)
	d.Driver = &p
	return &d, &p
}

func TestKernels(t *testing.T) {
	d, _ := first(t)
	gputest.Run(t, d)
}

func second[T any](_ T, err error) error { return err }

func TestErrorsSayWhatWasFound(t *testing.T) {
	_, p := first(t)
	x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{3}})
	sorts := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{graph.Apply(op.ArgSort{Keep: 1}, x)}}
	old := &processor{name: p.name, version: "OpenCL 1.1 Mesa"}
	for want, err := range map[string]error{
		"cannot load the OpenCL library (libAbsent.so":                second(load("libAbsent.so")),
		"libm.so.6 is not a library of OpenCL 1.2 or later":           second(load("libm.so.6")),
		"1.2 or later, but " + p.name + ` has "OpenCL 1.1 Mes`:        old.Start(),
		"device opencl:99: there is no such device; found opencl:0 (": engine.CheckDevice("opencl:99,cpu"),
		"device opencl:x: there is no such device":                    engine.CheckDevice("opencl:x"),
		"cannot allocate 1125899906842624 bytes on " + p.name:         second(p.Allocate(1<<50, nil)),
		"the build failed (error -11): ":                              second(p.build("nonsense")),
		`does not take argsort of float32[3]: it has no kernel for that; end the list of devices with ",cpu"`: second(
			engine.Compile(sorts, engine.Options{Device: "opencl"})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBinariesAreCachedAndMayBeDamaged(t *testing.T) {
	d, p := first(t)
	p.cachesItself = false
	fromSource, compiled := p.cl.CreateProgramWithSource, 0
	counting := *p.cl
	counting.CreateProgramWithSource = func(context handle, count uint32, texts **byte, sizes *int, s *status) handle {
		compiled++
		return fromSource(context, count, texts, sizes, s)
	}
	p.cl = &counting
	gputest.BinariesAreCached(t, d, &compiled)
}
