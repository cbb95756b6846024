// Package enginetest draws random graphs, and compares results with the reference kernels'.
package enginetest

import (
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A grower adds layers to a graph of [N,C,H,W] tensors, spelled as exporters spell them.
type grower struct {
	*rapid.T
	random *rand.Rand
	nodes  []*graph.Node
}

// Graph draws a float32 graph in which values stay moderate, and inputs for it.
func Graph(t *rapid.T) (graph.Graph, []array.Array) {
	b := newGrower(t)
	return b.grow(array.Shape{b.oneOf(1, 1, 2), b.channels(), b.between(1, 7), b.between(1, 13)},
		b.conv, b.conv, b.depthwise, b.pool, b.activation, b.activation, b.affine, b.binary, b.binary, b.concat,
		b.shuffle, b.evenOrOdd, b.slice, b.take, b.transpose, b.reshape, b.pad, b.reduce, b.softmax, b.matMul,
		b.normalise, b.mask, b.cast)
}

// Backbone is Graph, for the layers at the heart of a vision model.
func Backbone(t *rapid.T) (graph.Graph, []array.Array) {
	b := newGrower(t)
	shape := array.Shape{1, b.channels(), b.between(1, 14), b.between(1, 14)}
	return b.grow(shape, b.depthwise, b.conv, b.conv, b.pool, b.activation, b.binary)
}

func newGrower(t *rapid.T) *grower {
	return &grower{T: t, random: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
}

// A layerFunc adds a random layer of some kind after x.
type layerFunc = func(x *graph.Node) *graph.Node

func (b *grower) grow(shape array.Shape, layers ...layerFunc) (g graph.Graph, inputs []array.Array) {
	for range b.between(1, 2) {
		inputs = append(inputs, Values(b.random, 1, shape...))
		g.Inputs = append(g.Inputs, graph.Input(inputs[0].Type))
	}
	b.nodes = slices.Clone(g.Inputs)
	for range b.between(1, 12) {
		x := b.nodes[len(b.nodes)-1]
		if b.between(0, 3) == 0 {
			x = b.earlier()
		}
		if n := layers[b.between(0, len(layers)-1)](x); n.Err == nil && n.Len() <= 8000 {
			b.nodes = append(b.nodes, n)
		}
	}
	g.Outputs = []*graph.Node{b.nodes[len(b.nodes)-1]}
	for range b.between(0, 2) {
		g.Outputs = append(g.Outputs, b.earlier())
	}
	return g, inputs
}

// Values returns float32 values from -bound to bound.
func Values(random *rand.Rand, bound float32, shape ...int) array.Array {
	values := make([]float32, array.Shape(shape).Len())
	for i := range values {
		values[i] = (2*random.Float32() - 1) * bound
	}
	return array.Of(values, shape...)
}

func (b *grower) between(low, high int) int { return rapid.IntRange(low, high).Draw(b.T, "n") }
func (b *grower) oneOf(values ...int) int   { return values[b.between(0, len(values)-1)] }
func (b *grower) channels() int             { return b.oneOf(8, 1, 3, 4, 6, 12, 16, 20, 24, 34) }
func (b *grower) axis() int                 { return b.oneOf(1, 3, 2, 0) }
func (b *grower) earlier() *graph.Node      { return b.nodes[b.between(0, len(b.nodes)-1)] }

func (b *grower) constant(bound float32, shape ...int) *graph.Node {
	return graph.Const(Values(b.random, bound, shape...))
}

// partner returns an earlier node for which join succeeds, joined; there always is one, as x is among them.
func (b *grower) partner(join func(other *graph.Node) *graph.Node) *graph.Node {
	var joined []*graph.Node
	for _, other := range b.nodes {
		if n := join(other); n.Err == nil {
			joined = append(joined, n)
		}
	}
	return joined[b.between(0, len(joined)-1)]
}

func (b *grower) window() (w op.Window, border graph.Border) {
	size, stride, dilation := b.oneOf(1, 3, 1, 3, 5, 2), b.oneOf(1, 1, 2, 3), b.oneOf(1, 1, 1, 2)
	w = op.Window{
		Size:     [2]int{b.oneOf(size, size, 1), size},
		Stride:   [2]int{stride, stride},
		Dilation: [2]int{dilation, dilation},
	}
	if b.between(0, 3) < 3 {
		border = graph.Border{Before: [2]int{w.Size[0] / 2, size / 2}, After: [2]int{w.Size[0] / 2, (size - 1) / 2}}
	}
	return w, border
}

func (b *grower) grouped(x *graph.Node, outputs, groups int) *graph.Node {
	w, border := b.window()
	depth := x.Size(1) / groups
	weights := b.constant(2/float32(w.Size[0]*w.Size[1]*depth), outputs, w.Size[0], w.Size[1], depth)
	return x.ChannelsLast().Conv(weights, b.constant(1, outputs), w, border, groups).ChannelsFirst()
}

func (b *grower) conv(x *graph.Node) *graph.Node {
	return b.grouped(x, b.oneOf(x.Size(1), b.channels()), min(b.oneOf(1, 1, 1, 2), x.Size(1)))
}

func (b *grower) depthwise(x *graph.Node) *graph.Node { return b.grouped(x, x.Size(1), x.Size(1)) }

func (b *grower) pool(x *graph.Node) *graph.Node {
	w, border := b.window()
	w.Dilation = [2]int{1, 1} // so that no window sees only the border
	if b.between(0, 1) == 0 {
		return x.ChannelsLast().MaxPool(w, border).ChannelsFirst()
	}
	return x.ChannelsLast().AveragePool(w, border, graph.Border{}).ChannelsFirst()
}

func (b *grower) activation(x *graph.Node) *graph.Node {
	all := []*graph.Node{
		x.ReLU(), x.Clamp(-0.25, 0.5), x.Mul(x.Unary(op.Sigmoid)), x.LeakyReLU(x.Like(0.1)),
		x.HardSwish(), x.HardSigmoid(0.2, 0.5), x.Unary(op.Sigmoid), x.Unary(op.Tanh),
		x.Unary(op.Tanh).Unary(op.Exp), x.Unary(op.Abs).Add(x.Like(1)).Unary(op.Sqrt),
		x.LeakyReLU(b.constant(1, x.Size(1), 1, 1)), x.Unary(op.Erf),
		x.GELU(false), x.GELU(true), x.Softplus(), x.ELU(1),
		x.Clamp(-1, 0.5).ReLU().Clamp(0.1, 2), x.Mul(x.Add(x.Like(3)).Clamp(0, 6)).Div(x.Like(6)),
		x.ReLU().Mul(x.Like(0.5)).Add(x.Like(1)),
	}
	return all[b.between(0, len(all)-1)]
}

func (b *grower) affine(x *graph.Node) *graph.Node {
	axis := b.axis()
	c := b.constant(1, array.Shape{1, 1, 1, 1}.With(axis, b.oneOf(x.Size(axis), 1))...)
	all := []*graph.Node{
		x.Mul(c), c.Add(x), x.Sub(c), c.Sub(x), x.Div(c.Add(c.Like(2))), x.Add(c).Mul(c), x.Mul(c).Add(c),
	}
	return all[b.between(0, len(all)-1)]
}

func (b *grower) binary(x *graph.Node) *graph.Node {
	f := op.Binary(b.oneOf(int(op.Add), int(op.Add), int(op.Sub), int(op.Mul), int(op.Max), int(op.Min)))
	return b.partner(func(other *graph.Node) *graph.Node {
		if f == op.Mul {
			other = other.Unary(op.Tanh)
		}
		return x.Binary(f, other)
	})
}

func (b *grower) concat(x *graph.Node) *graph.Node {
	axis := b.axis()
	return b.partner(func(other *graph.Node) *graph.Node { return graph.Concat(axis, other, x) })
}

func (b *grower) shuffle(x *graph.Node) *graph.Node {
	return x.Reshape(x.Size(0), b.oneOf(2, 3), -1, x.Size(2), x.Size(3)).Transpose(0, 2, 1, 3, 4).Reshape(x.Shape...)
}

func (b *grower) evenOrOdd(x *graph.Node) *graph.Node {
	pairs := x.Reshape(-1, 2, x.Size(2)*x.Size(3)).Transpose(1, 0, 2).Reshape(2, x.Size(0), -1, x.Size(2), x.Size(3))
	return pairs.Take(0, graph.Ints(b.between(0, 1)).Reshape())
}

func (b *grower) slice(x *graph.Node) *graph.Node {
	axis, step := b.axis(), b.oneOf(1, 1, 2, -1)
	start := b.between(0, x.Size(axis)-1)
	if step < 0 {
		return x.Slice(axis, start, start+1, step)
	}
	return x.Slice(axis, start, b.between(1, (x.Size(axis)-start+step-1)/step), step)
}

func (b *grower) take(x *graph.Node) *graph.Node {
	axis := b.axis()
	indexes := rapid.SliceOfN(rapid.IntRange(-x.Size(axis), x.Size(axis)-1), 1, 12).Draw(b.T, "indexes")
	return x.Take(axis, graph.Ints(indexes...))
}

func (b *grower) transpose(x *graph.Node) *graph.Node {
	return x.Transpose(rapid.Permutation([]int{0, 1, 2, 3}).Draw(b.T, "order")...)
}

func (b *grower) reshape(x *graph.Node) *graph.Node {
	shape, from, to := slices.Clone(x.Shape), b.axis(), b.axis()
	factor := b.oneOf(shape[from], 2, 3)
	shape[from] /= factor
	shape[to] *= factor
	return x.Reshape(shape...)
}

func (b *grower) pad(x *graph.Node) *graph.Node {
	amounts := rapid.SliceOfN(rapid.IntRange(0, 1), 4, 4)
	return x.Pad(amounts.Draw(b.T, "before"), amounts.Draw(b.T, "after"), x.Like(float64(b.between(0, 1))))
}

func (b *grower) reduce(x *graph.Node) *graph.Node {
	all := []*graph.Node{
		x.Mean(2, 3), x.Mean(b.axis()), x.Reduce(op.Max, b.axis()), x.Reduce(op.Min, b.axis()),
		x.Unary(op.Tanh).Reduce(op.Mul, b.axis()),
	}
	return all[b.between(0, len(all)-1)]
}

func (b *grower) softmax(x *graph.Node) *graph.Node { return x.Softmax(b.axis()) }

func (b *grower) normalise(x *graph.Node) *graph.Node {
	return x.Standardize(0.1, b.axis()).Mul(b.constant(1, x.Size(3))).Add(b.constant(1, x.Size(3)))
}

// mask chooses by constants, since rounding may change the result of any other comparison.
func (b *grower) mask(x *graph.Node) *graph.Node {
	c := b.constant(1, array.Shape{1, 1, 1, 1}.With(3, x.Size(3))...)
	return c.Less(c.Like(0)).Where(x, x.Reduce(op.Max, b.axis()))
}

// cast goes through integers, in steps too small to matter.
func (b *grower) cast(x *graph.Node) *graph.Node {
	return x.Unary(op.Tanh).Mul(x.Like(1 << 22)).Cast(array.Int32).Cast(array.Float32).Div(x.Like(1 << 22))
}

func (b *grower) matMul(x *graph.Node) *graph.Node {
	depth, columns := x.Size(3), b.channels()
	switch b.between(0, 2) {
	case 0:
		return x.MatMul(b.constant(2/float32(depth), depth, columns)).Add(b.constant(1, columns))
	case 1:
		return x.MatMul(b.constant(2/float32(depth), x.Size(1), depth, columns))
	}
	return b.partner(func(other *graph.Node) *graph.Node {
		return x.MatMul(other.Unary(op.Tanh).Div(x.Like(float64(depth))).Transpose(0, 1, 3, 2))
	})
}
