//go:build unix

package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/picture"
)

// activations pairs each function with its spelling in reference kernels.
var activations = []struct {
	Activation
	reference func(*graph.Node) *graph.Node
}{
	{Activation{}, func(x *graph.Node) *graph.Node { return x }},
	{Activation{AtLeast, 0, 0}, (*graph.Node).ReLU},
	{Activation{Clamp, -0.5, 1}, func(x *graph.Node) *graph.Node { return x.Clamp(-0.5, 1) }},
	{Activation{SiLU, 0, 0}, func(x *graph.Node) *graph.Node { return x.Mul(x.Unary(op.Sigmoid)) }},
	{Activation{Leaky, 0.1, 0}, func(x *graph.Node) *graph.Node { return x.LeakyReLU(x.Like(0.1)) }},
	{Activation{HardSwish, 1.0 / 6, 0.5}, (*graph.Node).HardSwish},
	{Activation{Affine, 0.5, 2}, func(x *graph.Node) *graph.Node { return x.Mul(x.Like(0.5)).Add(x.Like(2)) }},
	{Activation{Sigmoid, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Sigmoid) }},
	{Activation{Tanh, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Tanh) }},
	{Activation{Exp, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Exp) }},
	{Activation{Sqrt, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Sqrt) }},
	{Activation{Log, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Log) }},
	{Activation{Erf, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Erf) }},
	{Activation{Abs, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Abs) }},
	{Activation{Floor, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Floor) }},
	{Activation{Round, 0, 0}, func(x *graph.Node) *graph.Node { return x.Unary(op.Round) }},
}

const epilogues = int(Affine) + 1

var operators = []op.Binary{
	Add:       op.Add,
	Max:       op.Max,
	Min:       op.Min,
	Mul:       op.Mul,
	Sub:       op.Sub,
	Div:       op.Div,
	Less:      op.Less,
	LessEqual: op.LessEqual,
	Equal:     op.Equal,
}

// operate spells an operator in reference kernels.
func operate(o Operator, x, y *graph.Node) *graph.Node {
	switch o {
	case Keep:
		return y.Cast(array.Bool).Where(x, x.Like(0))
	case Drop:
		return y.Cast(array.Bool).Where(x.Like(0), x)
	case Slope:
		return x.LeakyReLU(y)
	}
	return x.Binary(operators[o], y).Cast(array.Float32)
}

// rescaled scales and shifts a layer's result one time in three.
func (r *rig) rescaled(n *graph.Node) (Activation, *graph.Node) {
	if r.random.IntN(3) > 0 {
		return Activation{}, n
	}
	return Activation{Affine, -1.5, 2}, n.Mul(n.Like(-1.5)).Add(n.Like(2))
}

// columnCounts has a count on each side of every edge of a vector or a panel, on every instruction set.
var columnCounts = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 23, 24, 25, 31, 32, 33, 41, 47, 48, 49, 63, 64, 65, 81}

// rowCounts does the same for the rows of a tile, and of a strip.
var rowCounts = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 23, 24, 25, 200}

// channelCounts does the same for the channels of a window.
var channelCounts = []int{3, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48}

func view(sizesAndStrides ...int) array.View {
	v := array.View{Rank: len(sizesAndStrides) / 2}
	for axis := range v.Rank {
		v.Size[axis], v.Stride[axis] = sizesAndStrides[2*axis], sizesAndStrides[2*axis+1]
	}
	return v
}

// operand returns memory that ends with a view's last element, and the view's elements as a constant.
func (r *rig) operand(v array.View) ([]float32, *graph.Node) {
	values := r.floats(v.At(v.Shape().Len()-1) + 1)
	dense := array.New(array.Type{DType: array.Float32, Shape: v.Shape()})
	array.Copy(array.Float32, dense.Data, array.Dense(dense.Shape), array.Bytes(values), v)
	return values, graph.Const(dense)
}

