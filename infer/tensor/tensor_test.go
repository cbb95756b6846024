package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
)

func list[T tensor.Element](values ...T) tensor.Tensor { return tensor.FromSlice(values) }

func show(x tensor.Tensor) string {
	values, err := tensor.ToSlice[float32](x)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(x, " ", values)
}

type function = func(x tensor.Tensor) tensor.Tensor

// bothWays applies a function to [[1 5 3] [4 2 6]], at once and as a compiled program.
func bothWays(f function) map[string]string {
	x := tensor.FromSlice([]float32{1, 5, 3, 4, 2, 6}, 2, 3)
	traced := func(in ...tensor.Tensor) ([]tensor.Tensor, error) { return []tensor.Tensor{f(in[0])}, nil }
	outputs, err := infer.Compile(traced).Run(x)
	if err != nil {
		return map[string]string{"at once": show(f(x)), "compiled": err.Error()}
	}
	return map[string]string{"at once": show(f(x)), "compiled": show(outputs[0])}
}

func TestFunctions(t *testing.T) {
	type T = tensor.Tensor
	axis, keep := tensor.Axis, tensor.KeepDims()
	for want, f := range map[string]function{
		"float32[2,3] [1 5 3 4 2 6]":       func(x T) T { return x },
		"float32[2,3] [11 25 33 14 22 36]": func(x T) T { return tensor.Add(x, list[float32](10, 20, 30)) },
		"float32[2,3] [9 5 7 6 8 4]":       func(x T) T { return tensor.Subtract(10, x) },
		"float32[2,3] [1 25 9 16 4 36]":    func(x T) T { return tensor.Multiply(x, x) },
		"float32[2,3] [60 12 20 15 30 10]": func(x T) T { return tensor.Divide(float32(60), x) },
		"float32[2,3] [2 32 8 16 4 64]":    func(x T) T { return tensor.Round(tensor.Pow(2, x)) },
		"float32[2,3] [2 4.5 3 4 2 4.5]":   func(x T) T { return tensor.Clip(x, 2, 4.5) },
		"float32[2,3] [0 2 2 2 1 3]":       func(x T) T { return tensor.Round(tensor.Multiply(x, 0.5)) },
		"float32[2,3] [3 148 20 55 7 403]": func(x T) T { return tensor.Round(tensor.Exp(x)) },
		"float32[2,3] [8 10 10 10 10 10]":  func(x T) T { return tensor.Round(tensor.Multiply(tensor.Tanh(x), 10)) },
		"int8[2,3] [0 -2 -1 -2 -1 -3]":     func(x T) T { return tensor.Astype(tensor.Multiply(x, -0.5), tensor.Int8) },
		"uint8[2,3] [253 1 255 0 254 2]":   func(x T) T { return tensor.Add(tensor.Astype(x, tensor.Uint8), 252) },
		"float16[2,3] [2 6 4 5 3 7]":       func(x T) T { return tensor.Add(tensor.Astype(x, tensor.Float16), 1) },
		"float32[] [3.5]":                  func(T) T { return tensor.Add(1, 2.5) },
		"float32[3,2] [1 5 3 4 2 6]":       func(x T) T { return tensor.Reshape(x, -1, 2) },
		"float32[3,2] [1 4 5 2 3 6]":       func(x T) T { return tensor.PermuteDims(x, 1, 0) },
		"float32[2,2] [5 3 2 6]":           func(x T) T { return tensor.Slice(x, -1, -2, math.MaxInt) },
		"float32[2,0] []":                  func(x T) T { return tensor.Slice(x, 1, 2, 1) },
		"float32[2,2] [3 1 6 4]":           func(x T) T { return tensor.Take(x, list[int32](-1, 0), axis(1)) },
		"float32[1,3] [4 2 6]":             func(x T) T { return tensor.Take(x, list[int64](1)) },
		"float32[3,3] [4 2 6 1 5 3 4 2 6]": func(x T) T { return tensor.Concat([]T{tensor.Slice(x, 0, 1, 2), x}) },
		"float32[2,4] [1 5 3 1 4 2 6 4]": func(x T) T {
			return tensor.Concat([]T{x, tensor.Slice(x, 1, 0, 1)}, axis(-1))
		},
		"float32[] [21]":     func(x T) T { return tensor.Sum(x) },
		"float32[1,1] [21]":  func(x T) T { return tensor.Sum(x, axis(0, -1), keep) },
		"float32[3] [5 7 9]": func(x T) T { return tensor.Sum(x, axis(0)) },
		"float32[2] [0 0]":   func(x T) T { return tensor.Sum(tensor.Slice(x, 1, 0, 0), axis(1)) },
		"float32[2,1] [5 6]": func(x T) T { return tensor.Max(x, axis(1), keep) },
		"int64[] [5]":        func(x T) T { return tensor.Argmax(x) },
		"int64[2] [1 0]":     func(x T) T { return tensor.Argmax(tensor.Minimum(x, 4), axis(-1)) },
	} {
		for way, got := range bothWays(f) {
			if got != want {
				t.Errorf("%s: got %s, want %s", way, got, want)
			}
		}
	}
}

