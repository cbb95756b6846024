package engine

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

const classes = 5

// drawDetector returns a graph that ends as detectors do. Its outputs are scores, boxes and classes.
func drawDetector(t *rapid.T, random *rand.Rand) (g graph.Graph, inputs []array.Array) {
	either := func(label string, nodes ...*graph.Node) *graph.Node {
		return nodes[rapid.IntRange(0, len(nodes)-1).Draw(t, label)]
	}
	conv := func(x *graph.Node, outputs int) *graph.Node {
		weights := graph.Const(enginetest.Values(random, 1, outputs, 1, 1, x.Size(1)))
		return x.ChannelsLast().
			Conv(weights, nil, op.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}, graph.Border{}, 1).
			ChannelsFirst()
	}
	anchors, softmax := rapid.IntRange(1, 2).Draw(t, "anchors"), rapid.Bool().Draw(t, "softmax")
	var levels []*graph.Node
	for _, side := range rapid.SliceOfN(rapid.SampledFrom([]int{12, 7, 1}), 1, 3).Draw(t, "levels") {
		inputs = append(inputs, enginetest.Values(random, 1, 1, 6, side, side+1))
		g.Inputs = append(g.Inputs, graph.Input(inputs[len(inputs)-1].Type))
		x := g.Inputs[len(g.Inputs)-1].ReLU()
		if likely := conv(x, classes); anchors > 1 {
			x = conv(
				x,
				anchors*(5+classes),
			).Unary(op.Sigmoid).
				ChannelsLast().
				Reshape(1, -1, 5+classes).
				Transpose(0, 2, 1)
		} else if softmax {
			x = graph.Concat(1, conv(x, 4), conv(x, 1).Unary(op.Sigmoid), likely.Softmax(1))
		} else {
			x = graph.Concat(1, conv(x, 4), conv(x, 1).Unary(op.Sigmoid), likely.Unary(op.Sigmoid))
		}
		levels = append(levels, x.Reshape(1, 5+classes, -1))
	}
	all := graph.Concat(2, levels...).Transpose(0, 2, 1).Squeeze(0)
	raw, object, likely := all.Slice(1, 0, 4, 1), all.Slice(1, 4, 1, 1), all.Slice(1, 5, classes, 1)
	best, power := likely.Reduce(
		op.Max,
		1,
	), func(x *graph.Node, p float64) *graph.Node { return x.Binary(op.Pow, x.Like(p)) }
	scores := either(
		"score",
		best,
		object.Mul(best),
		power(object, 0.6).Mul(power(best, 0.4)),
		object.Mul(best).Unary(op.Sqrt),
		raw.Slice(1, 0, 1, 1).Unary(op.Exp).Mul(raw.Like(0.5)),
		raw.Slice(1, 1, 1, 1).Mul(object),
		best.Sub(object),
		best.Clamp(0.5, 0.7),
		object.Clamp(0.5, 0.9).Mul(best.Clamp(0, 0.9)),
		best.Div(best.Like(1.1)),
		all.Clamp(0.5, 0.7).Slice(1, 4, 1, 1),
	)
	boxes := raw.Unary(op.Exp).Mul(graph.Const(enginetest.Values(random, 1, raw.Size(0), 1)))
	g.Outputs = []*graph.Node{
		scores,
		either("boxes", boxes, boxes.Softmax(0), boxes.MatMul(graph.Const(enginetest.Values(random, 1, 4, 3)))),
		either("classes", likely.ArgMax(1), likely.ArgMax(1).Cast(array.Float32)),
	}
	return g, inputs
}