// result returns memory for a view, and what it must hold once n is written there.
func (r *rig) result(v array.View, n *graph.Node) (out, want []float32) {
	out, _ = r.operand(v)
	value, err := n.Value()
	if err != nil {
		r.Fatal(err)
	}
	want = slices.Clone(out)
	array.Copy(array.Float32, array.Bytes(want), v, value.Data, array.Dense(v.Shape()))
	return out, want
}

func TestProduct(t *testing.T) {
	eachRig(t, func(r *rig) {
		turn := 0
		for _, rows := range rowCounts {
			for _, columns := range columnCounts {
				turn++
				depth := []int{1, 2, 3, 4, 5, 8, 27}[r.random.IntN(7)]
				testProduct(r, rows, columns, depth, turn%epilogues, Residual(turn/epilogues%3))
			}
		}
	})
}

func testProduct(r *rig, rows, columns, depth, activation int, when Residual) {
	inView := view(rows, 2*depth+1, depth, 2)
	outView := view(rows, columns+3, columns, 1)
	residualView := view(rows, columns+1, columns, 1)
	in, x := r.operand(inView)
	weights, w := r.operand(view(depth, 1, columns, depth))
	bias, b := r.operand(view(columns, 1))
	residual, y := r.operand(residualView)
	n := x.MatMul(w).Add(b)
	if when == ResidualBefore {
		n = n.Add(y)
	}
	rescale, n := r.rescaled(activations[activation].reference(n))
	if when == ResidualAfter {
		n = n.Add(y)
	}
	out, want := r.result(outView, n)

	table, taps := make([]Row, rows), make([]int32, depth)
	for i := range table {
		table[i] = Row{int32(i * inView.Stride[0]), int32(i * outView.Stride[0]), int32(i * residualView.Stride[0])}
	}
	for k := range taps {
		taps[k] = int32(2 * k)
	}
	panels := NewPanels(Floats, depth, columns, r.random.IntN(Tilings))
	packed := r.floats(panels.Len())
	panels.Pack(packed, weights, 1, depth, bias)
	e := Epilogue{Activation: activations[activation].Activation, Rescale: rescale, When: when}
	p := NewProduct(NewRows(table), taps, panels, e)
	p.Run(out, in, residual, packed, 0, p.Parts())
	r.same(out, want, 1e-5, rows, columns, depth, activation, when)
}

func TestWindow(t *testing.T) {
	eachRig(t, func(r *rig) {
		turn := 0
		for width := 1; width <= 17; width++ {
			for _, size := range []int{1, 2, 3, 5} {
				for stride := 1; stride <= 3; stride++ {
					for _, pools := range []bool{false, true} {
						turn++
						w := op.Window{
							Size:     [2]int{1 + turn%3, size},
							Stride:   [2]int{stride, stride},
							Dilation: [2]int{1, 1 + turn%11/10},
						}
						channels := channelCounts[r.random.IntN(len(channelCounts))]
						testWindow(r, w, width, channels, turn/2%epilogues, pools)
					}
				}
			}
		}
	})
}

