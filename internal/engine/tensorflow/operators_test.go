package tensorflow

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tensorflow/tftest"
	"github.com/weft/weft/internal/limit"
)

// file writes the example with every input a constant.
func (e example) file() tftest.Graph {
	var g tftest.Graph
	var names []string
	for i, a := range e.in {
		names = append(names, fmt.Sprint("in", i))
		g = g.Const(names[i], a)
	}
	return g.Node("result", e.operator, strings.Join(names, ","), e.attributes)
}

func (e example) cut() (cut graph.Cut) {
	for i := range e.want {
		cut.Outputs = append(cut.Outputs, fmt.Sprint("result:", i))
	}
	return cut
}

// run computes a file's outputs with the reference kernels.
func run(file []byte, cut graph.Cut, inputs ...array.Array) ([]array.Array, error) {
	model, err := Read(file, cut)
	if err != nil {
		return nil, err
	}
	var g graph.Graph
	for _, input := range inputs {
		g.Inputs = append(g.Inputs, graph.Input(input.Type))
	}
	g.Outputs, err = model.Trace(g.Inputs)
	if err != nil {
		return nil, err
	}
	return enginetest.Reference(g, inputs)
}

func expect(t *testing.T, file []byte, cut graph.Cut, inputs, want []array.Array) {
	t.Helper()
	got, err := run(file, cut, inputs...)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(got, want, func(a, b array.Array) bool { return a.Equal(b.Type) }) {
		t.Fatalf("got %v, want %v", got, want)
	}
	if err := enginetest.Compare(got, want, 1e-6); err != nil {
		t.Error(err)
	}
}

func TestOperators(t *testing.T) {
	for _, e := range examples {
		t.Run(e.operator, func(t *testing.T) { expect(t, e.file(), e.cut(), nil, e.want) })
	}
}

func TestEveryOperatorHasAnExample(t *testing.T) {
	tested := map[string]bool{}
	for _, e := range examples {
		tested[e.operator] = true
	}
	if untested := slices.DeleteFunc(Operators(), func(name string) bool { return tested[name] }); len(untested) > 0 {
		t.Errorf("%v have none", untested)
	}
}

func TestBadNodesAreNamed(t *testing.T) {
	strided := attrs{"strides": twos}
	overBatch := attrs{"strides": []int{2, 1, 1, 1}}
	for want, e := range map[string]example{
		"its strides must be 4 positive numbers": {"Conv2D", overBatch, all(grid, filter), nil},
		"its ksize must be 4 positive numbers":   {"MaxPool", strided, all(grid), nil},
		"its explicit_paddings must be 4 pairs": {
			"Conv2D", attrs{"strides": ones, "padding": "EXPLICIT"}, all(grid, filter), nil,
		},
		`its data_format is "NCHW_VECT_C"`: {
			"DepthToSpace", attrs{"data_format": "NCHW_VECT_C", "block_size": 1}, all(grid), nil,
		},
		"a convolution of the sizes [9 9] would not give": {
			"Conv2DBackpropInput", strided, all(ints(9, 9), filter, grid), nil,
		},
		"its input 0 must have 4 axes":               {"AvgPool", nil, all(matrix), nil},
		"its input 1 is missing":                     {"Add", nil, all(matrix), nil},
		"its input 1, float32[1], does not have a":   {"BiasAdd", nil, all(matrix, floats(1)), nil},
		`its attribute "alpha" is of the wrong kind`: {"LeakyRelu", attrs{"alpha": "x"}, all(matrix), nil},
		`its mode is "ROUGH"`: {
			"Dequantize", attrs{"mode": "ROUGH"}, all(unsignedBytes, floats(0), floats(1)), nil,
		},
		"string values are not supported":   {"Cast", attrs{"DstT": tftest.Int(typeField, 7)}, all(matrix), nil},
		"it cannot have 1073741824 outputs": {"Unpack", attrs{"num": 1 << 30}, all(matrix), nil},
	} {
		_, err := run(e.file(), graph.Cut{})
		want = fmt.Sprintf(`"result" (%s): %s`, e.operator, want)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// limitTensors keeps odd sizes from costing much time.
func limitTensors(t testing.TB) {
	most := limit.Tensor.Max
	t.Cleanup(func() { limit.Tensor.Max = most })
	limit.Tensor.Max = 1 << 14
}

func TestOddNodesRunOrAreNamed(t *testing.T) {
	limitTensors(t)
	extremes := []int{math.MinInt64, math.MinInt32, 1 << 16, math.MaxInt32, math.MaxInt64}
	number := rapid.OneOf(rapid.IntRange(-2, 4), rapid.SampledFrom(extremes))
	for _, e := range examples {
		rapid.Check(t, func(t *rapid.T) {
			odd := example{e.operator, maps.Clone(e.attributes), slices.Clone(e.in), e.want}
			for _, name := range slices.Sorted(maps.Keys(e.attributes)) {
				switch value := e.attributes[name].(type) {
				case int:
					odd.attributes[name] = rapid.OneOf(rapid.Just(value), number).Draw(t, name)
				case []int:
					changed := slices.Clone(value)
					changed[rapid.IntRange(0, len(value)-1).Draw(t, "place")] = number.Draw(t, name)
					odd.attributes[name] = changed
				}
			}
			for i, a := range e.in {
				if rapid.IntRange(0, 2).Draw(t, "is kept") > 0 {
					continue
				}
				if rapid.Bool().Draw(t, "is reshaped") {
					a.Shape = rapid.SliceOfN(rapid.IntRange(0, 3), 0, 5).Draw(t, "shape")
				}
				odd.in[i] = array.New(a.Type)
				for j := range a.Len() {
					odd.in[i].SetInt(j, int64(number.Draw(t, "element")))
				}
			}
			if _, err := run(odd.file(), odd.cut()); err != nil && !strings.Contains(err.Error(), "("+e.operator+")") {
				t.Fatal(err)
			}
		})
	}
}
