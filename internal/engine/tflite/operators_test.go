package tflite

import (
	"math"
	"slices"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

type (
	f      = []float32
	i32    = []int32
	b      = []bool
	arrays = []array.Array
)

// of returns an array of a shape, or else a list.
func of[T array.Element](values []T, shape ...int) array.Array {
	if shape == nil {
		shape = []int{len(values)}
	}
	return array.Of(values, shape...)
}

func one[T array.Element](value T) array.Array { return array.Of([]T{value}) }

// count returns 1, 2, 3 and so on.
func count(shape ...int) array.Array {
	a := array.New(array.Type{DType: array.Float32, Shape: shape})
	for i := range a.Len() {
		a.SetInt(i, int64(i+1))
	}
	return a
}

// An example is one node: its inputs, and then the outputs that it must give.
type example struct {
	operator string
	options  fields
	in, want arrays
}

const same, valid = 0, 1

var (
	signed = of(f{-2, 0, 0.5, 7})
	pair   = arrays{of(f{1, 2, 3}), of(f{2})}
	truths = arrays{of(b{false, false, true, true}), of(b{false, true, false, true})}
	grid   = count(1, 3, 3, 1)
	matrix = count(2, 3)
)

var examples = append(detections(), []example{
	{"ABS", nil, arrays{signed}, arrays{of(f{2, 0, 0.5, 7})}},
	{"CEIL", nil, arrays{signed}, arrays{of(f{-2, 0, 1, 7})}},
	{"FLOOR", nil, arrays{signed}, arrays{of(f{-2, 0, 0, 7})}},
	{"ROUND", nil, arrays{of(f{0.5, 1.5, -2.6})}, arrays{of(f{0, 2, -3})}},
	{"NEG", nil, arrays{signed}, arrays{of(f{2, 0, -0.5, -7})}},
	{"SIGN", nil, arrays{signed}, arrays{of(f{-1, 0, 1, 1})}},
	{"SQUARE", nil, arrays{signed}, arrays{of(f{4, 0, 0.25, 49})}},
	{"SQRT", nil, arrays{of(f{9})}, arrays{of(f{3})}},
	{"RSQRT", nil, arrays{of(f{4})}, arrays{of(f{0.5})}},
	{"COS", nil, arrays{of(f{math.Pi})}, arrays{of(f{-1})}},
	{"SIN", nil, arrays{of(f{math.Pi / 6})}, arrays{of(f{0.5})}},
	{"EXP", nil, arrays{of(f{1})}, arrays{of(f{math.E})}},
	{"LOG", nil, arrays{of(f{2})}, arrays{of(f{math.Ln2})}},
	{"LOGISTIC", nil, arrays{of(f{math.Ln2})}, arrays{of(f{2.0 / 3})}},
	{"TANH", nil, arrays{of(f{math.Ln2})}, arrays{of(f{0.6})}},
	{"CAST", nil, arrays{signed}, arrays{of(i32{-2, 0, 0, 7})}},
	{
		"DEQUANTIZE",
		nil,
		arrays{{Type: array.Type{DType: array.Float16, Shape: []int{1}}, Data: []byte{0, 0xbe}}},
		arrays{of(f{-1.5})},
	},

	{"ADD", fields{0: 3}, arrays{signed, of(f{1})}, arrays{of(f{0, 1, 1.5, 6})}},
	{"SUB", fields{0: 1}, pair, arrays{of(f{0, 0, 1})}},
	{"MUL", fields{0: 2}, arrays{signed, of(f{1.5})}, arrays{of(f{-1, 0, 0.75, 1})}},
	{"DIV", fields{0: 4}, arrays{of(f{math.Ln2 * 2}), of(f{2})}, arrays{of(f{0.6})}},
	{"POW", nil, pair, arrays{of(f{1, 4, 9})}},
	{"MAXIMUM", nil, pair, arrays{of(f{2, 2, 3})}},
	{"MINIMUM", nil, pair, arrays{of(f{1, 2, 2})}},
	{"SQUARED_DIFFERENCE", nil, pair, arrays{of(f{1, 0, 1})}},
	{"ADD_N", nil, arrays{signed, signed, signed}, arrays{of(f{-6, 0, 1.5, 21})}},
	{"FLOOR_DIV", nil, arrays{of(i32{7, -7, 7, -6}), of(i32{2, 2, -2, 2})}, arrays{of(i32{3, -4, -4, -3})}},
	{"FLOOR_MOD", nil, arrays{of(i32{7, -7, 7, -6}), of(i32{2, 2, -2, 2})}, arrays{of(i32{1, 1, -1, 0})}},
	{"BITWISE_XOR", nil, arrays{of(i32{5}), of(i32{3})}, arrays{of(i32{6})}},
	{"EQUAL", nil, pair, arrays{of(b{false, true, false})}},
	{"NOT_EQUAL", nil, pair, arrays{of(b{true, false, true})}},
	{"LESS", nil, pair, arrays{of(b{true, false, false})}},
	{"LESS_EQUAL", nil, pair, arrays{of(b{true, true, false})}},
	{"GREATER", nil, pair, arrays{of(b{false, false, true})}},
	{"GREATER_EQUAL", nil, pair, arrays{of(b{false, true, true})}},
	{"LOGICAL_AND", nil, truths, arrays{of(b{false, false, false, true})}},
	{"LOGICAL_OR", nil, truths, arrays{of(b{false, true, true, true})}},
	{"LOGICAL_NOT", nil, truths[:1], arrays{of(b{true, true, false, false})}},
	{"SELECT", nil, arrays{of(b{true, false}), count(2, 2), of(f{5, 6, 7, 8}, 2, 2)}, arrays{of(f{1, 2, 7, 8}, 2, 2)}},
	{"SELECT_V2", nil, arrays{of(b{true, false}), count(2, 2), of(f{0})}, arrays{of(f{1, 0, 3, 0}, 2, 2)}},
	{"BATCH_MATMUL", fields{1: 1}, arrays{count(1, 1, 3), matrix}, arrays{of(f{14, 32}, 1, 1, 2)}},
	{"FULLY_CONNECTED", fields{0: 1}, arrays{count(1, 1, 3), matrix, of(f{-20, 1})}, arrays{of(f{0, 33}, 1, 2)}},
	{"FULLY_CONNECTED", fields{2: 1}, arrays{count(1, 1, 3), matrix, {}}, arrays{of(f{14, 32}, 1, 1, 2)}},

	{"RELU", nil, arrays{signed}, arrays{of(f{0, 0, 0.5, 7})}},
	{"RELU6", nil, arrays{signed}, arrays{of(f{0, 0, 0.5, 6})}},
	{"RELU_0_TO_1", nil, arrays{signed}, arrays{of(f{0, 0, 0.5, 1})}},
	{"RELU_N1_TO_1", nil, arrays{signed}, arrays{of(f{-1, 0, 0.5, 1})}},
	{"LEAKY_RELU", fields{0: 0.25}, arrays{signed}, arrays{of(f{-0.5, 0, 0.5, 7})}},
	{"PRELU", nil, arrays{of(f{-1, -1, 2, 2}, 2, 2), of(f{3, 4})}, arrays{of(f{-3, -4, 2, 2}, 2, 2)}},
	{"HARD_SWISH", nil, arrays{signed}, arrays{of(f{-1.0 / 3, 0, 3.5 / 12, 7})}},
	{"ELU", nil, arrays{of(f{-math.Ln2, 2})}, arrays{of(f{-0.5, 2})}},
	{"GELU", nil, arrays{of(f{1})}, arrays{of(f{0.8413447})}},
	{"GELU", fields{0: 1}, arrays{of(f{1})}, arrays{of(f{0.841192})}},
	{"SOFTMAX", fields{0: 2.0}, arrays{of(f{0, math.Ln2}, 1, 2)}, arrays{of(f{0.2, 0.8}, 1, 2)}},
	{"LOG_SOFTMAX", nil, arrays{of(f{5, 5}, 1, 2)}, arrays{of(f{-math.Ln2, -math.Ln2}, 1, 2)}},
	{"L2_NORMALIZATION", nil, arrays{of(f{3, 4, 0, 0}, 2, 2)}, arrays{of(f{0.6, 0.8, 0, 0}, 2, 2)}},
	{
		"LOCAL_RESPONSE_NORMALIZATION",
		fields{0: 1, 1: 2.0, 2: 0.5, 3: 1.0},
		arrays{count(1, 1, 1, 3)},
		arrays{of(f{1 / 4.5, 2.0 / 9, 3 / 8.5}, 1, 1, 1, 3)},
	},

	{"SUM", fields{0: 1}, arrays{matrix, of(i32{-1})}, arrays{of(f{6, 15}, 2, 1)}},
	{"MEAN", nil, arrays{grid, of(i32{1, 2, 1})}, arrays{of(f{5}, 1, 1)}},
	{"REDUCE_MAX", nil, arrays{matrix, one[int32](0)}, arrays{of(f{4, 5, 6})}},
	{"REDUCE_MIN", nil, arrays{matrix, one[int32](1)}, arrays{of(f{1, 4})}},
	{"REDUCE_PROD", nil, arrays{matrix, of(i32{0, 1})}, arrays{one[float32](720)}},
	{"REDUCE_ALL", nil, arrays{truths[0], of(i32{0})}, arrays{one(false)}},
	{"REDUCE_ANY", nil, arrays{truths[0], of(i32{0})}, arrays{one(true)}},
	{"ARG_MAX", fields{0: 4}, arrays{matrix, one[int32](1)}, arrays{of([]int64{2, 2})}},
	{"ARG_MIN", fields{0: 2}, arrays{of(i32{3, math.MinInt32, 0}), one[int32](0)}, arrays{one[int32](1)}},
	{"CUMSUM", fields{0: 1, 1: 1}, arrays{count(5), one[int32](0)}, arrays{of(f{14, 12, 9, 5, 0})}},

	{"SHAPE", fields{0: 2}, arrays{matrix}, arrays{of(i32{2, 3})}},
	{"RANK", nil, arrays{matrix}, arrays{one[int32](2)}},
	{"FILL", nil, arrays{of(i32{1, 2}), one[float32](7)}, arrays{of(f{7, 7}, 1, 2)}},
	{"ZEROS_LIKE", nil, arrays{count(2)}, arrays{of(f{0, 0})}},
	{"RANGE", nil, arrays{one[int32](7), one[int32](2), one[int32](-2)}, arrays{of(i32{7, 5, 3})}},
	{
		"ONE_HOT",
		fields{0: -1},
		arrays{of(i32{1, -1}), one[int32](2), one[float32](9), one[float32](3)},
		arrays{of(f{3, 9, 3, 3}, 2, 2)},
	},
	{"DENSIFY", nil, arrays{matrix}, arrays{matrix}},
	{"RESHAPE", nil, arrays{matrix, of(i32{-1, 2})}, arrays{count(3, 2)}},
	{"RESHAPE", fields{0: []int{6}}, arrays{matrix}, arrays{count(6)}},
	{"SQUEEZE", nil, arrays{grid}, arrays{count(3, 3)}},
	{"SQUEEZE", fields{0: []int{-1}}, arrays{grid}, arrays{count(1, 3, 3)}},
	{"EXPAND_DIMS", nil, arrays{matrix, one[int32](-1)}, arrays{count(2, 3, 1)}},
	{"TRANSPOSE", nil, arrays{matrix, of(i32{1, 0})}, arrays{of(f{1, 4, 2, 5, 3, 6}, 3, 2)}},
	{"BROADCAST_TO", nil, arrays{count(2), of(i32{2, 2})}, arrays{of(f{1, 2, 1, 2}, 2, 2)}},
	{"TILE", nil, arrays{count(2, 1), of(i32{2, 2})}, arrays{of(f{1, 1, 2, 2, 1, 1, 2, 2}, 4, 2)}},
	{"CONCATENATION", fields{0: -1}, arrays{count(2, 1), count(2, 2)}, arrays{of(f{1, 1, 2, 2, 3, 4}, 2, 3)}},
	{"PACK", fields{0: 2, 1: 1}, arrays{count(2), of(f{7, 8})}, arrays{of(f{1, 7, 2, 8}, 2, 2)}},

	{"UNPACK", fields{0: 2, 1: 1}, arrays{count(2, 2)}, arrays{of(f{1, 3}), of(f{2, 4})}},
	{"SPLIT", fields{0: 2}, arrays{one[int32](0), count(4)}, arrays{of(f{1, 2}), of(f{3, 4})}},
	{"SPLIT_V", fields{0: 2}, arrays{count(4), of(i32{-1, 1}), one[int32](0)}, arrays{count(3), of(f{4})}},
	{"GATHER", fields{0: 1}, arrays{matrix, of(i32{2, 0})}, arrays{of(f{3, 1, 6, 4}, 2, 2)}},
	{"GATHER", fields{0: 1, 1: 1}, arrays{matrix, of(i32{2, 0}, 2, 1)}, arrays{of(f{3, 4}, 2, 1)}},
	{"GATHER_ND", nil, arrays{matrix, of(i32{1, 0, 0, 2}, 2, 2)}, arrays{of(f{4, 3})}},
	{"EMBEDDING_LOOKUP", nil, arrays{of(i32{1}), matrix}, arrays{of(f{4, 5, 6}, 1, 3)}},
	{"REVERSE_V2", nil, arrays{matrix, of(i32{1})}, arrays{of(f{3, 2, 1, 6, 5, 4}, 2, 3)}},
	{"SLICE", nil, arrays{matrix, of(i32{1, 1}), of(i32{1, -1})}, arrays{of(f{5, 6}, 1, 2)}},
	{
		"STRIDED_SLICE",
		fields{0: 2, 1: 2, 4: 1},
		arrays{matrix, of(i32{-1, 0}), of(i32{0, 0}), of(i32{1, -2})},
		arrays{of(f{6, 4})},
	},
	{
		"STRIDED_SLICE",
		fields{2: 1, 3: 4},
		arrays{matrix, of(i32{0, 1, 0}), of(i32{0, 2, 0}), of(i32{1, 1, 1})},
		arrays{of(f{2, 5}, 2, 1, 1)},
	},
	{"PAD", nil, arrays{count(1, 2), of(i32{1, 0, 0, 1}, 2, 2)}, arrays{of(f{0, 0, 0, 1, 2, 0}, 2, 3)}},
	{"PADV2", nil, arrays{count(2), of(i32{1, 0}, 1, 2), one[float32](9)}, arrays{of(f{9, 1, 2})}},
	{"MIRROR_PAD", nil, arrays{count(3), of(i32{2, 1}, 1, 2)}, arrays{of(f{3, 2, 1, 2, 3, 2})}},
	{"MIRROR_PAD", fields{0: 1}, arrays{count(3), of(i32{2, 1}, 1, 2)}, arrays{of(f{2, 1, 1, 2, 3, 3})}},

	{
		"CONV_2D",
		fields{0: same, 1: 2, 2: 3, 3: 1},
		arrays{grid, count(1, 2, 2, 1), of(f{-30})},
		arrays{of(f{7, 0}, 1, 1, 2, 1)},
	},
	{
		"CONV_2D",
		fields{0: valid, 1: 1, 2: 1, 4: 2},
		arrays{grid, count(1, 2, 2, 1), of(f{0})},
		arrays{of(f{43, 73}, 1, 2, 1, 1)},
	},
	{
		"DEPTHWISE_CONV_2D",
		fields{0: valid, 1: 1, 2: 1, 3: 2, 4: 3},
		arrays{count(1, 1, 1, 2), count(1, 1, 1, 4), of(f{0, 0, -1, 0})},
		arrays{of(f{1, 2, 5, 6}, 1, 1, 1, 4)},
	},
	{
		"DEPTHWISE_CONV_2D",
		fields{0: valid, 1: 1, 2: 1, 3: 1, 6: 2},
		arrays{grid, count(1, 2, 2, 1), of(f{0})},
		arrays{of(f{58, 68}, 1, 1, 2, 1)},
	},
	{
		"MAX_POOL_2D",
		fields{0: valid, 1: 1, 2: 2, 3: 2, 4: 1, 5: 3},
		arrays{grid},
		arrays{of(f{2, 3, 6, 6}, 1, 2, 2, 1)},
	},
	{
		"AVERAGE_POOL_2D",
		fields{0: same, 1: 2, 2: 2, 3: 2, 4: 2},
		arrays{grid},
		arrays{of(f{3, 4.5, 7.5, 9}, 1, 2, 2, 1)},
	},
	{
		"TRANSPOSE_CONV",
		fields{0: valid, 1: 2, 2: 1},
		arrays{of(i32{1, 1, 5, 1}), count(1, 1, 3, 1), count(1, 1, 2, 1)},
		arrays{of(f{1, 2, 5, 4, 6}, 1, 1, 5, 1)},
	},
	{
		"TRANSPOSE_CONV",
		fields{0: same, 1: 2, 2: 1},
		arrays{of(i32{1, 1, 3, 1}), count(1, 1, 3, 1), count(1, 1, 2, 1), of(f{10})},
		arrays{of(f{12, 15, 14}, 1, 1, 3, 1)},
	},
	{
		"Convolution2DTransposeBias",
		fields{0: array.Bytes(i32{1, 2, 1})},
		arrays{count(1, 1, 2, 1), count(1, 1, 3, 1), of(f{10})},
		arrays{of(f{11, 12, 15, 14}, 1, 1, 4, 1)},
	},
	{"DEPTH_TO_SPACE", fields{0: 2}, arrays{count(1, 1, 2, 4)}, arrays{of(f{1, 2, 5, 6, 3, 4, 7, 8}, 1, 2, 4, 1)}},
	{"SPACE_TO_DEPTH", fields{0: 2}, arrays{count(1, 2, 4, 1)}, arrays{of(f{1, 2, 5, 6, 3, 4, 7, 8}, 1, 1, 2, 4)}},
	{
		"SPACE_TO_BATCH_ND",
		nil,
		arrays{count(1, 2, 3, 1), of(i32{2, 2}), of(i32{0, 0, 1, 0}, 2, 2)},
		arrays{of(f{0, 2, 1, 3, 0, 5, 4, 6}, 4, 1, 2, 1)},
	},
	{
		"BATCH_TO_SPACE_ND",
		nil,
		arrays{of(f{0, 2, 1, 3, 0, 5, 4, 6}, 4, 1, 2, 1), of(i32{2, 2}), of(i32{0, 0, 1, 0}, 2, 2)},
		arrays{count(1, 2, 3, 1)},
	},
	{
		"BATCH_TO_SPACE_ND",
		nil,
		arrays{count(2, 2, 1), of(i32{2}), of(i32{0, 1}, 1, 2)},
		arrays{of(f{1, 3, 2}, 1, 3, 1)},
	},
	{"RESIZE_BILINEAR", nil, arrays{count(1, 1, 2, 1), of(i32{1, 4})}, arrays{of(f{1, 1.5, 2, 2}, 1, 1, 4, 1)}},
	{"RESIZE_BILINEAR", fields{2: 1}, arrays{count(1, 1, 2, 1), of(i32{1, 3})}, arrays{of(f{1, 1.5, 2}, 1, 1, 3, 1)}},
	{
		"RESIZE_BILINEAR",
		fields{3: 1},
		arrays{count(1, 2, 1, 1), of(i32{4, 1})},
		arrays{of(f{1, 1.25, 1.75, 2}, 1, 4, 1, 1)},
	},
	{
		"RESIZE_NEAREST_NEIGHBOR",
		nil,
		arrays{count(1, 1, 3, 1), of(i32{1, 5})},
		arrays{of(f{1, 1, 2, 2, 3}, 1, 1, 5, 1)},
	},
	{
		"RESIZE_NEAREST_NEIGHBOR",
		fields{0: 1},
		arrays{count(1, 1, 3, 1), of(i32{1, 5})},
		arrays{of(f{1, 2, 2, 3, 3}, 1, 1, 5, 1)},
	},
	{
		"RESIZE_NEAREST_NEIGHBOR",
		fields{1: 1},
		arrays{count(1, 1, 3, 1), of(i32{1, 5})},
		arrays{of(f{1, 1, 2, 3, 3}, 1, 1, 5, 1)},
	},

	{
		"SCATTER_ND",
		nil,
		arrays{of(i32{2, 0, 2}, 3, 1), count(3, 2), of(i32{3, 2})},
		arrays{of(f{3, 4, 0, 0, 6, 8}, 3, 2)},
	},
	{
		"TOPK_V2",
		nil,
		arrays{of(f{1, 5, 5, 9, 2, 3}, 2, 3), one[int32](2)},
		arrays{of(f{5, 5, 9, 3}, 2, 2), of(i32{1, 2, 0, 2}, 2, 2)},
	},
	{
		"WHERE",
		nil,
		arrays{of(b{false, true, false, true, false, true}, 2, 3)},
		arrays{of([]int64{0, 1, 1, 0, 1, 2}, 3, 2)},
	},
	{"NON_MAX_SUPPRESSION_V4", nil, rivals, arrays{of(i32{1, 2, 0, 0}), one[int32](2)}},
	{
		"NON_MAX_SUPPRESSION_V5",
		nil,
		append(rivals, one[float32](0)),
		arrays{of(i32{1, 2, 0, 0}), of(f{0.9, 0.3, 0, 0}), one[int32](2)},
	},

	{
		"MaxPoolingWithArgmax2D",
		fields{0: array.Bytes(i32{1, 2, 2, 2, 2, 3})},
		arrays{grid},
		arrays{of(f{5, 6, 6, 6}, 1, 2, 2, 1), of(f{3.1, 2.1, 1.1, 0.1}, 1, 2, 2, 1)},
	},
	{
		"MaxUnpooling2D",
		fields{0: array.Bytes(i32{1, 2, 2, 2, 2})},
		arrays{count(1, 1, 1, 2), of(f{2.1, 1.1}, 1, 1, 1, 2)},
		arrays{of(f{0, 0, 0, 2, 1, 0, 0, 0}, 1, 2, 2, 2)},
	},

	{"UNIDIRECTIONAL_SEQUENCE_LSTM", fields{0: 1}, lstm(count(1, 2, 1)), arrays{of(f{0.25, 1.1}, 1, 2, 1)}},
	{
		"UNIDIRECTIONAL_SEQUENCE_LSTM",
		fields{0: 1, 1: 1.0, 3: 1},
		lstm(count(2, 1, 1)),
		arrays{of(f{0.25, 0.5}, 2, 1, 1)},
	},
}...)

// rivals are boxes of which the first two overlap by exactly the limit.
var rivals = arrays{
	of(f{0, 0, 1, 1, 0, 0, 1, 2, 5, 5, 6, 6}, 3, 4),
	of(f{0.8, 0.9, 0.3}),
	one[int32](4),
	one[float32](0.5),
	one[float32](0.1),
}

// lstm has one unit, whose cell gate is x + 6*output. Its input and output gates are 0.5, and its forget gate 0.9.
func lstm(x array.Array) arrays {
	w := func(v float32) array.Array { return of(f{v}, 1, 1) }
	zero := of(f{0})
	return arrays{
		x,
		w(0),
		w(0),
		w(1),
		w(0),
		w(0),
		w(0),
		w(6),
		w(0),
		{},
		{},
		{},
		zero,
		of(f{float32(math.Log(9))}),
		zero,
		zero,
	}
}

// draft writes the example. Its first float32 argument is the model's input, and the others are constants.
func (e example) draft() (*draft, []*graph.Node) {
	d := newDraft()
	var inputs []int
	var args []*graph.Node
	for _, a := range e.in {
		switch {
		case a.DType == array.Invalid:
			inputs = append(inputs, -1)
		case a.DType == array.Float32 && args == nil:
			d.inputs, args = []int{d.tensor(a.Type)}, []*graph.Node{graph.Const(a)}
			inputs = append(inputs, d.inputs[0])
		default:
			inputs = append(inputs, d.constant(a))
		}
	}
	for _, a := range e.want {
		d.outputs = append(d.outputs, d.tensor(a.Type))
	}
	d.node(e.operator, e.options, inputs, d.outputs)
	return d, args
}

func TestOperators(t *testing.T) {
	for _, e := range examples {
		t.Run(e.operator, func(t *testing.T) {
			d, args := e.draft()
			expect(t, d.bytes(), args, e.want...)
		})
	}
}

// QUANTIZE needs scales, and has its own in TestConversions. Those on complex values need more than one node, and
// have theirs in TestSpectraFollowTheDefinition.
func TestEveryOperatorHasAnExample(t *testing.T) {
	elsewhere := append([]string{"QUANTIZE", "RFFT2D"}, complexReaders...)
	for _, name := range Operators() {
		isOfIt := func(e example) bool { return e.operator == name }
		if !slices.Contains(elsewhere, name) && !slices.ContainsFunc(examples, isOfIt) {
			t.Errorf("%s has none", name)
		}
	}
}

// expect traces a file on placeholders, and then calls that graph.
func expect(t *testing.T, file []byte, args []*graph.Node, want ...array.Array) {
	t.Helper()
	model, err := Read(file)
	if err != nil {
		t.Fatal(err)
	}
	var g graph.Graph
	for _, arg := range args {
		g.Inputs = append(g.Inputs, graph.Input(arg.Type))
	}
	g.Outputs, err = model.Trace(g.Inputs)
	if err != nil {
		t.Fatal(err)
	}
	for i, output := range g.Call(args...) {
		got, err := output.Value()
		if err != nil || !got.Equal(want[i].Type) {
			t.Fatalf("output %d is %v, %v; want %v", i, got.Type, err, want[i].Type)
		}
		for j := range got.Len() {
			if !(math.Abs(got.Float(j)-want[i].Float(j)) < 1e-6) {
				t.Errorf("output %d, element %d is %v, want %v", i, j, got.Float(j), want[i].Float(j))
			}
		}
	}
}
