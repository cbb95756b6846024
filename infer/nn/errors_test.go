package nn_test

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
)

func ones(shape ...int) T { return tensor.Ones(shape) }

func TestErrorsNameTheFunctionAndTheShapes(t *testing.T) {
	x, two := ones(1, 4, 3, 3), []int{2}
	for _, c := range []struct {
		want string
		got  T
	}{
		{"channel_shuffle of float32[1,4,3,3]: the number of groups must be positive, not 0", nn.ChannelShuffle(x, 0)},
		{
			`channel_shuffle of float32[1,4,3,3]: the layout is "CHWN"; it may be NCHW or NHWC`,
			nn.ChannelShuffle(x, 2, nn.Layout("CHWN")),
		},
		{"channel_shuffle of float32[4,3]: it takes the four axes of NCHW, not 2", nn.ChannelShuffle(ones(4, 3), 2)},
		{"conv of float32[1,4,3,3], float32[2,3,1,1]: in 1 groups, the weight must be", nn.Conv(x, ones(2, 3, 1, 1))},
		{"conv of float32[1,4,3,3], float32[2,4,5,5]: a window of 5 does not fit in 3", nn.Conv(x, ones(2, 4, 5, 5))},
		{
			"max_pool of float32[1,4,3,3]: the stride must be one number or 2, each 1 or more",
			nn.MaxPool(x, two, nn.Stride(0)),
		},
		{"avg_pool of float32[1,4,3,3]: it does not take the option Dilation", nn.AvgPool(x, two, nn.Dilation(2))},
		{"softmax of int64[3]: it takes floats", nn.Softmax(tensor.Arange(0, 3, 1), 0)},
		{"mse_loss of float32[3,1], float32[3]: the shapes differ", nn.MSELoss(ones(3, 1), ones(3))},
		{
			"group_norm of float32[1,4,3,3], float32[3]: float32[3] is not one number for each",
			nn.GroupNorm(x, 2, nn.Bias(ones(3))),
		},
		{"cross_entropy of float32[1,3], int64[1]: index", nn.CrossEntropy(ones(1, 3), tensor.Arange(-1, 0, 1))},
		{"cross_entropy of float32[2,3], int64[2]: index", nn.CrossEntropy(ones(2, 3), tensor.Arange(3, 0, -2))},
		{
			"sliding_window_transpose of float32[1,4,5]: those are not windows of [2 2] at [2 2]",
			nn.SlidingWindowTranspose(ones(1, 4, 5), []int{3, 3}, two),
		},
	} {
		if !strings.HasPrefix(c.got.String(), "error("+c.want) {
			t.Errorf("got %v, want %s", c.got, c.want)
		}
	}
}

func TestAnyArgumentsGiveAResultOrAnError(t *testing.T) {
	named := regexp.MustCompile(`^[a-z_0-9]+ of \w+\[`)
	number := rapid.OneOf(
		rapid.IntRange(1, 2),
		rapid.IntRange(-1, 4),
		rapid.SampledFrom([]int{math.MinInt, math.MaxInt, 1 << 32}),
	)
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			rank := rapid.IntRange(0, 5).Draw(t, "rank")
			shape := rapid.SliceOfN(rapid.SampledFrom([]int{2, 2, 2, 1, 0, 4}), max(rank-1, 0), rank)
			a, b := ones(shape.Draw(t, "a")...), ones(shape.Draw(t, "b")...)
			n := number.Draw(t, "n")
			some := rapid.SliceOfN(number, 0, 3).Draw(t, "some")
			more := rapid.SliceOfN(number, 0, 2).Draw(t, "more")
			windows := []nn.Option{nn.Stride(more...), nn.Padding(more...), nn.Dilation(more...)}
			window := rapid.SampledFrom(windows).Draw(t, "option")
			for _, x := range []T{
				nn.Conv(a, b, window),
				nn.Conv(a, b, nn.Groups(n), nn.Bias(b)),
				nn.ConvTranspose(a, b, window),
				nn.Linear(a, b, nn.Bias(a)),
				nn.ConvTranspose(a, b, nn.Groups(n), nn.OutputPadding(more...)),
				nn.MaxPool(a, some, window, nn.CeilMode()),
				nn.AvgPool(a, some, window),
				nn.AdaptiveAvgPool(a, some),
				nn.AdaptiveMaxPool(a, some),
				nn.Interpolate(a, some, nn.Mode("bicubic")),
				nn.Interpolate(a, some),
				nn.SlidingWindow(a, some, window),
				nn.SlidingWindowTranspose(a, some, more, window),
				nn.Pad(a, some),
				nn.Pad(a, some, nn.Mode("reflect")),
				nn.ChannelShuffle(a, n),
				nn.PixelShuffle(a, n),
				nn.PixelUnshuffle(a, n),
				nn.PReLU(a, b),
				nn.GLU(a, n),
				nn.Softmax(a, n),
				nn.BatchNorm(a, b, b),
				nn.GroupNorm(a, n),
				nn.InstanceNorm(a, nn.Weight(b)),
				nn.LayerNorm(a, some),
				nn.Normalize(a, n),
				nn.CrossEntropy(a, b),
				nn.CrossEntropy(a, tensor.Astype(b, tensor.Int8),
					nn.Weight(a)),
				nn.L1Loss(a, b),
			} {
				if x.Err() != nil && !named.MatchString(x.Err().Error()) {
					t.Fatal(x.Err())
				}
			}
		}
	})
}