func TestErrorsAreCarried(t *testing.T) {
	type T = tensor.Tensor
	for want, f := range map[string]function{
		"has no value":                    func(x T) T { return tensor.Add(x, T{}) },
		"float32[2,3]":                    func(x T) T { return tensor.Add(x, list[float32](1, 2)) },
		"float64":                         func(x T) T { return tensor.Add(x, list(1.0)) },
		"uint8 cannot hold the number -1": func(x T) T { return tensor.Clip(tensor.Astype(x, tensor.Uint8), -1, 3) },
		"reshape":                         func(x T) T { return tensor.Reshape(x, 4, -1) },
		"float32[3]":                      func(T) T { return tensor.FromSlice([]float32{1, 2, 3}, 2, 2) },
		"permute_dims":                    func(x T) T { return tensor.PermuteDims(x, 0, 0) },
		"axis":                            func(x T) T { return tensor.Sum(x, tensor.Axis(2)) },
		"it works along one axis":         func(x T) T { return tensor.Argmax(x, tensor.Axis(0, 1)) },
		"7":                               func(x T) T { return tensor.Take(x, list[int32](7)) },
		"concat":                          func(T) T { return tensor.Concat(nil) },
		"no element type with the number": func(x T) T { return tensor.Astype(x, 99) },
	} {
		passedOn := func(x T) T { return tensor.Sum(tensor.Exp(tensor.Reshape(f(x), -1))).Clone() }
		for way, got := range bothWays(passedOn) {
			if !strings.Contains(got, want) || strings.HasPrefix(got, "float32[] ") {
				t.Errorf("%s: got %s, want an error with %q", way, got, want)
			}
		}
	}
}

func TestTensorsAreValues(t *testing.T) {
	values, shape := []int32{1, 2}, []int{2, 1}
	x := tensor.FromSlice(values, shape...)
	read, _ := tensor.ToSlice[int32](x)
	values[0], shape[0], read[0], x.Shape()[0] = 9, 9, 9, 9
	if got := show(x); got != "int32[2,1] [1 2]" || x.DType() != tensor.Int32 || x.Size() != 2 {
		t.Errorf("got %s", got)
	}
}

func TestAnyArgumentsGiveAResultOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.OneOf(rapid.IntRange(-3, 3), rapid.SampledFrom([]int{math.MinInt, math.MaxInt, 1 << 32}))
		made := []tensor.Tensor{
			{},
			list(true),
			list[int32](),
			list[int64](1, 0),
			tensor.FromSlice(make([]float32, 6), 1, 2, 3),
		}
		for range 20 {
			a, b := rapid.SampledFrom(made).Draw(t, "a"), rapid.SampledFrom(made).Draw(t, "b")
			n, some := rapid.SliceOfN(number, 3, 3).Draw(t, "n"), rapid.SliceOfN(number, 0, 3).Draw(t, "some")
			axes := tensor.Axis(some...)
			for _, x := range []tensor.Tensor{
				tensor.Add(a, b), tensor.Divide(a, b), tensor.Pow(a, n[0]), tensor.Clip(a, b, 0.5),
				tensor.Exp(a), tensor.Round(a),
				tensor.Astype(a, tensor.DType(rapid.IntRange(0, 15).Draw(t, "dtype"))),
				tensor.Reshape(a, some...), tensor.PermuteDims(a, some...), tensor.Slice(a, n[0], n[1], n[2]),
				tensor.Concat([]tensor.Tensor{a, b}, axes), tensor.Take(a, b, axes),
				tensor.Sum(a, axes), tensor.Max(a, axes, tensor.KeepDims()), tensor.Argmax(a, axes), tensor.Argmax(a),
			} {
				values, err := tensor.ToSlice[float64](x)
				if (err == nil) != (x.Err() == nil) || err == nil && len(values) != x.Size() {
					t.Fatalf("%v reads as %v, %v", x, values, err)
				}
				if err == nil && x.Size() < 100 && slices.Max(append(x.Shape(), 0)) < 100 {
					made = append(made, x)
				}
			}
		}
	})
}
