package infer_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
)

type tensors = []tensor.Tensor

func unary(f func(tensor.Tensor) tensor.Tensor) infer.Func {
	return func(x ...tensor.Tensor) (tensors, error) { return tensors{f(x[0])}, nil }
}

func cube(x tensor.Tensor) tensor.Tensor { return tensor.Multiply(x, tensor.Multiply(x, x)) }

// derivatives returns the first so many of f at x.
func derivatives(t *testing.T, f infer.Func, x float64, count int) (values []float64) {
	t.Helper()
	for range count {
		f = infer.Grad(f)
		y, err := f(tensor.FromSlice([]float64{x}))
		if err != nil {
			t.Fatal(err)
		}
		value, _ := tensor.ToSlice[float64](y[0])
		values = append(values, value...)
	}
	return values
}

func TestACompiledFunctionHasGradientsOfEveryOrder(t *testing.T) {
	traces := 0
	compiled := infer.Compile(unary(func(x tensor.Tensor) tensor.Tensor { traces++; return cube(x) })).Run
	byPow := infer.Compile(unary(func(x tensor.Tensor) tensor.Tensor { return tensor.Pow(x, 3) })).Run
	for name, f := range map[string]infer.Func{"eager": unary(cube), "compiled": compiled, "by pow": byPow} {
		if got := fmt.Sprint(derivatives(t, f, 1, 5)); got != "[3 6 6 0 0]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
	if traces != 1 {
		t.Errorf("it was traced %d times", traces)
	}
	if got := fmt.Sprint(derivatives(t, infer.Compile(infer.Grad(compiled)).Run, 1, 3)); got != "[6 6 0]" {
		t.Errorf("a compiled gradient gave %s", got)
	}
}

func TestEagerCodeBetweenProgramsIsDifferentiatedToo(t *testing.T) {
	chain := func(wrap func(infer.Func) infer.Func) infer.Func {
		first := wrap(func(x ...tensor.Tensor) (tensors, error) {
			return tensors{
				tensor.Tanh(cube(x[0])),
				tensor.Round(x[0]),
				tensor.Argmax(x[0]),
				tensor.Exp(x[0]),
				x[0],
			}, nil
		})
		second := wrap(
			func(x ...tensor.Tensor) (tensors, error) { return tensors{tensor.Divide(cube(x[0]), x[1])}, nil },
		)
		return func(x ...tensor.Tensor) (tensors, error) {
			y, err := first(x...)
			if err != nil {
				return nil, err
			}
			return second(tensor.Add(tensor.Multiply(y[0], y[4]), 1), tensor.Add(y[3], x[0]))
		}
	}
	want := derivatives(t, chain(func(f infer.Func) infer.Func { return f }), 0.7, 4)
	for i, got := range derivatives(t, chain(func(f infer.Func) infer.Func { return infer.Compile(f).Run }), 0.7, 4) {
		if math.Abs(got-want[i]) > 1e-9*math.Abs(want[i]) || got == 0 {
			t.Errorf("derivative %d is %v, want %v", i+1, got, want[i])
		}
	}
}

func TestAnInnerGradientLeavesAnOuterVariableAlone(t *testing.T) {
	f := unary(func(x tensor.Tensor) tensor.Tensor {
		product := func(y tensor.Tensor) tensor.Tensor { return tensor.Multiply(tensor.Multiply(x, x), y) }
		inner, _ := infer.Grad(unary(product))(x)
		return tensor.Multiply(inner[0], tensor.StopGradient(x))
	})
	for _, f := range []infer.Func{f, infer.Compile(f).Run} {
		if got := derivatives(t, f, 3, 1)[0]; got != 18 {
			t.Errorf("got %v, want 18", got)
		}
	}
}

func TestWhatHasNoGradientSaysSo(t *testing.T) {
	asFloat := func(x tensor.Tensor) tensor.Tensor { return tensor.Astype(x, tensor.Float64) }
	x := tensor.FromSlice([]float64{1.5})
	type T = tensor.Tensor
	for want, f := range map[string]func(T) T{
		"round, which gives float64[1], has no gradient": func(x T) T { return tensor.Add(tensor.Round(x), x) },
		"has no gradient; put it behind StopGradient":    func(x T) T { return asFloat(tensor.Argmax(x)) },
		"it is only compared":                            func(x T) T { return asFloat(tensor.Astype(x, tensor.Bool)) },
		"first output must be floating-point":            func(x T) T { return tensor.Argmax(x) },
	} {
		for way, g := range []infer.Func{
			infer.Grad(unary(f)),
			infer.Grad(infer.Compile(unary(f)).Run),
			infer.Compile(infer.Grad(unary(f))).Run,
		} {
			if _, err := g(x); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("way %d: got %v, want %q", way, err, want)
			}
		}
	}
	_, err := infer.Grad(func(outer ...tensor.Tensor) (tensors, error) {
		return infer.Compile(unary(func(y tensor.Tensor) tensor.Tensor { return tensor.Add(y, outer[0]) })).Run(x)
	})(x)
	if err == nil || !strings.Contains(err.Error(), "pass it as an input") {
		t.Errorf("a captured tensor gave %v", err)
	}
}

