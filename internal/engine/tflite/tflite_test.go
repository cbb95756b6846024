package tflite

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/limit"
)

// addition returns a + b = c, where b is constant.
func addition() *draft {
	d, _ := example{"ADD", nil, arrays{count(1, 2), count(2)}, arrays{count(1, 2)}}.draft()
	return d
}

func TestOpenSizes(t *testing.T) {
	d := addition()
	d.tensors[0][tensorShapeSignature] = []int{-1, 2}
	model, err := Read(d.bytes())
	if err != nil {
		t.Fatal(err)
	}
	if in := model.Inputs[0]; in.Name != "a" || in.String() != "float32[?,2]" || model.Operators["ADD"] != 1 {
		t.Errorf("got %+v", model)
	}
	expect(t, d.bytes(), []*graph.Node{graph.Const(count(2, 2))}, of(f{2, 4, 4, 6}, 2, 2))
}

func TestAppendedBuffer(t *testing.T) {
	const at = 1001
	d := addition()
	d.buffers[1] = fields{1: int64(at), 2: int64(8)}
	file := slices.Concat(d.bytes(), make([]byte, at-len(d.bytes())), of(f{10, 20}).Data)
	expect(t, file, []*graph.Node{graph.Const(count(1, 2))}, of(f{11, 22}, 1, 2))
}

// blockSparse returns a [2,4] constant, stored as blocks of [1,2] of which each row has one.
func blockSparse(columns ...byte) *draft {
	d := newDraft()
	stored := d.constant(count(4))
	d.tensors[stored][tensorShape] = []int{2, 4}
	d.tensors[stored][tensorSparsity] = fields{0: []int{0, 1, 2}, 1: []int{1}, 2: []fields{
		{1: 2}, {0: 1, 2: 1, 3: fields{0: []int{0, 1, 2}}, 4: 3, 5: fields{0: columns}}, {1: 2},
	}}
	d.outputs = []int{d.tensor(count(2, 4).Type)}
	d.node("DENSIFY", nil, []int{stored}, d.outputs)
	return d
}

func TestSparseWeights(t *testing.T) {
	expect(t, blockSparse(1, 0).bytes(), nil, of(f{0, 0, 1, 2, 3, 4, 0, 0}, 2, 4))
}

// trace reads a file and traces it, with open sizes of 1.
func trace(file []byte) (g graph.Graph, err error) {
	model, err := Read(file)
	if err != nil {
		return g, err
	}
	for _, port := range model.Inputs {
		port.Shape = slices.Clone(port.Shape)
		for axis, size := range port.Shape {
			port.Shape[axis] = max(size, -size)
		}
		g.Inputs = append(g.Inputs, graph.Input(port.Type))
	}
	g.Outputs, err = model.Trace(g.Inputs)
	return g, err
}

func load(file []byte) error {
	_, err := trace(file)
	return err
}

func TestBadFiles(t *testing.T) {
	for want, spoil := range map[string]func(*draft){
		"node 0 refers to operator 7 of 1":            func(d *draft) { d.nodes[0][0] = 7 },
		`node 0 "c" (ADD) refers to tensor 9 of 3`:    func(d *draft) { d.nodes[0][1] = []int{0, 9} },
		"an output refers to tensor -1":               func(d *draft) { d.outputs = []int{-1} },
		"in a cycle":                                  func(d *draft) { d.nodes[0][1] = []int{0, 2} },
		`node 0 "c" (ADD): its input 1 is missing`:    func(d *draft) { d.nodes[0][1] = []int{0} },
		"it refers to buffer 5 of 2":                  func(d *draft) { d.tensors[1][tensorBuffer] = 5 },
		"float32[3] needs 12 bytes, but there are 8":  func(d *draft) { d.tensors[1][tensorShape] = []int{3} },
		"(ADD): add of float32[1,3], float32[1,2]":    func(d *draft) { d.tensors[0][tensorShape] = []int{1, 3} },
		"(ADD): string values are not supported":      func(d *draft) { d.tensors[1][tensorType] = 5 },
		"(ADD): the fused activation 5":               func(d *draft) { d.nodes[0][4] = fields{0: 5} },
		"(builtin operator 900): the operator is not": func(d *draft) { d.codes[0][3] = 900 },
		"its sparse layout contradicts":               func(d *draft) { *d = *blockSparse(2, 0) },
		"the model has no outputs":                    func(d *draft) { d.outputs = nil },

		`"one tensor" limit`:   func(d *draft) { d.tensors[0][tensorShape] = []int{1 << 30, 1 << 30} },
		"truncated or damaged": func(d *draft) { d.buffers[1] = fields{1: int64(8), 2: int64(math.MaxInt64)} },
	} {
		d := addition()
		spoil(d)
		if err := load(d.bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTruncatedFiles(t *testing.T) {
	file := addition().bytes()
	for size := range len(file) - 4 { // the last few bytes are padding
		if _, err := Read(file[:size]); err == nil {
			t.Errorf("%d of %d bytes are accepted", size, len(file))
		}
	}
}

// smallTensors lowers the limit, so that the largest constants that it allows are quick to compute.
func smallTensors(t testing.TB) {
	old := limit.Tensor
	limit.Tensor.Max = 1 << 14
	t.Cleanup(func() { limit.Tensor = old })
}

func TestOddNodesAreTracedOrNamed(t *testing.T) {
	smallTensors(t)
	number := rapid.OneOf(rapid.IntRange(-2, 4), rapid.SampledFrom([]int{math.MinInt32, math.MaxInt32, 1 << 16}))
	for _, e := range examples {
		rapid.Check(t, func(t *rapid.T) {
			options := fields{}
			maps.Copy(options, e.options)
			maps.Copy(options, rapid.MapOfN(rapid.IntRange(0, 6), number.AsAny(), 0, 2).Draw(t, "options"))
			e := example{e.operator, options, slices.Clone(e.in), e.want}
			i := rapid.IntRange(0, len(e.in)-1).Draw(t, "input")
			if rapid.Bool().Draw(t, "reshaped") {
				e.in[i].Shape = rapid.SliceOfN(rapid.IntRange(0, 3), 0, 5).Draw(t, "shape")
			}
			e.in[i] = array.New(e.in[i].Type)
			for j := range len(e.in[i].Data) / max(e.in[i].DType.Size(), 1) {
				e.in[i].SetInt(j, int64(number.Draw(t, "element")))
			}
			d, _ := e.draft()
			if err := load(d.bytes()); err != nil && !strings.Contains(err.Error(), "("+e.operator+")") {
				t.Fatal(err)
			}
		})
	}
}
