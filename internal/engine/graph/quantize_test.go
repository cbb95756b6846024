package graph_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func quantization(scale float64, dtype array.DType, zero int) graph.Quantization {
	return graph.Quantization{Scale: graph.Scalar(array.Float32, scale), Zero: graph.Scalar(dtype, float64(zero))}
}

func TestQuantizeRoundsAsItsFormatSaysAndSaturates(t *testing.T) {
	x := graph.Const(array.Of([]float32{-1000, -5, -1, 0.99999994, 1, 3, 5, 1000}, 8))
	for halvesAway, want := range map[bool][]int{
		false: {-128, -1, 1, 1, 1, 3, 3, 127},
		true:  {-128, -2, 0, 1, 2, 3, 4, 127},
	} {
		q := quantization(2, array.Int8, 1)
		q.HalvesAway = halvesAway
		input := graph.Input(x.Type)
		spelled := graph.Graph{Inputs: []*graph.Node{input}, Outputs: inFloats(input.Quantize(q))}
		for _, n := range []*graph.Node{x.Quantize(q), spelled.Call(x)[0]} {
			if got, err := n.Value(); err != nil || !slices.Equal(got.Ints(), want) {
				t.Errorf("halves away %v: got %v, %v, want %v", halvesAway, got.Ints(), err, want)
			}
		}
	}
}

func inFloats(outputs ...*graph.Node) []*graph.Node {
	return graph.InFloats(outputs, (*graph.Node).IsInput)
}

func saturate(x *graph.Node, q graph.Quantization) *graph.Node {
	return inFloats(x.Quantize(q).Dequantize(q))[0]
}

// In floats, a round trip is a shortcut. On constants it is done in full.
func TestRoundTripStaysWithinHalfAStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scale := rapid.Float64Range(0.01, 1).Draw(t, "scale")
		q := quantization(scale, array.Uint8, rapid.IntRange(0, 255).Draw(t, "zero"))
		trip := func(x *graph.Node) *graph.Node {
			x = x.MatMul(graph.Const(array.Of([]float32{1, 2, -3, 4}, 2, 2))).Quantize(q)
			window := op.Window{Size: [2]int{1, 2}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
			return graph.Concat(0, x, x.Transpose(1, 0)).
				Reshape(1, 1, 8, 1).
				MaxPool(window, graph.Border{After: [2]int{0, 1}}).
				Dequantize(q)
		}
		x := graph.Const(array.Of(rapid.SliceOfN(rapid.Float32Range(-50, 50), 4, 4).Draw(t, "x"), 2, 2))
		input := graph.Input(x.Type)
		g := graph.Graph{Inputs: []*graph.Node{input}, Outputs: inFloats(trip(input))}
		quantizes := func(n *graph.Node) bool { return n.DType != array.Float32 || n.Is(op.Round) }
		if slices.ContainsFunc(g.Nodes(), quantizes) {
			t.Fatalf("it still quantises:\n%v", g)
		}
		off, ok := g.Call(x)[0].Sub(trip(x)).Unary(op.Abs).Reduce(op.Max, 2).Number()
		if !ok || math.IsNaN(off) || off > scale/2+1e-4 {
			t.Fatalf("it is off by %v:\n%v", off, g)
		}
	})
}

func TestWeightsDequantizeAsTracedValuesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom([]array.DType{array.Int8, array.Uint8}).Draw(t, "dtype")
		shape := rapid.SliceOfN(rapid.IntRange(1, 3), 0, 4).Draw(t, "shape")
		random := func(dtype array.DType, shape array.Shape) *graph.Node {
			a := array.New(array.Type{DType: dtype, Shape: shape})
			for i := range a.Len() {
				a.SetInt(i, int64(rapid.Int8().Draw(t, "element")))
			}
			return graph.Const(a)
		}
		broadcasting := func() array.Shape {
			part := slices.Clone(shape[rapid.IntRange(0, len(shape)).Draw(t, "first"):])
			for axis := range part {
				part[axis] = rapid.SampledFrom([]int{1, part[axis]}).Draw(t, "size")
			}
			return part
		}
		weights := random(dtype, shape)
		q := graph.Quantization{Scale: random(array.Float32, broadcasting()), Zero: random(dtype, broadcasting())}
		input := graph.Input(weights.Type)
		order := rapid.Permutation([]int{0, 1, 2, 3}[:len(shape)]).Draw(t, "order")
		flat := rapid.IntRange(0, len(shape)).Draw(t, "flat")
		move := func(x *graph.Node) *graph.Node {
			x = x.Transpose(order...)
			return x.Reshape(append(slices.Clone(x.Shape[:flat]), -1)...)
		}
		traced := graph.Graph{Inputs: []*graph.Node{input}, Outputs: inFloats(move(input.Dequantize(q)))}
		want, _ := traced.Call(weights)[0].Value()
		got, err := move(weights.DequantizeStored(q)).Value()
		if err != nil || !got.Equal(want.Type) ||
			!slices.Equal(array.As[float32](got.Data), array.As[float32](want.Data)) {
			t.Fatalf("got %v, %v, want %v", got, err, want)
		}
	})
}

