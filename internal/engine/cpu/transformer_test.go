package cpu

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
)

func TestAttentionAgreesWithTheReference(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			g, inputs := drawAttention(t)
			p := compile(t, g, drawOptions(t))
			agree(t, p, g, inputs, 1e-5)
			if !strings.Contains(kernels(p), "attention") {
				t.Fatalf("it ran as %s:\n%v", kernels(p), g)
			}
		})
	})
}

func TestAttentionIsNotFusedWhereItWouldPackTheSameAgain(t *testing.T) {
	input := func(shape ...int) *graph.Node { return graph.Input(array.Type{DType: array.Float32, Shape: shape}) }
	constant := graph.Const(enginetest.Values(rand.New(rand.NewPCG(1, 2)), 1, 1, 16, 16))
	for name, pair := range map[string][2]*graph.Node{
		"constant keys": {input(1, 32, 16), constant},
		"shared keys":   {input(8, 32, 16), input(1, 16, 16)},
		"one query":     {input(8, 1, 16), input(8, 16, 16)},
	} {
		queries, keys := pair[0], pair[1]
		out := queries.MatMul(keys).Softmax(2).MatMul(keys)
		g := graph.Graph{Inputs: []*graph.Node{queries, keys}, Outputs: []*graph.Node{out}}
		if keys.IsConst() {
			g.Inputs = g.Inputs[:1]
		}
		if got := kernels(compile(t, g, Options{})); strings.Contains(got, "attention") {
			t.Errorf("%s: got the kernels %s", name, got)
		}
	}
}

func drawAttention(t *rapid.T) (g graph.Graph, inputs []array.Array) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	oneOf := func(name string, values ...int) int { return rapid.SampledFrom(values).Draw(t, name) }
	input := func(shape ...int) *graph.Node {
		inputs = append(inputs, enginetest.Values(random, 2, shape...))
		g.Inputs = append(g.Inputs, graph.Input(inputs[len(inputs)-1].Type))
		return g.Inputs[len(g.Inputs)-1]
	}
	heads, queries, keys := oneOf("heads", 1, 3), oneOf("queries", 24, 26, 53), oneOf("keys", 2, 9, 33, 300)
	depth := oneOf("depth", 1, 8, 17)

	transposedKeys := input(1, keys, heads, depth).Transpose(0, 2, 3, 1)
	scores := input(1, queries, heads, depth).Transpose(0, 2, 1, 3).MatMul(transposedKeys)
	if rapid.Bool().Draw(t, "scaled") {
		scores = scores.Div(scores.Like(math.Sqrt(float64(depth))))
	}
	if rapid.Bool().Draw(t, "masked") {
		scores = input(1, 1, oneOf("rows of the mask", queries, 1), keys).Add(scores)
		array.As[float32](inputs[len(inputs)-1].Data)[0] = float32(math.Inf(-1))
	}
	out := scores.Softmax(3).MatMul(input(1, heads, keys, oneOf("width", 1, 8, 20)))
	g.Outputs = []*graph.Node{out.Transpose(0, 2, 1, 3).Mul(out.Like(2))}
	return g, inputs
}

func TestTopKAgreesWithTheReference(t *testing.T) {
	negativeZero, infinity := math.Copysign(0, -1), math.Inf(1)
	element := rapid.SampledFrom([]float64{0, negativeZero, 1, -1, 2.5, -1e-40, infinity, -infinity, math.NaN()})
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 20), 2, 2).Draw(t, "shape")
		input := array.New(array.Type{DType: array.Float32, Shape: shape})
		for i := range input.Len() {
			input.SetFloat(i, element.Draw(t, "element"))
		}
		x, axis := graph.Input(input.Type), rapid.IntRange(0, 1).Draw(t, "axis")
		sorted := x.ArgSort(axis, rapid.IntRange(1, x.Size(axis)).Draw(t, "keep"), rapid.Bool().Draw(t, "descending"))
		g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{sorted}}
		agree(t, compile(t, g, Options{}), g, []array.Array{input}, 0)
	})
}

func TestArithmeticOfIndexesAgreesWithTheReference(t *testing.T) {
	for _, dtype := range []array.DType{array.Int32, array.Int64} {
		input := array.New(array.Type{DType: dtype, Shape: array.Shape{2, 3}})
		for i, v := range []int64{0, -7, 3, math.MaxInt32, math.MinInt32, 41} {
			input.SetInt(i, v)
		}
		x := graph.Input(input.Type)
		column := x.Slice(1, 0, 1, 1)
		outputs := []*graph.Node{x.Add(column), column.Sub(x), x.Mul(x), x.Div(column), x.MatMul(x.Transpose(1, 0))}
		g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: outputs}
		agree(t, compile(t, g, Options{}), g, []array.Array{input}, 0)
	}
}
