package tensorflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/tensorflow/tftest"
)

var (
	ofFloats  = attrs{"T": array.Float32}
	withInput = tftest.Graph{}.Placeholder("x", array.Float32, array.Open)
)

// halves gives the two halves of 2*x, and their sum. Its nodes are out of order, and some are of no use.
var halves = tftest.Graph{}.
	Node("sum", "Add", "split:0,split:1,^check", ofFloats).
	Node("split", "Split", "axis,twice", attrs{"num_split": 2, "T": array.Float32}).
	Node("twice", "Add", "x,x:0", ofFloats).
	Node("check", "Assert", "positive", nil).
	Node("positive", "Levitate", "x", nil).
	Node("axis/read", "Identity", "axis", nil).
	Const("axis", ints(0)).
	Placeholder("unused", array.Bool).
	Placeholder("x", array.Float32, array.Open)

// looped is like a graph from the Object Detection API, with a loop before its network and a branch after it.
var looped = withInput.
	Node("enter", "Enter", "x", ofFloats).
	Node("merge", "Merge", "enter,next", ofFloats).
	Node("switch", "Switch", "merge,merge:1", ofFloats).
	Node("next", "NextIteration", "switch:1", ofFloats).
	Node("prepared", "Exit", "switch", ofFloats).
	Node("scores", "Neg", "prepared", ofFloats).
	Node("detections", "StatelessIf", "scores", nil)

func cutAt(inputs, outputs string) graph.Cut {
	return graph.Cut{Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs)}
}

func TestCuts(t *testing.T) {
	for name, c := range map[string]struct {
		file     []byte
		cut      graph.Cut
		in, want []array.Array
	}{
		"none":            {halves, graph.Cut{}, all(upTo(2)), all(floats(6))},
		"outputs":         {halves, cutAt("", "split:1 twice:0"), all(upTo(2)), all(floats(4), floats(2, 4))},
		"an inner input":  {halves, cutAt("twice", ""), all(upTo(2)), all(floats(3))},
		"one of two":      {halves, cutAt("split:1 x", "sum"), all(floats(10), upTo(2)), all(floats(12))},
		"between loops":   {looped, cutAt("prepared", "scores"), all(upTo(2)), all(floats(-1, -2))},
		"default":         {defaulted, graph.Cut{}, all(upTo(1)), all(floats(3))},
		"default is fed":  {defaulted, cutAt("x rate", ""), all(upTo(1), floats(5)), all(floats(5))},
		"typed by a user": {opaque, cutAt("decoded", ""), all(ints(1)), all(floats(1))},
	} {
		t.Run(name, func(t *testing.T) { expect(t, c.file, c.cut, c.in, c.want) })
	}
}

var (
	defaulted = withInput.
			Const("three", floats(3)).
			Node("rate", "PlaceholderWithDefault", "three", attrs{"dtype": array.Float32}).
			Node("y", "Mul", "x,rate", nil)
	opaque = withInput.
		Node("decoded", "Levitate", "x", nil).
		Node("y", "Cast", "decoded", attrs{"SrcT": array.Int32, "DstT": array.Float32})
)

