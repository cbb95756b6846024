package cpu

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// isDepthwise leaves out convolutions of too few channels to fill a vector, which run as groups.
func isDepthwise(conv *graph.Node) bool {
	groups := conv.Op.(op.Conv).Groups
	return groups >= kernel.ShortestRow && groups == conv.Shape[3] && groups == conv.Args[0].Shape[3]
}

func (s *selector) depthwise(l layer) *task {
	spec := kernel.WindowSpec{Weights: floatsOf(l.core.Args[1]), Bias: floatsOf(l.core.Args[2]), Epilogue: l.Epilogue}
	return s.window(describeConv("depthwise", l), l.core.Args[0], l.core.Op.(op.Conv).Window, spec)
}

func (s *selector) maxPool(n *graph.Node) *task {
	pool, pools := n.Op.(op.MaxPool)
	if !pools {
		return nil
	}
	detail := fmt.Sprintf("%dx%d/%d to %v", pool.Size[0], pool.Size[1], pool.Stride[1], n.Shape)
	return s.window(KernelTime{Name: "maxpool", Detail: detail}, n.Args[0], pool.Window, kernel.WindowSpec{})
}

func (s *selector) window(about KernelTime, x *graph.Node, w op.Window, spec kernel.WindowSpec) *task {
	plan := func(out, in value, ring bool) *kernel.Window {
		spec.Batch, spec.Height, spec.Width, spec.Channels = out.Size[0], out.Size[1], out.Size[2], out.Size[3]
		spec.Size, spec.Stride, spec.Dilation, spec.In, spec.Out, spec.Ring = w.Size, w.Stride, w.Dilation, gridOf(in), gridOf(out), ring
		return kernel.NewWindow(spec)
	}
	t := &task{KernelTime: about, writes: contiguousRows, args: arguments(contiguousRows, x)}
	choice := s.tunable(t)
	spec.Tiling = choice.Tiling
	t.build = func(out value, args []value) step {
		window := plan(out, args[0], false)
		return step{parts: window.Parts(), run: func(m *memory, first, end int) {
			window.Run(array.Bytes(m.floats(&out)), array.Bytes(m.floats(&args[0])), kernel.Scaling{}, first, end)
		}}
	}
	t.byRows = &byRows{window: w, chaining: choice.Chaining, readsRing: w.Dilation[0] == 1, build: func(out value, args []value, fromRing bool) rowKernel {
		window := plan(out, args[0], fromRing)
		return func(m *memory, out, in []float32, y int) {
			if !fromRing {
				in = m.floats(&args[0])
			}
			window.Row(out, in, y)
		}
	}}
	return t
}

func gridOf(v value) kernel.Grid {
	return kernel.Grid{Batch: v.Stride[0], Row: v.Stride[1], Pixel: v.Stride[2]}
}
