package onnx_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/onnx"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
	"github.com/weft/weft/internal/limit"
)

func load(file []byte) error {
	model, err := onnx.Read(file, "")
	if err == nil {
		_, err = model.Trace(placeholders(model, 1))
	}
	return err
}

func TestBadFiles(t *testing.T) {
	m := func() *onnxtest.Model {
		return onnxtest.New(13).Input("x", array.Float32, 1, 1, 2).Output("y", array.Invalid)
	}
	claims := func(shape ...int) array.Array {
		return array.Array{Type: array.Type{DType: array.Float32, Shape: shape}, Data: count(1).Data}
	}
	for want, file := range map[string][]byte{
		"it is empty":                             nil,
		"not an ONNX file":                        []byte("version 1 of some text"),
		"opset 99 is not supported":               onnxtest.New(99).Bytes(),
		"the model has no outputs":                onnxtest.New(13).Bytes(),
		`nothing defines the output "y"`:          m().Bytes(),
		`input "z" has no type`:                   m().Input("z", array.Invalid).Bytes(),
		`input "x" is unnamed, or defined twice`:  m().Input("x", array.Bool).Node("Relu", "x", "y", nil).Bytes(),
		`(Relu): nothing defines its input "z"`:   m().Node("Relu", "z", "y", nil).Bytes(),
		`(Abs): its output "y" is defined twice`:  m().Node("Relu", "x", "y", nil).Node("Abs", "x", "y", nil).Bytes(),
		`its input "y" depends on it, in a cycle`: m().Node("Add", "x,z", "y", nil).Node("Relu", "y", "z", nil).Bytes(),
		"float32[3] needs 12 bytes":               m().Initializer("y", claims(3)).Bytes(),
		`"one tensor" limit`:                      m().Initializer("y", claims(1<<40, 1<<40)).Bytes(),
		"negative or open size":                   m().Initializer("y", claims(-1, -1)).Bytes(),

		"(Add): its input 1 is missing":                m().Node("Add", "x", "y", nil).Bytes(),
		`(Concat): its attribute "axis" must be one`:   m().Node("Concat", "x", "y", with{"axis": "last"}).Bytes(),
		"(Relu): its output 1 is not supported":        m().Node("Relu", "x", "z,y", nil).Bytes(),
		`node 0 "y" (Guess): the operator is not supp`: m().Node("Guess", "x", "y", nil).Bytes(),

		"(ConstantOfShape): broadcast of": m().
			Initializer("s", ints(1<<20, 1<<20)).Node("ConstantOfShape", "s", "y", nil).Bytes(),
		`node 0 "y" (Gather): take of float32[1,1,2]: index 5 is out of range`: m().
			Initializer("i", ints(5)).Node("Gather", "x,i", "y", nil).Bytes(),
		"(Reshape): its input 1: its value is not known": m().
			Input("s", array.Int64, 1).Node("Reshape", "x,s", "y", nil).Bytes(),
		"(MaxPool): strides [0] does not suit": m().
			Node("MaxPool", "x", "y", with{"kernel_shape": []int{1}, "strides": []int{0}}).Bytes(),
	} {
		if err := load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTruncatedFiles(t *testing.T) {
	file := flattening()
	for size := range file {
		if _, err := onnx.Read(file[:size], ""); err == nil {
			t.Errorf("%d of %d bytes are accepted", size, len(file))
		}
	}
}

func TestComputedConstantsAreLimited(t *testing.T) {
	old := limit.ModelFile
	limit.ModelFile.Max = 6000
	t.Cleanup(func() { limit.ModelFile = old })
	for _, shape := range []string{"fixed", "traced"} {
		file := onnxtest.New(13).Input("x", array.Float32, 1000).Initializer("fixed", ints(1000)).
			Node("Shape", "x", "traced", nil).
			Node("ConstantOfShape", shape, "zeros", nil).
			Node("Exp", "zeros", "ones", nil).
			Output("ones", array.Invalid).Bytes()
		if err := load(file); err == nil || !strings.Contains(err.Error(), "(Exp): the model's constants") {
			t.Errorf("with a %s shape: got %v", shape, err)
		}
	}
}

// smallTensors lowers the limit, so that the largest constants that it allows are quick to compute.
func smallTensors(t testing.TB) {
	old := limit.Tensor
	limit.Tensor.Max = 1 << 14
	t.Cleanup(func() { limit.Tensor = old })
}

var (
	oddNumber = rapid.OneOf(
		rapid.IntRange(-2, 4),
		rapid.SampledFrom([]int{math.MinInt64, math.MaxInt32, 1 << 32, math.MaxInt64}),
	)
	oddValue = rapid.OneOf(oddNumber.AsAny(), rapid.SliceOfN(oddNumber, 0, 4).AsAny(), rapid.Float64().AsAny())
	oddName  = rapid.SampledFrom(strings.Fields(`axis axes perm split pads strides dilations kernel_shape group
		output_shape output_padding blocksize size num_groups batch_dims keepdims to antialias ceil_mode`))
	oddArray = rapid.Custom(func(t *rapid.T) array.Array {
		dtype := rapid.SampledFrom([]array.DType{array.Float32, array.Int64, array.Bool}).Draw(t, "dtype")
		return oddElements(
			t,
			array.Type{DType: dtype, Shape: rapid.SliceOfN(rapid.IntRange(0, 3), 0, 4).Draw(t, "shape")},
		)
	})
)

func oddElements(t *rapid.T, of array.Type) array.Array {
	a := array.New(of)
	for i := range len(a.Data) / max(a.DType.Size(), 1) {
		a.SetInt(i, int64(oddNumber.Draw(t, "element")))
	}
	return a
}

func TestOddNodesAreTracedOrNamed(t *testing.T) {
	smallTensors(t)
	starts := slices.Clone(examples)
	for _, name := range onnx.Operators() {
		starts = append(starts, example{name, 0, nil, arrays{count(1, 2, 2, 2), count(2, 2, 1, 1)}, make(arrays, 1)})
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, e := range rapid.Permutation(starts).Draw(t, "nodes")[:50] {
			attributes := with{}
			maps.Copy(attributes, e.attributes)
			maps.Copy(attributes, rapid.MapOfN(oddName, oddValue, 0, 3).Draw(t, "attributes"))
			e := example{e.operator, e.opset, attributes, slices.Clone(e.in), e.want}
			if e.opset == 0 {
				e.opset = rapid.IntRange(1, 26).Draw(t, "opset")
				e.in = append(
					e.in[:rapid.IntRange(0, 2).Draw(t, "kept")],
					rapid.SliceOfN(oddArray, 0, 3).Draw(t, "more")...)
			}
			for i := range e.in {
				switch rapid.IntRange(0, 3).Draw(t, "change") {
				case 2:
					e.in[i] = oddElements(t, e.in[i].Type)
				case 3:
					e.in[i] = oddArray.Draw(t, "input")
				}
			}
			if err := load(e.file()); err != nil && !strings.Contains(err.Error(), "("+e.operator+")") {
				t.Fatal(err)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	smallTensors(f)
	f.Add(flattening())
	for _, e := range examples {
		f.Add(e.file())
	}
	for _, m := range builtModels() {
		f.Add(m.Bytes())
	}
	f.Fuzz(func(_ *testing.T, file []byte) {
		_, _ = onnx.ReadTensor(file)
		model, err := onnx.Read(file, "")
		if err != nil {
			return
		}
		args := placeholders(model, 2)
		for i, arg := range args {
			if arg.Err == nil {
				args[i] = graph.Const(array.New(arg.Type))
			}
		}
		_, _ = compiled(model, args...)
	})
}
