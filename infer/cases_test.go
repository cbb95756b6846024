package infer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/tensor"
)

// A call is a line of testdata/cases.txt, or an option within one.
type call struct {
	Call            string
	Args            []json.RawMessage
	Want, Gradients []string
}

func readCases(t *testing.T) (cases []call) {
	t.Helper()
	text, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		cases = append(cases, decode[call]([]byte(line)))
	}
	return cases
}

func decode[V any](text []byte) (v V) {
	if err := json.Unmarshal(text, &v); err != nil {
		panic(err)
	}
	return v
}

func dtypeNamed(name string) (d tensor.DType) {
	for d.String() != name {
		d++
	}
	return d
}

// parse reads a tensor such as "int8 2,1 5 -6".
func parse(text string) T {
	fields := strings.Fields(text)
	dtype, shape := dtypeNamed(fields[0]), decode[[]int]([]byte("["+strings.Trim(fields[1], "-")+"]"))
	floats, integers := []float64{}, []uint64{}
	for _, field := range fields[2:] {
		float, _ := strconv.ParseFloat(field, 64)
		integer, _ := strconv.ParseUint(strings.TrimPrefix(field, "-"), 10, 64)
		if field[0] == '-' {
			integer = -integer
		}
		floats, integers = append(floats, float), append(integers, integer)
	}
	if dtype.IsFloat() {
		return tensor.Astype(tensor.Reshape(tensor.FromSlice(floats), shape...), dtype)
	}
	return tensor.Astype(tensor.Reshape(tensor.FromSlice(integers), shape...), dtype)
}

// do makes the call. Each tensor among its arguments passes through give.
func (c call) do(give func(T) T) []reflect.Value {
	f := reflect.ValueOf(functions[c.Call])
	var args []reflect.Value
	for i, text := range c.Args {
		kind := f.Type().In(min(i, f.Type().NumIn()-1))
		if f.Type().IsVariadic() && i >= f.Type().NumIn()-1 {
			kind = kind.Elem()
		}
		arg := reflect.New(kind)
		switch to := arg.Interface().(type) {
		case *T:
			*to = give(parse(decode[string](text)))
		case *[]T:
			for _, each := range decode[[]string](text) {
				*to = append(*to, give(parse(each)))
			}
		case *tensor.DType:
			*to = dtypeNamed(decode[string](text))
		default:
			if text[0] == '{' {
				arg.Elem().Set(decode[call](text).do(give)[0])
			} else if err := json.Unmarshal(text, to); err != nil {
				panic(err)
			}
		}
		args = append(args, arg.Elem())
	}
	return f.Call(args)
}

// function returns the call as a function of its tensors, and those.
func (c call) function() (f infer.Func, inputs []T) {
	c.do(func(x T) T { inputs = append(inputs, x); return x })
	return func(in ...T) (results []T, _ error) {
		for _, result := range c.do(func(T) (x T) { x, in = in[0], in[1:]; return x }) {
			if list, is := reflect.TypeAssert[[]T](result); is {
				return list, nil
			}
			results = append(results, result.Interface().(T))
		}
		return results, nil
	}, inputs
}

func differences(got, want T) string {
	a, err := tensor.ToSlice[float64](got)
	b, _ := tensor.ToSlice[float64](want)
	tolerances := map[tensor.DType]float64{tensor.Float64: 1e-7, tensor.Float32: 2e-5, tensor.Float16: 2e-3}
	tolerance := tolerances[want.DType()]
	scale := 0.0 // sums lose what is small beside their greatest term
	for _, v := range b {
		if math.Abs(v) < 1e5 {
			scale = max(scale, math.Abs(v)/10)
		}
	}
	same := slices.EqualFunc(a, b, func(a, b float64) bool {
		return a == b || math.IsNaN(a) && math.IsNaN(b) ||
			!math.IsInf(b, 0) && math.Abs(a-b) <= tolerance*max(math.Abs(b), scale, 1e-3)
	})
	if tolerance == 0 {
		same, _ = tensor.Item[bool](tensor.All(tensor.Equal(got, want)))
	}
	if err != nil || got.String() != want.String() || !same {
		return fmt.Sprintf("\n got %v %v\nwant %v %v", got, a, want, b)
	}
	return ""
}

func checkBothWays(t *testing.T, f infer.Func, inputs, want []T) {
	t.Helper()
	for way, run := range map[string]infer.Func{"eager": f, "compiled": infer.Compile(f).Run} {
		got, err := run(inputs...)
		if err != nil || len(got) != len(want) {
			t.Errorf("%s, of %v: got %v and %v, want %v", way, inputs, got, err, want)
			continue
		}
		for i := range got {
			if text := differences(got[i], want[i]); text != "" {
				t.Errorf("%s, of %v, result %d: %s", way, inputs, i, text)
			}
		}
	}
}

func each[A, B any](list []A, f func(A) B) (results []B) {
	for _, a := range list {
		results = append(results, f(a))
	}
	return results
}

func TestFunctionsAgreeWithNumPyAndPyTorch(t *testing.T) {
	for _, c := range readCases(t) {
		t.Run(c.Call, func(t *testing.T) {
			f, inputs := c.function()
			checkBothWays(t, f, inputs, each(c.Want, parse))
			if c.Gradients == nil {
				return
			}
			var learned []int
			var want []T
			for i, g := range c.Gradients {
				if g != "" {
					learned, want = append(learned, i), append(want, parse(g))
				}
			}
			gradient := infer.Grad(func(in ...T) ([]T, error) {
				out, err := f(in...)
				return each(out, tensor.Square), err
			}, learned...)
			checkBothWays(t, gradient, inputs, want)
			checkBothWays(t, f, each(inputs, single), each(each(c.Want, parse), single)) // which has the fast kernels
		})
	}
}

func single(x T) T {
	if x.DType() == tensor.Float64 {
		return tensor.Astype(x, tensor.Float32)
	}
	return x
}

func TestEveryFunctionHasCasesAndIsInTheManual(t *testing.T) {
	const testedBeside = "CanCast Finfo FromImage FromSlice Iinfo Item Load NewGenerator ResultType Sample Save " +
		"StopGradient ToImage ToSlice"
	manual, err := os.ReadFile("../docs/tensors.md")
	sources, _ := filepath.Glob("*/*.go")
	if err != nil || len(sources) == 0 {
		t.Fatal("no sources, or", err)
	}
	called := each(readCases(t), func(c call) string { return c.Call })
	for _, path := range sources {
		source, _ := os.ReadFile(path)
		for _, match := range regexp.MustCompile(`(?m)^func ([A-Z]\w*).*`).FindAllStringSubmatch(string(source), -1) {
			name := match[1]
			if strings.HasSuffix(path, "_test.go") || strings.Contains(match[0], ") Option {") {
				continue
			}
			if !slices.Contains(called, filepath.Dir(path)+"."+name) &&
				!slices.Contains(strings.Fields(testedBeside), name) {
				t.Errorf("%s has no case", name)
			} else if !regexp.MustCompile("[`.]" + name + "`").
				Match(manual) {
				t.Errorf("%s is not in docs/tensors.md", name)
			}
		}
	}
}
