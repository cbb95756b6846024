package cpu

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
	"github.com/weft/weft/internal/picture"
)

type fataler interface{ Fatalf(string, ...any) }

func compile(t fataler, g graph.Graph, options Options) *Program {
	g, _, err := passes.RunFor(passes.Integers, g)
	if err != nil {
		t.Fatalf("%v", err)
	}
	p, err := Compile(g, options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

// onEachSet runs a test on every instruction set that the CPU has.
func onEachSet(t *testing.T, test func(*testing.T)) {
	for name := range kernel.EachInstructionSet {
		t.Run(name, test)
	}
}

// agree runs a program twice, the second time in an arena full of NaN, against the reference kernels.
func agree(t fataler, p *Program, g graph.Graph, inputs []array.Array, tolerance float64) []array.Array {
	want, err := enginetest.Reference(g, inputs)
	var got []array.Array
	for run := 0; run < 2 && err == nil; run++ {
		got = enginetest.Outputs(g)
		err = p.Run(inputs, got)
		if err == nil {
			err = enginetest.Compare(got, want, tolerance)
		}
		floats := p.workspace.Take()
		p.workspace.Put(floats)
		arena := array.Bytes(*floats)
		copy(arena, bytes.Repeat([]byte{0xFF}, len(arena)))
	}
	if err != nil {
		t.Fatalf("%v\n%v\nkernels: %s", err, g, kernels(p))
	}
	return got
}

func kernels(p *Program) string {
	var names []string
	for _, s := range p.steps {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

func TestRandomGraphsAgreeWithTheReference(t *testing.T) { onEachSet(t, testRandomGraphs) }

func testRandomGraphs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := enginetest.Graph(t)
		plain, err := Compile(g, Options{})
		if err != nil {
			t.Fatal(err)
		}
		agree(t, plain, g, inputs, 1e-4)
		usual := agree(t, compile(t, g, Options{}), g, inputs, 1e-4)
		other := agree(t, compile(t, g, drawOptions(t)), g, inputs, 1e-4)
		if err := enginetest.Compare(other, usual, 0); err != nil {
			t.Fatalf("results depend on the threads, tiles or chains: %v", err)
		}
	})
}

func drawOptions(t *rapid.T) Options {
	choice := device.Choice{Tiling: rapid.IntRange(0, kernel.Tilings-1).Draw(t, "tiling"), Chaining: device.ChainAlways}
	return Options{
		Threads: rapid.IntRange(1, 3).Draw(t, "threads"),
		Choose:  func(string) device.Choice { return choice },
	}
}

func TestChainsAgreeWithTheReference(t *testing.T) { onEachSet(t, testChains) }

func testChains(t *testing.T) {
	chains := 0
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := enginetest.Backbone(t)
		p := compile(t, g, drawOptions(t))
		agree(t, p, g, inputs, 1e-4)
		chains += strings.Count(kernels(p), "chain")
	})
	if chains == 0 {
		t.Error("nothing was chained")
	}
}

func TestSamplingAgreesWithTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 40)
		frame := graph.Input(array.Type{DType: array.Picture})
		placements := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{2, 10}})
		sample := op.Sample{Height: size.Draw(t, "height"), Width: size.Draw(t, "width"), Fill: 114}
		x := graph.Apply(sample, frame, placements)
		if rapid.Bool().Draw(t, "bgr") {
			x = x.Take(1, graph.Ints(2, 1, 0))
		}
		x = x.Sub(graph.Const(array.Of([]float32{1, 2, 3}, 3, 1, 1))).Div(x.Like(255))
		g := graph.Graph{Inputs: []*graph.Node{frame, placements}, Outputs: []*graph.Node{x}}
		p := compile(t, g, Options{})
		if got := kernels(p); got != "sample" && x.Len() > 6 {
			t.Fatalf("got the kernels %s, want one pass", got)
		}
		for range 2 { // the second picture must not use the first one's taps
			places := rapid.SliceOfN(rapid.Float32Range(-5, 200), 20, 20).Draw(t, "placements")
			clear(places[8:10]) // the first is upright
			if rapid.Bool().Draw(t, "both upright") {
				clear(places[18:])
			}
			if rapid.Bool().Draw(t, "whole") {
				copy(places[4:], []float32{0, 0, float32(x.Size(3)), float32(x.Size(2))})
			}
			shown, tolerance := drawPicture(t), 2e-4
			if rapid.Bool().Draw(t, "hdr") {
				shown.ToneMap = picture.ToneMap{Transfer: picture.PQ, Gamut: [3][3]float32{{1}, {1: 1}, {2: 1}}}
				tolerance = 2e-3 // the curve is steep
			}
			agree(t, p, g, []array.Array{{Type: frame.Type, Picture: shown}, array.Of(places, 2, 10)}, tolerance)
		}
	})
}

