package cpu

import (
	"fmt"
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// isDepthwise leaves out convolutions of too few channels to fill a vector, which run as groups.
func isDepthwise(n *graph.Node) bool {
	conv, _ := convOf(n)
	return conv.Groups >= kernel.ShortestRow && conv.Groups == n.Shape[3] && conv.Groups == n.Args[0].Shape[3]
}

func (s *selector) depthwise(l layer) *task {
	conv, _ := convOf(l.core)
	spec := kernel.WindowSpec{Weights: floatsOf(l.core.Args[1].Cast(array.Float32)), Epilogue: l.Epilogue}
	if l.scaling != nil {
		return s.windowOfBytes(describeConv("integer depthwise", l), l, conv.Window, spec)
	}
	spec.Bias = floatsOf(l.core.Args[2])
	return s.window(describeConv("depthwise", l), l.core.Args[0], conv.Window, spec)
}

func (s *selector) maxPool(n *graph.Node) *task {
	pool, pools := n.Op.(op.MaxPool)
	if !pools {
		return nil
	}
	detail := fmt.Sprintf("%dx%d/%d to %v", pool.Size[0], pool.Size[1], pool.Stride[1], n.Shape)
	about := KernelTime{Name: "maxpool", Detail: detail}
	switch n.DType {
	case array.Float32:
		return s.window(about, n.Args[0], pool.Window, kernel.WindowSpec{})
	case array.Uint8:
		about.Name = "integer maxpool"
		bytes := layer{core: n, Epilogue: kernel.Epilogue{Narrowing: kernel.NewNarrowing(0, 0, math.MaxUint8)}}
		return s.windowOfBytes(about, bytes, pool.Window, kernel.WindowSpec{})
	}
	return nil
}

func planWindow(spec kernel.WindowSpec, w op.Window, out, in value) *kernel.Window {
	spec.Batch, spec.Height, spec.Width, spec.Channels = out.Size[0], out.Size[1], out.Size[2], out.Size[3]
	spec.Size, spec.Stride, spec.Dilation = w.Size, w.Stride, w.Dilation
	spec.In, spec.Out = gridOf(in), gridOf(out)
	return kernel.NewWindow(spec)
}

func (s *selector) window(about KernelTime, x *graph.Node, w op.Window, spec kernel.WindowSpec) *task {
	t := &task{KernelTime: about, writes: contiguousRows, args: arguments(contiguousRows, x)}
	choice := s.tunable(t)
	spec.Tiling = choice.Tiling
	t.build = func(out value, args []value) step {
		window := planWindow(spec, w, out, args[0])
		return step{parts: window.Parts(), run: func(m *memory, first, end int) {
			window.Run(m.elements(&out, 4), m.elements(&args[0], 4), kernel.Scaling{}, first, end)
		}}
	}
	t.byRows = &byRows{window: w, chaining: choice.Chaining, readsRing: w.Dilation[0] == 1}
	t.byRows.build = func(out value, args []value, fromRing bool) rowKernel {
		spec.Ring = fromRing
		window := planWindow(spec, w, out, args[0])
		return func(m *memory, out, in []float32, y int) {
			if !fromRing {
				in = m.floats(&args[0])
			}
			window.Row(out, in, y)
		}
	}
	return t
}

// windowOfBytes is window for an integer layer, or for a max pool, which has no scaling. Bytes are small enough to
// stay in cache without a chain.
func (s *selector) windowOfBytes(about KernelTime, l layer, w op.Window, spec kernel.WindowSpec) *task {
	t := &task{KernelTime: about, writes: contiguousRows, args: arguments(contiguousRows, l.core.Args[0])}
	spec.Bytes, spec.Tiling = true, s.tunable(t).Tiling
	if l.scaling != nil {
		t.args = append(t.args, l.scalingArguments()...)
	}
	t.build = func(out value, args []value) step {
		window, outSize := planWindow(spec, w, out, args[0]), l.ResultSize()
		scaling := func(*memory) kernel.Scaling { return kernel.Scaling{} }
		if l.scaling != nil {
			scaling = l.newScaler(args[1], args[2]).in
		}
		return step{parts: window.Parts(), run: func(m *memory, first, end int) {
			window.Run(m.elements(&out, outSize), m.elements(&args[0], 1), scaling(m), first, end)
		}}
	}
	return t
}

func gridOf(v value) kernel.Grid {
	return kernel.Grid{Batch: v.Stride[0], Row: v.Stride[1], Pixel: v.Stride[2]}
}
