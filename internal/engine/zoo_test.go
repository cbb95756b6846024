package engine

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/passes"
	"github.com/weft/weft/internal/test/testenv"
)

// runFromZoo runs a model on its stored input, and returns its outputs, the expected ones, and its kernels.
func runFromZoo(t *testing.T, file string) (got, want []array.Array, kernels []KernelTime) {
	name, _, _ := strings.Cut(file, ".")
	routine := ModelRoutine(must(Load(testenv.Shared(t, "zoo/"+file)))(t), Options{})
	inputs := readTensorsIn(t, "zoo/tensors/"+name, "input")
	call := &Call{Runner: func(p *Program, inputs, outputs []array.Array) (err error) {
		kernels, err = p.Profile(inputs, outputs)
		return err
	}}
	got = must(routine.Run(call, inputs))(t)
	call.Runner = nil
	if allocations := testing.AllocsPerRun(1, func() { _, _ = routine.Run(call, inputs) }); allocations > 0 {
		t.Errorf("a steady run makes %v allocations", allocations)
	}
	return got, readTensorsIn(t, "zoo/tensors/"+name, "output"), kernels
}

func TestLargerModelsGiveTheExpectedTensors(t *testing.T) {
	for _, file := range []string{"yolov8n.onnx", "deimv2_atto.onnx", "ppocrv4_rec.onnx", "FSRCNN_x2.pb"} {
		t.Run(file, func(t *testing.T) {
			got, want, _ := runFromZoo(t, file)
			must(0, enginetest.Compare(got, want, 1e-3))(t)
		})
	}
}

// One step's difference in an early layer spreads, so engines agree on these only on the whole.
func TestQuantizedModelsRunInIntegers(t *testing.T) {
	for file, leastShare := range map[string]float64{
		"yolo11n_int8.onnx": 0.99, "movenet_lightning_int8.tflite": 1, "moonshine_tiny_encoder.onnx": 0.4,
	} {
		t.Run(file, func(t *testing.T) {
			got, want, kernels := runFromZoo(t, file)
			var integers, all int64
			for _, k := range kernels {
				all += k.FLOPs
				if strings.HasPrefix(k.Name, "integer") {
					integers += k.FLOPs
				}
			}
			if share := float64(integers) / float64(all); share < leastShare {
				t.Errorf("%.3f of its arithmetic is in integers, want %v", share, leastShare)
			}
			if likeness := cosine(got[0], want[0]); !(likeness > 0.9) {
				t.Errorf("the cosine of its output and the expected one is %.3f", likeness)
			}
		})
	}
}

func cosine(a, b array.Array) float64 {
	var product, aSquares, bSquares float64
	for i := range a.Len() {
		x, y := a.Float(i), b.Float(i)
		product, aSquares, bSquares = product+x*y, aSquares+x*x, bSquares+y*y
	}
	return product / math.Sqrt(aSquares*bSquares)
}

func TestWeightsAreFoldedOnceForAllShapes(t *testing.T) {
	for file, shapes := range map[string][2]array.Shape{
		"ppocrv4_rec.onnx":            {{1, 3, 48, 320}, {2, 3, 48, 160}},
		"moonshine_tiny_encoder.onnx": {{1, 16000}, {1, 20000}},
	} {
		t.Run(file, func(t *testing.T) {
			model := must(Load(testenv.Shared(t, "zoo/"+file)))(t)
			first, second := weightsFor(t, model, shapes[0]), weightsFor(t, model, shapes[1])
			// The divisor of a mean over the picture is folded into the next layer, so two do depend on the shape.
			anew := slices.DeleteFunc(second, func(place *byte) bool { return slices.Contains(first, place) })
			if len(first) < 30 || len(anew) > 2 {
				t.Errorf("of %d layers' weights, %d were computed anew", len(first), len(anew))
			}
		})
	}
}

// weightsFor returns where the weights of each layer lie, once the passes have been over a model.
func weightsFor(t *testing.T, model *graph.Model, shape array.Shape) (places []*byte) {
	g := must(Specialize(model, []array.Type{{DType: array.Float32, Shape: shape}}, Options{}))(t)
	g, _, err := passes.RunFor(passes.Integers, g)
	must(0, err)(t)
	for _, n := range g.Nodes() {
		if n.FLOPs() > 0 && n.Args[1].IsConst() && n.Args[1].Len() > 4096 {
			places = append(places, &must(n.Args[1].Value())(t).Data[0])
		}
	}
	return places
}
