package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// count returns 1, 2, 3 and so on.
func count(shape ...int) *Node {
	return Table(
		array.Float32,
		array.Shape(shape).Len(),
		func(i int) float64 { return float64(i + 1) },
	).Reshape(shape...)
}

func floats(values ...float32) *Node { return Const(array.Of(values, len(values))) }

// show returns a constant, or an error, as text.
func show(n *Node) string {
	a, err := n.Value()
	if err != nil {
		return err.Error()
	}
	values := make([]string, a.Len())
	for i := range values {
		values[i] = fmt.Sprintf("%.5g", a.Float(i))
	}
	return fmt.Sprint(a.Shape, values)
}

func TestGraph(t *testing.T) {
	x := Input(count(2, 3).Type)
	shifted := x.Add(floats(1, 2, 3).Neg())
	g := Graph{[]*Node{x}, []*Node{shifted.Square().Reduce(op.Add, -1), shifted}}
	const want = `in0: float32[2,3]
v0: float32[2,3] = add(in0, [-1 -2 -3])
v1: float32[2,3] = mul(v0, v0)
v2: float32[2,1] = reduce{add 1}(v1)
return v2, v0
`
	if got := g.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if err := g.Verify(); err != nil || g.Uses()[shifted] != 3 {
		t.Errorf("Verify gives %v, and there are %d uses", err, g.Uses()[shifted])
	}
	if got := show(g.Call(count(2, 3))[0]); got != "[2,1] [0 27]" {
		t.Errorf("the call gives %s", got)
	}
}

func TestVerify(t *testing.T) {
	x := Input(count(2).Type)
	borrowed := Borrowed(array.Of([]float32{1}, 1), func() bool { return true })
	for want, output := range map[string]*Node{
		"add of float32[2], float32[3]": x.Add(count(3)).ReLU(),
		"from another trace":            x.Add(Input(x.Type)),
		"must be cloned":                x.Add(borrowed),
	} {
		if err := (Graph{[]*Node{x}, []*Node{output}}).Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBorrowedMemoryIsNotKept(t *testing.T) {
	memory, alive := []float32{1, 2}, true
	borrowed := Borrowed(array.Of(memory, 2), func() bool { return alive })
	kept := borrowed.Reshape(2, 1)
	memory[0], alive = 9, false
	if got := show(kept); got != "[2,1] [1 2]" {
		t.Errorf("got %s", got)
	}
	if got := show(borrowed.Neg()); !strings.Contains(got, "has been released") {
		t.Errorf("got %s", got)
	}
}

func TestMovesThatChangeNothingVanish(t *testing.T) {
	x := Input(count(1, 2, 3, 4).Type)
	for name, n := range map[string]*Node{
		"transposes":  x.ChannelsLast().ChannelsFirst(),
		"reshapes":    x.Reshape(-1).Unsqueeze(0).Reshape(x.Shape...),
		"slice":       x.Between(-1, 0, 99, 1),
		"take":        x.Take(2, Iota(3)),
		"pad":         x.PadOrCrop(make([]int, 4), make([]int, 4), x.Like(0)),
		"concat":      Concat(0, x),
		"interpolate": x.Interpolate(3, 4, HalfPixel(1), Cubic(-0.75)),
	} {
		if n != x {
			t.Errorf("%s gives\n%v", name, Graph{[]*Node{x}, []*Node{n}})
		}
	}
}