func TestWeightsStayBytesUntilTheyAreComputedWith(t *testing.T) {
	q := graph.Quantization{Scale: graph.Const(array.Of([]float32{1, 2}, 2, 1)), Zero: graph.Scalar(array.Int8, 0)}
	weights := graph.Const(array.Of([]int8{1, 2, 3, 4, 5, 6}, 2, 3)).DequantizeStored(q)
	if moved := weights.Unsqueeze(1).Transpose(2, 1, 0); !moved.IsWeights() {
		t.Error("moving the weights has made floats of them")
	}
	if sum, _ := weights.Reduce(op.Add, 0, 1).Number(); sum != 36 {
		t.Errorf("they add up to %v", sum)
	}
}

func TestAClampGoesOnlyWhereItCannotMatter(t *testing.T) {
	x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{2, 2}})
	positive, signed := quantization(1, array.Uint8, 0), quantization(1, array.Int8, 0)
	byte8, small := x.Clamp(0, 255), x.Clamp(-100, 100)
	for name, c := range map[string]struct {
		x    *graph.Node
		q    graph.Quantization
		held bool
	}{
		"a sum that may be negative": {x.Add(x), positive, true},
		"a residual sum":             {small.Add(small), signed, true},
		"a sum of positive values":   {byte8.Add(byte8), positive, true},
		"a negative border":          {byte8.Pad([]int{1, 0}, []int{0, 0}, x.Like(-2)), positive, true},
		"a product":                  {x.MatMul(x), signed, true},
		"a ReLU that may be large":   {x.ReLU(), positive, true},
		"a narrower range":           {byte8, signed, true},
		"a join within the range":    {graph.Concat(0, byte8, small.ReLU()), positive, false},
		"a mean within the range":    {small.Mean(0), signed, false},
		"a sigmoid":                  {x.Unary(op.Sigmoid), quantization(1.0/256, array.Uint8, 0), false},
		"a SiLU within the range":    {small.Mul(small.Unary(op.Sigmoid)), quantization(1, array.Uint8, 1), false},
	} {
		if held := saturate(c.x, c.q).Unrounded(graph.Bounds{}) != c.x; held != c.held {
			t.Errorf("%s: held is %v", name, held)
		}
	}
}

func TestUnroundedStaysWithinAStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{1, 4, 4, 1}})
		limit := rapid.Float64Range(-8, 8)
		x, y := input.Clamp(limit.Draw(t, "low"), limit.Draw(t, "high")), input.Flip(1).Clamp(-1, 2)
		window := op.Window{Size: [2]int{2, 2}, Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
		layers := []*graph.Node{
			x.Add(y), x.Sub(y), x.Mul(y), x.Div(y), x.Mul(x.Unary(op.Sigmoid)), x.HardSwish(), x.Unary(op.Tanh),
			x.LeakyReLU(x.Like(0.3)), x.LeakyReLU(x.Like(-2)), x.Mean(1), x.Reduce(op.Add, 1), graph.Concat(0, x, y),
			x.MaxPool(window, graph.Border{After: [2]int{1, 1}}), x.MaxPool(window, graph.Border{After: [2]int{2, 2}}),
		}
		scale := rapid.Float64Range(0.005, 0.1).Draw(t, "scale")
		q := quantization(scale, array.Uint8, rapid.IntRange(0, 255).Draw(t, "zero"))
		saturated := saturate(layers[rapid.IntRange(0, len(layers)-1).Draw(t, "layer")], q)
		off := saturated.Unrounded(graph.Bounds{}).Sub(saturated).Unary(op.Abs).Reshape(-1)
		values := rapid.SliceOfN(rapid.Float32Range(-9, 9), 16, 16).Draw(t, "x")
		g := graph.Graph{Inputs: []*graph.Node{input}, Outputs: []*graph.Node{off.Reduce(op.Max, 0)}}
		if worst, _ := g.Call(graph.Const(array.Of(values, 1, 4, 4, 1)))[0].Number(); worst > 1.001*scale {
			t.Fatalf("it is off by %v:\n%v", worst, g)
		}
	})
}
