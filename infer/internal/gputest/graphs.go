package gputest

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/gpu"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/engine/gradient"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

type sample struct {
	graph.Graph
	inputs []array.Array
}

// draw returns a graph that is worth compiling.
func draw(seed int) sample {
	grow := enginetest.Graph
	if seed%3 == 2 {
		grow = enginetest.Backbone
	}
	return rapid.Custom(func(t *rapid.T) (s sample) {
		s.Graph, s.inputs = grow(t)
		return s
	}).Filter(func(s sample) bool { return len(s.Nodes()) > 6 }).Example(seed)
}

func randomGraphsInEveryVariant(t *testing.T, d *driver.Device) {
	isCPU := d.Target.IsCPU
	for seed := range *seeds {
		s := draw(seed)
		d.Target.IsCPU = isCPU && seed/device.Tilings%2 == 0 // a CPU runs the kernels for GPUs too
		s.Outputs = append(s.Outputs, graph.Ints(1, 2), s.Inputs[0], s.Outputs[0].Reshape(-1))
		if err := agrees(compile(t, d, s.Graph, seed%device.Tilings).Run, s.Graph, 1e-4, s.inputs...); err != nil {
			t.Errorf("seed %d: %v\n%v", seed, err, s.Graph)
		}
	}
}

func indexArithmeticIsExact(t *testing.T, d *driver.Device) {
	var all sample // in one program, which compiles faster
	for seed := range 2 * *seeds {
		s := rapid.Custom(func(t *rapid.T) (s sample) {
			s.Graph, s.inputs = enginetest.Indexing(t)
			return s
		}).Example(seed)
		all.Inputs = append(all.Inputs, s.Inputs...)
		all.Outputs = append(all.Outputs, s.Outputs[0])
		all.inputs = append(all.inputs, s.inputs...)
	}
	if err := agrees(compile(t, d, all.Graph, 0).Run, all.Graph, 0, all.inputs...); err != nil {
		t.Error(err)
	}
}

// A picky device refuses one kind of node in three,
// and the rest device is the cpu by a name that islands do not fall to.
type (
	picky struct{ *driver.Device }
	rest  struct{ cpu.Device }
)

func (rest) String() string { return "rest" }

func (d picky) Refuses(n *graph.Node) error {
	if crc32.ChecksumIEEE([]byte(op.Describe(n.Op)+n.String()))%3 == 0 {
		return errors.New("it will not")
	}
	return d.Device.Refuses(n)
}

func randomCuts(t *testing.T, d *driver.Device) {
	cuts := 0
	devices := register(picky{d}) + "," + register(rest{})
	for seed := range *seeds / 3 {
		s := draw(1000 + seed)
		p, err := engine.Compile(s.Graph, engine.Options{Device: devices})
		if err == nil {
			cuts, err = cuts+strings.Count(p.Summary().Text, ", then "), agrees(p.Run, s.Graph, 1e-4, s.inputs...)
		}
		if err != nil {
			t.Errorf("seed %d: %v\n%v", seed, err, s.Graph)
		}
	}
	if cuts == 0 {
		t.Error("nothing was cut")
	}
}

func channelShuffleOfEveryType(t *testing.T, d *driver.Device) {
	random := rand.New(rand.NewPCG(1, 2))
	var g graph.Graph
	var inputs []array.Array
	input := func(dtype array.DType) *graph.Node {
		values, _ := graph.Const(enginetest.Values(random, 100, 2, 12, 3, 12)).Cast(dtype).Value()
		inputs, g.Inputs = append(inputs, values), append(g.Inputs, graph.Input(values.Type))
		return g.Inputs[len(inputs)-1]
	}
	for dtype := array.Bool; dtype <= array.Float64; dtype++ {
		for _, layout := range []string{nn.NCHW, nn.NHWC} {
			x := input(dtype)
			y := graph.Handle(nn.ChannelShuffle(tensor.Tensor(x.Handle()), 3, nn.Layout(layout))).Node()
			g.Outputs = append(g.Outputs, y)
			if dtype.IsFloat() {
				back, err := gradient.Of([]*graph.Node{y}, []*graph.Node{input(dtype)}, []*graph.Node{x})
				if err != nil {
					t.Fatal(err)
				}
				g.Outputs = append(g.Outputs, back...)
			}
		}
	}
	if err := agrees(compile(t, d, g, 0).Run, g, 0, inputs...); err != nil {
		t.Error(err)
	}
}

func aLayerIsOneKernel(t *testing.T, d *driver.Device) {
	random := rand.New(rand.NewPCG(1, 2))
	constant := func(shape ...int) *graph.Node { return graph.Const(enginetest.Values(random, 0.2, shape...)) }
	input := enginetest.Values(random, 1, 1, 5, 7, 12)
	x := graph.Input(input.Type)
	w := op.Window{Size: [2]int{1, 1}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
	layer := func(x *graph.Node) *graph.Node {
		y := x.Conv(constant(12, 1, 1, x.Size(3)), constant(12), w, graph.Border{}, 1)
		return y.Mul(y.Unary(op.Sigmoid))
	}
	shuffled := graph.Concat(3, layer(layer(layer(x))).Add(x), x).Pick(3, 24, func(i int) int { return i%2*12 + i/2 })
	g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{layer(shuffled)}}
	p := compile(t, d, g, 0)
	times, err := p.Profile([]array.Array{input}, enginetest.Outputs(g))
	var names []string
	for _, k := range times {
		names = append(names, fmt.Sprint(k.Name, len(k.Layers)))
	}
	err = errors.Join(err, agrees(p.Run, g, 1e-4, input))
	if err != nil || strings.Join(names, " ") != "conv1 conv1 conv1 conv1" {
		t.Errorf("the kernels are %v: %v", names, err)
	}
}

// Sources returns kernels of every kind, for a compiler that has no device to run them on.
func Sources(t *testing.T, target gpu.Target) (sources []gpu.Source) {
	graphs := []graph.Graph{longLoops().Graph, frameToCandidates()}
	for seed := range *seeds {
		graphs = append(graphs, draw(seed).Graph)
	}
	for i, g := range graphs {
		g, _, err := passes.Run(g)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := gpu.Generate(g, target, tiled(i%device.Tilings))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, plan.Source)
	}
	return sources
}

// frameToCandidates has the two ends of a detector: it scales a frame, and keeps the rows that reach a threshold.
func frameToCandidates() graph.Graph {
	frame := graph.Input(array.Type{DType: array.Picture})
	threshold := graph.Input(array.Type{DType: array.Float32})
	rows := drawWhole(frame, noise(20, 20)).Reshape(-1, 3)
	kept := graph.Apply(op.Compact{}, rows, threshold)
	return graph.Graph{Inputs: []*graph.Node{frame, threshold}, Outputs: []*graph.Node{kept}}
}
