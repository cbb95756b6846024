package gputest

import (
	"math"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/gpu/driver"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func productAndSumAreRoundedApart(t *testing.T, d *driver.Device) {
	input := array.Of([]float32{3, 6, 12, 24}, 4)
	x := graph.Input(input.Type)
	// The product is rounded to a whole number. Contracted, it would leave its error in the difference.
	rest := x.Mul(x.Like(1.0 / 3)).Sub(graph.Const(array.Of([]float32{1, 2, 4, 8}, 4)))
	g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{rest.Unary(op.Ceil)}}
	if err := agrees(compile(t, d, g, 0).Run, g, 0, input); err != nil {
		t.Error(err)
	}
}

func anInexactDeviceGetsNoDivisionBeforeAFloor(t *testing.T, d *driver.Device) {
	d.Target.DividesExactly = false
	inexact := register(d)
	input := array.Of([]float32{41, 82, 123}, 3)
	x := graph.Input(input.Type)
	g := graph.Graph{Inputs: []*graph.Node{x}, Outputs: []*graph.Node{x.Div(x.Like(41)).Unary(op.Floor)}}
	_, err := engine.Compile(g, engine.Options{Device: inexact})
	if err == nil || !strings.Contains(err.Error(), "does not round that correctly") {
		t.Errorf("alone, it gives %v", err)
	}
	p, err := engine.Compile(g, engine.Options{Device: inexact + ",cpu"})
	if err == nil {
		err = agrees(p.Run, g, 0, input)
	}
	if err != nil {
		t.Error(err)
	}
}

// everyFunctionAtItsEdges gives each function a row of one result, so that they share a kernel.
func everyFunctionAtItsEdges(t *testing.T, d *driver.Device) {
	floats := []float64{0, 1, -1, 0.5, -0.5, 2.5, -7, 30, math.Inf(1), math.Inf(-1), math.NaN()}
	for dtype, edges := range map[array.DType][]float64{
		array.Float32: floats,
		array.Int8:    {0, 1, -1, 7, -128, 127},
		array.Uint8:   {0, 1, 7, 200, 255},
		array.Uint32:  {0, 3, math.MaxUint32},
		array.Int32:   {0, -1, 7, math.MinInt32, math.MaxInt32},
		array.Int64:   {0, -1, -7, 1 << 40, math.MinInt64},
		array.Bool:    {0, 1},
	} {
		var functions []op.Op
		for f := op.Abs; f <= op.Log10; f++ {
			functions = append(functions, f)
		}
		for f := op.Add; f <= op.LessEqual; f++ {
			functions = append(functions, f)
		}
		of := array.Type{DType: dtype, Shape: array.Shape{len(functions), len(edges) * len(edges)}}
		a, b, rows := array.New(of), array.New(of), array.New(array.Type{DType: array.Float32, Shape: of.Shape})
		for i := range of.Len() {
			a.SetFloat(i, edges[i%len(edges)])
			b.SetFloat(i, edges[i/len(edges)%len(edges)])
			rows.SetFloat(i, float64(i/of.Shape[1]))
		}
		x, y, row := graph.Input(of), graph.Input(of), graph.Input(rows.Type)
		all, taken := x, 0
		for i, f := range functions {
			n := graph.Apply(f, x, y)
			if _, unary := f.(op.Unary); unary {
				n = graph.Apply(f, x)
			}
			if n.Err == nil && d.Refuses(n) == nil {
				taken++
				if n.DType != dtype {
					n = n.Where(x.Like(1), x.Like(0))
				}
				all = row.Binary(op.Equal, row.Like(float64(i))).Where(n, all)
			}
		}
		g := graph.Graph{Inputs: []*graph.Node{x, y, row}, Outputs: []*graph.Node{all}}
		if dtype == array.Float32 {
			moderate := x.Clamp(-200, 200).Binary(op.Equal, x).Where(x, y.Like(3))
			g.Outputs = append(g.Outputs, moderate.Cast(array.Uint8), graph.Apply(op.ArgMax{Axis: 1}, y))
		}
		if err := agrees(compile(t, d, g, 0).Run, g, 1e-5, a, b, rows); err != nil || taken < 8 {
			t.Errorf("%v, %d functions: %v", dtype, taken, err)
		}
	}
}
