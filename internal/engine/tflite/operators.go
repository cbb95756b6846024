package tflite

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/tfops"
)

// An operator translates a node into the graph builder's calls.
type operator func(call) *graph.Node

// Operators lists the supported operators, in order.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }

var operators = map[string]operator{
	// arithmetic.go
	"ABS":                unary(op.Abs),
	"CEIL":               unary(op.Ceil),
	"COS":                unary(op.Cos),
	"EXP":                unary(op.Exp),
	"FLOOR":              unary(op.Floor),
	"LOG":                unary(op.Log),
	"LOGISTIC":           unary(op.Sigmoid),
	"ROUND":              unary(op.Round),
	"SIN":                unary(op.Sin),
	"SQRT":               unary(op.Sqrt),
	"TANH":               unary(op.Tanh),
	"LOGICAL_NOT":        method((*graph.Node).Not),
	"NEG":                method((*graph.Node).Neg),
	"SIGN":               method((*graph.Node).Sign),
	"SQUARE":             method((*graph.Node).Square),
	"ADD":                fused(0, pairwise(op.Add)),
	"DIV":                fused(0, pairwise(op.Div)),
	"MUL":                fused(0, pairwise(op.Mul)),
	"SUB":                fused(0, pairwise(op.Sub)),
	"BITWISE_XOR":        pairwise(op.Xor),
	"EQUAL":              pairwise(op.Equal),
	"LESS":               pairwise(op.Less),
	"LESS_EQUAL":         pairwise(op.LessEqual),
	"LOGICAL_AND":        pairwise(op.And),
	"LOGICAL_OR":         pairwise(op.Or),
	"MAXIMUM":            pairwise(op.Max),
	"MINIMUM":            pairwise(op.Min),
	"POW":                pairwise(op.Pow),
	"GREATER":            swapped(op.Less),
	"GREATER_EQUAL":      swapped(op.LessEqual),
	"ADD_N":              shared(tfops.AddN),
	"BATCH_MATMUL":       batchMatMul,
	"CAST":               cast,
	"DEQUANTIZE":         dequantize,
	"FLOOR_DIV":          floorDiv,
	"FLOOR_MOD":          floorMod,
	"FULLY_CONNECTED":    fused(0, fullyConnected),
	"NOT_EQUAL":          notEqual,
	"RSQRT":              rsqrt,
	"SELECT":             shared(tfops.Select),
	"SELECT_V2":          selectElements,
	"SQUARED_DIFFERENCE": squaredDifference,

	// activation.go
	"HARD_SWISH":                   method((*graph.Node).HardSwish),
	"RELU":                         method((*graph.Node).ReLU),
	"RELU6":                        clamp(0, 6),
	"RELU_0_TO_1":                  clamp(0, 1),
	"RELU_N1_TO_1":                 clamp(-1, 1),
	"ELU":                          elu,
	"GELU":                         gelu,
	"L2_NORMALIZATION":             l2Normalization,
	"LEAKY_RELU":                   leakyRelu,
	"LOCAL_RESPONSE_NORMALIZATION": localResponse,
	"LOG_SOFTMAX":                  logSoftmax,
	"PRELU":                        prelu,
	"SOFTMAX":                      softmax,

	// reduce.go
	"ARG_MAX":     arg((*graph.Node).ArgMax),
	"ARG_MIN":     arg((*graph.Node).ArgMin),
	"CUMSUM":      cumSum,
	"MEAN":        mean,
	"REDUCE_ALL":  reduce(op.Min),
	"REDUCE_ANY":  reduce(op.Max),
	"REDUCE_MAX":  reduce(op.Max),
	"REDUCE_MIN":  reduce(op.Min),
	"REDUCE_PROD": reduce(op.Mul),
	"SUM":         reduce(op.Add),

	// shapes.go
	"BROADCAST_TO":  broadcastTo,
	"CONCATENATION": fused(1, concatenation),
	"DENSIFY":       identity,
	"EXPAND_DIMS":   expandDims,
	"FILL":          fill,
	"ONE_HOT":       oneHot,
	"PACK":          pack,
	"RANGE":         arange,
	"RANK":          rankOf,
	"RESHAPE":       reshape,
	"SHAPE":         shapeOf,
	"SQUEEZE":       squeeze,
	"TILE":          tile,
	"TRANSPOSE":     transpose,
	"ZEROS_LIKE":    zerosLike,

	// indexing.go
	"EMBEDDING_LOOKUP": embeddingLookup,
	"GATHER":           gather,
	"GATHER_ND":        gatherND,
	"MIRROR_PAD":       mirrorPad,
	"PAD":              shared(tfops.Pad),
	"PADV2":            shared(tfops.Pad),
	"REVERSE_V2":       shared(tfops.Reverse),
	"SCATTER_ND":       shared(tfops.ScatterND),
	"SLICE":            shared(tfops.Slice),
	"SPLIT":            shared(tfops.Split),
	"SPLIT_V":          shared(tfops.SplitV),
	"STRIDED_SLICE":    stridedSlice,
	"UNPACK":           unpack,

	// spatial.go
	"AVERAGE_POOL_2D":         fused(5, averagePool),
	"BATCH_TO_SPACE_ND":       shared(tfops.BatchToSpace),
	"CONV_2D":                 fused(3, conv),
	"DEPTHWISE_CONV_2D":       fused(4, depthwiseConv),
	"DEPTH_TO_SPACE":          depthToSpace,
	"MAX_POOL_2D":             fused(5, maxPool),
	"RESIZE_BILINEAR":         resizeBilinear,
	"RESIZE_NEAREST_NEIGHBOR": resizeNearest,
	"SPACE_TO_BATCH_ND":       shared(tfops.SpaceToBatch),
	"SPACE_TO_DEPTH":          spaceToDepth,
	"TRANSPOSE_CONV":          fused(3, transposeConv),

	// search.go
	"NON_MAX_SUPPRESSION_V4": nonMaxSuppressionV4,
	"NON_MAX_SUPPRESSION_V5": nonMaxSuppressionV5,
	"TOPK_V2":                topK,
	"WHERE":                  shared(tfops.Where),

	// complex.go
	"COMPLEX_ABS": complexAbs,
	"IMAG":        imaginaryPart,
	"REAL":        realPart,
	"RFFT2D":      rfft2D,

	// mediapipe.go
	"Convolution2DTransposeBias": transposeConvBias,
	"MaxPoolingWithArgmax2D":     maxPoolWithArgmax,
	"MaxUnpooling2D":             maxUnpool,

	// quantized.go, detection.go and lstm.go
	"QUANTIZE":                     quantize,
	"TFLite_Detection_PostProcess": detectionPostProcess,
	"UNIDIRECTIONAL_SEQUENCE_LSTM": sequenceLSTM,
}
