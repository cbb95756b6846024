package onnx_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

type (
	f      = []float32
	arrays = []array.Array
	with   = onnxtest.Attributes
)

// of returns an array of a shape, or else a list.
func of[T array.Element](values []T, shape ...int) array.Array {
	if shape == nil {
		shape = []int{len(values)}
	}
	return array.Of(values, shape...)
}

func ints(values ...int64) array.Array { return of(values) }

// count returns 1, 2, 3 and so on.
func count(shape ...int) array.Array {
	a := array.New(array.Type{DType: array.Float32, Shape: shape})
	for i := range a.Len() {
		a.SetInt(i, int64(i+1))
	}
	return a
}

// An example is one node, whose inputs but the first are constants. A zero array is an omitted input.
type example struct {
	operator   string
	opset      int
	attributes with
	in, want   arrays
}

func (e example) file() []byte {
	m := onnxtest.New(e.opset)
	inputs, outputs := make([]string, len(e.in)), make([]string, len(e.want))
	for i, a := range e.in {
		switch name := string(rune('a' + i)); {
		case a.DType == array.Invalid:
		case i == 0:
			m, inputs[i] = m.Input(name, a.DType, a.Shape...), name
		default:
			m, inputs[i] = m.Initializer(name, a), name
		}
	}
	for i := range outputs {
		outputs[i] = string(rune('x' + i))
		m.Output(outputs[i], array.Invalid)
	}
	return m.Node(e.operator, strings.Join(inputs, ","), strings.Join(outputs, ","), e.attributes).Bytes()
}

