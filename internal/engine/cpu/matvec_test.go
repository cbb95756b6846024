package cpu

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
)

// checkKernel compares a graph's program with the reference kernels, and sees that it has the named one.
func checkKernel(t fataler, name string, g graph.Graph, options Options, inputs ...array.Array) {
	p := compile(t, g, options)
	agree(t, p, g, inputs, 1e-4)
	if !strings.Contains(kernels(p), name) {
		t.Fatalf("there is no %s among %s", name, kernels(p))
	}
}

func TestOneQueryReadsItsKeysAndValuesWhereTheyLie(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			heads, count, depth := 1+random.IntN(4), 2+random.IntN(40), 2+random.IntN(40)
			sharing := []int{1, heads}[random.IntN(2)]
			query := enginetest.Values(random, 1, heads, 1, depth)
			cache := enginetest.Values(random, 1, sharing, count, depth)
			q, kv := graph.Input(query.Type), graph.Input(cache.Type)
			y := q.MatMul(kv.SwapAxes(1, 2)).Softmax(-1).MatMul(kv)
			g := graph.Graph{Inputs: []*graph.Node{q, kv}, Outputs: []*graph.Node{y}}
			checkKernel(t, "row matmul", g, drawOptions(t), query, cache)
		})
	})
}

func TestOneRowReadsLargeWeightsAsBytes(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		for seed, dtype := range []array.DType{array.Uint8, array.Int8, array.Int8, array.Uint8} {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			depth, columns := 256+seed, 1056+7*seed
			stored := array.New(array.Type{DType: dtype, Shape: array.Shape{depth, columns}})
			for i := range stored.Data {
				stored.Data[i] = byte(random.Uint32())
			}
			q := graph.Quantization{Scale: graph.Scalar(array.Float32, 0.001), Zero: graph.Scalar(dtype, 100)}
			values, others := enginetest.Values(random, 1, 1, depth), enginetest.Values(random, 1, 1, columns)
			x, residual := graph.Input(values.Type), graph.Input(others.Type)
			y := x.MatMul(graph.Const(stored).DequantizeStored(q))
			if seed > 1 {
				y = y.Add(graph.Const(enginetest.Values(random, 1, columns))).ReLU().Add(residual)
			}
			g := graph.Graph{Inputs: []*graph.Node{x, residual}, Outputs: []*graph.Node{y}}
			checkKernel(t, "byte matmul", g, Options{Threads: 1 + seed%3}, values, others)
		}
	})
}

func TestAttentionLeavesOutKeys(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			count := 24 + random.IntN(30)
			values, kept := enginetest.Values(random, 1, 2, count, 5), make([]bool, count)
			for i := range kept {
				kept[i] = random.IntN(3) > 0
			}
			x, mask := graph.Input(values.Type), graph.Input(array.Of(kept, count).Type)
			scores := x.MatMul(x.SwapAxes(1, 2))
			if random.IntN(2) == 0 {
				scores = scores.Add(graph.Const(enginetest.Values(random, 1, count, count)))
			}
			y := mask.Where(scores, x.Like(-30)).Softmax(-1).MatMul(x)
			g := graph.Graph{Inputs: []*graph.Node{x, mask}, Outputs: []*graph.Node{y}}
			checkKernel(t, "attention", g, drawOptions(t), values, array.Of(kept, count))
		})
	})
}
