package onnx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
)

// A randomModel is layers on one float32 input, which has some counted axes.
type randomModel struct {
	*rand.Rand
	opset       int
	least, most array.Shape // of the input
	steps       []func(*onnxtest.Model)
	values      []value
	operators   []string
	names       int
}

// A value is the result of a layer.
type value struct {
	name        string
	least, most array.Shape
}

func newRandomModel(seed uint64) *randomModel {
	m := &randomModel{Rand: rand.New(rand.NewPCG(seed, 0))}
	m.opset = pick(m, 23, 23, 23, 11)
	for range pick(m, 3, 4, 2) {
		m.most = append(m.most, pick(m, 1, 2, 3, 8, 12))
	}
	m.least = slices.Clone(m.most)
	for range pick(m, 1, 1, 2) {
		axis := m.IntN(len(m.most))
		m.most[axis] = pick(m, 4, 8, 12, 27)
		m.least[axis] = pick(m, 1, m.most[axis]/2+1, m.most[axis]/2+1)
	}
	m.values = []value{{"x", m.least, m.most}}
	return m
}

func pick[T any](m *randomModel, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *randomModel) newName() string {
	m.names++
	return fmt.Sprint("v", m.names)
}

// node adds a node with so many outputs, and returns their names.
func (m *randomModel) nodes(operator string, a onnxtest.Attributes, outputs int, inputs ...string) (names []string) {
	for range outputs {
		names = append(names, m.newName())
	}
	m.operators = append(m.operators, operator)
	m.steps = append(m.steps, func(file *onnxtest.Model) {
		file.Node(operator, strings.Join(inputs, ","), strings.Join(names, ","), a)
	})
	return names
}

func (m *randomModel) with(operator string, a onnxtest.Attributes, inputs ...string) string {
	return m.nodes(operator, a, 1, inputs...)[0]
}

func (m *randomModel) node(operator string, inputs ...string) string {
	return m.with(operator, nil, inputs...)
}

func (m *randomModel) constant(a array.Array) string {
	name := m.newName()
	m.steps = append(m.steps, func(file *onnxtest.Model) { file.Initializer(name, a) })
	return name
}

func (m *randomModel) floats(shape ...int) string {
	return m.constant(enginetest.Values(m.Rand, 1, shape...))
}

func (m *randomModel) number(v float32) string { return m.constant(array.Of([]float32{v})) }

func (m *randomModel) integer(v int) string { return m.constant(array.Of([]int64{int64(v)})) }

func (m *randomModel) ints(values ...int) string {
	list, _ := graph.Ints(values...).Value()
	return m.constant(list)
}

func (m *randomModel) asFloats(x string) string {
	return m.with("Cast", onnxtest.Attributes{"to": 1}, x)
}

// read returns the model that gives one value.
func (m *randomModel) read(output string) (*graph.Model, error) {
	file := onnxtest.New(m.opset).Input("x", array.Float32, slices.Repeat([]int{array.Open}, len(m.most))...)
	for _, step := range m.steps {
		step(file)
	}
	return onnx.Read(file.Output(output, array.Invalid).Bytes(), "")
}

// try adds a layer after x, unless that does not suit the least or the greatest input.
func (m *randomModel) try(layer func(*randomModel, value) string, x value) {
	steps, operators := len(m.steps), len(m.operators)
	y := value{name: layer(m, x)}
	shapeFor := func(input array.Shape) array.Shape {
		model, err := m.read(y.name)
		if err != nil {
			return nil
		}
		outputs, err := model.Trace([]*graph.Node{graph.Input(array.Type{DType: array.Float32, Shape: input})})
		if err != nil || outputs[0].DType != array.Float32 || outputs[0].Len() == 0 || outputs[0].Len() > 20000 {
			return nil
		}
		return outputs[0].Shape
	}
	y.least, y.most = shapeFor(m.least), shapeFor(m.most)
	if len(y.least) == 0 || len(y.least) != len(y.most) {
		m.steps, m.operators = m.steps[:steps], m.operators[:operators]
		return
	}
	m.values = append(m.values, y)
}

