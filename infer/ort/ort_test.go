//go:build cgo && unix

package ort

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"pgregory.net/rapid"

	_ "github.com/weft/weft/elements/core"
	_ "github.com/weft/weft/elements/vision"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/npy"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/test/testenv"
	"github.com/weft/weft/pipeline"
)

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) *graph.Model {
	t.Helper()
	testenv.ONNXRuntime(t)
	m, err := engine.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func model(t *testing.T, m *onnxtest.Model) *graph.Model {
	t.Helper()
	return load(t, write(t, "m.onnx", m.Bytes()))
}

func routine(m *graph.Model, device string) func(...array.Array) ([]array.Array, error) {
	r := engine.ModelRoutine(m, engine.Options{Device: device, Threads: 2})
	return func(inputs ...array.Array) ([]array.Array, error) { return r.Run(&engine.Call{}, inputs) }
}

func TestRealModelsGiveWhatIsExpected(t *testing.T) {
	// Their outputs' sizes are declared, found by a run, and traced.
	for _, name := range []string{"fastestdet", "silero_vad", "yunet_n_dynamic"} {
		arrays := func(kind string) (all []array.Array) {
			for i := 0; ; i++ {
				data, err := os.ReadFile(testenv.Shared(t, fmt.Sprintf("expected/tensors/%s/%s_%d.npy", name, kind, i)))
				if err != nil {
					return all
				}
				a, err := npy.Read(data)
				all = append(all, a)
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		got, err := routine(load(t, testenv.Shared(t, "models/"+name+".onnx")), "ort")(arrays("input")...)
		if err == nil {
			err = enginetest.Compare(got, arrays("output"), 1e-3)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOutputsOfEveryKindMatchTheCPU(t *testing.T) {
	mixed := func() *onnxtest.Model {
		return onnxtest.New(13).Input("x", array.Float32, array.Open).Input("k", array.Float32).
			Node("Greater", "x,k", "above", nil).Output("above", array.Bool, array.Open).
			Node("Size", "x", "size", nil).Output("size", array.Int64).
			Node("Mul", "x,k", "y", nil).Output("y", array.Float32, array.Open).
			Initializer("c", array.Of([]int32{7, 8}, 2)).Output("c", array.Int32, 2).
			Output("x", array.Float32, array.Open)
	}
	for name, file := range map[string]*onnxtest.Model{
		"sizes from the inputs": mixed().Node("Cast", "y", "half", onnxtest.Attributes{"to": 10}).
			Output("half", array.Float16, array.Open),
		"sizes from the data": mixed().Node("NonZero", "above", "at", nil).Output("at", array.Int64, 1, array.Open),
	} {
		m := model(t, file)
		ours, theirs := routine(m, "cpu"), routine(m, "ort")
		rapid.Check(t, func(t *rapid.T) {
			x := rapid.SliceOfN(rapid.SampledFrom([]float32{-2, 0, 1, 3}), 0, 5).Draw(t, "x")
			inputs := []array.Array{array.Of(x, len(x)), array.Of([]float32{0.5})}
			want, err := ours(inputs...)
			if err != nil {
				t.Fatal(err)
			}
			got, err := theirs(inputs...)
			if err == nil {
				err = enginetest.Compare(got, want, 0)
			}
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		})
	}
}

func TestAnOutputMayOutgrowItsRoom(t *testing.T) {
	run := routine(model(t, onnxtest.New(13).Input("n", array.Int64).Output("y", array.Int64, array.Open).
		Initializer("one", array.Of([]int64{1})).Node("Range", "one,n,one", "y", nil)), "ort")
	for _, n := range []int{3, 200_000, 3} {
		got, err := run(array.Of([]int64{int64(n) + 1}))
		if err != nil || got[0].Len() != n || got[0].Int(n-1) != int64(n) {
			t.Fatalf("for %d, got %v", n, err)
		}
	}
}

func TestAnOperatorThatTheCPULacksRunsInALine(t *testing.T) {
	testenv.ONNXRuntime(t)
	card := write(
		t,
		"card.json",
		[]byte(`{"input":{"color":"rgb","std":255},"head":{"type":"classes"},"labels":["r","g","b"]}`),
	)
	classes := func(operator, device string) (found string, err error) {
		file := write(
			t,
			"m.onnx",
			onnxtest.New(14).Input("x", array.Float32, 1, 3, 8, 8).Output("y", array.Float32, 1, array.Open).
				Node("ReduceMean", "x", "means", onnxtest.Attributes{"axes": []int{2, 3}, "keepdims": 0}).
				Node(operator, "means", "y", onnxtest.Attributes{"upper": 0}).Bytes(),
		)
		p, err := pipeline.Parse(
			fmt.Sprintf(
				"videotestsrc num-buffers=3 ! preprocess ! infer model=%s card=%s device=%s ! classify",
				file,
				card,
				device,
			),
		)
		if err != nil {
			return "", err
		}
		for frame, err := range p.Frames(t.Context()) {
			if err != nil {
				return "", err
			}
			found += fmt.Sprintf("%s %.3f;", frame.Classes[0].Label, frame.Classes[0].Score)
		}
		return found, nil
	}
	want, _ := classes("Trilu", "cpu")
	for _, device := range []string{"ort", "cpu,ort"} {
		if got, err := classes("com.microsoft.Trilu", device); err != nil || got != want || got == "" {
			t.Errorf("%s: got %q, want %q: %v", device, got, want, err)
		}
	}
	if _, err := classes("com.microsoft.Trilu", "cpu"); !strings.Contains(fmt.Sprint(err), "device=ort may run it") {
		t.Errorf("on the cpu, got %v", err)
	}
}

func TestAFormOfAnOperatorThatTheCPULacks(t *testing.T) {
	m := model(t, onnxtest.New(13).Input("x", array.Float32, 1, 1, 1).Output("y", array.Float32, 1, 1, 3).
		Initializer("at", array.Of([]int64{1}, 1, 1, 1)).Initializer("shape", array.Of([]int64{1, 1, 3}, 3)).
		Node("MaxUnpool", "x,at,shape", "y", onnxtest.Attributes{"kernel_shape": []int{2}}))
	x := array.Of([]float32{7}, 1, 1, 1)
	if _, err := routine(m, "cpu")(x); !strings.Contains(fmt.Sprint(err), "device=ort may run it") {
		t.Errorf("on the cpu, got %v", err)
	}
	if got, err := routine(m, "cpu,ort")(x); err != nil || got[0].Float(1) != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestModelsThatItRefuses(t *testing.T) {
	file := func() *onnxtest.Model { return onnxtest.New(13).Input("x", array.Float32, 2) }
	for want, file := range map[string]*onnxtest.Model{
		"ort cannot load it":      file().Node("org.example.Guess", "x", "y", nil).Output("y", array.Float32, 2),
		"not a tensor of numbers": file().Node("SequenceConstruct", "x", "y", nil).Output("y", array.Invalid),
		"the float16 output": file().Node("NonZero", "x", "at", nil).
			Node("Cast", "at", "y", onnxtest.Attributes{"to": 10}).Output("y", array.Float16, 1, array.Open),
		"indices element out of dat": file().Node("Cast", "x", "at", onnxtest.Attributes{"to": 7}).
			Node("Gather", "x,at", "y", nil).Output("y", array.Float32, 2),
		`output "y"`: file().Node("Neg", "x", "y", nil).Output("y", array.Float32, 1<<40),
	} {
		_, err := routine(model(t, file), "ort")(array.Of([]float32{1, 5}, 2))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	m := load(t, testenv.Shared(t, "models/kws_dscnn_int8.tflite"))
	x := array.New(array.Type{DType: array.Int8, Shape: m.Inputs[0].Shape.With(0, 1)})
	if _, err := routine(m, "ort")(x); !strings.Contains(fmt.Sprint(err), "only ONNX models, and this one is TFLite") {
		t.Errorf("got %v", err)
	}
	if _, err := routine(m, "ort,cpu")(x); err != nil {
		t.Error(err)
	}
}

func TestStreamsShareASessionUntilTheyDropIt(t *testing.T) {
	m := model(
		t,
		onnxtest.New(13).Input("x", array.Float32, 1).Node("Neg", "x", "y", nil).Output("y", array.Float32, 1),
	)
	d, err := open("")
	if err != nil {
		t.Fatal(err)
	}
	held := make([]*session, 4)
	var streams sync.WaitGroup
	for i := range held {
		streams.Go(func() {
			held[i], _ = d.(*backend).session(m, 2)
			got, err := routine(m, "ort")(array.Of([]float32{float32(i)}, 1))
			if err != nil || got[0].Float(0) != float64(-i) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	streams.Wait()
	if held[0] == nil || held[0] != held[3] {
		t.Errorf("the sessions are %v", held)
	}
	watched := weak.Make(held[0])
	clear(held)
	runtime.GC()
	if watched.Value() != nil {
		t.Error("the session outlives its programs")
	}
	runtime.KeepAlive(m)
}
