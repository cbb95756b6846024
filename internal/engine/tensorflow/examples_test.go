package tensorflow

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/tensorflow/tftest"
)

type (
	f     = []float32
	attrs = tftest.Attributes
)

// An example is one node: its inputs, and then the outputs that it must give.
type example struct {
	operator   string
	attributes attrs
	in, want   []array.Array
}

func all(arrays ...array.Array) []array.Array { return arrays }

func list[T array.Element](values ...T) array.Array { return array.Of(values, len(values)) }

func floats(values ...float32) array.Array { return list(values...) }

func ints(values ...int32) array.Array { return list(values...) }

func scalar[T array.Element](value T) array.Array { return array.Of([]T{value}) }

// picture has one channel.
func picture(width int, values ...float32) array.Array {
	return array.Of(values, 1, len(values)/width, width, 1)
}

func pairs(values ...int32) array.Array { return array.Of(values, len(values)/2, 2) }

// upTo returns 1, 2, 3 and so on.
func upTo(shape ...int) array.Array {
	values := make(f, array.Shape(shape).Len())
	for i := range values {
		values[i] = float32(i + 1)
	}
	return array.Of(values, shape...)
}

var (
	signed = floats(-2, 0, 0.5, 7)
	matrix = upTo(2, 3)
	grid   = upTo(1, 3, 3, 1)
	ones   = []int{1, 1, 1, 1}
	twos   = []int{1, 2, 2, 1}

	examples = slices.Concat(functions(), arithmetic, layers, movements, windows, resizes, quantizations)
)

// functions returns an example of each function of one element, checked against Go's own.
func functions() (examples []example) {
	for operator, function := range map[string]func(float64) float64{
		"Abs": math.Abs, "Acos": math.Acos, "Asin": math.Asin, "Atan": math.Atan, "Ceil": math.Ceil, "Cos": math.Cos,
		"Erf": math.Erf, "Erfc": math.Erfc, "Exp": math.Exp, "Expm1": math.Expm1, "Floor": math.Floor, "Log": math.Log,
		"Log1p": math.Log1p, "Rint": math.RoundToEven, "Round": math.RoundToEven, "Sin": math.Sin, "Sqrt": math.Sqrt,
		"Tan": math.Tan, "Tanh": math.Tanh,
	} {
		want := floats(float32(function(0.5)), float32(function(0.75)))
		examples = append(examples, example{operator, nil, all(floats(0.5, 0.75)), all(want)})
	}
	for _, operator := range []string{
		"CheckNumerics", "EnsureShape", "Identity", "PlaceholderWithDefault", "PreventGradient", "Snapshot",
		"StopGradient",
	} {
		examples = append(examples, example{operator, nil, all(signed), all(signed)})
	}
	return examples
}

var (
	operands = all(floats(1, 2, 3), floats(2))
	truths   = all(list(false, true, true), list(false, false, true))
	table    = all(array.Of([]bool{false, true, true, true}, 2, 2), ints(1))
)

