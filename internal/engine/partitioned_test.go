package engine

import (
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A picky device is the cpu under another name.
// "picky:add" refuses that operation, and "picky:?SEED" one kind of node in three.
type picky struct {
	cpu.Device
	refused string
}

func init() {
	device.Register(
		"picky",
		device.Kind{Open: func(refused string) (device.Device, error) { return picky{refused: refused}, nil }},
	)
}

func (picky) String() string { return "picky" }

func (d picky) Refuses(n *graph.Node) error {
	if op.Name(n.Op) == d.refused ||
		strings.HasPrefix(d.refused, "?") && maphash.String(seed, d.refused+op.Describe(n.Op)+n.String())%3 == 0 {
		return errors.New("it will not")
	}
	return nil
}

func (d picky) Compile(g graph.Graph, options device.Options) (device.Program, error) {
	for _, n := range g.Nodes() {
		if n.Op != nil && d.Refuses(n) != nil {
			return nil, errors.New("it was given what it refused")
		}
	}
	return d.Device.Compile(g, options)
}

func TestRandomCutsKeepResults(t *testing.T) {
	cuts := 0
	rapid.Check(t, func(t *rapid.T) {
		g, inputs := enginetest.Graph(t)
		g.Outputs = append(g.Outputs, graph.Ints(1, 2), g.Inputs[0])
		list := "picky:?" + rapid.StringMatching("[a-z]{4}").
			Draw(t, "seed") +
			rapid.SampledFrom([]string{",picky", ",cpu", ",picky:?,picky"}).
				Draw(t, "rest")
		p, err := Compile(g, Options{Device: list})
		if err != nil {
			t.Fatal(err)
		}
		cuts += strings.Count(p.Summary().Text, ", then ")
		got := enginetest.Outputs(g)
		want, _ := enginetest.Reference(g, inputs)
		if err := errors.Join(p.Run(inputs, got), enginetest.Compare(got, want, 1e-4)); err != nil {
			t.Fatal(err)
		}
	})
	if cuts == 0 {
		t.Error("nothing was cut")
	}
}

func TestCutsAreFewAndWorthIt(t *testing.T) {
	x := graph.Input(array.Type{DType: array.Float32, Shape: array.Shape{256, 256}})
	weights := graph.Const(enginetest.Values(rand.New(rand.NewPCG(1, 2)), 1, 256, 256))
	layer := func(x *graph.Node) *graph.Node { return x.MatMul(weights) }
	refused := func(x *graph.Node) *graph.Node { return x.Unary(op.Sin) }
	for want, y := range map[string]*graph.Node{
		// Both branches cross together.
		"picky, then cpu, then picky": layer(refused(layer(x))).Add(layer(refused(layer(x.ReLU())))),
		// An activation is no reason to go back.
		"picky, then cpu": refused(refused(layer(x)).ReLU()).Neg(),
		"cpu":             refused(x.ReLU()),
	} {
		g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{y}}
		summary := must(Compile(g, Options{Device: "picky:sin,cpu"}))(t).Summary()
		const reason = "go out; picky does not take sin of float32[256,256]: it will not"
		if summary.Text != want || !strings.Contains(strings.Join(summary.Notes, "\n"), reason) {
			t.Errorf("got %+v, want %s", summary, want)
		}
	}
	_, err := Compile(
		graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{refused(x)}},
		Options{Device: "picky:sin"},
	)
	if err == nil || !strings.Contains(err.Error(), `does not take sin`) || !strings.Contains(err.Error(), `",cpu"`) {
		t.Errorf("without the cpu, got %v", err)
	}
}
