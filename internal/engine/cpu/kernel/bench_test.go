package kernel

import (
	"fmt"
	"testing"
)

func reportGFLOPs(b *testing.B, multiplyAdds int) {
	b.ReportMetric(2*float64(multiplyAdds)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// The operands of these benchmarks stay in cache, so they show the loops' own limits.

func BenchmarkDepthwise(b *testing.B) {
	for _, c := range []struct{ size, stride, width, channels int }{
		{3, 1, 40, 32}, {3, 1, 80, 64}, {3, 1, 19, 384}, {3, 2, 40, 32}, {5, 1, 22, 48},
	} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			pitch := ((c.width-1)*c.stride + c.size) * c.channels
			w := NewWindow(WindowSpec{
				Batch:    1,
				Height:   1,
				Width:    c.width,
				Channels: c.channels,
				Size:     [2]int{c.size, c.size},
				Stride:   [2]int{c.stride, c.stride},
				Dilation: [2]int{1, 1},
				In:       Grid{0, pitch, c.channels},
				Out:      Grid{0, 0, c.channels},
				Weights: make(
					[]float32,
					c.size*c.size*c.channels,
				),
				Bias:     make([]float32, c.channels),
				Epilogue: Epilogue{Activation: Activation{Function: AtLeast}},
			})
			in, out := Aligned(c.size*pitch), Aligned(c.width*c.channels)
			for b.Loop() {
				w.Row(out, in, 0)
			}
			reportGFLOPs(b, c.size*c.size*len(out))
		})
	}
}

func BenchmarkProduct(b *testing.B) {
	for _, c := range []struct {
		depth, columns int
		function       Function
	}{
		{16, 16, AtLeast}, {24, 24, AtLeast}, {64, 64, AtLeast}, {64, 64, SiLU},
		{64, 8, Identity}, {64, 4, Identity}, {256, 48, AtLeast},
	} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			table, taps := make([]Row, 96), make([]int32, c.depth)
			for i := range table {
				table[i] = Row{In: int32(i * c.depth), Out: int32(i * c.columns)}
			}
			for k := range taps {
				taps[k] = int32(k)
			}
			e := Epilogue{Activation: Activation{Function: c.function}}
			p := NewProduct(NewRows(table), taps, NewPanels(Floats, c.depth, c.columns, 0), e)
			in, out, packed := Aligned(len(table)*c.depth), Aligned(len(table)*c.columns), Aligned(p.panels.Len())
			for b.Loop() {
				p.Run(out, in, nil, packed, 0, p.Parts())
			}
			reportGFLOPs(b, c.depth*len(out))
		})
	}
}

func BenchmarkIntegerProduct(b *testing.B) {
	factors := Words
	if MultipliesBytes() {
		factors = Bytes
	}
	for _, c := range []struct{ depth, columns int }{{16, 96}, {64, 64}, {256, 16}, {256, 48}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			table, taps := make([]Row, 96), make([]int32, c.depth/factors.PerStep())
			for i := range table {
				table[i] = Row{In: int32(i * c.depth), Out: int32(i * c.columns)}
			}
			for k := range taps {
				taps[k] = int32(k * factors.PerStep())
			}
			e := Epilogue{Narrowing: NewNarrowing(0, 0, 255)}
			p := NewProduct(NewRows(table), taps, NewPanels(factors, len(taps), c.columns, 0), e)
			in, out := make([]byte, len(table)*c.depth*factors.Size()), make([]byte, len(table)*c.columns)
			packed := Aligned(p.panels.Len())
			scaling := Scaling{make([]int32, c.columns), Aligned(c.columns), Aligned(c.columns)}
			for b.Loop() {
				p.RunScaled(out, in, nil, packed, scaling, 0, p.Parts())
			}
			reportGFLOPs(b, c.depth*len(out))
		})
	}
}