var arithmetic = []example{
	{"Const", attrs{"value": matrix}, nil, all(matrix)},
	{"Neg", nil, all(signed), all(floats(2, 0, -0.5, -7))},
	{"Sign", nil, all(signed), all(floats(-1, 0, 1, 1))},
	{"Square", nil, all(signed), all(floats(4, 0, 0.25, 49))},
	{"Inv", nil, all(floats(4)), all(floats(0.25))},
	{"Reciprocal", nil, all(floats(4)), all(floats(0.25))},
	{"Rsqrt", nil, all(floats(4)), all(floats(0.5))},
	{"Cast", attrs{"DstT": array.Int32}, all(signed), all(ints(-2, 0, 0, 7))},
	{"Add", nil, operands, all(floats(3, 4, 5))},
	{"AddV2", nil, operands, all(floats(3, 4, 5))},
	{"AddN", nil, all(signed, signed, signed), all(floats(-6, 0, 1.5, 21))},
	{"Sub", nil, operands, all(floats(-1, 0, 1))},
	{"Mul", nil, operands, all(floats(2, 4, 6))},
	{"RealDiv", nil, operands, all(floats(0.5, 1, 1.5))},
	{"Div", nil, all(ints(7, -7), ints(2)), all(ints(3, -3))},
	{"FloorDiv", nil, all(ints(7, -7), ints(2)), all(ints(3, -4))},
	{"FloorMod", nil, all(ints(7, -7), ints(3)), all(ints(1, 2))},
	{"DivNoNan", nil, all(floats(1), floats(0, 2)), all(floats(0, 0.5))},
	{"Pow", nil, operands, all(floats(1, 4, 9))},
	{"Atan2", nil, all(floats(1), floats(0)), all(floats(math.Pi / 2))},
	{"Maximum", nil, operands, all(floats(2, 2, 3))},
	{"Minimum", nil, operands, all(floats(1, 2, 2))},
	{"SquaredDifference", nil, operands, all(floats(1, 0, 1))},
	{"ClipByValue", nil, all(signed, floats(-1), floats(1)), all(floats(-1, 0, 0.5, 1))},
	{"Equal", nil, operands, all(list(false, true, false))},
	{"NotEqual", nil, operands, all(list(true, false, true))},
	{"Less", nil, operands, all(list(true, false, false))},
	{"LessEqual", nil, operands, all(list(true, true, false))},
	{"Greater", nil, operands, all(list(false, false, true))},
	{"GreaterEqual", nil, operands, all(list(false, true, true))},
	{"LogicalAnd", nil, truths, all(list(false, false, true))},
	{"LogicalOr", nil, truths, all(list(false, true, true))},
	{"LogicalNot", nil, truths[:1], all(list(true, false, false))},
	{"Select", nil, all(list(true, false), upTo(2, 2), floats(0)), all(array.Of(f{1, 2, 0, 0}, 2, 2))},
	{"SelectV2", nil, all(list(true, false), upTo(2, 2), floats(0)), all(array.Of(f{1, 0, 3, 0}, 2, 2))},
	{"MatMul", attrs{"transpose_b": true}, all(upTo(1, 3), matrix), all(array.Of(f{14, 32}, 1, 2))},
	{"MatMul", attrs{"transpose_a": true}, all(upTo(2, 1), matrix), all(array.Of(f{9, 12, 15}, 1, 3))},
	{"BatchMatMul", attrs{"adj_x": true}, all(upTo(1, 2, 1), upTo(1, 2, 1)), all(array.Of(f{5}, 1, 1, 1))},
	{"BatchMatMulV2", attrs{"adj_y": true}, all(upTo(1, 1, 3), matrix), all(array.Of(f{14, 32}, 1, 1, 2))},
	{"Einsum", attrs{"equation": "ab,b->a"}, all(matrix, upTo(3)), all(floats(14, 32))},

	{"Sum", attrs{"keep_dims": true}, all(matrix, ints(-1)), all(array.Of(f{6, 15}, 2, 1))},
	{"Sum", nil, all(matrix, ints()), all(matrix)},
	{"Mean", nil, all(grid, ints(1, 2)), all(array.Of(f{5}, 1, 1))},
	{"Max", nil, all(matrix, ints(0)), all(floats(4, 5, 6))},
	{"Min", nil, all(matrix, ints(1)), all(floats(1, 4))},
	{"Prod", nil, all(matrix, ints(1)), all(floats(6, 120))},
	{"All", nil, table, all(list(false, true))},
	{"Any", nil, table, all(list(true, true))},
	{"ArgMax", nil, all(matrix, ints(1)), all(list[int64](2, 2))},
	{"ArgMin", attrs{"output_type": array.Int32}, all(matrix, ints(0)), all(ints(0, 0, 0))},
	{"Cumsum", attrs{"exclusive": true, "reverse": true}, all(upTo(3), ints(0)), all(floats(5, 3, 0))},
}

// statistics are two pixels of two channels, and then a scale, an offset, a mean and a variance.
var statistics = all(upTo(1, 1, 2, 2), floats(2, 3), floats(10, 20), floats(1, 0), floats(3, 8))

