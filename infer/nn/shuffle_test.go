package nn_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
)

type T = tensor.Tensor

func ExampleChannelShuffleLayer() {
	layer := nn.ChannelShuffleLayer{Groups: 2, Layout: nn.NHWC}
	pixel := tensor.Reshape(tensor.Arange(0, 6, 1), 1, 1, 1, 6)
	fmt.Println(layer)
	fmt.Println(tensor.ToSlice[int32](layer.Forward(pixel)))
	fmt.Println(nn.ChannelShuffle(pixel, 4, nn.Layout(nn.NHWC)).Err())
	// Output:
	// ChannelShuffle(groups=2, layout=NHWC)
	// [0 3 1 4 2 5] <nil>
	// channel_shuffle of int64[1,1,1,6]: its 6 channels do not divide into 4 groups
}

func funcOf(f func(T) T) infer.Func { return func(in ...T) ([]T, error) { return []T{f(in[0])}, nil } }

func composedShuffle(x T, groups int, layout string) T {
	s := x.Shape()
	if layout == nn.NHWC {
		return tensor.Reshape(
			tensor.PermuteDims(tensor.Reshape(x, s[0], s[1], s[2], groups, s[3]/groups), 0, 1, 2, 4, 3),
			s...)
	}
	return tensor.Reshape(
		tensor.PermuteDims(tensor.Reshape(x, s[0], groups, s[1]/groups, s[2], s[3]), 0, 2, 1, 3, 4),
		s...)
}

func TestChannelShuffleEqualsTheComposedSpelling(t *testing.T) {
	types := []tensor.DType{
		tensor.Bool,
		tensor.Int8,
		tensor.Int16,
		tensor.Int32,
		tensor.Int64,
		tensor.Uint8,
		tensor.Uint16,
		tensor.Uint32,
		tensor.Uint64,
		tensor.Float16,
		tensor.Float32,
		tensor.Float64,
	}
	rapid.Check(t, func(t *rapid.T) {
		layer := nn.ChannelShuffleLayer{
			Groups: rapid.IntRange(1, 9).Draw(t, "groups"),
			Layout: rapid.SampledFrom([]string{nn.NCHW, nn.NHWC}).Draw(t, "layout"),
		}
		shape := rapid.SliceOfN(rapid.IntRange(0, 4), 3, 3).Draw(t, "shape")
		shape = slices.Insert(
			shape,
			map[string]int{nn.NCHW: 1, nn.NHWC: 3}[layer.Layout],
			layer.Groups*rapid.IntRange(1, 20).Draw(t, "each"),
		)
		random, dtype := tensor.NewGenerator(rapid.Uint64().Draw(t, "seed")), rapid.SampledFrom(types).Draw(t, "dtype")
		x := tensor.Astype(random.Integers(0, 9, shape), dtype)
		weights := tensor.Astype(random.Integers(0, 9, shape), dtype)

		both := func(f func(T) T) infer.Func {
			if !dtype.IsFloat() {
				return funcOf(f)
			}
			return infer.ValueAndGrad(funcOf(func(x T) T { return tensor.Multiply(f(x), weights) }))
		}
		want, _ := both(func(x T) T { return composedShuffle(x, layer.Groups, layer.Layout) })(x)
		for _, run := range []infer.Func{both(layer.Forward), infer.Compile(both(layer.Forward)).Run} {
			got, err := run(x)
			if err != nil || !slices.EqualFunc(got, want, func(a, b T) bool {
				same, _ := tensor.Item[bool](tensor.All(tensor.Equal(a, b)))
				return same && a.String() == b.String()
			}) {
				t.Fatalf("%v of %v gives %v and %v, which is not the composed result", layer, x, got, err)
			}
		}
	})
}

// BenchmarkChannelShuffle sets it beside a plain copy into a new slice.
func BenchmarkChannelShuffle(b *testing.B) {
	for layout, shape := range map[string][]int{nn.NCHW: {1, 96, 44, 44}, nn.NHWC: {1, 44, 44, 96}} {
		x := tensor.NewGenerator(1).Normal(shape)
		values, _ := tensor.ToSlice[float32](x)
		b.Run(layout+"/copy", func(b *testing.B) {
			for b.Loop() {
				values = slices.Clone(values)
			}
		})
		for _, groups := range []int{2, 3, 8} {
			f := funcOf(nn.ChannelShuffleLayer{Groups: groups, Layout: layout}.Forward)
			for way, run := range map[string]infer.Func{"eager": f, "compiled": infer.Compile(f).Run} {
				b.Run(fmt.Sprint(layout, "/", groups, "/", way), func(b *testing.B) {
					for b.Loop() {
						if _, err := run(x); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