func testWindow(r *rig, w op.Window, width, channels, activation int, pools bool) {
	const batch, height = 2, 2
	inHeight, inWidth := (height-1)*w.Stride[0]+w.Size[0], (width-1)*w.Stride[1]+(w.Size[1]-1)*w.Dilation[1]+1
	grid := func(height, width, pixel int) (Grid, array.View) {
		g := Grid{height * (width*pixel + 2), width*pixel + 2, pixel}
		return g, view(batch, g.Batch, height, g.Row, width, g.Pixel, channels, 1)
	}
	inGrid, inView := grid(inHeight, inWidth, channels+1)
	outGrid, outView := grid(height, width, channels+2)
	in, x := r.operand(inView)
	spec := WindowSpec{
		Batch:    batch,
		Height:   height,
		Width:    width,
		Channels: channels,
		Size:     w.Size,
		Stride:   w.Stride,
		Dilation: w.Dilation,
		In:       inGrid,
		Out:      outGrid,
	}
	spec.Tiling = r.random.IntN(Tilings)
	n := x.MaxPool(w, graph.Border{})
	if !pools {
		var weights, bias *graph.Node
		spec.Weights, weights = r.operand(array.Dense(array.Shape{channels, w.Size[0], w.Size[1], 1}))
		spec.Bias, bias = r.operand(view(channels, 1))
		n = activations[activation].reference(x.Conv(weights, bias, w, graph.Border{}, channels))
		spec.Epilogue.Activation = activations[activation].Activation
		spec.Epilogue.Rescale, n = r.rescaled(n)
	}
	out, want := r.result(outView, n)
	window := NewWindow(spec)
	window.Run(array.Bytes(out), array.Bytes(in), Scaling{}, 0, window.Parts())
	r.same(out, want, 1e-5, w, width, channels, activation, pools)
}

func TestElementwise(t *testing.T) {
	eachRig(t, func(r *rig) {
		const rows = 2
		for _, columns := range []int{1, 7, 8, 9, 15, 16, 17, 25, 32, 33, 64, 73, 128, 159} {
			for _, across := range [][3]int{{1, 1, 1}, {1, 0, 1}, {1, 1, 0}, {1, 0, 0}, {2, 1, 1}, {1, 3, 1}} {
				matrix := func(i int) array.View { return view(rows, 3*columns+i, columns, across[i]) }
				of := func(i int, data []float32) Matrix { return Matrix{data, 3*columns + i, across[i]} }
				for _, a := range activations {
					in, x := r.operand(matrix(1))
					out, want := r.result(matrix(0), a.reference(x))
					NewUnary(a.Activation).Run(of(0, out), of(1, in), rows, columns)
					r.same(out, want, 1e-6, a.Function, columns, across)
				}
				for o := range Slope + 1 {
					left, x := r.operand(matrix(1))
					right, y := r.operand(matrix(2))
					if o >= Less { // so that some are equal, and some zero
						x, y = x.Unary(op.Round), y.Unary(op.Round)
						for _, values := range [][]float32{left, right} {
							row := Matrix{values, 0, 1}
							NewUnary(Activation{Function: Round}).Run(row, row, 1, len(values))
						}
					}
					out, want := r.result(matrix(0), operate(o, x, y))
					NewBinary(o).Run(of(0, out), of(1, left), of(2, right), rows, columns)
					r.same(out, want, 0, o, columns, across)
				}
			}
		}
	})
}

func TestCopyTransposes(t *testing.T) {
	eachRig(t, func(r *rig) {
		for _, rows := range []int{1, 7, 8, 9, 16, 23} {
			for _, columns := range []int{1, 7, 8, 9, 16, 23} {
				in, x := r.operand(view(rows, 1, columns, rows+1))
				out, want := r.result(view(rows, columns+2, columns, 1), x)
				Copy(Matrix{out, columns + 2, 1}, Matrix{in, 1, rows + 1}, rows, columns)
				r.same(out, want, 0, rows, columns)
			}
		}
	})
}

func TestFold(t *testing.T) {
	eachRig(t, func(r *rig) {
		for o, f := range operators[:Mul+1] {
			for columns := 1; columns <= 14*active.lanes+1; columns++ {
				in, x := r.operand(view(3, columns+1, columns, 1))
				out, want := r.result(view(3, 2, 1, 1), x.Reduce(f, 1))
				Fold(Operator(o), Matrix{out, 2, 0}, Matrix{in, columns + 1, 1}, 3, columns)
				r.same(out, want, 1e-5, f, columns)
			}
		}
	})
}