var layers = []example{
	{"Relu", nil, all(signed), all(floats(0, 0, 0.5, 7))},
	{"Relu6", nil, all(signed), all(floats(0, 0, 0.5, 6))},
	{"LeakyRelu", nil, all(signed), all(floats(-0.4, 0, 0.5, 7))},
	{"Elu", nil, all(floats(-math.Ln2, 2)), all(floats(-0.5, 2))},
	{"Selu", nil, all(floats(-math.Ln2, 1)), all(floats(-0.87904967, 1.050701))},
	{"Sigmoid", nil, all(floats(math.Ln2)), all(floats(2.0 / 3))},
	{"Softplus", nil, all(floats(0)), all(floats(math.Ln2))},
	{"Softsign", nil, all(floats(-3)), all(floats(-0.75))},
	{"Softmax", nil, all(floats(0, 2*math.Ln2)), all(floats(0.2, 0.8))},
	{"LogSoftmax", nil, all(floats(5, 5)), all(floats(-math.Ln2, -math.Ln2))},
	{"BiasAddV1", nil, all(upTo(1, 2, 2), floats(10, 20)), all(array.Of(f{11, 22, 13, 24}, 1, 2, 2))},
	{
		"BiasAdd", attrs{"data_format": "NCHW"},
		all(upTo(1, 2, 2), floats(10, 20)), all(array.Of(f{11, 12, 23, 24}, 1, 2, 2)),
	},
	{
		"FusedBatchNorm", attrs{"is_training": false, "epsilon": 1.0},
		statistics, all(array.Of(f{10, 22, 12, 24}, 1, 1, 2, 2)),
	},
	{"FusedBatchNormV2", attrs{"epsilon": 3.0}, statistics, all(array.Of(f{9, 18.5, 11, 21.5}, 1, 1, 2, 2))},
	{
		"FusedBatchNormV3", attrs{"is_training": false, "epsilon": 1.0, "data_format": "NCHW"},
		append(all(upTo(1, 2, 1, 2)), statistics[1:]...), all(array.Of(f{10, 11, 23, 24}, 1, 2, 1, 2)),
	},
	{
		"BatchNormWithGlobalNormalization", attrs{"variance_epsilon": 1.0, "scale_after_normalization": true},
		all(picture(1, 5), floats(1), floats(3), floats(10), floats(7)), all(picture(1, 24)),
	},
	{
		"BatchNormWithGlobalNormalization", attrs{"variance_epsilon": 1.0, "scale_after_normalization": false},
		all(picture(1, 5), floats(1), floats(3), floats(10), floats(7)), all(picture(1, 12)),
	},
	{
		"LRN", attrs{"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 1.0},
		all(upTo(1, 1, 1, 3)), all(array.Of(f{1 / 4.5, 2.0 / 9, 3 / 8.5}, 1, 1, 1, 3)),
	},
}

// suppressed are three boxes, of which the first overlaps the better second, their scores, and two limits.
var suppressed = all(
	array.Of(f{0, 0, 1, 1, 0, 0, 1, 0.9, 2, 2, 3, 3}, 3, 4), floats(0.8, 0.9, 0.5), ints(5), floats(0.5),
)

var movements = []example{
	{"IdentityN", nil, all(signed, matrix), all(signed, matrix)},
	{"Shape", nil, all(matrix), all(ints(2, 3))},
	{"ShapeN", attrs{"out_type": array.Int64}, all(matrix, signed), all(list[int64](2, 3), list[int64](4))},
	{"Size", nil, all(matrix), all(scalar[int32](6))},
	{"Rank", nil, all(matrix), all(scalar[int32](2))},
	{"Fill", nil, all(ints(2), scalar[float32](7)), all(floats(7, 7))},
	{"ZerosLike", nil, all(upTo(2)), all(floats(0, 0))},
	{"OnesLike", nil, all(upTo(2)), all(floats(1, 1))},
	{"Range", nil, all(ints(1), ints(6), ints(2)), all(ints(1, 3, 5))},
	{"OneHot", nil, all(ints(1, -1), ints(2), ints(5), ints(0)), all(pairs(0, 5, 0, 0))},
	{"Reshape", nil, all(matrix, ints(-1, 2)), all(upTo(3, 2))},
	{"Squeeze", nil, all(grid), all(upTo(3, 3))},
	{"Squeeze", attrs{"squeeze_dims": []int{-1}}, all(grid), all(upTo(1, 3, 3))},
	{"ExpandDims", nil, all(matrix, ints(-1)), all(upTo(2, 3, 1))},
	{"Transpose", nil, all(matrix, ints(1, 0)), all(array.Of(f{1, 4, 2, 5, 3, 6}, 3, 2))},
	{"BroadcastTo", nil, all(upTo(2), ints(2, 2)), all(array.Of(f{1, 2, 1, 2}, 2, 2))},
	{"Tile", nil, all(upTo(2), ints(2)), all(floats(1, 2, 1, 2))},
	{"Concat", nil, all(ints(0), upTo(2), upTo(1)), all(floats(1, 2, 1))},
	{"ConcatV2", nil, all(upTo(2), upTo(1), ints(-1)), all(floats(1, 2, 1))},
	{"Pack", attrs{"axis": 1}, all(floats(1, 3), floats(2, 4)), all(upTo(2, 2))},
	{"Unpack", attrs{"num": 2}, all(matrix), all(floats(1, 2, 3), floats(4, 5, 6))},
	{"Split", attrs{"num_split": 2}, all(ints(0), upTo(4)), all(floats(1, 2), floats(3, 4))},
	{"SplitV", attrs{"num_split": 2}, all(upTo(3), ints(-1, 1), ints(0)), all(floats(1, 2), floats(3))},
	{"Slice", nil, all(matrix, ints(1, 1), ints(1, -1)), all(array.Of(f{5, 6}, 1, 2))},
	{ // x[..., None, ::-2]
		"StridedSlice", attrs{"ellipsis_mask": 1, "new_axis_mask": 2, "begin_mask": 4, "end_mask": 4},
		all(matrix, ints(0, 0, 0), ints(0, 0, 0), ints(1, 1, -2)), all(array.Of(f{3, 1, 6, 4}, 2, 1, 2)),
	},
	{ // x[-1]
		"StridedSlice", attrs{"shrink_axis_mask": 1, "begin_mask": 1},
		all(matrix, ints(-1), ints(0), ints(1)), all(floats(4, 5, 6)),
	},
	{"ReverseV2", nil, all(upTo(3), ints(0)), all(floats(3, 2, 1))},
	{"Gather", nil, all(signed, ints(3, 0)), all(floats(7, -2))},
	{"GatherV2", attrs{"batch_dims": 1}, all(matrix, ints(2, 0), ints(1)), all(floats(3, 4))},
	{"GatherNd", nil, all(matrix, pairs(1, 2, 0, 1)), all(floats(6, 2))},
	{"ScatterNd", nil, all(array.Of([]int32{1, 1}, 2, 1), upTo(2), ints(3)), all(floats(0, 3, 0))},
	{"Pad", nil, all(upTo(1), pairs(1, 2)), all(floats(0, 1, 0, 0))},
	{"PadV2", nil, all(upTo(1), pairs(1, 0), floats(9)), all(floats(9, 1))},
	{"MirrorPad", attrs{"mode": "REFLECT"}, all(upTo(3), pairs(2, 0)), all(floats(3, 2, 1, 2, 3))},
	{"MirrorPad", attrs{"mode": "SYMMETRIC"}, all(upTo(3), pairs(2, 0)), all(floats(2, 1, 1, 2, 3))},
	{"TopKV2", nil, all(signed, ints(2)), all(floats(7, 0.5), ints(3, 2))},
	{"Where", nil, truths[:1], all(array.Of([]int64{1, 2}, 2, 1))},
	{"NonMaxSuppressionV2", nil, suppressed, all(ints(1, 2))},
	{"NonMaxSuppressionV3", nil, slices.Concat(suppressed, all(floats(0.5))), all(ints(1))},
}

var (
	filter   = upTo(2, 2, 1, 1)
	unit     = upTo(1, 1, 1, 1)
	oneRight = pairs(0, 0, 0, 0, 0, 1, 0, 0)
)

var windows = []example{
	{"Conv2D", attrs{"strides": twos, "padding": "SAME"}, all(grid, filter), all(picture(2, 37, 21, 23, 9))},
	{"Conv2D", attrs{"strides": ones, "dilations": twos}, all(grid, filter), all(picture(1, 64))},
	{
		"Conv2D", attrs{
			"data_format": "NCHW", "strides": []int{1, 1, 3, 2},
			"padding": "EXPLICIT", "explicit_paddings": []int{0, 0, 0, 0, 0, 0, 1, 0},
		},
		all(upTo(1, 1, 3, 3), filter), all(array.Of(f{18, 47}, 1, 1, 1, 2)),
	},
	{ // two groups
		"Conv2D", attrs{"strides": ones},
		all(upTo(1, 1, 1, 4), upTo(1, 1, 2, 2)), all(array.Of(f{7, 22}, 1, 1, 1, 2)),
	},
	{
		"DepthwiseConv2dNative", attrs{"strides": ones},
		all(upTo(1, 1, 1, 2), upTo(1, 1, 2, 2)), all(array.Of(f{1, 2, 6, 8}, 1, 1, 1, 4)),
	},
	{
		"Conv2DBackpropInput", attrs{"strides": twos, "padding": "SAME"},
		all(ints(1, 1, 3, 1), upTo(1, 3, 1, 1), picture(2, 1, 10)), all(picture(3, 2, 13, 20)),
	},
	{ // the last pixel lies under no window
		"Conv2DBackpropInput", attrs{"strides": twos, "padding": "VALID"},
		all(ints(1, 5), upTo(1, 2, 1, 1), picture(2, 1, 10)), all(picture(5, 1, 2, 10, 20, 0)),
	},
	{"FusedPadConv2D", attrs{"strides": ones}, all(picture(2, 1, 2), oneRight, unit), all(picture(3, 1, 2, 1))},
	{
		"FusedResizeAndPadConv2D", attrs{"strides": ones, "resize_align_corners": true},
		all(picture(2, 1, 3), ints(1, 3), oneRight, unit), all(picture(4, 1, 2, 3, 2)),
	},
	{"MaxPool", attrs{"ksize": twos, "strides": twos, "padding": "SAME"}, all(grid), all(picture(2, 5, 6, 8, 9))},
	{"MaxPoolV2", nil, all(grid, ints(1, 3, 2, 1), ints(1, 1, 1, 1)), all(picture(2, 8, 9))},
	{"AvgPool", attrs{"ksize": twos, "strides": twos, "padding": "SAME"}, all(grid), all(picture(2, 3, 4.5, 7.5, 9))},
	{
		"ExtractImagePatches", attrs{"ksizes": twos, "strides": ones, "rates": twos},
		all(grid), all(array.Of(f{1, 3, 7, 9}, 1, 1, 1, 4)),
	},
	{"DepthToSpace", attrs{"block_size": 2}, all(upTo(1, 1, 2, 4)), all(picture(4, 1, 2, 5, 6, 3, 4, 7, 8))},
	{
		"DepthToSpace", attrs{"block_size": 2, "data_format": "NCHW"},
		all(upTo(1, 8, 1, 1)), all(array.Of(f{1, 3, 5, 7, 2, 4, 6, 8}, 1, 2, 2, 2)),
	},
	{"SpaceToDepth", attrs{"block_size": 2}, all(picture(4, 1, 2, 5, 6, 3, 4, 7, 8)), all(upTo(1, 1, 2, 4))},
	{"SpaceToBatchND", nil, all(picture(3, 2, 1, 3), ints(1, 2), pairs(0, 0, 1, 0)), all(pairOfRows)},
	{"BatchToSpaceND", nil, all(pairOfRows, ints(1, 2), pairs(0, 0, 1, 0)), all(picture(3, 2, 1, 3))},
}

var (
	pairOfRows = array.Of(f{0, 1, 2, 3}, 2, 1, 2, 1)
	doubled    = all(picture(2, 0, 12), ints(1, 4))
	aligned    = attrs{"align_corners": true}
	centred    = attrs{"half_pixel_centers": true}
)

var resizes = []example{
	{"ResizeBilinear", nil, doubled, all(picture(4, 0, 6, 12, 12))},
	{"ResizeBilinear", aligned, doubled, all(picture(4, 0, 4, 8, 12))},
	{"ResizeBilinear", centred, doubled, all(picture(4, 0, 3, 9, 12))},
	{"ResizeBilinear", nil, all(array.Of([]uint8{0, 1}, 1, 1, 2, 1), ints(1, 4)), all(picture(4, 0, 0.5, 1, 1))},
	{"ResizeNearestNeighbor", nil, all(upTo(1, 1, 3, 1), ints(1, 2)), all(picture(2, 1, 2))},
	{"ResizeNearestNeighbor", centred, all(upTo(1, 1, 3, 1), ints(1, 2)), all(picture(2, 1, 3))},
	{"ResizeNearestNeighbor", aligned, all(upTo(1, 1, 2, 1), ints(1, 3)), all(picture(3, 1, 2, 2))},
	{"ResizeBicubic", nil, doubled, all(picture(4, 0, 6, 12, 13.125))},
	{"ResizeBicubic", centred, doubled, all(picture(4, -18.0/17, 87.0/35, 333.0/35, 222.0/17))},
}

var (
	unsignedBytes = list[uint8](0, 1, 255)
	signedBytes   = list[int8](-128, 0, 127)
	minFirst      = attrs{"mode": "MIN_FIRST"}
	twoBits       = attrs{"num_bits": 2}
)

var quantizations = []example{
	{"Dequantize", nil, all(unsignedBytes, floats(-2.5), floats(507.5)), all(floats(-2.5, -0.5, 507.5))},
	{"Dequantize", nil, all(signedBytes, floats(0), floats(255)), all(floats(0, 128, 255))},
	{"Dequantize", minFirst, all(unsignedBytes, floats(-5), floats(505)), all(floats(-6, -4, 504))},
	{"Dequantize", minFirst, all(unsignedBytes, floats(3), floats(3)), all(floats(3, 3, 3))},
	{"Dequantize", attrs{"mode": "SCALED"}, all(unsignedBytes, floats(-9), floats(510)), all(floats(0, 2, 510))},
	{"Dequantize", attrs{"mode": "SCALED"}, all(signedBytes, floats(-256), floats(1)), all(floats(-256, 0, 254))},
	{
		"Dequantize", attrs{"mode": "SCALED", "narrow_range": true},
		all(signedBytes, floats(-254), floats(1)), all(floats(-256, 0, 254)),
	},
	{
		"Dequantize", attrs{"axis": 0},
		all(array.Of([]uint8{1, 2, 1, 2}, 2, 2), floats(0, 1), floats(255, 511)), all(array.Of(f{1, 2, 3, 5}, 2, 2)),
	},
	{"FakeQuantWithMinMaxArgs", attrs{"num_bits": 2, "min": -0.8, "max": 2.2}, all(signed), all(floats(-1, 0, 1, 2))},
	{
		"FakeQuantWithMinMaxArgs", attrs{"num_bits": 2, "narrow_range": true},
		all(floats(-9, 2, 4)), all(floats(-6, 0, 6)),
	},
	{"FakeQuantWithMinMaxVars", twoBits, all(signed, floats(1), floats(7)), all(floats(0, 0, 0, 6))},
	{"FakeQuantWithMinMaxVarsPerChannel", twoBits, all(floats(5, 5), floats(0, 0), floats(0, 3)), all(floats(0, 3))},
}
