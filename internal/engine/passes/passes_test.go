package passes

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func TestEveryPassKeepsResults(t *testing.T) { checkPasses(t, enginetest.Graph, 1e-4) }

func TestEveryPassKeepsWholeNumbers(t *testing.T) { checkPasses(t, enginetest.Indexing, 0) }

func TestEveryPassKeepsQuantizedValues(t *testing.T) { checkPasses(t, enginetest.Quantized, 0) }

func checkPasses(t *testing.T, draw func(*rapid.T) (graph.Graph, []array.Array), tolerance float64) {
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := draw(t)
		want, err := enginetest.Reference(g, inputs)
		if err != nil {
			t.Fatal(err)
		}
		for _, pass := range For(Integers) {
			next := pass.Apply(g)
			got, err := enginetest.Reference(next, inputs)
			if err == nil {
				err = enginetest.Compare(got, want, tolerance)
			}
			if err != nil {
				t.Fatalf("%s: %v\nbefore:\n%v\nafter:\n%v", pass.Name, err, g, next)
			}
			g = next
		}
	})
}

func filled(v float64, shape ...int) *graph.Node {
	return graph.Scalar(array.Float32, v).Broadcast(shape...)
}

// pointwise is a convolution as the ONNX reader spells it.
func pointwise(x *graph.Node, channels int) *graph.Node {
	unit := op.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
	return x.ChannelsLast().Conv(filled(1, channels, 1, 1, x.Size(1)), nil, unit, graph.Border{}, 1).ChannelsFirst()
}