func drawPicture(t *rapid.T) *picture.Picture {
	p := &picture.Picture{
		Layout: &picture.Layouts[rapid.IntRange(0, len(picture.Layouts)-1).Draw(t, "layout")],
		Width:  rapid.IntRange(1, 200).Draw(t, "width"), Height: rapid.IntRange(1, 30).Draw(t, "height"),
		ToRGB: picture.BT709.ToRGB(false), Turn: rapid.Make[picture.Turn]().Draw(t, "turn"),
		Field: picture.Field(rapid.IntRange(0, 2).Draw(t, "field")),
	}
	random := rand.NewChaCha8([32]byte{byte(p.Width)})
	for i, plane := range p.Layout.Planes {
		rowBytes, rows := plane.Size(p.Width, p.Height)
		stride := rowBytes + rapid.IntRange(0, 9).Draw(t, "padding")
		p.Planes[i] = picture.Plane{Data: make([]byte, stride*(rows-1)+rowBytes), Stride: stride}
		_, _ = random.Read(p.Planes[i].Data)
	}
	return p
}

// shuffleNet returns some blocks that split, convolve, join and shuffle, and an input for them.
func shuffleNet() (graph.Graph, []array.Array) {
	random := rand.New(rand.NewPCG(1, 2))
	conv := func(x *graph.Node, size, groups int) *graph.Node {
		weights := graph.Const(enginetest.Values(random, 0.2, 16, size, size, x.Size(1)/groups))
		border := graph.Border{Before: [2]int{size / 2, size / 2}, After: [2]int{size / 2, size / 2}}
		return x.ChannelsLast().
			Conv(weights, nil, op.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}, border, groups).
			ChannelsFirst().
			ReLU()
	}
	input := enginetest.Values(random, 1, 1, 3, 20, 30)
	in := graph.Input(input.Type)
	kept, changed := conv(in, 1, 1), conv(in, 1, 1).Mul(in.Like(2))
	for range 2 {
		x := graph.Concat(1, kept, changed).Reshape(1, 2, 16, 20, 30).Transpose(0, 2, 1, 3, 4).Reshape(1, 32, 20, 30)
		kept, changed = x.Slice(1, 0, 16, 1), conv(conv(conv(x.Slice(1, 16, 16, 1), 1, 1), 3, 16), 1, 1)
	}
	out := conv(graph.Concat(1, kept, changed), 1, 1).Add(changed).ChannelsLast()
	return graph.Graph{Inputs: []*graph.Node{in}, Outputs: []*graph.Node{out}}, []array.Array{input}
}

func TestShufflesJoinsAndEpiloguesRunNoKernel(t *testing.T) {
	g, inputs := shuffleNet()
	p := compile(t, g, Options{})
	agree(t, p, g, inputs, 1e-4)
	for _, s := range p.steps {
		if slices.Contains([]string{"shuffle", "copy", "transpose", "relu", "add", "take"}, s.Name) {
			t.Fatalf("there is a %s among: %s", s.Name, kernels(p))
		}
	}
}

