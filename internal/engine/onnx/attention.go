package onnx

import (
	"cmp"
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// byHeads returns x as [batch, heads, positions, features]. If it has three axes, an attribute counts its heads.
func (c call) byHeads(x *graph.Node, attribute string) *graph.Node {
	if x.Rank() == 4 {
		return x
	}
	heads := c.int(attribute, 0)
	if x.Rank() != 3 || heads < 1 {
		return c.Failf("%v needs four axes, or three and the attribute %q", x.Type, attribute)
	}
	return x.Reshape(x.Size(0), x.Size(1), heads, x.Size(2)/heads).SwapAxes(1, 2)
}

// likeInput undoes byHeads.
func (c call) likeInput(y *graph.Node) *graph.Node {
	if c.Arg(0).Rank() == 4 {
		return y
	}
	return y.SwapAxes(1, 2).Reshape(y.Size(0), y.Size(2), y.Size(1)*y.Size(3))
}

func attention(c call) *graph.Node {
	q := c.byHeads(c.Arg(0), "q_num_heads")
	k := c.byHeads(c.Arg(1), "kv_num_heads")
	v := c.byHeads(c.Arg(2), "kv_num_heads")
	fresh := k.Size(2)
	if c.Has(4) || c.Has(5) {
		k, v = graph.Concat(2, c.Arg(4), k), graph.Concat(2, c.Arg(5), v)
	}
	if failed := graph.Failed(q, k, v); failed != nil {
		return failed
	}
	batch, heads, queries, groups := q.Size(0), q.Size(1), q.Size(2), k.Size(1)
	if groups < 1 || heads%groups != 0 {
		return c.Failf("the heads of the keys %v do not divide those of the queries %v", k.Type, q.Type)
	}
	// The heads that share their keys and values are rows of one product.
	times := func(x, y *graph.Node) *graph.Node {
		rows := x.Reshape(batch, groups, heads/groups*queries, x.Size(3))
		return rows.MatMul(y.Widened()).Reshape(batch, heads, queries, y.Size(3))
	}
	raw := times(scaled(q.Widened(), c.float("scale", 1/math.Sqrt(float64(q.Size(3))))), k.SwapAxes(2, 3))
	capped := raw
	if limit := c.float("softcap", 0); limit > 0 {
		capped = scaled(scaled(raw, 1/limit).Unary(op.Tanh), limit)
	}
	masked := c.masked(capped, k.Size(2)-fresh)
	weights := masked.Softmax(-1)
	stages, shown := []*graph.Node{raw, capped, masked, weights}, c.int("qk_matmul_output_mode", 0)
	if shown < 0 || shown >= len(stages) {
		return c.Failf("qk_matmul_output_mode %d is %w", shown, graph.ErrUnsupported)
	}
	return c.Several(c.likeInput(times(weights, v).Cast(q.DType)), k, v, stages[shown].Cast(q.DType))
}

// masked adds every kind of mask to the scores. The first query comes after so many past keys.
func (c call) masked(scores *graph.Node, past int) *graph.Node {
	never, keys := scores.Like(math.Inf(-1)), scores.Size(3)
	allow := func(where *graph.Node) *graph.Node { return where.Where(scores.Like(0), never) }
	if c.Has(3) {
		mask := c.Arg(3).WithRank(4)
		if mask.DType == array.Bool {
			mask = allow(mask)
		}
		if c.opset >= 24 { // it may stop short of the last keys
			mask = mask.Cast(scores.DType).Pad(make([]int, 4), []int{0, 0, 0, keys - mask.Size(3)}, never)
		}
		scores = scores.Add(mask.Cast(scores.DType))
	}
	if c.flag("is_causal") {
		scores = scores.Add(allow(diagonals(scores).Binary(op.LessEqual, graph.Ints(past))))
	}
	if c.Has(6) {
		scores = scores.Add(allow(graph.Iota(keys).Less(c.Arg(6).Along(scores, 0))))
	}
	return scores
}

func rotaryEmbedding(c call) *graph.Node {
	x := c.byHeads(c.Arg(0), "num_heads")
	width := cmp.Or(c.int("rotary_embedding_dim", 0), x.Size(3))
	table := func(i int) *graph.Node {
		t := c.Arg(i)
		if c.Has(3) {
			t = t.Take(0, c.Arg(3))
		}
		return t.Reshape(t.Size(0), 1, t.Size(1), width/2)
	}
	cos, sin, parts := table(1), table(2), x.Split(3, width, x.Size(3)-width)
	// The two coordinates of a pair are neighbours, or half the width apart.
	axis, gap, step := 3, width/2, 1
	if c.flag("interleaved") {
		axis, gap, step = 4, 1, 2
	}
	a, b := parts[0].Slice(3, 0, width/2, step), parts[0].Slice(3, gap, width/2, step)
	y := graph.Stack(axis, a.Mul(cos).Sub(b.Mul(sin)), a.Mul(sin).Add(b.Mul(cos))).Reshape(parts[0].Shape...)
	if parts[1].Len() > 0 {
		y = graph.Concat(3, y, parts[1])
	}
	return c.likeInput(y)
}

// tensorScatter writes new positions into a cache of keys or values.
func tensorScatter(c call) *graph.Node {
	axis := c.int("axis", -2)
	cache, update := c.Arg(0).MoveAxis(axis, 1), c.Arg(1).MoveAxis(axis, 1)
	if cache.Axis(axis) == 0 {
		return c.Failf("its axis cannot be that of the batch")
	}
	batch := graph.Iota(cache.Size(0)).Unsqueeze(1)
	starts := c.argOr(2, batch.Like(0)).Reshape(-1, 1)
	at := starts.Add(graph.Iota(update.Size(1))).Broadcast(cache.Size(0), update.Size(1))
	if c.choice("mode", "linear", "circular") == "circular" {
		at = at.Mod(graph.Ints(cache.Size(1)))
	}
	return cache.PutPoints(op.Put{}, update, graph.Stack(2, batch.Broadcast(at.Shape...), at)).MoveAxis(1, axis)
}