// check runs the model at several counts, and reports whether one program served them all.
func (m *randomModel) check(t *testing.T, seed uint64) (carried bool) {
	t.Helper()
	model, err := m.read(m.values[len(m.values)-1].name)
	if err != nil {
		t.Fatal(err)
	}
	counted := newCountedRun(m.least, m.most, func(x *graph.Node) ([]*graph.Node, error) {
		return engine.Trace(model, []*graph.Node{x}, engine.Options{})
	})
	between := slices.Clone(m.most)
	for axis := range between {
		between[axis] -= m.IntN(m.most[axis] - m.least[axis] + 1)
	}
	exact := engine.ModelRoutine(model, engine.Options{})
	for _, shape := range []array.Shape{between, m.least, m.most} {
		x := enginetest.Values(m.Rand, 1, shape...)
		want, wantErr := exact.Run(&engine.Call{}, []array.Array{x})
		got, err := counted.run(x, math.NaN())
		if wantErr == nil && err == nil {
			err = enginetest.Compare(got, want, 1e-4)
		} else if wantErr != nil && err != nil {
			continue
		}
		if err != nil || wantErr != nil {
			t.Errorf("seed %d: %v of %v, in %v to %v: %v, %v", seed, m.operators, shape, m.least, m.most, err, wantErr)
		}
	}
	return counted.traces == 1
}

// TestARunWithACountEqualsOneCompiledForThatSize fills the padding with NaN, so that whatever sees any of it fails.
func TestARunWithACountEqualsOneCompiledForThatSize(t *testing.T) {
	const models = 1500
	carried, carriedBy := 0, map[string]bool{}
	for seed := range uint64(models) {
		m := newRandomModel(seed)
		if m.IntN(3) == 0 {
			m.try(pick(m, layersThatRound...), m.values[0])
		}
		for range m.IntN(8) {
			latest := m.values[len(m.values)-1]
			m.try(pick(m, smoothLayers...), pick(m, latest, latest, latest, pick(m, m.values...)))
		}
		if !m.check(t, seed) {
			continue
		}
		carried++
		for _, operator := range m.operators {
			carriedBy[operator] = true
		}
	}
	t.Logf("%d of %d models were compiled once", carried, models)
	if carried < models/2 || carried == models {
		t.Errorf("%d of %d models were compiled once; most should be, and some must be traced anew", carried, models)
	}
	for operator := range onnx.CarriesCounts {
		if !carriedBy[operator] {
			t.Errorf("no model carried a count through %s", operator)
		}
	}
}

func TestRealModelsCarryCounts(t *testing.T) {
	for file, shapes := range map[string][3]array.Shape{
		"ppocrv4_rec.onnx":            {{1, 3, 48, 129}, {1, 3, 48, 171}, {1, 3, 48, 192}},
		"moonshine_tiny_encoder.onnx": {{1, 8193}, {1, 9000}, {1, 12288}},
	} {
		model, err := engine.Load(testenv.Shared(t, "zoo/"+file))
		if err != nil {
			t.Fatal(err)
		}
		counted := newCountedRun(shapes[0], shapes[2], func(x *graph.Node) ([]*graph.Node, error) {
			return engine.Trace(model, []*graph.Node{x}, engine.Options{})
		})
		for _, shape := range shapes[:2] {
			x := enginetest.Values(rand.New(rand.NewPCG(1, 0)), 1, shape...)
			want, wantErr := engine.ModelRoutine(model, engine.Options{}).Run(&engine.Call{}, []array.Array{x})
			got, err := counted.run(x, math.NaN())
			if err != nil || wantErr != nil || !got[0].Equal(want[0].Type) {
				t.Fatalf("%s: %v, %v", file, err, wantErr)
			}
			// The order of a sum moves last bits, which a quantised model's rounding magnifies.
			var difference, size float64
			for i := range want[0].Len() {
				difference += math.Abs(got[0].Float(i) - want[0].Float(i))
				size += math.Abs(want[0].Float(i))
			}
			most := 1e-4
			if model.Operators["DynamicQuantizeLinear"] > 0 {
				most = 0.1
			}
			if !(difference < most*size) {
				t.Errorf("%s differs by %.2g of its values, for %v", file, difference/size, shape)
			}
		}
		if counted.traces != 1 {
			t.Errorf("%s was traced %d times", file, counted.traces)
		}
	}
}
