package onnx_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

func scalar[T array.Element](v T) array.Array { return array.Of([]T{v}) }

// body starts a graph whose ports have no types.
func body(inputs, outputs string) *onnxtest.Model {
	m := onnxtest.New(18)
	for name := range strings.FieldsSeq(inputs) {
		m.Input(name, array.Invalid)
	}
	for name := range strings.FieldsSeq(outputs) {
		m.Output(name, array.Invalid)
	}
	return m
}

// xToY starts a model from a list of three to y.
func xToY() *onnxtest.Model { return body("", "y").Input("x", array.Float32, 3) }

func branches(then, otherwise *onnxtest.Model) with {
	return with{"then_branch": then, "else_branch": otherwise}
}

// doubling doubles x while its sum is under 20, and at most five times.
func doubling() *onnxtest.Model {
	step := body("i c v", "more twice").Node("Add", "v,v", "twice", nil).
		Node("ReduceSum", "twice", "sum", nil).Node("Less", "sum,bound", "more", nil)
	return xToY().Initializer("bound", of(f{20})).Initializer("n", scalar[int64](5)).Initializer("yes", scalar(true)).
		Node("Loop", "n,yes,x", "y", with{"body": step})
}

// A built model gives want for 1, 2, 3.
type built struct {
	*onnxtest.Model
	want array.Array
}

func builtModels() map[string]built {
	yes, trips := scalar(true), func(n int64) *onnxtest.Model { return xToY().Initializer("n", scalar(n)) }
	inner := body("", "b").Node("If", "yes", "b", branches(
		body("", "a").Initializer("ten", of(f{10})).Node("Add", "late,ten", "a", nil),
		body("", "a").Node("Squeeze", "x", "a", with{"axes": []int{7}}))) // would fail
	sums := body("s e", "t t").Node("Add", "s,e", "t", nil)
	leaky := body(
		"",
		"",
	).Node("Neg", "a", "n", nil).
		Node("LeakyRelu", "n", "b", with{"alpha": onnxtest.Reference("slope")})
	collect := body("i c s", "c t").Node("Gather", "x,i", "e", nil).Node("SequenceInsert", "s,e,zero", "t", nil)
	return map[string]built{
		"nested branches": {xToY().Initializer("yes", yes).Node("If", "yes", "y", branches(inner, body("", "x"))).
			Node("Neg", "x", "late", nil), of(f{9, 8, 7})},
		"while": {doubling(), of(f{4, 8, 12})},
		"no trips": {trips(0).Node("Loop", "n,", "y", with{"body": body("i c", "c x")}),
			array.Of(f{}, 0, 3)},
		"backward scan": {xToY().Initializer("zero", scalar[float32](0)).Node("Scan", "zero,x", ",y", with{
			"body": sums, "num_scan_inputs": 1, "scan_input_directions": []int{1}, "scan_output_directions": []int{1},
		}), of(f{6, 5, 3})},
		"function attributes": {xToY().Function("my.Leaky", "a", "b", with{"slope": 0.5}, leaky).
			Function("my.Outer", "a", "b", nil,
				body("", "").Node("my.Leaky", "a", "b", with{"slope": onnxtest.Reference("s")})).
			Node("my.Outer", "x", "p", with{"s": 2.0}).Node("my.Outer", "x", "q", nil).
			Node("Add", "p,q", "y", nil), of(f{-2.5, -5, -7.5})},
		"omitted argument": {xToY().Initializer("two", scalar[float32](2)).
			Function("my.Clip", "a,low,high", "b", nil, body("", "").Node("Clip", "a,low,high", "b", nil)).
			Node("my.Clip", "x,two", "y", nil), of(f{2, 2, 3})},
		"function's opset": {
			xToY().Node("my.Softmax", "x", "y", nil).Function("my.Softmax", "a", "b", nil, onnxtest.New(11).
				Node("Unsqueeze", "a", "u", with{"axes": []int{1}}).
				Node("Hardmax", "u", "b", with{"axis": 0})),
			of(f{0, 0, 1}, 3, 1),
		},
		"sequence in a loop": {trips(3).Initializer("zero", scalar[int64](0)).Node("SequenceEmpty", "", "none", nil).
			Node("Loop", "n,,none", "all", with{"body": collect}).
			Node("ConcatFromSequence", "all", "y", with{"axis": 0, "new_axis": 1}), of(f{3, 2, 1})},
		"split and erase": {trips(-2).Node("SplitToSequence", "x", "s", nil).Node("SequenceErase", "s,n", "t", nil).
			Node("ConcatFromSequence", "t", "y", with{"axis": 0}), of(f{1, 3})},
		"sparse": {xToY().Sparse("w", of(f{5}), of([]int64{1, 0}, 1, 2), 2, 1).Node("Mul", "x,w", "y", nil),
			of(f{0, 0, 0, 5, 10, 15}, 2, 3)},
		"four bits": {xToY().Int4("q", []byte{0xf7, 0x08}, 3).Initializer("s", scalar[float32](2)).
			Node("DequantizeLinear", "q,s", "w", nil).Node("Mul", "x,w", "y", nil), of(f{14, -4, -48})},
	}
}