func TestConcurrentRunsShareAProgram(t *testing.T) {
	g, inputs := shuffleNet()
	p := compile(t, g, Options{Threads: 2})
	want := agree(t, p, g, inputs, 1e-4)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 10 {
				got := enginetest.Outputs(g)
				if err := p.Run(inputs, got); err != nil || enginetest.Compare(got, want, 0) != nil {
					t.Errorf("got other results, or %v", err)
				}
			}
		})
	}
	runs.Wait()
}

func TestASteadyRunAllocatesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := enginetest.Graph(t)
		p, outputs := compile(t, g, Options{Choose: drawOptions(t).Choose}), enginetest.Outputs(g)
		if allocations := testing.AllocsPerRun(3, func() { _ = p.Run(inputs, outputs) }); allocations > 0 {
			t.Fatalf("%v allocations in %s", allocations, kernels(p))
		}
	})
}

func TestRunRefusesWhatDoesNotFit(t *testing.T) {
	x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{2, 2}})
	indexes := graph.Input(array.Type{DType: array.Int32, Shape: array.Shape{1}})
	g := graph.Graph{Inputs: []*graph.Node{x, indexes}, Outputs: []*graph.Node{x.Take(0, indexes)}}
	p, square := compile(t, g, Options{}), array.New(x.Type)
	for want, inputs := range map[string][]array.Array{
		"has 2 inputs, not 1":          {square},
		"input 1 must be int32[1]":     {square, square},
		"float32[2,2] in 4 bytes":      {{Type: x.Type, Data: square.Data[:4]}, array.Of([]int32{0}, 1)},
		"index 2 is out of range for ": {square, array.Of([]int32{2}, 1)},
	} {
		if err := p.Run(inputs, enginetest.Outputs(g)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWinogradAgreesWithTheReference(t *testing.T) { onEachSet(t, testWinograd) }

func testWinograd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][4]int{{1, 10, 10, 24}, {2, 9, 11, 25}, {1, 2, 49, 31}, {1, 33, 3, 24}, {1, 17, 14, 24}} {
		input := enginetest.Values(random, 1, size[:]...)
		x, weights := graph.Input(input.Type), graph.Const(enginetest.Values(random, 0.1, 27, 3, 3, size[3]))
		border := graph.Border{Before: [2]int{1, 1}, After: [2]int{1, 1}}
		bias := graph.Const(enginetest.Values(random, 1, 27))
		y := x.Conv(weights, bias, op.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}, border, 1).ReLU()
		g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{graph.Concat(3, x, y)}}
		p := compile(t, g, Options{Threads: size[0]})
		agree(t, p, g, []array.Array{input}, 1e-5)
		if !strings.Contains(kernels(p), "winograd") {
			t.Errorf("%v ran as %s", size, kernels(p))
		}
	}
}

func TestFloat64AgreesWithTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		single, inputs := enginetest.Graph(t)
		g := single.Map(func(_, n *graph.Node) *graph.Node {
			if _, casts := n.Op.(op.Cast); n.DType != array.Float32 || n.Op != nil && !casts {
				return n
			}
			return n.Cast(array.Float64)
		})
		if g.Verify() == nil {
			agree(t, compile(t, g, Options{}), g, inputs, 1e-6)
		}
	})
}

func TestRowsThatManyPixelsShareAgreeWithTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		batch, channels := rapid.IntRange(1, 3).Draw(t, "batch"), rapid.IntRange(8, 40).Draw(t, "channels")
		inputs := []array.Array{
			enginetest.Values(random, 1, batch, rapid.IntRange(20, 45).Draw(t, "height"), 27, channels),
			enginetest.Values(random, 1, batch, 1, 1, channels),
		}
		x, gates := graph.Input(inputs[0].Type), graph.Input(inputs[1].Type)
		y := x.Mul(gates).Add(graph.Const(enginetest.Values(random, 1, channels))).ReLU()
		padded := y.Pad([]int{0, 1, 1, 0}, []int{0, 1, 1, 0}, y.Like(0))
		g := graph.Graph{Inputs: []*graph.Node{x, gates}, Outputs: []*graph.Node{padded, x.Sub(gates)}}
		agree(t, compile(t, g, drawOptions(t)), g, inputs, 1e-6)
	})
}