func TestFunctionsOverTheirWholeRange(t *testing.T) {
	inf := float32(math.Inf(1))
	in := []float32{0, 1e-30, -1e-6, 1e-3, 200, -200, 1e30, -1e30, inf, -inf, float32(math.NaN())}
	for x := float32(-87); x < 88; x += 0.173 {
		in = append(in, x)
	}
	eachRig(t, func(r *rig) {
		for _, a := range activations {
			out := make([]float32, len(in))
			NewUnary(a.Activation).Run(Matrix{out, 0, 1}, Matrix{in, 0, 1}, 1, len(in))
			want, _ := a.reference(graph.Const(array.Of(in, len(in)))).Value()
			for i, x := range in {
				absolute := 1e-35
				if a.Function == HardSwish { // A*x + B cancels near -3
					absolute = 1e-6
				}
				if !enginetest.Close(float64(out[i]), want.Float(i), 3e-6, absolute) {
					r.Errorf("%v(%v) = %v, want %v", a.Function, x, out[i], want.Float(i))
				}
			}
		}
	})
}

func TestSampler(t *testing.T) {
	eachRig(t, func(r *rig) {
		for layout := range picture.Layouts {
			for _, from := range []int{1, 15, 16, 17, 33, 100, 400} {
				for _, to := range []int{1, 7, 8, 9, 16, 23} {
					testSampler(r, &picture.Layouts[layout], from, to)
				}
			}
		}
	})
}

func testSampler(r *rig, layout *picture.Layout, from, to int) {
	p := picture.Picture{Layout: layout, Width: from, Height: 2, ToRGB: picture.BT601.ToRGB(false)}
	p.Turn.MirrorX = from%2 == 1
	for i, plane := range layout.Planes {
		rowBytes, rows := plane.Size(p.Width, p.Height)
		p.Planes[i] = picture.Plane{Data: r.bytes(rowBytes * rows), Stride: rowBytes}
		for b := range p.Planes[i].Data {
			p.Planes[i].Data[b] = byte(r.random.Uint32())
		}
	}
	const y = 1.2
	var (
		out, want [3][]float32
		taps      [3][]picture.Tap
		samples   [3][]byte
		down      [3]picture.Tap
	)
	for c := range out {
		out[c], samples[c], down[c] = r.floats(to), p.Samples(c), p.Tap(c, picture.Y, y)
		for i := range to {
			x := (float64(i) + 0.5) * float64(from) / float64(to)
			taps[c], want[c] = append(taps[c], p.Tap(c, picture.X, x)), append(want[c], p.RGB(x, y)[c]/256+float32(c))
		}
	}
	var s Sampler
	s.SetColour(p.ToRGB, [3]float32{1.0 / 256, 1.0 / 256, 1.0 / 256}, [3]float32{0, 1, 2})
	s.SetTaps(taps)
	s.Row(out, samples, down, down)
	r.same(slices.Concat(out[:]...), slices.Concat(want[:]...), 1e-4, layout.Name, from, to)
}

func TestShortOperandsNeverReachALoop(t *testing.T) {
	short := make([]float32, 7, 100)
	for name, run := range map[string]func(){
		"product": func() {
			p := NewProduct(NewRows([]Row{{}}), []int32{7}, NewPanels(Floats, 1, 8, 0), Epilogue{})
			p.Run(short[:8], short, nil, short[:32], 0, 1)
		},
		"window": func() {
			one := [2]int{1, 1}
			spec := WindowSpec{Batch: 1, Height: 1, Width: 1, Channels: 8, Size: one, Stride: one, Dilation: one}
			w := NewWindow(spec)
			w.Row(short, short[:8], 0)
		},
		"conversion": func() {
			widen := Conversion{Kind: Widen}
			widen.Run(Block{make([]byte, 16), 0, 1}, Block{array.Bytes(short)[:7], 0, 1}, 1, 8)
		},
		"unary": func() { NewUnary(Activation{}).Run(Matrix{short, 0, 1}, Matrix{short[:8], 0, 1}, 1, 8) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s took 7 elements for 8", name)
				}
			}()
			run()
		}()
	}
}
