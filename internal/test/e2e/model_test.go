//go:build linux && cgo

package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/npy"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

// writeProduct writes product.onnx, which multiplies a matrix of any size with three columns by one of ones.
func (d desk) writeProduct() {
	d.write("product.onnx", string(onnxtest.New(13).
		Input("x", array.Float32, array.Open, 3).
		Initializer("ones", array.Of([]float32{1, 1, 1, 1, 1, 1}, 3, 2)).
		Node("MatMul", "x,ones", "y", nil).
		Output("y", array.Float32, array.Open, 2).
		Bytes()))
}

func (d desk) writeArray(name string, a array.Array) {
	d.Helper()
	var file strings.Builder
	d.must(npy.Write(&file, a))
	d.write(name, file.String())
}

func row(values ...float32) array.Array { return array.Of(values, 1, len(values)) }

func TestModelInfo(t *testing.T) {
	d := newDesk(t)
	d.writeProduct()
	d.write("open.onnx", string(onnxtest.New(13).
		Input("x", array.Float32, 1, array.Open).Node("Relu", "x", "y", nil).Output("y", array.Invalid).Bytes()))
	d.write("odd.onnx", string(onnxtest.New(13).
		Input("x", array.Float32, 1).Node("Levitate", "x", "y", nil).Output("y", array.Float32, 1).Bytes()))
	d.command("pipe-model info product.onnx").exits(0).
		prints("ONNX opset 13", "FLOPs: 12 ", "x float32[?,3], here float32[1,3]", "MatMul 1")
	d.command("pipe-model info product.onnx --shape 10,3").exits(0).
		prints("FLOPs: 120 ", "y float32[?,2], here float32[10,2]")
	d.command("pipe-model info open.onnx").exits(0).prints("FLOPs: unknown", "--shape", "Relu 1")
	d.command("pipe-model info odd.onnx").exits(0).prints("Unsupported: Levitate")
	d.command("pipe-model bench odd.onnx").exits(1, "Levitate")
	d.command("pipe-model bench open.onnx").exits(1, `the input "x" is float32[1,?]; give its sizes with --shape`)
}

func TestModelRunTakesInputsInNumericOrder(t *testing.T) {
	d := newDesk(t)
	model, names, want := onnxtest.New(13), []string{}, []float32{}
	for i := range 12 {
		names, want = append(names, fmt.Sprint("x", i)), append(want, float32(i))
		model.Input(names[i], array.Float32, 1, 1)
		if i%2 == 0 {
			d.writeArray(fmt.Sprintf("in/input_%d.npy", i), row(want[i]))
		} else {
			d.write(fmt.Sprintf("in/input_%d.pb", i), string(onnxtest.Tensor(row(want[i]))))
		}
	}
	model.Node("Concat", strings.Join(names, ","), "y", onnxtest.Attributes{"axis": 1})
	d.write("join.onnx", string(model.Output("y", array.Invalid).Bytes()))
	d.command("pipe-model run join.onnx in new/out").exits(0).prints("new/out/output_0.npy y float32[1,12]")
	got, err := npy.Read([]byte(d.read("new/out/output_0.npy")))
	if err != nil || !slices.Equal(array.As[float32](got.Data), want) {
		t.Errorf("got %v, %v", array.As[float32](got.Data), err)
	}
}

func TestModelCheck(t *testing.T) {
	d := newDesk(t)
	d.writeProduct()
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	type check struct {
		input, output array.Array
		flags         string
		code          int
		want          string
	}
	each(d, map[string]check{
		"equal": {row(1, 2, 3), row(6, 6), "", 0, "ok output_0 y float32[1,2] worst difference 0"},
		"near":  {row(1, 2, 3), row(6, 6.005), "", 0, "worst difference 0.005"},
		"far": {row(1, 2, 3), row(6.25, 6.5), "", 1,
			"worst difference 0.5 at [0,1]: got 6, expected 6.5; 2 of 2 values"},
		"within --atol":   {row(1, 2, 3), row(6, 6.5), "--atol 0.5", 0, "ok"},
		"past --rtol":     {row(1, 2, 3), row(6, 6.005), "--rtol 1e-5", 1, "FAIL"},
		"NaN as expected": {row(nan, 2, 3), row(nan, nan), "", 0, "ok"},
		"NaN unexpected":  {row(nan, 2, 3), row(6, 6), "--atol 1e9", 1, "got NaN"},
		"NaN missing":     {row(1, 2, 3), row(6, nan), "", 1, "expected NaN"},
		"infinity":        {row(inf, 2, 3), row(inf, inf), "", 0, "ok"},
		"not infinity":    {row(1, 2, 3), row(6, inf), "", 1, "expected +Inf"},
		"another shape":   {row(1, 2, 3), array.Of([]float32{6, 6}, 2), "", 1, "float32[1,2] expected float32[2]"},
		"another type":    {row(1, 2, 3), array.Of([]float64{6, 6}, 1, 2), "", 1, "expected float64[1,2]"},
	}, func(d desk, c check) {
		d.writeArray("case/input_0.npy", c.input)
		d.writeArray("case/output_0.npy", c.output)
		d.command("pipe-model check product.onnx case " + c.flags).exits(c.code).prints(c.want)
	})
}

