package infer_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/engine/tensorflow/tftest"
)

// modelPath is a model that gives x0 + 10*x1 for each row.
var modelPath string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "infer")
	if err != nil {
		log.Fatal(err)
	}
	modelPath = filepath.Join(folder, "model.onnx")
	file := onnxtest.New(13).Input("x", array.Float32, array.Open, 2).
		Initializer("w", array.Of([]float32{1, 10}, 2, 1)).
		Node("MatMul", "x,w", "y", nil).Output("y", array.Float32, array.Open, 1)
	if err := os.WriteFile(modelPath, file.Bytes(), 0o600); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	m.Run()
}

func rows(n int, values ...float32) tensor.Tensor {
	return tensor.FromSlice(slices.Repeat(values, n), n, len(values))
}

func TestManyCallersAndShapes(t *testing.T) {
	model, err := infer.Load(modelPath, infer.Device("cpu"), infer.Threads(2))
	if err != nil {
		t.Fatal(err)
	}
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			var kept [40][]tensor.Tensor // read last, so that later runs could spoil them
			for i := range kept {
				var err error
				kept[i], err = model.Run(rows(1+i%20, float32(caller), float32(i)))
				if err != nil {
					t.Error(err)
					return
				}
			}
			for i, outputs := range kept {
				got, _ := tensor.ToSlice[int32](outputs[0])
				if !slices.Equal(got, slices.Repeat([]int32{int32(caller + 10*i)}, 1+i%20)) {
					t.Errorf("caller %d, run %d: got %v", caller, i, got)
				}
			}
		})
	}
	callers.Wait()
}

func TestEachRecentShapeIsTracedOnce(t *testing.T) {
	traces := 0
	p := infer.Compile(func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		traces++
		return in, nil
	})
	for n := 2; n <= 100; n++ {
		for _, x := range []tensor.Tensor{rows(1, 0), rows(n, 0), rows(n, 1)} {
			if _, err := p.Run(x); err != nil {
				t.Fatal(err)
			}
		}
	}
	if _, err := p.Run(rows(2, 0)); err != nil || traces != 101 {
		t.Errorf("100 shapes, and one of them again long after, made %d traces: %v", traces, err)
	}
}

func TestAModelInsideAFunction(t *testing.T) {
	model, err := infer.Load(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	shifted := func(in ...tensor.Tensor) ([]tensor.Tensor, error) { return model.Run(tensor.Add(in[0], 1)) }
	outputs, err := infer.Compile(shifted).Run(rows(1, 1, 2))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := tensor.ToSlice[float32](outputs[0]); !slices.Equal(got, []float32{32}) {
		t.Errorf("got %v", got)
	}
}

func TestErrors(t *testing.T) {
	model, err := infer.Load(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	failure := func(_ any, err error) error { return err }
	var escaped tensor.Tensor
	leaky := infer.Compile(func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		escaped = in[0]
		return nil, failure(tensor.ToSlice[float32](in[0]))
	})
	stale := infer.Compile(func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		return []tensor.Tensor{tensor.Add(in[0], escaped)}, nil
	})
	for _, c := range []struct {
		err  error
		want string
	}{
		{failure(model.Run()), "was given 0 inputs"},
		{
			failure(model.Run(rows(1, 1, 2, 3))),
			`model.onnx: the model's input "x" is float32[?,2], but was given float32[1,3]`,
		},
		{failure(model.Run(tensor.FromSlice([]float64{1, 2}, 1, 2))), "was given float64[1,2]"},
		{failure(model.Run(tensor.Tensor{})), "has no value"},
		{failure(infer.Load(modelPath, infer.Device("gpu"))), `unknown device "gpu"`},
		{failure(leaky.Run(rows(1, 1))), "not known until the program runs"},
		{failure(stale.Run(rows(1, 1))), "from another trace"},
	} {
		if !strings.Contains(fmt.Sprint(c.err), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
	if _, err := infer.Load(filepath.Join(t.TempDir(), "absent.onnx")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a file that is absent", err)
	}
}

func TestLoadCutsAFrozenGraph(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.pb")
	floats := tftest.Attributes{"T": array.Float32}
	file := tftest.Graph{}.Placeholder("x", array.Float32).
		Node("a", "Neg", "x", floats).Node("b", "Square", "a", floats).Node("c", "Neg", "b", floats)
	if err := os.WriteFile(path, file, 0o644); err != nil {
		t.Fatal(err)
	}
	model, err := infer.Load(path, infer.Inputs("a"), infer.Outputs("b"))
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := model.Run(tensor.FromSlice([]float32{3}))
	if err != nil {
		t.Fatal(err)
	}
	got, err := tensor.ToSlice[float32](outputs[0])
	if err != nil || !slices.Equal(got, []float32{9}) || model.Inputs()[0].Name != "a" {
		t.Errorf("got %v, %v from %v", got, err, model.Inputs())
	}
}
