package gputest

import (
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// longLoops returns layers whose loops are long enough to be shared between work-items, which those of random graphs
// seldom are. Their sizes leave tiles that overlap, vectors that are not aligned, and steps that are left over.
func longLoops() (s sample) {
	random := rand.New(rand.NewPCG(1, 2))
	input := func(shape ...int) *graph.Node {
		values := enginetest.Values(random, 1, shape...)
		s.inputs = append(s.inputs, values)
		s.Inputs = append(s.Inputs, graph.Input(values.Type))
		return s.Inputs[len(s.Inputs)-1]
	}
	constant := func(shape ...int) *graph.Node { return graph.Const(enginetest.Values(random, 0.1, shape...)) }
	conv := func(x *graph.Node, outputs, size, stride, groups int) *graph.Node {
		w := op.Window{Size: [2]int{size, size}, Stride: [2]int{stride, stride}, Dilation: [2]int{1, 1}}
		border := graph.Border{Before: [2]int{size / 2, size / 2}, After: [2]int{size / 2, size / 2}}
		return x.Conv(constant(outputs, size, size, x.Size(3)/groups), constant(outputs), w, border, groups)
	}
	s.Outputs = []*graph.Node{
		conv(input(1, 7, 7, 100), 64, 3, 1, 1).Add(input(1, 7, 7, 64)).ReLU(),
		conv(input(2, 9, 21, 58), 27, 3, 2, 1),
		conv(input(1, 5, 13, 120), 44, 1, 1, 2),
		conv(graph.Concat(3, input(1, 6, 10, 36), input(1, 6, 10, 7)), 40, 1, 1, 1),
		conv(input(1, 3, 30, 30).ChannelsLast(), 16, 9, 2, 1),
		conv(input(1, 20, 22, 24), 24, 3, 1, 24),
		input(1, 1000).MatMul(constant(1000, 50)),
		input(3, 19, 66).MatMul(input(3, 66, 20)),
		input(3, 1001).Softmax(1),
		input(2, 333, 10).Mean(1),
	}
	return s
}

// longLoopsOnGPUsOfEverySize changes the count of compute units, from which the tiles and the slices follow.
func longLoopsOnGPUsOfEverySize(t *testing.T, d *driver.Device) {
	s := longLoops()
	d.Target.IsCPU = false
	for tiling, units := range []int{128, 1, 2, 8} {
		d.Target.ComputeUnits = units
		if err := agrees(compile(t, d, s.Graph, tiling).Run, s.Graph, 1e-4, s.inputs...); err != nil {
			t.Errorf("with %d compute units: %v", units, err)
		}
	}
}