func TestModelBench(t *testing.T) {
	d := newDesk(t)
	d.writeProduct()
	d.writeArray("in/input_0.npy", row(1, 2, 3))
	d.command("pipe-model bench --threads 2 --runs 7 product.onnx in").exits(0).prints("best ms GFLOP/s 7 2 ")
	d.command("pipe-model bench product.onnx --shape 64x3 --profile").exits(0).
		prints("kernel mean ms best ms share GFLOP/s", "totals", "% ", "GFLOP/s 100 1 ")
}

func TestModelRefusals(t *testing.T) {
	d := newDesk(t)
	d.writeProduct()
	for _, name := range []string{
		"good/input_0.npy", "extra/input_0.npy", "extra/input_1.npy", "twice/input_0.npy", "twice/input_0.pb",
	} {
		d.writeArray(name, row(1, 2, 3))
	}
	d.writeArray("short/input_0.npy", row(1, 2))
	d.write("cut/input_0.npy", d.read("good/input_0.npy")[:20])
	d.wantRefused("pipe-model", 1, map[string]refusal{
		"no outputs":  {"check product.onnx good", `good has no output_0.npy or .pb for the model's output "y"`},
		"no inputs":   {"run product.onnx . out", "has no input_0.npy"},
		"no folder":   {"run product.onnx absent out", "absent: no such file"},
		"extra input": {"run product.onnx extra out", "extra holds input_1.npy, but the model has no input 1"},
		"two files":   {"run product.onnx twice out", "both input_0.npy and input_0.pb"},
		"wrong shape": {"run product.onnx short out", `input "x" is float32[?,3], but was given float32[1,2]`},
		"truncated":   {"run product.onnx cut out", "cut/input_0.npy: "},
		"no device":   {"run product.onnx good out --device abacus", "abacus"},
		"too large":   {"bench product.onnx --shape 9999999999,3", `"one tensor" limit`},
	})
	d.wantRefused("pipe-model", 2, map[string]refusal{
		"misspelt command": {"chek", "Did you mean this? check"},
		"few arguments":    {"run product.onnx", "Usage: pipe-model run MODEL IN OUT"},
		"no runs":          {"bench product.onnx --runs 0", "--runs is 0"},
		"no threads":       {"bench product.onnx --threads 0", "--threads is 0"},
		"bad shape":        {"bench product.onnx --shape big", `"big" is not a size`},
		"bad tolerance":    {"check product.onnx good --atol NaN", "--atol and --rtol"},
		"unknown name":     {"pull object", `no model is named "object"; did you mean "objects"?`},
	})
}

func TestModelIsRefusedByItsOperatorBeforeItsTensorsAreRead(t *testing.T) {
	d := newDesk(t)
	model := onnxtest.New(13).Input("x", array.Float32, 1).Node("Levitate", "x", "y", nil)
	d.write("odd.onnx", string(model.Output("y", array.Float32, 1).Bytes()))
	d.write("in/input_0.pb", "a sequence, which is no tensor")
	d.write("in/output_0.pb", "a sequence, which is no tensor")
	commands := []string{"run odd.onnx in out", "check odd.onnx in", "bench odd.onnx in", "tune odd.onnx in"}
	for _, command := range commands {
		d.command("pipe-model "+command).exits(1, "(Levitate): the operator is not supported")
	}
	line := "pipe-launch videotestsrc ! preprocess ! infer model=odd.onnx ! fakesink"
	d.command(line).exits(1, "odd.onnx", "(Levitate)")
}

func TestTheInstructionSetCanBeCapped(t *testing.T) {
	d := newDesk(t)
	d.writeProduct()
	capped := func(limit, command string) *process {
		p := d.command(command)
		p.Env = append(p.Environ(), "WEFT_CPU="+limit)
		return p
	}
	capped("portable", "pipe-model info product.onnx").exits(0).prints("Instruction set: portable")
	capped("portable", "pipe-model bench product.onnx").exits(0).prints("Instruction set: portable")
	for _, command := range []string{"pipe-model info product.onnx", "pipe-model bench product.onnx"} {
		capped("mmx", command).exits(1, `WEFT_CPU is "mmx", but must be one of portable`)
	}
}