func TestPorts(t *testing.T) {
	const unknownRank, versions = 3, 4
	placeholder := func(shape any) tftest.Graph {
		return tftest.Graph{}.Node("x", "Placeholder", "", attrs{"dtype": array.Uint8, "shape": shape})
	}
	recent := tftest.Bytes(versions, tftest.Int(1, 22))
	listedShape := tftest.Bytes(listField, tftest.Bytes(shapeField, tftest.Shape(array.Open, 4)))
	shaped := attrs{"T": array.Int32, "_output_shapes": listedShape}
	for _, c := range []struct {
		file tftest.Graph
		want string
	}{
		{placeholder(array.Shape{array.Open, 3}), "uint8[?,3] false"},
		{placeholder(tftest.Bytes(shapeField, tftest.Int(unknownRank, 1))), "uint8[] true"},
		{placeholder(array.Shape{}), "uint8[] true"},
		{slices.Concat(recent, placeholder(array.Shape{})), "uint8[] false"},
		{tftest.Graph{}.Node("x", "Less", "", shaped), "bool[?,4] false"},
		{tftest.Graph{}.Node("x", "ResizeBilinear", "", attrs{"T": array.Uint8}), "float32[] true"},
	} {
		model, err := Read(c.file.Node("y", "Identity", "x", nil), cutAt("x", ""))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(model.Inputs[0].Type, model.Inputs[0].AnyRank); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// listing returns a graph of one constant, whose TensorProto has a type, three elements, and some more fields.
func listing(dtype int, fields ...[]byte) tftest.Graph {
	shape := tftest.Bytes(2, tftest.Shape(3))
	tensor := tftest.Bytes(tensorField, tftest.Int(1, dtype), shape, slices.Concat(fields...))
	return tftest.Graph{}.Node("c", "Const", "", attrs{"value": tensor}).Node("y", "Identity", "c", nil)
}

var listings = []struct {
	file tftest.Graph
	want array.Array
}{
	{listing(1), floats(0, 0, 0)},
	{listing(1, tftest.Float(5, 7)), floats(7, 7, 7)},
	{listing(1, tftest.Bytes(5, floats(1, 2).Data)), floats(1, 2, 2)},
	{listing(2, tftest.Bytes(6, list(1.0, 2, 3).Data)), list(1.0, 2, 3)},
	{listing(3, tftest.Int(7, 4), tftest.Int(7, -5)), ints(4, -5, -5)},
	{listing(9, tftest.Int(10, 1<<40)), list[int64](1<<40, 1<<40, 1<<40)},
	{listing(10, tftest.Int(11, 1)), list(true, true, true)},
	{listing(12, tftest.Int(7, 200)), list[uint8](200, 200, 200)},   // quint8
	{listing(19, tftest.Int(13, 0xbe00)), floats(-1.5, -1.5, -1.5)}, // float16
}

func TestListedTensors(t *testing.T) {
	for _, c := range listings {
		expect(t, c.file, graph.Cut{}, nil, all(c.want))
	}
}

var badFiles = []struct {
	file tftest.Graph
	cut  graph.Cut
	want string
}{
	{halves[:40], graph.Cut{}, "not a TensorFlow graph, or a damaged one: a field is cut short"},
	{halves.Node("x", "Neg", "", nil), graph.Cut{}, `two nodes have the name "x"`},
	{halves.Node("", "Neg", "", nil), graph.Cut{}, "node 9 lacks an operator or a proper name"},
	{withInput, graph.Cut{}, "no node of the graph looks like an output"},
	{withInput.Node("y", "Add", "x,z", nil), graph.Cut{}, `node 1 "y" (Add): nothing defines its input "z"`},
	{withInput.Node("y", "Add", "x,y", nil), cutAt("", "y"), "in a cycle"},
	{listing(1, tftest.Bytes(5, upTo(4).Data)), graph.Cut{}, "lists more values than it has elements"},
	{listing(1, tftest.Int(7, 1)), graph.Cut{}, "lists values of another type"},
	{listing(1, tftest.Bytes(4, upTo(2).Data)), graph.Cut{}, "float32[3] needs 12 bytes, but there are 8"},
	{listing(7), graph.Cut{}, `"c" (Const): string values are not supported`},

	{halves, cutAt("twise", ""), `no node "twise" to be an input; did you mean "twice"?`},
	{halves, cutAt("", "splat:1"), `no node "splat" to be an output; did you mean "split"?`},
	{halves, cutAt("", "split:2"), "(Split): it has no output 2"},
	{halves, cutAt("x x:0", ""), `the input "x:0" is named twice`},
	{halves, cutAt("split:1", "sum"), `the outputs need the placeholder "x", which is not among the inputs`},
	{halves, cutAt("x", "axis"), `the outputs do not depend on the input "x"`},
	{halves, cutAt("positive", "check"), `input "positive": the file does not tell its element type`},

	{halves, cutAt("", "positive"), "(Levitate): the operator is not supported; name inputs and outputs"},
	{looped, graph.Cut{}, `"enter" (Enter): control flow is not supported`},
	{looped, cutAt("prepared", ""), "(StatelessIf): control flow is not supported"},
	{withInput.Node("y", "TensorArrayV3", "x", nil), graph.Cut{}, "python -m tf2onnx.convert --graphdef"},
	{withInput.Node("y", "StatefulPartitionedCall", "x", nil), graph.Cut{}, "calls of functions are not supported"},
	{
		withInput.Node("w", "VariableV2", "", nil).Node("y", "Mul", "x,w", nil), graph.Cut{},
		`"w" (VariableV2): the graph is not frozen`,
	},
}

func TestBadFilesAndCuts(t *testing.T) {
	for _, c := range badFiles {
		if _, err := run(c.file, c.cut); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestARefusedGraphIsStillDescribed(t *testing.T) {
	model, err := Read(looped, graph.Cut{})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"Enter", "Exit", "Merge", "NextIteration", "StatelessIf", "Switch"}
	if !slices.Equal(model.Unsupported, want) || model.Operators["Neg"] != 1 || model.Outputs[0].Name != "detections" {
		t.Errorf("got %+v", model)
	}
}

func TestKindsOfFile(t *testing.T) {
	metaGraph := slices.Concat(tftest.Bytes(1, tftest.Bytes(4, []byte("serve"))), tftest.Bytes(2, halves))
	for name, c := range map[string]struct {
		file    []byte
		isGraph bool
		other   error
	}{
		"graph":          {halves, true, nil},
		"cut short":      {halves[:15], true, nil},
		"versions first": {slices.Concat(tftest.Bytes(4, tftest.Int(1, 27)), halves), true, nil},
		"ONNX":           {slices.Concat(tftest.Int(1, 8), tftest.Bytes(2, []byte("pytorch"))), false, nil},
		"JSON":           {[]byte("\n{\"node\": 1}"), false, nil},
		"checkpoint":     {metaGraph, false, errCheckpoint},
		"SavedModel":     {slices.Concat(tftest.Int(1, 1), tftest.Bytes(2, metaGraph)), false, ErrSavedModel},
		"text":           {[]byte("\n# a comment\nnode {\n  name: \"x\""), false, errText},
	} {
		if isGraph, other := IsGraph(c.file), OtherForm(c.file); isGraph != c.isGraph || !errors.Is(other, c.other) {
			t.Errorf("%s: got %v and %v", name, isGraph, other)
		}
	}
}
