//go:build unix

package kernel

import (
	"math"
	"runtime"
	"slices"
	"testing"
)

func TestDenormalsAreFlushedOnlyInsideALoop(t *testing.T) {
	eachRig(t, func(r *rig) {
		runtime.LockOSThread() // the control register is the thread's
		defer runtime.UnlockOSThread()
		lanes := active.lanes
		in, ones := slices.Repeat([]float32{1e-40}, lanes), slices.Repeat([]float32{1}, lanes)
		for name, run := range map[string]func(out []float32){
			"product": func(out []float32) {
				panels := NewPanels(Floats, 1, lanes, 0)
				packed := make([]float32, panels.Len())
				panels.Pack(packed, ones, lanes, 1, nil)
				NewProduct(NewRows([]Row{{}}), []int32{0}, panels, Epilogue{}).Run(out, in, nil, packed, 0, 1)
			},
			"window": func(out []float32) {
				one := [2]int{1, 1}
				spec := WindowSpec{Batch: 1, Height: 1, Width: 1, Channels: lanes}
				spec.Size, spec.Stride, spec.Dilation = one, one, one
				spec.Weights, spec.Bias = ones, make([]float32, lanes)
				NewWindow(spec).Row(out, in, 0)
			},
		} {
			out := r.floats(lanes)
			run(out)
			if active.name != portable.name && math.Float32bits(out[0]) != 0 {
				r.Errorf("%s gave %v for a denormal, want 0", name, out[0])
			}
			if math.Float32bits(in[0]*ones[0]) == 0 {
				r.Fatalf("%s left denormals flushed", name)
			}
		}
	})
}
