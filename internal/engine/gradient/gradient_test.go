package gradient_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/gradient"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

type (
	node     = *graph.Node
	function = func(x []node) node
	shapes   = []array.Shape
)

type example struct {
	shapes
	f function
}

func examples() map[string]example {
	window := op.Window{Size: [2]int{2, 3}, Stride: [2]int{2, 2}, Dilation: [2]int{2, 1}}
	border, matrix := graph.Border{Before: [2]int{1, 0}, After: [2]int{0, 1}}, shapes{{3, 4}}
	put := func(p op.Put) example {
		return example{
			shapes{{2, 4}, {2, 3}},
			func(x []node) node { return graph.Apply(p, x[0], graph.Ints(1, -1, 1), x[1]) },
		}
	}
	all := map[string]example{
		"where": {
			shapes{{3, 1}, {1, 4}},
			func(x []node) node { return x[0].Less(x[1]).Where(x[0], x[1].Square()) },
		},
		"relu": {matrix, func(x []node) node { return x[0].Sub(x[0].Like(0.5)).Clamp(0, 0.2) }},
		"mask": {matrix, func(x []node) node { return x[0].Mul(x[0].Less(x[0].Like(0.5)).Cast(array.Float64)) }},
		"views": {
			shapes{{2, 3, 1}},
			func(x []node) node { return x[0].Broadcast(2, 3, 4).Transpose(1, 2, 0).Reshape(6, 4) },
		},
		"slices": {shapes{{7, 5}}, func(x []node) node { return x[0].Slice(0, 1, 3, 2).Slice(1, 4, 2, -3) }},
		"concat": {
			shapes{{2, 3}, {2, 0}, {2, 1}},
			func(x []node) node { return graph.Concat(1, x[0], x[1], x[2], x[0]) },
		},
		"pad":      {shapes{{2, 3}, {}}, func(x []node) node { return x[0].Pad([]int{1, 0}, []int{0, 2}, x[1]) }},
		"take":     {matrix, func(x []node) node { return x[0].Take(1, graph.Ints(3, 0, -1, 3, 1)) }},
		"shuffle":  {matrix, func(x []node) node { return x[0].Take(1, graph.Ints(2, 0, -1, 1)) }},
		"sort":     {matrix, func(x []node) node { return x[0].TakeAlong(1, x[0].ArgSort(1, 2, true)) }},
		"put":      put(op.Put{Axis: 1}),
		"put, add": put(op.Put{Axis: 1, Combine: true, With: op.Add}),
		"matmul":   {shapes{{2, 1, 3, 4}, {3, 4, 2}}, func(x []node) node { return x[0].MatMul(x[1]) }},
		"conv": {
			shapes{{2, 5, 5, 4}, {6, 2, 3, 2}, {6}},
			func(x []node) node { return x[0].Conv(x[1], x[2], window, border, 2) },
		},
		"depthwise": {
			shapes{{1, 4, 4, 2}, {2, 2, 3, 1}},
			func(x []node) node { return x[0].Conv(x[1], nil, window, graph.Border{}, 2) },
		},
		"maxpool": {shapes{{1, 6, 6, 2}}, func(x []node) node { return x[0].MaxPool(window, border) }},
		"softmax": {
			matrix,
			func(x []node) node { return x[0].Softmax(1).Add(x[0].LogSumExp(1)).Add(x[0].Standardize(0.1, 0)) },
		},
		"acosh": {matrix, func(x []node) node { return x[0].Add(x[0].Like(1)).Unary(op.Acosh) }},
	}
	for f := op.Abs; f <= op.Log10; f++ {
		if !slices.Contains([]op.Unary{op.Floor, op.Ceil, op.Round, op.Acosh}, f) {
			all[f.String()] = example{matrix, func(x []node) node { return x[0].Unary(f) }}
		}
	}
	for f := op.Add; f <= op.Hypot; f++ {
		all[f.String()] = example{shapes{{3, 1}, {4}}, func(x []node) node { return x[0].Binary(f, x[1]) }}
	}
	for _, f := range []op.Binary{op.Add, op.Mul, op.Max, op.Min} {
		all["reduce "+f.String()] = example{matrix, func(x []node) node { return x[0].Reduce(f, 1) }}
	}
	return all
}

func random(seed uint64, shape array.Shape) array.Array {
	r, a := rand.New(rand.NewPCG(seed, 0)), array.New(array.Type{DType: array.Float64, Shape: shape})
	for i := range a.Len() {
		a.SetFloat(i, 0.1+0.8*r.Float64())
	}
	return a
}

// total weighs every element differently, and is not linear, so that the second order tests each rule's own gradient.
func total(nodes ...node) node {
	sum := graph.Scalar(array.Float64, 0)
	for i, n := range nodes {
		sum = sum.Add(
			n.Mul(graph.Const(random(uint64(100+i), n.Shape))).
				Unary(op.Sin).
				Reshape(n.Len()).
				Reduce(op.Add, 0).
				Reshape(),
		)
	}
	return sum
}

func gradientsOf(t *testing.T, f function, x []node) []node {
	tape, watched := graph.NewTape(), make([]node, len(x))
	defer tape.Close()
	for i, n := range x {
		watched[i] = tape.Watch(n)
	}
	y := f(watched)
	gradients, err := gradient.Of([]node{y}, []node{y.Like(1)}, watched)
	if err != nil {
		t.Fatal(err)
	}
	return gradients
}

func TestRulesAgreeWithFiniteDifferences(t *testing.T) {
	for name, e := range examples() {
		t.Run(name, func(t *testing.T) {
			first := func(x []node) node { return total(e.f(x)) }
			second := func(x []node) node { return total(gradientsOf(t, first, x)...) }
			var values []array.Array
			for i, shape := range e.shapes {
				values = append(values, random(uint64(i), shape))
			}
			for order, f := range []function{first, second} {
				want := differences(f, values)
				eager, err := enginetest.Reference(graph.Graph{Outputs: gradientsOf(t, f, constants(values))}, nil)
				if err == nil {
					err = enginetest.Compare(eager, want, 1e-5)
				}
				if err != nil {
					t.Fatalf("order %d: %v", order+1, err)
				}
				routine := engine.NewRoutine(
					func(x []node) ([]node, error) { return gradientsOf(t, f, x), nil },
					engine.Options{},
				)
				compiled, err := routine.Run(&engine.Call{}, values)
				if err == nil {
					err = enginetest.Compare(compiled, eager, 1e-10)
				}
				if err != nil {
					t.Fatalf("order %d, compiled: %v", order+1, err)
				}
			}
		})
	}
}

func constants(values []array.Array) (nodes []node) {
	for _, value := range values {
		nodes = append(nodes, graph.Const(value))
	}
	return nodes
}

func differences(f function, values []array.Array) (slopes []array.Array) {
	const step = 1e-6
	for i, value := range values {
		at := func(j int, by float64) float64 {
			moved := slices.Clone(values)
			moved[i] = value.Clone()
			moved[i].SetFloat(j, value.Float(j)+by)
			y, _ := f(constants(moved)).Number()
			return y
		}
		slopes = append(slopes, array.New(value.Type))
		for j := range value.Len() {
			slopes[i].SetFloat(j, (at(j, step)-at(j, -step))/(2*step))
		}
	}
	return slopes
}