func TestRewrites(t *testing.T) {
	for name, c := range map[string]struct {
		build func(x *graph.Node) *graph.Node
		want  string
	}{
		"transposes between convolutions cancel": {
			func(x *graph.Node) *graph.Node {
				y := pointwise(x, 2).ReLU()
				return pointwise(graph.Concat(1, y, y.Slice(1, 1, 1, 1)), 1)
			}, `
			v0: float32[1,3,5,4] = transpose{[0 2 3 1]}(in0)
			v1: float32[1,3,5,2] = conv{{[1 1] [1 1] [1 1]} 1}(v0, float32[2,1,1,4], [0 0])
			v2: float32[1,3,5,2] = max(v1, [0])
			v3: float32[1,3,5,1] = slice{3 1 1 1}(v2)
			v4: float32[1,3,5,3] = concat{3}(v2, v3)
			v5: float32[1,3,5,1] = conv{{[1 1] [1 1] [1 1]} 1}(v4, [1 1 1], [0])
			v6: float32[1,1,3,5] = transpose{[0 3 1 2]}(v5)
			return v6`,
		},
		"a channel shuffle is a take": {
			func(x *graph.Node) *graph.Node {
				return x.Reshape(1, 2, 2, 3, 5).Transpose(0, 2, 1, 3, 4).Reshape(1, 4, 3, 5)
			}, `
			v0: float32[1,4,3,5] = take{1}(in0, [0 2 1 3])
			return v0`,
		},
		"normalisation before a product is one scale and one shift": {
			func(x *graph.Node) *graph.Node {
				x = x.Sub(x.Like(127)).Div(x.Like(2)).Mul(x.Like(4)).Mul(x.Like(1)).Add(x.Like(4))
				return x.MatMul(filled(2, 5, 1))
			}, `
			v0: float32[1,4,3,5] = mul(in0, [2])
			v1: float32[1,4,3,5] = add(v0, [-250])
			v2: float32[1,4,3,1] = matmul(v1, float32[1,1,5,1])
			return v2`,
		},
		"a division stays before a floor": {
			func(x *graph.Node) *graph.Node {
				return pointwise(x, 1).ChannelsLast().Div(x.Like(41)).Unary(op.Floor)
			}, `
			v0: float32[1,3,5,4] = transpose{[0 2 3 1]}(in0)
			v1: float32[1,3,5,1] = conv{{[1 1] [1 1] [1 1]} 1}(v0, [1 1 1 1], [0])
			v2: float32[1,3,5,1] = div(v1, [41])
			v3: float32[1,3,5,1] = floor(v2)
			return v3`,
		},
		"an input's scale and order fold into the weights": {
			func(x *graph.Node) *graph.Node {
				mean := graph.Const(array.Of([]float32{1, 2, 3, 4}, 4, 1, 1))
				std := graph.Const(array.Of([]float32{1, 2, 4, 8}, 4, 1, 1))
				x = x.Flip(1).Sub(mean).Div(std)
				return pointwise(x, 1).ChannelsLast()
			}, `
			v0: float32[1,4,3,5] = add(in0, [-4 -3 -2 -1])
			v1: float32[1,3,5,4] = transpose{[0 2 3 1]}(v0)
			v2: float32[1,3,5,1] = conv{{[1 1] [1 1] [1 1]} 1}(v1, [0.125 0.25 0.5 1], [0])
			return v2`,
		},
		"an older export's hard swish is one": {
			func(x *graph.Node) *graph.Node {
				y := x.MatMul(filled(2, 5, 1))
				return y.Mul(y.Add(y.Like(2)).Clamp(0, 4)).Div(y.Like(4))
			}, `
			v0: float32[1,4,3,1] = matmul(in0, float32[1,1,5,1])
			v1: float32[1,4,3,1] = mul(v0, [0.25])
			v2: float32[1,4,3,1] = add(v1, [0.5])
			v3: float32[1,4,3,1] = max(v2, [0])
			v4: float32[1,4,3,1] = min(v3, [1])
			v5: float32[1,4,3,1] = mul(v0, v4)
			return v5`,
		},
		"whole numbers stay floats": {
			func(x *graph.Node) *graph.Node {
				kept, wraps := x.Unary(op.Round).Clamp(0, 255), x.Unary(op.Round).Clamp(0, 256)
				return kept.Cast(array.Uint8).Cast(array.Float32).Add(wraps.Cast(array.Uint8).Cast(array.Float32))
			}, `
			v0: float32[1,4,3,5] = round(in0)
			v1: float32[1,4,3,5] = max(v0, [0])
			v2: float32[1,4,3,5] = min(v1, [255])
			v3: float32[1,4,3,5] = min(v1, [256])
			v4: uint8[1,4,3,5] = cast{uint8}(v3)
			v5: float32[1,4,3,5] = cast{float32}(v4)
			v6: float32[1,4,3,5] = add(v2, v5)
			return v6`,
		},
		"batch normalisation folds into the weights": {
			func(x *graph.Node) *graph.Node {
				return pointwise(x, 1).Mul(filled(2, 1, 1, 1)).Add(filled(3, 1, 1, 1)).ChannelsLast()
			}, `
			v0: float32[1,3,5,4] = transpose{[0 2 3 1]}(in0)
			v1: float32[1,3,5,1] = conv{{[1 1] [1 1] [1 1]} 1}(v0, [2 2 2 2], [3])
			return v1`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{1, 4, 3, 5}})
			g, _, err := Run(graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{c.build(x)}})
			if want := "in0: float32[1,4,3,5]" + strings.ReplaceAll(
				c.want,
				"\t",
				"",
			) + "\n"; err != nil ||
				g.String() != want {
				t.Errorf("got %v\n%v\nwant\n%s", err, g, want)
			}
		})
	}
}

func TestOrdinaryLayersStayTolerant(t *testing.T) {
	x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{1, 4, 3, 5}})
	scaled := x.Div(x.Like(255))
	layer := pointwise(scaled, 2).Div(x.Like(3))
	for name, output := range map[string]*graph.Node{
		"an output": layer, "an activation": layer.LeakyReLU(x.Like(0.1)), "a ranking": layer.ArgMax(1),
		"quantising": layer.Unary(op.Round).Cast(array.Int8),
	} {
		precisions := Precisions(graph.Graph{Outputs: []*graph.Node{output}})
		if precisions[scaled] != Tolerant || precisions[layer] != Tolerant {
			t.Errorf("before %s, the input is %v and the layer %v", name, precisions[scaled], precisions[layer])
		}
	}
}