// examples hold what the conformance cases do not: other opsets, and rare attributes.
var examples = []example{
	{"BitwiseAnd", 18, nil, arrays{ints(6), ints(3)}, arrays{ints(2)}},
	{"BitwiseOr", 18, nil, arrays{ints(6), ints(3)}, arrays{ints(7)}},
	{"BitwiseXor", 18, nil, arrays{ints(6), ints(3)}, arrays{ints(5)}},
	{"BitwiseNot", 18, nil, arrays{of([]uint64{math.MaxUint64 - 1})}, arrays{of([]uint64{1})}},
	{"Clip", 9, with{"min": 0.0, "max": 6.0}, arrays{of(f{-1, 3, 7})}, arrays{of(f{0, 3, 6})}},
	{"Gelu", 20, nil, arrays{of(f{-2})}, arrays{of(f{-0.04550026})}},
	{"Gelu", 20, with{"approximate": "tanh"}, arrays{of(f{-2})}, arrays{of(f{-0.04540231})}},
	{"Mish", 18, nil, arrays{of(f{1, 200})}, arrays{of(f{0.8650984, 200})}},
	{"Swish", 24, with{"alpha": math.Ln2}, arrays{of(f{1})}, arrays{of(f{2.0 / 3})}},
	{"Softmax", 11, nil, arrays{of(f{1, 1, 1, 1}, 1, 2, 2)}, arrays{of(f{0.25, 0.25, 0.25, 0.25}, 1, 2, 2)}},
	{"Constant", 13, with{"value_floats": []float64{1, 2}}, nil, arrays{count(2)}},
	{"Constant", 13, with{"value_int": 3}, nil, arrays{array.Of([]int64{3})}},
	{"Gemm", 13, with{"transB": 1, "alpha": 2.0}, arrays{count(1, 2), count(1, 2), count(1)}, arrays{of(f{11}, 1, 1)}},
	{"ReduceMean", 18, with{"keepdims": 0}, arrays{count(2, 2), ints(-1)}, arrays{of(f{1.5, 3.5})}},
	{"ReduceSumSquare", 18, with{"noop_with_empty_axes": 1}, arrays{count(2)}, arrays{of(f{1, 4})}},
	{"Split", 18, with{"num_outputs": 2}, arrays{count(3)}, arrays{count(2), of(f{3})}},
	{"Slice", 9, with{"starts": []int{1}, "ends": []int{math.MaxInt64}}, arrays{count(3)}, arrays{of(f{2, 3})}},
	{"Slice", 13, nil, arrays{count(3), ints(-1), ints(math.MinInt64), ints(0), ints(-2)}, arrays{of(f{3, 1})}},
	{"Unsqueeze", 13, nil, arrays{count(2), ints(-1, 0)}, arrays{count(1, 2, 1)}},
	{"Reshape", 13, nil, arrays{count(2, 2, 2), ints(0, -1)}, arrays{count(2, 4)}},
	{"Expand", 13, nil, arrays{count(2, 1), ints(1, 1, 2)}, arrays{of(f{1, 1, 2, 2}, 1, 2, 2)}},
	{"Tile", 13, nil, arrays{count(2), ints(2)}, arrays{of(f{1, 2, 1, 2})}},
	{
		"Pad",
		19,
		with{"mode": "wrap"},
		arrays{count(1, 3), ints(1, 2), {}, ints(-1)},
		arrays{of(f{3, 1, 2, 3, 1, 2}, 1, 6)},
	},
	{"Pad", 13, nil, arrays{count(3), ints(-1, 1), of(f{9})}, arrays{of(f{2, 3, 9})}},
	{"GatherND", 13, with{"batch_dims": 1}, arrays{count(2, 2), of([]int64{-1, 0}, 2, 1)}, arrays{of(f{2, 3})}},
	{"ScatterND", 13, nil, arrays{count(3), of([]int64{1}, 1, 1), of(f{9})}, arrays{of(f{1, 9, 3})}},
	{"LpNormalization", 22, nil, arrays{of(f{3, 4, 0, 0}, 2, 2)}, arrays{of(f{0.6, 0.8, 0, 0}, 2, 2)}},
	{"RMSNormalization", 23, nil, arrays{of(f{1, 7}), of(f{1, 2})}, arrays{of(f{0.2, 2.8})}},
	{
		"GroupNormalization",
		18,
		with{"num_groups": 2},
		arrays{count(1, 4), of(f{1, 2}), of(f{0, 5})},
		arrays{of(f{-1, 1, 3, 7}, 1, 4)},
	},
	{
		"GroupNormalization",
		21,
		with{"num_groups": 2, "epsilon": 0.0},
		arrays{count(1, 4), count(4), count(4)},
		arrays{of(f{0, 4, 0, 8}, 1, 4)},
	},
	{
		"LRN",
		13,
		with{"size": 2, "alpha": 2.0, "beta": 1.0},
		arrays{count(1, 2, 1, 1)},
		arrays{of(f{1.0 / 6, 0.4}, 1, 2, 1, 1)},
	},
	{"DepthToSpace", 13, with{"blocksize": 2, "mode": "CRD"}, arrays{count(1, 8, 1, 1)}, arrays{count(1, 2, 2, 2)}},
	{
		"Conv",
		13,
		with{"auto_pad": "SAME_LOWER", "dilations": []int{3}},
		arrays{count(1, 1, 4), count(1, 1, 2)},
		arrays{of(f{4, 6, 9, 2}, 1, 1, 4)},
	},
	{
		"ConvTranspose",
		13,
		with{"group": 2, "strides": []int{2}},
		arrays{count(1, 2, 1), count(2, 1, 2), of(f{0, 10})},
		arrays{of(f{1, 2, 16, 18}, 1, 2, 2)},
	},
	{
		"MaxPool",
		22,
		with{"kernel_shape": []int{1}, "strides": []int{2}, "ceil_mode": 1},
		arrays{count(1, 1, 2)},
		arrays{count(1, 1, 1)},
	},
	{
		"AveragePool",
		19,
		with{
			"kernel_shape":      []int{3},
			"strides":           []int{2},
			"pads":              []int{1, 1},
			"ceil_mode":         1,
			"count_include_pad": 1,
		},
		arrays{count(1, 1, 4)},
		arrays{of(f{1, 3, 2}, 1, 1, 3)},
	},
	{"Upsample", 7, with{"mode": "linear", "scales": []float64{2}}, arrays{count(2)}, arrays{of(f{1, 1.5, 2, 2})}},
	{"Resize", 10, nil, arrays{count(4), of(f{0.7})}, arrays{of(f{1, 3})}},
	{
		"Resize",
		13,
		with{"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"},
		arrays{count(10), {}, of(f{0.6})},
		arrays{of(f{1, 2, 4, 6, 7, 9})},
	},
	{
		"Resize",
		18,
		with{"mode": "linear", "antialias": 1},
		arrays{count(4), {}, {}, ints(2)},
		arrays{of(f{1.625, 3.375})},
	},
	{
		"Resize",
		18,
		with{"axes": []int{1, 0}, "keep_aspect_ratio_policy": "not_larger"},
		arrays{count(1, 2), {}, {}, ints(4, 9)},
		arrays{of(f{1, 1, 2, 2, 1, 1, 2, 2}, 2, 4)},
	},
	{"ReduceMax", 20, nil, arrays{count(0)}, arrays{of(f{float32(math.Inf(-1))})}},
	{"ReduceMin", 20, nil, arrays{of([]int8{})}, arrays{of([]int8{127})}},
	{"CumProd", 26, with{"exclusive": 1}, arrays{count(4), ints(0)}, arrays{of(f{1, 1, 2, 6})}},
	{"CenterCropPad", 18, nil, arrays{count(4, 1), ints(1, 4)}, arrays{of(f{0, 2, 0, 0}, 1, 4)}},
	{
		"ScatterElements",
		18,
		with{"reduction": "max"},
		arrays{count(2), ints(0, 0, -1), of(f{5, 4, 0})},
		arrays{of(f{5, 2})},
	},
	{
		"TensorScatter",
		24,
		with{"mode": "circular"},
		arrays{count(1, 3, 1), of(f{8, 9}, 1, 2, 1), ints(2)},
		arrays{of(f{9, 2, 8}, 1, 3, 1)},
	},
	{"TopK", 9, with{"k": 2}, arrays{of(f{1, 3, 3})}, arrays{of(f{3, 3}), ints(1, 2)}},
	{"NonZero", 13, nil, arrays{of(f{0, 0})}, arrays{of([]int64{}, 1, 0)}},
	{"Det", 22, nil, arrays{of(f{0, 1, 2, 0, 0, 1, 0, 2}, 2, 2, 2)}, arrays{of(f{-2, 0})}},
	{"DFT", 20, with{"inverse": 1, "onesided": 1}, arrays{of(f{3, 0, -1, 0}, 1, 2, 2)}, arrays{count(1, 2, 1)}},
	{"STFT", 17, nil, arrays{count(1, 3), ints(1), of(f{1, 2})}, arrays{of(f{5, 0, -3, 0, 8, 0, -4, 0}, 1, 2, 2, 2)}},
	{
		"Conv",
		22,
		with{"pads": []int{1, 0, 0, 0, 0, 0}},
		arrays{count(1, 1, 2, 1, 1), count(1, 1, 2, 1, 1)},
		arrays{of(f{2, 5}, 1, 1, 2, 1, 1)},
	},
	{
		"ConvTranspose",
		22,
		nil,
		arrays{count(1, 1, 2, 1, 1), count(1, 1, 2, 1, 1), count(1)},
		arrays{of(f{2, 5, 5}, 1, 1, 3, 1, 1)},
	},
	{
		"AveragePool",
		22,
		with{"kernel_shape": []int{2, 1, 2}, "pads": []int{0, 0, 0, 1, 0, 0}, "count_include_pad": 1},
		arrays{count(1, 1, 2, 1, 2)},
		arrays{of(f{2.5, 1.75}, 1, 1, 2, 1, 1)},
	},
	{
		"MaxUnpool",
		22,
		with{"kernel_shape": []int{2}},
		arrays{count(1, 1, 1), of([]int64{1}, 1, 1, 1), ints(1, 1, 2)},
		arrays{of(f{0, 1}, 1, 1, 2)},
	},
	{"Einsum", 12, with{"equation": "...j,...j"}, arrays{count(2, 2), count(1, 2)}, arrays{of(f{5, 11})}},
	{
		"Unique",
		11,
		with{"sorted": 0, "axis": 1},
		arrays{of(f{2, 1, 2}, 1, 3)},
		arrays{of(f{2, 1}, 1, 2), ints(0, 1), ints(0, 1, 0), ints(2, 1)},
	},
	{
		"NonMaxSuppression",
		11,
		nil,
		arrays{count(1, 1, 4), count(1, 2, 1), ints(9), of(f{0.5}), count(1)},
		arrays{of([]int64{0, 1, 0}, 1, 3)},
	},
	{
		"MelWeightMatrix",
		17,
		nil,
		arrays{ints(1), ints(7), ints(5600), of(f{0}), of(f{6000})},
		arrays{of(f{0, 1, 0.5, 0}, 4, 1)},
	},
	{
		"LpPool",
		18,
		with{"kernel_shape": []int{2}, "pads": []int{1, 0}},
		arrays{of(f{-3, 4}, 1, 1, 2)},
		arrays{of(f{3, 5}, 1, 1, 2)},
	},
	{"GlobalLpPool", 22, with{"p": 1}, arrays{of(f{-3, 4}, 1, 1, 2)}, arrays{of(f{7}, 1, 1, 1)}},
	{
		"MaxPool",
		12,
		with{"kernel_shape": []int{2}, "pads": []int{1, 0}},
		arrays{
			of([]uint8{0, 0, 1, 2}, 1, 2, 2),
		},
		arrays{of([]uint8{0, 0, 1, 2}, 1, 2, 2), of([]int64{0, 0, 2, 3}, 1, 2, 2)},
	},
	{"Col2Im", 18, with{"pads": []int{1, 0}}, arrays{count(1, 2, 2), ints(2), ints(2)}, arrays{of(f{5, 4}, 1, 1, 2)}},
	{"AffineGrid", 20, nil, arrays{count(1, 2, 3), ints(1, 1, 1, 2)}, arrays{of(f{2.5, 4, 3.5, 8}, 1, 1, 2, 2)}},
	{
		"GridSample",
		20,
		nil,
		arrays{count(1, 1, 2, 2, 2), of(f{0, 0, 0, 1, -0.5, 0.5}, 1, 1, 1, 2, 3)},
		arrays{of(f{4.5, 3}, 1, 1, 1, 1, 2)},
	},
	{
		"RoiAlign",
		16,
		nil,
		arrays{count(1, 1, 1, 3), of(f{0, 0, 3, 1, 2, 0, 3, 1}, 2, 4), ints(0, 0)},
		arrays{of(f{2, 3}, 2, 1, 1, 1)},
	},
	{
		"DeformConv",
		19,
		nil,
		arrays{count(1, 1, 1, 2), count(1, 1, 1, 2), of(f{0, 0.5, 0.5, 0}, 1, 4, 1, 1)},
		arrays{of(f{3.5}, 1, 1, 1, 1)},
	},
	{
		"Attention", 23, with{"is_causal": 1, "q_num_heads": 2, "kv_num_heads": 1, "scale": math.Ln2},
		arrays{of(f{1, 1, 0, 1}, 1, 2, 2), count(1, 2, 1), of(f{0, 6}, 1, 2, 1)}, arrays{of(f{0, 0, 3, 4}, 1, 2, 2)},
	},
	{
		"RotaryEmbedding",
		23,
		with{"interleaved": 1},
		arrays{count(1, 1, 1, 4), of(f{0, 1}, 1, 1, 2), of(f{1, 0}, 1, 1, 2)},
		arrays{of(f{-2, 1, 3, 4}, 1, 1, 1, 4)},
	},
	{
		"RNN",
		14,
		with{
			"direction":        "bidirectional",
			"activations":      []string{"Relu", "Affine"},
			"activation_alpha": []float64{2},
			"clip":             5.0,
		},
		arrays{count(3, 1, 1), of(f{1, 1}, 2, 1, 1), of(f{1, 2}, 2, 1, 1), {}, of([]int32{2})},
		arrays{of(f{1, 10, 3, 4, 0, 0}, 3, 2, 1, 1), of(f{3, 10}, 2, 1, 1)},
	},
	{
		"GRU",
		14,
		with{"linear_before_reset": 1, "activations": []string{"Sigmoid", "Relu"}},
		arrays{
			count(1, 1, 1),
			of(f{0, 0, 1}, 1, 3, 1),
			of(f{0, 0, 1}, 1, 3, 1),
			of(f{0, 0, 0, 0, 0, 4}, 1, 6),
			{},
			of(f{2}, 1, 1, 1),
		},
		arrays{of(f{3}, 1, 1, 1, 1)},
	},
	{
		"LSTM",
		14,
		with{"input_forget": 1, "activations": []string{"Relu", "Relu", "Relu"}},
		arrays{
			count(1, 1, 1),
			of(f{0.25, 2, 9, 4}, 1, 4, 1),
			of(f{0, 0, 0, 0}, 1, 4, 1),
			{},
			{},
			{},
			of(f{8}, 1, 1, 1),
		},
		arrays{of(f{14}, 1, 1, 1, 1), of(f{14}, 1, 1, 1), of(f{7}, 1, 1, 1)},
	},
	{"SimplifiedLayerNormalization", 17, nil, arrays{of(f{1, 7}), count(2)}, arrays{of(f{0.2, 2.8})}},
	{"com.microsoft.Gelu", 17, nil, arrays{of(f{-2})}, arrays{of(f{-0.04550026})}},
	{"com.microsoft.BiasGelu", 17, nil, arrays{of(f{-3}), count(1)}, arrays{of(f{-0.04550026})}},
	{"com.microsoft.FastGelu", 17, nil, arrays{of(f{-3}), count(1)}, arrays{of(f{-0.04540231})}},
	{"com.microsoft.QuickGelu", 17, nil, arrays{count(1)}, arrays{of(f{0.8457958})}},
	{
		"com.microsoft.SkipLayerNormalization",
		17,
		nil,
		arrays{count(2), count(2), count(2), count(2), of(f{9, 0})},
		arrays{of(f{2, 0})},
	},
	{
		"com.microsoft.SkipSimplifiedLayerNormalization",
		17,
		nil,
		arrays{count(2), of(f{0, 5}), count(2)},
		arrays{of(f{0.2, 2.8})},
	},
	{
		"com.microsoft.FusedMatMul",
		17,
		with{"transA": 1, "alpha": 2.0},
		arrays{count(2, 1), count(2, 1)},
		arrays{of(f{10}, 1, 1)},
	},
	{
		"com.microsoft.FusedGemm",
		17,
		with{"activation": "Relu"},
		arrays{of(f{-1, 1}, 2, 1), count(1, 1)},
		arrays{of(f{0, 1}, 2, 1)},
	},
	{
		"com.microsoft.FusedConv", 17, with{"activation": "Clip", "activation_params": []float64{3, 5}},
		arrays{count(1, 1, 3), count(1, 1, 1), {}, count(1, 1, 3)}, arrays{of(f{3, 4, 5}, 1, 1, 3)},
	},
}