func TestASelectionGivesTheRowsThatReachTheThreshold(t *testing.T) {
	var notes string
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := drawDetector(t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		threshold := rapid.SampledFrom([]float32{0.6, 0.45, 0.8, 0, 1, -1}).Draw(t, "threshold")
		g.Inputs, inputs = append(
			g.Inputs,
			graph.Input(array.Type{DType: array.Float32}),
		), append(
			inputs,
			array.Of([]float32{threshold}),
		)
		where := Options{Device: rapid.SampledFrom([]string{"cpu", "cpu", "picky"}).Draw(t, "device")}
		run := func(selections ...Selection) []array.Array {
			p, err := Compile(g, where, selections...)
			if err != nil {
				t.Fatal(err)
			}
			notes += strings.Join(p.Summary().Notes, "\n")
			c := Call{Inputs: inputs}
			outputs, err := c.Run(p)
			allocations := testing.AllocsPerRun(1, func() { _ = p.Run(inputs, outputs) })
			if err != nil || allocations > 0 {
				t.Fatalf("got %v, and %v allocations", err, allocations)
			}
			return outputs
		}
		all, got := run(), run(Selection{0, 3, g.Inputs[len(g.Inputs)-1]})
		var survivors []int
		for row, score := range array.As[float32](all[0].Data) {
			if score >= threshold {
				survivors = append(survivors, row)
			}
		}
		if count := int(got[3].Int(0)); count != len(survivors) {
			t.Fatalf("got %d rows, want %d", count, len(survivors))
		}
		for i := range all {
			front, _ := graph.Const(got[i]).Slice(0, 0, len(survivors), 1).Value()
			want, _ := graph.Const(all[i]).Take(0, graph.Ints(survivors...)).Value()
			if err := enginetest.Compare([]array.Array{front}, []array.Array{want}, 1e-5); err != nil {
				t.Fatalf("output %d: %v", i, err)
			}
		}
	})
	for _, want := range []string{
		"tested on the raw scores", "of the model's last layers", "come back from the device",
	} {
		if !strings.Contains(notes, want) {
			t.Errorf("no program said %q", want)
		}
	}
}

func TestASelectionRefusesWhatHasNoRowForEachScore(t *testing.T) {
	x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{4, 2}})
	scores := x.Slice(1, 0, 1, 1)
	for want, outputs := range map[string][]*graph.Node{
		"the scores must be": {x, x}, "a row for each of 4": {scores, x.Transpose(1, 0)},
	} {
		_, err := Compile(
			graph.Graph{Inputs: []*graph.Node{x}, Outputs: slices.Clone(outputs)},
			Options{},
			Selection{0, 2, x.Like(0)},
		)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASelectionKeepsQuantizedLayersOnTheirKernels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	q := graph.Quantization{Scale: graph.Scalar(array.Float32, 1.0/64), Zero: graph.Scalar(array.Uint8, 128)}
	conv := func(x *graph.Node, outputs, size int) *graph.Node {
		floats := graph.Const(enginetest.Values(random, 0.3, outputs, size, size, x.Size(3)))
		weights := floats.Quantize(q).DequantizeStored(q)
		border := graph.Border{Before: [2]int{size / 2, size / 2}, After: [2]int{size / 2, size / 2}}
		unit := op.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}
		return x.Quantize(q).Dequantize(q).Conv(weights, nil, unit, border, 1)
	}
	input := enginetest.Values(random, 1, 1, 16, 16, 8)
	x := graph.Input(input.Type)
	scores, boxes := conv(x, 1, 1).Reshape(-1, 1), conv(conv(x, 8, 3), 4, 1).Reshape(-1, 4)
	g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{scores, boxes}}
	p := must(Compile(g, Options{}, Selection{0, 2, x.Like(-100)}))(t)

	c := Call{Inputs: []array.Array{input}}
	want := must(enginetest.Reference(g, c.Inputs))(t)
	must(0, enginetest.Compare(must(c.Run(p))(t), want, 0))(t)
	if notes := strings.Join(p.Summary().Notes, "\n"); !strings.Contains(notes, "of the model's last layers") {
		t.Errorf("the last layer is computed for every row: %s", notes)
	}
	for _, k := range must(p.main.Profile(c.Inputs, c.Reserve(p.mainOutputs...)))(t) {
		if strings.HasPrefix(k.Name, "reference") {
			t.Errorf("there is a %s", k.Name)
		}
	}
}
