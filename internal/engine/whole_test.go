package engine_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/engine/op"
)

func TestIndexArithmeticIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := enginetest.Indexing(t)
		want, err := enginetest.Reference(g, inputs)
		if err != nil {
			t.Fatal(err)
		}
		p, err := engine.Compile(g, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := enginetest.Outputs(g)
		if err := p.Run(inputs, got); err != nil {
			t.Fatal(err)
		}
		if err := enginetest.Compare(got, want, 0); err != nil {
			t.Fatalf("%v\n%v", err, g)
		}
	})
}

func checkRoutine(t *testing.T, r *engine.Routine, x array.Array, want []float32) {
	t.Helper()
	outputs, err := r.Run(&engine.Call{}, []array.Array{x})
	if err != nil {
		t.Fatal(err)
	}
	if got := array.As[float32](outputs[0].Data); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWholeNumbersSurviveCompiling(t *testing.T) {
	type node = *graph.Node
	quantization := func(scale float64) graph.Quantization {
		return graph.Quantization{Scale: graph.Scalar(array.Float32, scale), Zero: graph.Scalar(array.Int8, 0)}
	}
	trip := func(x node, scale float64) node {
		return x.Quantize(quantization(scale)).Dequantize(quantization(scale))
	}
	layer := func(x node) node { return x.Reshape(3, 1).MatMul(x.Like(0.5).Reshape(1, 1)) }
	quotient := func(x node) node { return x.Div(x.Like(41)) }
	for name, c := range map[string]struct {
		build func(x node) node
		want  []float32
	}{
		"a floor":   {func(x node) node { return quotient(x).Unary(op.Floor) }, []float32{1, 2, 3}},
		"an output": {quotient, []float32{1, 2, 3}},
		"an index": {func(x node) node {
			return graph.Const(array.Of([]float32{5, 6, 7, 8}, 4)).Take(0, quotient(x).Cast(array.Int64))
		}, []float32{6, 7, 8}},
		"a tie between scores": {func(x node) node {
			return x.Div(graph.Const(array.Of([]float32{41, 2 * 82, 123}, 3))).ArgMax(0).Cast(array.Float32)
		}, []float32{0}},
		"a floor in the next stage": {func(x node) node {
			q := quotient(x)
			if _, err := q.Reduce(op.Max, 0).Known(); err != nil {
				return graph.Fail(err)
			}
			return q.Unary(op.Floor)
		}, []float32{1, 2, 3}},
		"a tie in quantising": {func(x node) node {
			return x.Quantize(quantization(82)).Cast(array.Float32)
		}, []float32{0, 1, 2}},
		"a floor of a quantised layer": {func(x node) node {
			return trip(layer(x), 1).Unary(op.Floor)
		}, []float32{20, 41, 62}},
		"the clamp after a residual sum": {func(x node) node {
			return trip(trip(layer(x), 1).Add(x.Reshape(3, 1).Neg()).Mul(x.Like(2)), 0.5)
		}, []float32{-42, -64, -64}},
	} {
		t.Run(name, func(t *testing.T) {
			trace := func(in []node) ([]node, error) { return []node{c.build(in[0])}, nil }
			checkRoutine(t, engine.NewRoutine(trace, engine.Options{}), array.Of([]float32{41, 82, 123}, 3), c.want)
		})
	}
}

func TestNormalisingOperatorsDivide(t *testing.T) {
	type with = map[string]any
	list := func(v float32) array.Array { return array.Of([]float32{v}, 1) }
	for name, c := range map[string]struct {
		inputs     string
		attributes with
		x, want    []float32
	}{
		"BatchNormalization":    {"x,one,zero,zero,variance", with{"epsilon": 0.0}, []float32{41, 82}, []float32{1, 2}},
		"InstanceNormalization": {"x,one,zero", with{"epsilon": 0.0}, []float32{-41, 41}, []float32{-1, 1}},
		"LayerNormalization":    {"x,one", with{"epsilon": 0.0}, []float32{-41, 41}, []float32{-1, 1}},
		"RMSNormalization":      {"x,one", with{"epsilon": 0.0}, []float32{41, 41}, []float32{1, 1}},
		"AveragePool":           {"x", with{"kernel_shape": []int{41}}, slices.Repeat([]float32{1}, 41), []float32{1}},
	} {
		t.Run(name, func(t *testing.T) {
			file := onnxtest.New(23).Input("x", array.Float32, 1, 1, len(c.x)).
				Initializer("one", list(1)).Initializer("zero", list(0)).Initializer("variance", list(41*41)).
				Node(name, c.inputs, "y", c.attributes).Node("Floor", "y", "z", nil).
				Output("z", array.Float32, 1, 1, len(c.want))
			m, err := engine.Read(file.Bytes(), "")
			if err != nil {
				t.Fatal(err)
			}
			checkRoutine(t, engine.ModelRoutine(m, engine.Options{}), array.Of(c.x, 1, 1, len(c.x)), c.want)
		})
	}
}

func TestFloat64FunctionsGiveWholeNumbers(t *testing.T) {
	number := func(v float64) *graph.Node { return graph.Scalar(array.Float64, v) }
	for n := 2.0; n < 23; n++ {
		if got, _ := number(math.Pow10(int(n))).Unary(op.Log10).Number(); got != n {
			t.Errorf("log10 of 1e%v is %v", n, got)
		}
		if got, _ := number(n*n-1).Binary(op.Hypot, number(2*n)).Number(); got != n*n+1 {
			t.Errorf("the hypotenuse %v is %v", n*n+1, got)
		}
	}
}