func TestBuiltModels(t *testing.T) {
	for name, m := range builtModels() {
		got, err := compiled(read(t, m.Bytes()), graph.Const(count(3)))
		if err == nil {
			err = compare(got[0], graph.Const(m.want))
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestALoopFollowsItsData(t *testing.T) {
	routine, call := engine.ModelRoutine(read(t, doubling().Bytes()), engine.Options{}), &engine.Call{}
	for _, c := range [][2]float32{{4, 8}, {1, 8}, {0.125, 4}, {5, 10}} {
		got, err := routine.Run(call, arrays{of(f{c[0], c[0], c[0]})})
		if err != nil || got[0].Float(0) != float64(c[1]) {
			t.Errorf("from %v: got %v, %v, want %v", c[0], got, err, c[1])
		}
	}
}

func TestOperatorsInBodiesAreListed(t *testing.T) {
	model := read(
		t,
		xToY().Node("If", "x", "y", branches(body("", "x"), body("", "a").Node("Guess", "x", "a", nil))).Bytes(),
	)
	if got := fmt.Sprint(model.Operators, model.Unsupported); got != "map[Guess:1 If:1] [Guess]" {
		t.Errorf("got %s", got)
	}
}

func TestBadStructure(t *testing.T) {
	m := func() *onnxtest.Model {
		return xToY().Initializer("yes", scalar(true)).Initializer("n", scalar[int64](10_000))
	}
	deep, wide := body(
		"",
		"x",
	), m().Node("f.L20", "x", "y", nil).
		Function("f.L0", "a", "b", nil, body("", "").Node("Neg", "a", "b", nil))
	for range 33 {
		deep = body("", "y").Node("If", "yes", "y", branches(deep, body("", "x")))
	}
	for i := range 20 {
		inner := fmt.Sprint("f.L", i)
		wide.Function(
			fmt.Sprint("f.L", i+1),
			"a",
			"b",
			nil,
			body("", "").Node(inner, "a", "c", nil).Node(inner, "c", "b", nil),
		)
	}
	idle := with{"body": body("i c v", "c v")}
	calling := func(operator, input string) *onnxtest.Model {
		return m().Node("my.F", "x", "y", nil).
			Function("my.F", "a", "b", nil, body("", "").Node(operator, input, "b", nil))
	}
	for want, m := range map[string]*onnxtest.Model{
		`"graph nesting" limit`:                    deep,
		"functions expand to more than":            wide,
		"(my.F): the function calls itself":        calling("my.F", "a"),
		`(Neg): nothing defines its input "x"`:     calling("Neg", "x"),
		`(If): its graph "then_branch" is missing`: m().Node("If", "yes", "y", nil),
		"(If): its condition must be one bool":     m().Node("If", "x", "y", branches(body("", "x"), body("", "x"))),
		"(Loop): it runs more than":                m().Node("Loop", ",yes,x", "y", idle),
		"(Loop): its body has 1 outputs":           m().Node("Loop", "n,,x", "y", with{"body": body("i c v", "c")}),
		`output "y": sequence values are not`:      m().Node("SequenceEmpty", "", "y", nil),
		`tensor "y": index 2 is out of range`:      m().Sparse("y", count(1), ints(2), 2),

		`(If): nothing defines its input "z"`: m().Node("If", "yes", "y", branches(body("", "z"), body("", "x"))),
		`(If): its input "y" depends on it`:   m().Node("If", "yes", "y", branches(body("", "y"), body("", "x"))),
		"(Loop): the model unrolls to more than": m().
			Node("Loop", "n,,x", "y", with{"body": body("i c v", "c w").Node("Loop", "n,,v", "w", idle)}),
		"(Neg): its input 0: sequence values are not": m().Node("SequenceEmpty", "", "s", nil).
			Node("Neg", "s", "y", nil),
		"(SequenceAt): its position is out of range": m().Node("SequenceConstruct", "x", "s", nil).
			Node("SequenceAt", "s,n", "y", nil),
		"(QuantizeLinear): its input 2: four-bit": m().Int4("z", []byte{0}).Node("QuantizeLinear", "x,x,z", "y", nil),
	} {
		if err := load(m.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFloat16RunsInFloat32(t *testing.T) {
	half := func(a array.Array) array.Array {
		a, _ = graph.Const(a).Cast(array.Float16).Value()
		return a
	}
	model := read(t, onnxtest.New(13).Input("x", array.Float16, 1, 2).Initializer("w", half(count(2, 2))).
		Node("MatMul", "x,w", "p", nil).
		Node("Cast", "p", "wide", with{"to": 1}).Node("Cast", "wide", "narrow", with{"to": 10}).
		Node("Constant", "", "c", with{"value": half(of(f{math.Pi}))}).Node("Add", "narrow,c", "y", nil).
		Output("y", array.Float16, 1, 2).Bytes())
	g, err := engine.Specialize(model, []array.Type{model.Inputs[0].Type}, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	narrow := slices.DeleteFunc(g.Nodes(), func(n *graph.Node) bool { return n.DType != array.Float16 })
	if len(narrow) != 2 {
		t.Errorf("more than the input and the output are float16:\n%v", g)
	}
	got := g.Call(graph.Const(half(count(1, 2))))[0]
	if err := compare(got, graph.Const(half(of(f{10.14, 13.14}, 1, 2)))); err != nil {
		t.Error(err)
	}
}
