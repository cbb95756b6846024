package tflite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/limit"
)

// TensorType.
var (
	dtypes = map[int]array.DType{
		0: array.Float32, 1: array.Float16, 2: array.Int32, 3: array.Uint8, 4: array.Int64, 6: array.Bool,
		7: array.Int16, 9: array.Int8, 10: array.Float64, 12: array.Uint64, 15: array.Uint32, 16: array.Uint16,
	}
	exoticTypes = map[int]string{
		5: "string", 8: complex64Kind, 11: "complex128", 13: "resource", 14: "variant", 17: "int4", 18: "bfloat16",
		19: "int2", 20: "uint4", 21: "float8", 22: "float8",
	}
)

// The fields of a Tensor.
const (
	tensorShape = iota
	tensorType
	tensorBuffer
	tensorName
	tensorQuantization
	tensorIsVariable
	tensorSparsity
	tensorShapeSignature
	tensorExternalBuffer = 10
)

func readBuffer(t table) []byte {
	const data, offset, size = 0, 1, 2
	if start := t.long(offset); start > 1 && t.holds(start, t.long(size)) { // appended to the flatbuffer
		return t.data[start:][:t.long(size)]
	}
	return t.bytes(data)
}

// A tensor is as the file declares it.
type tensor struct {
	translate.Port
	quantization
	stored array.Array // of a constant
}

func (t *tensor) String() string { return fmt.Sprintf("%s %q", t.Key, t.Name) }

func (r *reader) addTensor(t table) {
	x := &tensor{Port: translate.Port{Key: fmt.Sprintf("tensor %d", len(r.tensors))}}
	x.Name, x.DType, x.Shape = t.text(tensorName), dtypes[t.enum(tensorType)], t.ints(tensorShape)
	if kind := exoticKind(t); kind != "" {
		r.Exotic[x.Key], r.Constants[x.Key] = kind, graph.Failf("%s values are not supported", kind)
	} else if err := r.readValue(t, x); err != nil {
		r.failf("%v: %w", x, err)
	}
	if signature := t.ints(tensorShapeSignature); len(signature) == x.Rank() {
		for axis, size := range signature {
			if size < 0 {
				x.Shape = x.Shape.With(axis, array.Open)
			}
		}
	}
	r.tensors = append(r.tensors, x)
}

func (r *reader) readValue(t table, x *tensor) (err error) {
	x.quantization, err = readQuantization(t.table(tensorQuantization), x.Type)
	if err != nil {
		return err
	}
	if x.whole() {
		x.Scale, x.Zero = float64(x.scales[0]), int(x.zeros[0])
	}
	x.stored, err = r.elements(t, x.Type)
	if err != nil || x.stored.DType == array.Invalid {
		return err
	}
	return r.addConstant(x)
}

func (r *reader) addConstant(x *tensor) error {
	if len(x.scales) > 0 {
		if err := r.unpack(array.Type{DType: array.Float32, Shape: x.stored.Shape}); err != nil {
			return err
		}
	}
	r.Constants[x.Key] = x.real(graph.Const(x.stored))
	return r.Constants[x.Key].Err
}

// unpack accounts for a constant that is larger than it was in the file, where many can share their bytes.
func (r *reader) unpack(t array.Type) error {
	if err := t.Check(); err != nil {
		return err
	}
	r.unpacked += int64(t.Bytes())
	return limit.ModelFile.Check(r.unpacked)
}

// compute notes that a tensor gets its value at run time, whatever the file holds for it.
func (r *reader) compute(user any, x *tensor) {
	if len(x.scales) > 1 {
		r.failf("%v: %v has a scale for each channel, which only weights may have", user, x)
	}
	delete(r.Constants, x.Key)
}

func exoticKind(t table) string {
	const detailsType = 4 // QuantizationParameters
	code := t.enum(tensorType)
	switch dtype := dtypes[code]; {
	case dtype == array.Invalid:
		return cmp.Or(exoticTypes[code], fmt.Sprintf("type %d", code))
	case dtype.IsInteger() && t.table(tensorQuantization).flag(detailsType):
		return "specially quantised"
	case t.flag(tensorIsVariable):
		return "variable"
	case t.int(tensorExternalBuffer) != 0:
		return "external"
	}
	return ""
}

// elements returns a constant as the file stores it. For any other tensor, the array has no type.
func (r *reader) elements(t table, of array.Type) (array.Array, error) {
	i := t.int(tensorBuffer)
	if i != 0 && (i < 0 || i >= len(r.buffers)) {
		return array.Array{}, fmt.Errorf("it refers to buffer %d of %d", i, len(r.buffers))
	}
	var data []byte
	if i < len(r.buffers) {
		data = r.buffers[i]
	}
	if sparsity := t.table(tensorSparsity); sparsity.at != 0 {
		return r.densify(of, sparsity, data)
	}
	if len(data) == 0 && !slices.Contains(of.Shape, 0) {
		return array.Array{}, nil
	}
	a, err := array.FromBytes(of, data)
	if err == nil && len(data) > 0 {
		r.buffers[i] = a.Data // if it had to be aligned, the other tensors that share it need no copy
	}
	return a, err
}
