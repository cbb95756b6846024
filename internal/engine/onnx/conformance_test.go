package onnx_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/test/testenv"
)

// Where Debian's libonnx-testdata puts ONNX's own tests.
const conformanceFolder = "/usr/share/libonnx-testdata/data"

func conformanceCases(t testing.TB, suite string) []string {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(conformanceFolder, suite, "test_*"))
	if len(folders) == 0 {
		testenv.Missing(t, "libonnx-testdata")
	}
	return folders
}

func TestConformance(t *testing.T) {
	suites := map[string]int{"node": 863, "pytorch-converted": 82, "pytorch-operator": 35, "simple": 15}
	for suite, least := range suites {
		t.Run(suite, func(t *testing.T) {
			matched, cases := 0, conformanceCases(t, suite)
			for _, folder := range cases {
				if conforms(t, folder) {
					matched++
				}
			}
			if matched < least {
				t.Errorf("%d of %d cases match, want at least %d", matched, len(cases), least)
			}
		})
	}
}

// conforms reports whether a case gives its results. If not, it must be refused by an operator's name.
func conforms(t *testing.T, folder string) bool {
	name := filepath.Base(folder)
	model, err := onnx.Read(contents(t, filepath.Join(folder, "model.onnx")), folder)
	if err != nil {
		t.Errorf("%s: %v", name, err)
		return false
	}
	got, err := compiled(model, tensors(t, folder, "input")...)
	if err != nil {
		for operator := range model.Operators {
			if strings.Contains(err.Error(), "("+operator+")") {
				t.Logf("%s: %v", name, err)
				return false
			}
		}
		t.Errorf("%s: the error names no operator: %v", name, err)
		return false
	}
	want := tensors(t, folder, "output")
	if len(got) != len(want) {
		t.Fatalf("%s: got %d outputs, want %d", name, len(got), len(want))
	}
	for i := range want {
		if err := within(got[i], want[i], 1e-3, 1e-4); err != nil {
			t.Errorf("%s: output %d: %v", name, i, err)
		}
	}
	return true
}

// compiled runs a model as the commands do. One that is refused when it loads needs no arguments that are tensors.
func compiled(model *graph.Model, args ...*graph.Node) (outputs []*graph.Node, err error) {
	if len(model.Unsupported) > 0 {
		return model.Trace(nil)
	}
	inputs := make([]array.Array, len(args))
	for i, arg := range args {
		inputs[i], err = arg.Value()
		if err != nil {
			return nil, err
		}
	}
	results, err := engine.ModelRoutine(model, engine.Options{}).Run(&engine.Call{}, inputs)
	for _, result := range results {
		outputs = append(outputs, graph.Const(result))
	}
	return outputs, err
}

// run traces a model with a placeholder for its first input, and calls that graph. Where that input decides
// a shape, it traces on the values.
func run(model *graph.Model, args ...*graph.Node) ([]*graph.Node, error) {
	if len(args) > 0 {
		first := []*graph.Node{graph.Input(args[0].Type)}
		if outputs, err := model.Trace(append(first, args[1:]...)); err == nil {
			return graph.Graph{Inputs: first, Outputs: outputs}.Call(args[0]), nil
		}
	}
	return model.Trace(args)
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// tensors returns a case's inputs or outputs. One that is not a plain tensor is an error node.
func tensors(t testing.TB, folder, kind string) []*graph.Node {
	files, _ := filepath.Glob(filepath.Join(folder, "test_data_set_0", kind+"_*.pb"))
	nodes := make([]*graph.Node, len(files))
	for i := range nodes {
		a, err := onnx.ReadTensor(
			contents(t, filepath.Join(folder, "test_data_set_0", fmt.Sprintf("%s_%d.pb", kind, i))),
		)
		nodes[i] = graph.Const(a)
		if err != nil {
			nodes[i] = graph.Fail(err)
		}
	}
	return nodes
}

func compare(got, want *graph.Node) error {
	if want.DType == array.Float16 {
		return within(got, want, 4e-3, 1e-3)
	}
	return within(got, want, 1e-3, 1e-5)
}

func within(gotNode, wantNode *graph.Node, relative, absolute float64) error {
	got, err := gotNode.Value()
	if err != nil {
		return err
	}
	want, err := wantNode.Value()
	if err != nil {
		return err
	}
	if !got.Equal(want.Type) {
		return fmt.Errorf("got %v, want %v", got.Type, want.Type)
	}
	for i := range want.Len() {
		g, w := got.Float(i), want.Float(i)
		near := want.DType.IsFloat() && !math.IsInf(w, 0) && math.Abs(g-w) <= absolute+relative*math.Abs(w)
		if g != w && !near && (!math.IsNaN(g) || !math.IsNaN(w)) {
			return fmt.Errorf("element %d is %v, want %v", i, g, w)
		}
	}
	return nil
}
