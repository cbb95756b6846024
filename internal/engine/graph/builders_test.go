package graph

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

var (
	ones  = [2]int{1, 1}
	slide = op.Window{Size: [2]int{2, 2}, Stride: [2]int{2, 2}, Dilation: ones}
)

// builders are each given count(1, 2, 3, 1).
var builders = map[string]struct {
	build func(x *Node) *Node
	want  string
}{
	"clamp": {func(x *Node) *Node { return x.Clamp(2, 4).SqueezeAll() }, "[2,3] [2 2 3 4 4 4]"},
	"hardswish": {
		func(x *Node) *Node { return x.Sub(x.Like(3)).HardSwish().Reshape(-1) },
		"[6] [-0.33333 -0.33333 0 0.66667 1.6667 3]",
	},
	"softmax": {
		func(x *Node) *Node { return x.Unary(op.Log).Softmax(1).Reshape(-1) },
		"[6] [0.2 0.28571 0.33333 0.8 0.71429 0.66667]",
	},
	"softplus": {
		func(x *Node) *Node { return x.Mean(1, 2).Mul(floats(-100, 0, 100)).Softplus() },
		"[1,1,1,3] [0 0.69315 350]",
	},
	"logsumexp": {
		func(x *Node) *Node { return x.Mul(floats(1000, float32(math.Inf(-1)))).LogSumExp(1, 2) },
		"[1,1,1,2] [6000 -Inf]",
	},
	"standardize": {func(x *Node) *Node {
		return x.Mul(x.Like(1000)).Cast(array.Float16).Standardize(0, 1).SqueezeAxes(0, -1)
	}, "[2,3] [-1 -1 -1 1 1 1]"},
	"mod":       {func(x *Node) *Node { return x.Mod(x.Like(-3)).Add(x.Like(0)).Reshape(6) }, "[6] [-2 -1 0 -2 -1 0]"},
	"argmin":    {func(x *Node) *Node { return x.Sub(x.Like(1)).Cast(array.Uint64).ArgMin(2) }, "[1,2,1,1] [0 0]"},
	"cumsum":    {func(x *Node) *Node { return x.Reshape(6).CumSum(0, false, false) }, "[6] [1 3 6 10 15 21]"},
	"matmul":    {func(x *Node) *Node { return floats(1, -1).MatMul(x.Reshape(2, 3)).MatMul(count(3)) }, "[] [-18]"},
	"swap":      {func(x *Node) *Node { return x.SwapAxes(1, -2) }, "[1,3,2,1] [1 4 2 5 3 6]"},
	"stack":     {func(x *Node) *Node { return Stack(-1, x.Reshape(6).Split(0, 3, 3)...) }, "[3,2] [1 4 2 5 3 6]"},
	"tile":      {func(x *Node) *Node { return x.Mean(2).Tile(1, 2, 1, 2) }, "[1,4,1,2] [2 2 5 5 2 2 5 5]"},
	"take":      {func(x *Node) *Node { return x.Take(2, Ints(-1, 2).Reshape(2, 1)) }, "[1,2,2,1,1] [3 3 6 6]"},
	"takealong": {func(x *Node) *Node { return x.TakeAlong(2, Ints(-1, 0).Reshape(1, 2, 1, 1)) }, "[1,2,1,1] [3 4]"},
	"points":    {func(x *Node) *Node { return x.TakePoints(Ints(0, 1, -1), 0) }, "[1] [6]"},
	"onehot": {
		func(x *Node) *Node { return x.Mean(2).Reshape(2).OneHot(0, 3, x.Like(7), x.Like(0)) },
		"[3,2] [0 0 0 0 7 0]",
	},
	"replace": {func(x *Node) *Node {
		return x.Replace(floats(8, 9), func(y *Node) *Node { return y.Slice(2, 1, 1, 1).Reshape(2) })
	}, "[1,2,3,1] [1 8 3 4 9 6]"},
	"reflect": {
		func(x *Node) *Node { return x.Extend([]int{0, -1, 5, 0}, []int{0, 0, 1, 0}, Reflect) },
		"[1,1,9,1] [5 4 5 6 5 4 5 6 5]",
	},
	"mirror": {
		func(x *Node) *Node { return x.Extend([]int{0, -1, 4, 0}, []int{0, 0, 1, 0}, Mirror) },
		"[1,1,8,1] [6 6 5 4 4 5 6 6]",
	},
	"nearest": {
		func(x *Node) *Node { return x.Nearest(2, 4, Asymmetric(4.0/3), math.Floor) },
		"[1,2,4,1] [1 1 2 3 4 4 5 6]",
	},
	"linear": {
		func(x *Node) *Node { return x.Interpolate(1, 3, AlignCorners(2, 3), Linear()) },
		"[1,3,3,1] [1 2 3 2.5 3.5 4.5 4 5 6]",
	},
	"maxpool": {
		func(x *Node) *Node { return x.Neg().Cast(array.Int8).MaxPool(slide, x.SameBorder(slide)) },
		"[1,1,2,1] [-1 -3]",
	},
	"average": {
		func(x *Node) *Node { return x.AveragePool(slide, x.SameBorder(slide), Border{}) },
		"[1,1,2,1] [3 4.5]",
	},
	"conv": {
		func(x *Node) *Node { return x.Conv(count(1, 2, 2, 1), nil, slide, x.SameBorder(slide), 1) },
		"[1,1,2,1] [37 21]",
	},
	"deconv": {
		func(x *Node) *Node { return x.Mean(1).ConvTranspose(count(1, 1, 2, 1), nil, slide, Border{}, 1) },
		"[1,1,6,1] [2.5 5 3.5 7 4.5 9]",
	},
	"depth": {
		func(x *Node) *Node { return x.SpaceToDepth([2]int{2, 1}).DepthToSpace([2]int{1, 2}, 1) },
		"[1,1,6,1] [1 4 2 5 3 6]",
	},
	"batch": {
		func(x *Node) *Node { return x.SpaceToBatch([2]int{1, 3}).BatchToSpace([2]int{3, 1}) },
		"[1,6,1,1] [1 2 3 4 5 6]",
	},
	"lrn": {func(x *Node) *Node { return x.LocalResponse(1, 0, 9, 0, 1, -1) }, "[1,2,3,1] [17 58 135 64 125 216]"},
}

