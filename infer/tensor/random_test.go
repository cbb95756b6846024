package tensor_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/infer/tensor"
)

func TestDrawsHaveTheirDistributions(t *testing.T) {
	random, many := tensor.NewGenerator(3), []int{20000}
	for name, c := range map[string]struct {
		x                          tensor.Tensor
		mean, deviation, low, high float64
	}{
		"normal":   {random.Normal(many), 0, 1, -6, 6},
		"uniform":  {random.Uniform(many, tensor.OfType(tensor.Float16)), 0.5, math.Sqrt(1.0 / 12), 0, 0.9999},
		"integers": {random.Integers(-1, 3, many), 0.5, math.Sqrt(1.25), -1, 2},
	} {
		x := tensor.Astype(c.x, tensor.Float64)
		got, _ := tensor.ToSlice[float64](
			tensor.Stack([]tensor.Tensor{tensor.Mean(x), tensor.Std(x), tensor.Min(x), tensor.Max(x)}),
		)
		if math.Abs(got[0]-c.mean) > 0.03 || math.Abs(got[1]-c.deviation) > 0.03 || got[2] < c.low || got[3] > c.high {
			t.Errorf("%s has a mean, deviation, least and greatest of %v", name, got)
		}
	}
}

func TestShufflesKeepTheElementsAndFollowTheSeed(t *testing.T) {
	x, rows := tensor.Reshape(tensor.Arange(0, 400, 1), 20, 20), tensor.Axis(1)
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		mix := func(seed uint64) [4]tensor.Tensor {
			g := tensor.NewGenerator(seed)
			return [...]tensor.Tensor{
				tensor.Reshape(g.Permutation(400), 20, 20),
				g.Permuted(x),
				g.Shuffle(x),
				g.Permuted(x, rows),
			}
		}
		mixed, again, other := mix(seed), mix(seed), mix(seed+1)
		sortAll := func(x tensor.Tensor) tensor.Tensor {
			return tensor.Reshape(tensor.Sort(tensor.Reshape(x, -1)), 20, 20)
		}
		sorted := []tensor.Tensor{
			sortAll(mixed[0]),
			sortAll(mixed[1]),
			tensor.Sort(mixed[2], tensor.Axis(0)),
			tensor.Sort(mixed[3], rows),
		}
		for i := range mixed {
			if show(sorted[i]) != show(x) || show(mixed[i]) != show(again[i]) || show(mixed[i]) == show(other[i]) {
				t.Fatalf("way %d gave %s", i, show(mixed[i]))
			}
		}
		if columns := tensor.Remainder(mixed[3], 20); show(tensor.At(columns, 0)) == show(tensor.At(columns, 1)) {
			t.Fatal("Permuted gave two rows the same order")
		}
	})
}
