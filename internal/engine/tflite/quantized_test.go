package tflite

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

type i8 = []int8

// scaled gives a tensor a zero point, and scales along an axis.
func (d *draft) scaled(i int, zero int64, axis int, scales ...float32) int {
	d.tensors[i][tensorQuantization] = fields{2: scales, 3: slices.Repeat([]int64{zero}, len(scales)), 6: axis}
	return i
}

// quantizedLayer is FULLY_CONNECTED with the weights [[1, 2], [-1, 0.5]] and the bias [1, 0], from and to one type.
// Its integers are halves above 10 on the way in, and quarters above the least on the way out.
func quantizedLayer(dtype array.DType, least int64) *draft {
	d, t := newDraft(), array.Type{DType: dtype, Shape: []int{1, 2}}
	x, y := d.tensor(t), d.tensor(t)
	weights := d.scaled(d.constant(of(i8{2, 4, -4, 2}, 2, 2)), 0, 0, 0.5, 0.25)
	bias := d.scaled(d.constant(of(i32{4, 0})), 0, 0, 0.25, 0.125)
	d.inputs, d.outputs = []int{d.scaled(x, 10, 0, 0.5)}, []int{d.scaled(y, least, 0, 0.25)}
	d.node("FULLY_CONNECTED", nil, []int{x, weights, bias}, d.outputs)
	return d
}

func constants(values ...array.Array) (nodes []*graph.Node) {
	for _, a := range values {
		nodes = append(nodes, graph.Const(a))
	}
	return nodes
}

func TestQuantisedLayer(t *testing.T) {
	// [3, 1] gives [6, -2.5].
	expect(t, quantizedLayer(array.Uint8, 0).bytes(), constants(of([]uint8{16, 12}, 1, 2)), of([]uint8{24, 0}, 1, 2))
	expect(t, quantizedLayer(array.Int8, -128).bytes(), constants(of(i8{16, 12}, 1, 2)), of(i8{-104, -128}, 1, 2))
	expect(t, quantizedLayer(array.Int16, 0).bytes(), constants(of([]int16{16, 12}, 1, 2)), of([]int16{24, -10}, 1, 2))
	expect(t, quantizedLayer(array.Float32, 0).bytes(), constants(of(f{3, 1}, 1, 2)), of(f{6, -2.5}, 1, 2))
}

func TestQuantisedPorts(t *testing.T) {
	m, err := Read(quantizedLayer(array.Int8, -128).bytes())
	if err != nil {
		t.Fatal(err)
	}
	if in, out := m.Inputs[0], m.Outputs[0]; in.Scale != 0.5 || in.Zero != 10 || out.Scale != 0.25 || out.Zero != -128 {
		t.Errorf("got %+v and %+v", in, out)
	}
}

func TestRangeDoesTheWorkOfAnActivation(t *testing.T) {
	d := quantizedLayer(array.Int8, -128)
	inner, y := d.outputs, d.tensor(count(1, 2).Type)
	d.outputs = []int{y}
	d.node("DEQUANTIZE", nil, inner, d.outputs)
	expect(t, d.bytes(), constants(of(i8{127, 20}, 1, 2)), of(f{63.75, 0}, 1, 2))
}

func TestAResidualSumKeepsItsClamp(t *testing.T) {
	d := quantizedLayer(array.Int8, 0)
	layer, y := d.outputs[0], d.tensor(count(1, 2).Type)
	sum := d.scaled(d.tensor(array.Type{DType: array.Int8, Shape: []int{1, 2}}), 0, 0, 1.0/16)
	d.outputs = []int{y}
	d.node("ADD", nil, []int{layer, d.inputs[0]}, []int{sum})
	d.node("DEQUANTIZE", nil, []int{sum}, d.outputs)
	// [3, 1] + [6, -2.5], in a range that ends at 127/16.
	expect(t, d.bytes(), constants(of(i8{16, 12}, 1, 2)), of(f{127.0 / 16, -1.5}, 1, 2))
}

func TestConversions(t *testing.T) {
	convert := func(operator string, want array.Array, scale float32) {
		d := newDraft()
		d.inputs = []int{d.scaled(d.tensor(array.Type{DType: array.Uint8, Shape: []int{2}}), 128, 0, 0.5)}
		d.outputs = []int{d.scaled(d.tensor(want.Type), 0, 0, scale)}
		d.node(operator, nil, d.inputs, d.outputs)
		expect(t, d.bytes(), constants(of([]uint8{120, 255})), want)
	}
	convert("QUANTIZE", of(i8{-16, 127}), 0.25)
	convert("DEQUANTIZE", of(f{-4, 63.5}), 0)
	convert("CAST", of(i32{120, 255}), 0)
}

func TestEarlyHybridWeightsAreSigned(t *testing.T) {
	d, args := example{
		"FULLY_CONNECTED",
		nil,
		arrays{count(1, 2), of([]uint8{255, 4}, 1, 2)},
		arrays{count(1, 1)},
	}.draft()
	d.scaled(1, 0, 0, 0.5)
	expect(t, d.bytes(), args, of(f{3.5}, 1, 1))
}

func TestHalvesGoAwayFromZero(t *testing.T) {
	// [0.5, 0] gives [1.5, -0.5], and [1.5, 0] gives [2.5, -1.5]. The result is in whole steps.
	d := quantizedLayer(array.Int8, 0)
	d.scaled(d.outputs[0], 0, 0, 1)
	expect(t, d.bytes(), constants(of(i8{11, 10}, 1, 2)), of(i8{2, -1}, 1, 2))
	expect(t, d.bytes(), constants(of(i8{13, 10}, 1, 2)), of(i8{3, -2}, 1, 2))
}

func TestBadQuantisation(t *testing.T) {
	for want, spoil := range map[string]func(*draft){
		`tensor 2 "c": its 3 scales do not suit axis 0`:   func(d *draft) { d.scaled(2, 0, 0, 1, 1, 1) },
		"its 2 scales do not suit axis 2":                 func(d *draft) { d.scaled(2, 0, 2, 1, 1) },
		"int8 cannot have the scale 1 and the zero point": func(d *draft) { d.scaled(0, 200, 0, 1) },
		"cannot have the scale NaN":                       func(d *draft) { d.scaled(0, 0, 0, float32(math.NaN())) },
		`(FULLY_CONNECTED): tensor 1 "b" has a scale for`: func(d *draft) { d.scaled(1, 0, 1, 1, 1) },
		"2 scales, but 0 zero points": func(d *draft) {
			d.tensors[2][tensorQuantization] = fields{2: f{1, 1}}
		},
		"(FULLY_CONNECTED): specially quantised values": func(d *draft) {
			d.tensors[2][tensorQuantization] = fields{4: 1}
		},
	} {
		d := quantizedLayer(array.Int8, 0)
		spoil(d)
		if err := load(d.bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