func TestBuildersAgreeEagerAndTraced(t *testing.T) {
	for name, b := range builders {
		value := count(1, 2, 3, 1)
		x := Input(value.Type)
		eager, traced := show(b.build(value)), show(Graph{[]*Node{x}, []*Node{b.build(x)}}.Call(value)[0])
		if eager != b.want || traced != b.want {
			t.Errorf("%s gives %s, and traced %s; want %s", name, eager, traced, b.want)
		}
	}
}

func TestBuildersPassErrorsOn(t *testing.T) {
	for name, b := range builders {
		if got := show(b.build(Failf("the first error"))); got != "the first error" {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestBuildersTakeAnyShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := count(rapid.SliceOfN(rapid.IntRange(0, 3), 0, 5).Draw(t, "shape")...)
		x := Input(value.Type)
		for name, b := range builders {
			eager, traced := b.build(value), Graph{[]*Node{x}, []*Node{b.build(x)}}.Call(value)[0]
			if (eager.Err == nil) != (traced.Err == nil) || eager.Err == nil && show(eager) != show(traced) {
				t.Fatalf("%s gives %s, but traced %s", name, show(eager), show(traced))
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	x := Input(count(2, 3).Type)
	for want, n := range map[string]*Node{
		"another number of elements":   x.Reshape(4, -1),
		"negative or open size":        x.Reshape(-2, -3),
		"cannot remove axis 0":         x.SqueezeAxes(0),
		"is not an order":              count().Transpose(9, 0),
		"has no axis -3":               x.Between(-3, 0, 1, 1),
		"steps of 0":                   x.Between(0, 0, 1, 0),
		"do not add up":                x.Split(1, 1, 1)[0],
		"index 3 is out of range":      x.TakeAt(Ints(0), Ints(3)),
		`"one tensor" limit`:           x.Nearest(0, 1<<40, Asymmetric(1), math.Floor),
		"cannot have +Inf elements":    Range(Ints(0), Ints(1), Ints(0)),
		"cannot interpolate int8":      x.Cast(array.Int8).Interpolate(0, 1, HalfPixel(0.5), Linear()),
		"cannot extend the empty axis": count(0).Extend([]int{1}, []int{0}, Wrap),
		"needs 3 elements, not 1":      Const(array.Of([]int8{1}, 3)),
	} {
		if got := show(n); !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func TestConvTransposeScattersTheWeights(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pair := func(name string, least, most int) [2]int {
			return [2]int(rapid.SliceOfN(rapid.IntRange(least, most), 2, 2).Draw(t, name))
		}
		w := op.Window{Size: pair("size", 1, 4), Stride: pair("stride", 1, 3), Dilation: pair("dilation", 1, 2)}
		border, groups := Border{pair("before", -2, 2), pair("after", -2, 2)}, rapid.IntRange(1, 2).Draw(t, "groups")
		in, depth := pair("input", 5, 6), pair("inputs and outputs of a group", 1, 2)
		inputs, outputs := groups*depth[0], groups*depth[1]
		x, weights, bias := count(
			1,
			in[0],
			in[1],
			inputs,
		), count(
			outputs,
			w.Size[0],
			w.Size[1],
			depth[0],
		), count(
			outputs,
		)

		var size [2]int
		for i := range size {
			size[i] = (in[i]-1)*w.Stride[i] + (w.Size[i]-1)*w.Dilation[i] + 1 - border.Before[i] - border.After[i]
		}
		want := bias.Broadcast(1, size[0], size[1], outputs).value.Clone()
		for pixel := range in[0] * in[1] {
			for i := range weights.Len() {
				o, tap, c := i/depth[0]/(w.Size[0]*w.Size[1]), i/depth[0]%(w.Size[0]*w.Size[1]), i%depth[0]
				row := pixel/in[1]*w.Stride[0] + tap/w.Size[1]*w.Dilation[0] - border.Before[0]
				column := pixel%in[1]*w.Stride[1] + tap%w.Size[1]*w.Dilation[1] - border.Before[1]
				if at := (row*size[1]+column)*outputs + o; min(row, column) >= 0 && row < size[0] && column < size[1] {
					want.SetFloat(
						at,
						want.Float(at)+weights.value.Float(i)*x.value.Float(pixel*inputs+o/depth[1]*depth[0]+c),
					)
				}
			}
		}
		if got := show(x.ConvTranspose(weights, bias, w, border, groups)); got != show(Const(want)) {
			t.Fatalf("got %s, want %s", got, show(Const(want)))
		}
	})
}
