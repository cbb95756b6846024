package onnx_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/npy"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
)

func init() {
	type u = []uint8
	const ms = "com.microsoft."
	half, one, zero, ten := scalar[float32](0.5), scalar[float32](1), scalar[uint8](0), scalar[uint8](10)
	unary := func(x array.Array, scale float32) arrays { return arrays{x, half, ten, scalar(scale), ten} }
	pair := arrays{of(u{12, 18}), half, ten, of(u{3, 100}), one, {}, one, ten}
	square := of(u{10, 14, 18, 30}, 1, 1, 2, 2)
	examples = append(examples, []example{
		{
			"DequantizeLinear",
			21,
			with{"axis": 0, "block_size": 2},
			arrays{of([]int8{1, 2, 3}), of(f{2, 10}), of([]int8{0, 1})},
			arrays{of(f{2, 4, 20})},
		},
		{
			"DequantizeLinear",
			13,
			with{"axis": 0},
			arrays{of([]int32{100_000, -2}), of(f{0.5, 3})},
			arrays{of(f{50_000, -6})},
		},
		{"QuantizeLinear", 21, with{"output_dtype": 3}, arrays{of(f{-100, 1.25}), half}, arrays{of([]int8{-128, 2})}},
		{"QuantizeLinear", 13, nil, arrays{of([]int32{3}), half}, arrays{of(u{6})}},
		{
			"QLinearConv",
			10,
			nil,
			arrays{
				of(u{14}, 1, 1, 1),
				half,
				ten,
				of([]int8{1, 3}, 2, 1, 1),
				of(f{1, 2}),
				of([]int8{0, 0}),
				one,
				zero,
				of([]int32{2, 5}),
			},
			arrays{of(u{3, 17}, 1, 2, 1)},
		},
		{
			"MatMulInteger",
			10,
			nil,
			arrays{of(u{5, 5}, 2, 1), of(u{7, 7}, 1, 2), of(u{1, 2}), of(u{3, 4})},
			arrays{of([]int32{16, 12, 12, 9}, 2, 2)},
		},
		{ms + "QuantizeLinear", 13, nil, arrays{of(f{1000}), half, scalar[uint16](1)}, arrays{of([]uint16{2001})}},
		{ms + "DequantizeLinear", 13, nil, arrays{of(u{12}), half, ten}, arrays{of(f{1})}},
		{ms + "QLinearAdd", 13, nil, pair, arrays{of(u{14, 114})}},
		{ms + "QLinearMul", 13, nil, pair, arrays{of(u{13, 255})}},
		{ms + "QLinearSigmoid", 13, nil, unary(of(u{10, 12}), 0.01), arrays{of(u{60, 83})}},
		{ms + "QLinearLeakyRelu", 13, with{"alpha": 0.5}, unary(of(u{2, 12}), 1), arrays{of(u{8, 11})}},
		{
			ms + "QLinearSoftmax",
			13,
			with{"opset": 12, "axis": 0},
			unary(of(u{12, 12}, 2, 1), 0.01),
			arrays{of(u{60, 60}, 2, 1)},
		},
		{
			ms + "QLinearGlobalAveragePool",
			13,
			with{"channels_last": 1},
			unary(square, 1),
			arrays{of(u{12, 16}, 1, 1, 1, 2)},
		},
		{
			ms + "QLinearAveragePool",
			13,
			with{"kernel_shape": []int{2, 2}},
			unary(square, 1),
			arrays{of(u{14}, 1, 1, 1, 1)},
		},
		{
			ms + "QLinearConcat",
			13,
			with{"axis": 0},
			arrays{one, zero, of(u{14}), half, ten, of(u{7}), one, zero},
			arrays{of(u{2, 7})},
		},
		{
			ms + "QGemm",
			13,
			with{"transB": 1, "alpha": 2.0},
			arrays{of(u{14}, 1, 1), half, ten, of(u{1, 3}, 2, 1), of(f{1, 2}), zero, of([]int32{2, 5})},
			arrays{of(f{6, 34}, 1, 2)},
		},
	}...)
}

func sharedCase(t *testing.T, name string, inputs, outputs int) (got, want []*graph.Node) {
	t.Helper()
	load := func(kind string, count int) (nodes []*graph.Node) {
		for i := range count {
			a, err := npy.Read(
				contents(t, testenv.Shared(t, "expected/tensors/"+name+"/"+kind+"_"+string(rune('0'+i))+".npy")),
			)
			if err != nil {
				t.Fatal(err)
			}
			nodes = append(nodes, graph.Const(a))
		}
		return nodes
	}
	got, err := compiled(read(t, contents(t, testenv.Shared(t, "models/"+name+".onnx"))), load("input", inputs)...)
	if err != nil {
		t.Fatal(err)
	}
	return got, load("output", outputs)
}

func TestSharedModelWithBranches(t *testing.T) {
	got, want := sharedCase(t, "silero_vad", 3, 2)
	for i := range want {
		if err := within(got[i], want[i], 1e-3, 1e-4); err != nil {
			t.Errorf("output %d: %v", i, err)
		}
	}
}

func TestSharedQuantizedModel(t *testing.T) {
	top := func(n *graph.Node) (class int, score float64) {
		a, _ := n.Value()
		scores := array.As[float32](a.Data)
		return slices.Index(scores, slices.Max(scores)), float64(slices.Max(scores))
	}
	got, want := sharedCase(t, "squeezenet_int8_qdq", 1, 1)
	class, score := top(got[0])
	if wantClass, wantScore := top(want[0]); class != wantClass || math.Abs(score-wantScore) > 0.1 {
		t.Errorf("got class %d at %v, want %d at %v", class, score, wantClass, wantScore)
	}
}

func TestIntegerProductsAreExactAtTheirExtremes(t *testing.T) {
	const depth, columns = 1001, 3
	x := of(slices.Repeat([]uint8{255}, depth), 1, depth)
	weights := of(slices.Repeat([]int8{127, -127, -128}, depth), depth, columns)
	filters, _ := graph.Const(weights).Transpose(1, 0).Reshape(columns, depth, 1).Value()
	want := []int{depth * 255 * 127, -depth * 255 * 127, -depth * 255 * 128} // two are odd, and past 2^24

	matrix := func() *onnxtest.Model { return onnxtest.New(13).Input("x", array.Uint8, 1, depth) }
	for name, c := range map[string]struct {
		model    *onnxtest.Model
		operator string
		inputs   arrays
	}{
		"constant weights": {matrix().Initializer("w", weights), "MatMulInteger", arrays{x}},
		"changing weights": {matrix().Input("w", array.Int8, depth, columns), "MatMulInteger", arrays{x, weights}},
		"a convolution": {
			onnxtest.New(13).Input("x", array.Uint8, 1, depth, 1).Initializer("w", filters),
			"ConvInteger", arrays{of(x.Data, 1, depth, 1)},
		},
	} {
		var args []*graph.Node
		for _, input := range c.inputs {
			args = append(args, graph.Const(input))
		}
		file := c.model.Node(c.operator, "x,w", "y", nil).Output("y", array.Invalid).Bytes()
		got, err := compiled(read(t, file), args...)
		if err != nil {
			t.Fatal(err)
		}
		if sums, _ := got[0].Value(); !slices.Equal(sums.Ints(), want) {
			t.Errorf("%s: got %v, want %v", name, sums.Ints(), want)
		}
	}
}
