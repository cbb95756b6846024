package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/internal/engine/answer"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/npy"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/model/models"
	"github.com/weft/weft/internal/test/testenv"
)

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func readTensors(t testing.TB, model, prefix string) []array.Array {
	return readTensorsIn(t, "expected/tensors/"+model, prefix)
}

func readTensorsIn(t testing.TB, folder, prefix string) (tensors []array.Array) {
	for i := 0; ; i++ {
		data, err := os.ReadFile(testenv.Shared(t, fmt.Sprintf("%s/%s_%d.npy", folder, prefix, i)))
		if err != nil {
			return tensors
		}
		tensors = append(tensors, must(npy.Read(data))(t))
	}
}

func modelPath(t testing.TB, name string) string {
	if name != "ssd_mobilenet_v2_oid" {
		return must(filepath.Glob(testenv.Shared(t, "models/"+name+".[ot]*")))(t)[0]
	}
	path, cached := models.Cached(models.Default)
	if !cached {
		testenv.Missing(t, "the default model")
	}
	return path
}

func TestModelsGiveTheExpectedTensors(t *testing.T) {
	for _, folder := range must(os.ReadDir(testenv.Shared(t, "expected/tensors")))(t) {
		name := folder.Name()
		t.Run(name, func(t *testing.T) {
			model, want := must(Load(modelPath(t, name)))(t), readTensors(t, name, "output")
			routine, call, inputs := ModelRoutine(model, Options{}), &Call{}, readTensors(t, name, "input")
			got := must(routine.Run(call, inputs))(t)
			if allocations := testing.AllocsPerRun(1, func() { _, _ = routine.Run(call, inputs) }); allocations > 0 {
				t.Errorf("a steady run makes %v allocations", allocations)
			}
			if len(got) != len(want) {
				t.Fatalf("got %d outputs, want %d", len(got), len(want))
			}
			if !strings.Contains(name, "int8") {
				must(0, enginetest.Compare(got, want, 1e-4))(t)
				return
			}
			verdicts := answer.Compare(model, got, want)
			for i := range got {
				if !verdicts[i].Agrees {
					t.Errorf("output %d, %v: %s", i, got[i].Type, verdicts[i].Finding)
				}
			}
		})
	}
}

// BenchmarkCollections reports how long the garbage collector, at worst, waits for a running model to stop.
func BenchmarkCollections(b *testing.B) {
	for _, folder := range must(os.ReadDir(testenv.Shared(b, "expected/tensors")))(b) {
		b.Run(folder.Name(), func(b *testing.B) {
			routine, inputs := ModelRoutine(
				must(Load(modelPath(b, folder.Name())))(b),
				Options{},
			), readTensors(
				b,
				folder.Name(),
				"input",
			)
			var call Call
			var done atomic.Bool
			var running sync.WaitGroup
			must(routine.Run(&call, inputs))(b)
			running.Go(func() {
				for !done.Load() {
					_, _ = routine.Run(&call, inputs)
				}
			})
			var worst uint64
			var stats runtime.MemStats
			for b.Loop() {
				runtime.GC()
				runtime.ReadMemStats(&stats)
				worst = max(worst, stats.PauseNs[(stats.NumGC+255)%256])
			}
			done.Store(true)
			running.Wait()
			b.ReportMetric(float64(worst)/1e6, "worst-ms")
		})
	}
}

func TestShufflesRunNoKernelInFastestDet(t *testing.T) {
	call := &Call{Runner: func(p *Program, inputs, outputs []array.Array) error {
		kernels, err := p.Profile(inputs, outputs)
		for _, k := range kernels[:len(kernels)-1] { // the last lays the output out
			if k.Name == "shuffle" || k.Name == "transpose" {
				t.Errorf("there is a %s of %s", k.Name, k.Detail)
			}
		}
		return err
	}}
	routine := ModelRoutine(must(Load(modelPath(t, "fastestdet")))(t), Options{})
	must(routine.Run(call, readTensors(t, "fastestdet", "input")))(t)
}

func scaleModel(factor float32) []byte {
	return onnxtest.New(13).Input("x", array.Float32, array.Open).Initializer("k", array.Of([]float32{factor}, 1)).
		Node("Mul", "x,k", "y", nil).Output("y", array.Float32, array.Open).Bytes()
}

func TestProgramsAreSharedByContent(t *testing.T) {
	compile := func(factor float32, size int) *Program {
		m := must(Read(scaleModel(factor), ""))(t)
		types := []array.Type{{DType: array.Float32, Shape: array.Shape{size}}}
		return must(Compile(must(Specialize(m, types, Options{}))(t), Options{}))(t)
	}
	if first := compile(2, 4); first != compile(2, 4) || first == compile(3, 4) || first == compile(2, 5) {
		t.Error("only the same weights and shapes may share a program, and they must")
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for want, contents := range map[string]string{
		"is empty":                       "",
		"Git LFS pointer":                "version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
		"web page":                       "\n<!DOCTYPE html>",
		"PyTorch checkpoint":             "PK\x03\x04data.pkl",
		"not an ONNX or TFLite model":    `{"input": {}}`,
		"cut short":                      string(scaleModel(2)[:30]),
		"model.onnx: no such file":       "absent",
		"a folder or a device, not a mo": "folder",
	} {
		path := filepath.Join(t.TempDir(), "model.onnx")
		if contents == "folder" {
			must(0, os.Mkdir(path, 0o755))(t)
		} else if contents != "absent" {
			must(0, os.WriteFile(path, []byte(contents), 0o644))(t)
		}
		_, err := Load(path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q and the path", err, want)
		}
	}
}

func TestCompileRefusesAnUnknownDevice(t *testing.T) {
	_, err := Compile(graph.Graph{}, Options{Device: "cpuu"})
	if err == nil || !strings.Contains(err.Error(), `did you mean "cpu"`) {
		t.Error(err)
	}
}