func TestALoadedModelHasAGradient(t *testing.T) {
	model, err := infer.Load(testenv.Shared(t, "models/fastestdet.onnx"))
	if err != nil {
		t.Fatal(err)
	}
	pixels := make([]float32, 3*352*352)
	for i := range pixels {
		pixels[i] = float32(0.5 + 0.4*math.Sin(float64(i)/37))
	}
	x := tensor.FromSlice(pixels, 1, 3, 352, 352)
	both, err := infer.ValueAndGrad(model.Run)(x)
	if err != nil {
		t.Fatal(err)
	}
	sum := func(x tensor.Tensor) float64 {
		values, _ := tensor.ToSlice[float64](tensor.Sum(tensor.Astype(x, tensor.Float64)))
		return values[0]
	}
	slope := sum(tensor.Multiply(both[1], both[1]))
	step := 0.05 / slope
	moved, _ := model.Run(tensor.Add(x, tensor.Multiply(both[1], step)))
	if got := (sum(moved[0]) - sum(both[0])) / step; math.Abs(got/slope-1) > 0.05 {
		t.Errorf("along the gradient the slope is %v, want %v", got, slope)
	}
}

func TestAQuantisedModelHasTheGradientOfTheModelThatItStandsFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.onnx")
	file := onnxtest.New(13).Input("x", array.Float32, 1, 4).
		Initializer("scale", array.Of([]float32{0.5})).Initializer("zero", array.Of([]int8{0})).
		Initializer("stored", array.Of([]int8{2, 4, -6, 8}, 4, 1)).
		Node("QuantizeLinear", "x,scale,zero", "bytes", nil).Node("DequantizeLinear", "bytes,scale,zero", "real", nil).
		Node("DequantizeLinear", "stored,scale,zero", "weights", nil).Node("MatMul", "real,weights", "sum", nil).
		Node("QuantizeLinear", "sum,scale,zero", "result", nil).Node("DequantizeLinear", "result,scale,zero", "y", nil).
		Output("y", array.Float32, 1, 1)
	if err := os.WriteFile(path, file.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	model, err := infer.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	slope := infer.Grad(model.Run)
	for name, f := range map[string]infer.Func{"eager": slope, "compiled": infer.Compile(slope).Run} {
		gradients, err := f(tensor.FromSlice([]float32{1, 2, 3, -70}, 1, 4))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := tensor.ToSlice[float32](gradients[0]); fmt.Sprint(got) != "[0 0 0 0]" {
			t.Errorf("%s: a saturated result has the gradient %v", name, got)
		}
		gradients, _ = f(tensor.FromSlice([]float32{1, 2, 3, 4}, 1, 4))
		if got, _ := tensor.ToSlice[float32](gradients[0]); fmt.Sprint(got) != "[1 2 -3 4]" {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// A gradient undoes the rounding of what it passes through. What it was merely given, here a quantised value, must
// stay what it was, or an outer gradient would lose sight of it.
func TestAGradientOfAGradientSeesAQuantisedArgument(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.onnx")
	file := onnxtest.New(13).Input("x", array.Float32, 4).
		Initializer("scale", array.Of([]float32{0.5})).Initializer("zero", array.Of([]int8{0})).
		Node("QuantizeLinear", "x,scale,zero", "bytes", nil).Node("DequantizeLinear", "bytes,scale,zero", "y", nil).
		Output("y", array.Float32, 4)
	if err := os.WriteFile(path, file.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	model, err := infer.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	dot := func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		return []tensor.Tensor{tensor.Sum(tensor.Multiply(in[0], in[1]))}, nil
	}
	bothSlopes := func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		y, err := model.Run(in[0])
		if err != nil {
			return nil, err
		}
		first, err := infer.Grad(dot, 1)(y[0], in[1])
		if err != nil {
			return nil, err
		}
		second, err := infer.Grad(func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
			slopes, err := infer.Grad(dot, 1)(in...)
			if err != nil {
				return nil, err
			}
			return []tensor.Tensor{tensor.Sum(slopes[0])}, nil
		}, 0)(y[0], in[1])
		return append(first, second...), err
	}
	x := tensor.FromSlice([]float32{1.1, 2.4, -3, 0.2}, 4)
	weights := tensor.FromSlice([]float32{5, 6, 7, 8}, 4)
	for name, f := range map[string]infer.Func{"eager": bothSlopes, "compiled": infer.Compile(bothSlopes).Run} {
		slopes, err := f(x, weights)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []string{"[1 2.5 -3 0]", "[1 1 1 1]"} {
			if got, _ := tensor.ToSlice[float32](slopes[i]); fmt.Sprint(got) != want {
				t.Errorf("%s: derivative %d is %v, not %s", name, i+1, got, want)
			}
		}
	}
}