func TestOperators(t *testing.T) {
	for _, e := range examples {
		t.Run(e.operator, func(t *testing.T) {
			var args []*graph.Node
			if len(e.in) > 0 {
				args = append(args, graph.Const(e.in[0]))
			}
			got, err := run(read(t, e.file()), args...)
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range e.want {
				if err := compare(got[i], graph.Const(want)); err != nil {
					t.Errorf("output %d: %v", i, err)
				}
			}
		})
	}
}

func TestEveryOperatorIsTested(t *testing.T) {
	untested := onnx.Operators()
	for _, folder := range append(conformanceCases(t, "node"), conformanceCases(t, "simple")...) {
		used := read(t, contents(t, filepath.Join(folder, "model.onnx"))).Operators
		untested = slices.DeleteFunc(untested, func(name string) bool { return used[name] > 0 })
	}
	for _, name := range untested {
		if !slices.ContainsFunc(examples, func(e example) bool { return e.operator == name }) {
			t.Errorf("%s has no example", name)
		}
	}
}

// Passes match on these spellings.
func TestSpellings(t *testing.T) {
	x := arrays{count(1, 2, 3, 3)}
	for _, c := range []struct {
		example
		want string
	}{
		{example{"Clip", 13, nil, append(x, of(f{0}), of(f{6})), x}, "max(in0, [0]) min(v0, [6])"},
		{example{"BatchNormalization", 15, with{"epsilon": 0.0}, append(x, of(f{2, 6}), count(2), count(2),
			of(f{1, 4})), x},
			"sub(in0, [1 2]) div(v0, [1 2]) mul(v1, [2 6]) add(v2, [1 2])"},
		{
			example{"Resize", 13, nil, append(x, array.Array{}, of(f{1, 1, 2, 2})), x},
			"take{2}(in0, int64[6]) take{3}(v0, int64[6])",
		},
	} {
		g := graph.Graph{Inputs: []*graph.Node{graph.Input(x[0].Type)}}
		var err error
		g.Outputs, err = read(t, c.file()).Trace(g.Inputs)
		if err != nil {
			t.Fatal(err)
		}
		var steps []string
		for line := range strings.Lines(g.String()) {
			if _, step, found := strings.Cut(strings.TrimSpace(line), " = "); found {
				steps = append(steps, step)
			}
		}
		if got := strings.Join(steps, " "); got != c.want {
			t.Errorf("%s is %s, want %s", c.operator, got, c.want)
		}
	}
}
