package onnx_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
)

func read(t *testing.T, file []byte) *graph.Model {
	t.Helper()
	model, err := onnx.Read(file, "")
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// placeholders returns inputs that fit a model, with one value for every open size.
func placeholders(model *graph.Model, open int) []*graph.Node {
	var inputs []*graph.Node
	for _, port := range model.Inputs {
		for axis, size := range port.Shape {
			if size == array.Open {
				port.Shape = port.Shape.With(axis, open)
			}
		}
		inputs = append(inputs, graph.Input(port.Type))
	}
	return inputs
}

// flattening is out of order, lists its constant as an input, and has a node that no output needs.
func flattening() []byte {
	return onnxtest.New(13).
		Input("x", array.Float32, array.Open, 2, 3).
		Input("rest", array.Int64, 1).
		Initializer("rest", ints(-1)).
		Node("Reshape", "x,shape", "y", nil).
		Node("Concat", "batch,rest", "shape", with{"axis": 0}).
		Node("Shape", "x", "batch", with{"end": 1}).
		Node("NonZero", "x", "unused", nil).
		Output("y", array.Float32, array.Open, 6).
		Bytes()
}

func TestDescription(t *testing.T) {
	m := read(t, flattening())
	got := fmt.Sprint(m.Format, m.Inputs[0].Name, m.Inputs, m.Outputs, m.Operators, m.Unsupported)
	want := "ONNX opset 13x[float32[?,2,3]] [float32[?,6]] map[Concat:1 NonZero:1 Reshape:1 Shape:1] []"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTracesAtOnceForEachShape(t *testing.T) {
	model := read(t, flattening())
	var group sync.WaitGroup
	for batch := 1; batch <= 8; batch++ {
		group.Go(func() {
			out, err := model.Trace(placeholders(model, batch))
			if err != nil || !slices.Equal(out[0].Shape, array.Shape{batch, 6}) {
				t.Errorf("a batch of %d gives %v, %v", batch, out, err)
			}
		})
	}
	group.Wait()
}

func TestArgumentsMustFit(t *testing.T) {
	model := read(t, flattening())
	for want, args := range map[string][]*graph.Node{
		"the model takes 1 inputs, not 0":                 nil,
		`input "x" is float32[?,2,3], not float32[1,3,2]`: {graph.Const(count(1, 3, 2))},
		`input "x" is float32[?,2,3], not int8[1,2,3]`:    {graph.Const(count(1, 2, 3)).Cast(array.Int8)},
	} {
		if _, err := model.Trace(args); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSharedModels(t *testing.T) {
	for name, want := range map[string]string{
		"fastestdet":           "float32[1,85,22,22]",
		"ultraface_rfb320":     "float32[1,4420,2]",
		"ultraface_rfb320_raw": "float32[1,4420,2]",
		"yolox_nano":           "float32[1,3549,85]",
		"yunet_n_dynamic":      "float32[32,16,1]",
		"espcn_x3":             "float32[32,1,672,672]",
		"squeezenet_int8_qdq":  "float32[1,1000,1,1]",
	} {
		model := read(t, contents(t, testenv.Shared(t, "models/"+name+".onnx")))
		got := fmt.Sprint(model.Unsupported)
		if out, err := model.Trace(placeholders(model, 32)); err == nil {
			got = out[0].String()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}

func TestExternalData(t *testing.T) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "model")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{filepath.Join(folder, "weights"), filepath.Join(outer, "secret")} {
		if err := os.WriteFile(path, append([]byte{0}, count(2).Data...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_ = os.Symlink(filepath.Join(outer, "secret"), filepath.Join(folder, "link")) // if it cannot be made, it is missing
	file := func(location string, offset int) []byte {
		return onnxtest.New(13).External("w", count(2).Type, location, offset).Output("w", array.Invalid).Bytes()
	}

	model, err := onnx.Read(file("weights", 1), folder)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := model.Trace(nil); err != nil || compare(out[0], graph.Const(count(2))) != nil {
		t.Errorf("got %v, %v", out, err)
	}
	for location, offset := range map[string]int{
		"weights": 2, "./weights": -1, "missing": 1, ".": 1,
		"../secret": 1, filepath.Join(outer, "secret"): 1, "link": 1,
	} {
		_, err := onnx.Read(file(location, offset), folder)
		if err == nil || !strings.Contains(err.Error(), `tensor "w"`) {
			t.Errorf("%s at %d: got %v", location, offset, err)
		}
	}
	if _, err := onnx.Read(file("weights", 1), ""); err == nil || !strings.Contains(err.Error(), "no folder") {
		t.Errorf("without a folder: got %v", err)
	}
}

func TestReadTensor(t *testing.T) {
	half := array.Array{Type: array.Type{DType: array.Float16, Shape: []int{1}}, Data: []byte{0, 0x3c}}
	for file, want := range map[string]array.Array{
		string(onnxtest.Tensor(count(2, 3))):                       count(2, 3),
		"\x08\x02\x10\x01\x25\x00\x00\x80\x3f\x25\x00\x00\x00\x40": count(2),     // float_data, not packed
		"\x0a\x01\x02\x10\x07\x3a\x03\x01\xac\x02":                 ints(1, 300), // int64_data, packed
		"\x08\x01\x10\x0a\x28\x80\x78":                             half,         // its bits in int32_data
	} {
		got, err := onnx.ReadTensor([]byte(file))
		if err == nil {
			err = compare(graph.Const(got), graph.Const(want))
		}
		if err != nil {
			t.Errorf("%q: %v", file, err)
		}
	}
	for _, file := range []string{"", "\x08\x02\x10\x07\x38\x01", "\x08\x01\x10\x08", "\x08\x01\x10\x09\x4a\x01\x02"} {
		if got, err := onnx.ReadTensor([]byte(file)); err == nil {
			t.Errorf("%q gives %v", file, got.Type)
		}
	}
}
