package tensorflow

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/tfops"
	"github.com/weft/weft/internal/engine/translate"
)

// A call is a node in translation, with its attributes.
type call struct {
	*translate.Call
	attributes
}

// An operator translates a node into the graph builder's calls.
type operator func(call) *graph.Node

// Operators lists the supported operators, in order.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }

var operators = map[string]operator{
	// arithmetic.go
	"Abs":               unary(op.Abs),
	"Acos":              unary(op.Acos),
	"Asin":              unary(op.Asin),
	"Atan":              unary(op.Atan),
	"Ceil":              unary(op.Ceil),
	"Cos":               unary(op.Cos),
	"Erf":               unary(op.Erf),
	"Exp":               unary(op.Exp),
	"Expm1":             unary(op.Expm1),
	"Floor":             unary(op.Floor),
	"Log":               unary(op.Log),
	"Log1p":             unary(op.Log1p),
	"Round":             unary(op.Round),
	"Sigmoid":           unary(op.Sigmoid),
	"Sin":               unary(op.Sin),
	"Sqrt":              unary(op.Sqrt),
	"Tan":               unary(op.Tan),
	"Tanh":              unary(op.Tanh),
	"Rint":              unary(op.Round),
	"Inv":               method((*graph.Node).Reciprocal),
	"LogicalNot":        method((*graph.Node).Not),
	"Neg":               method((*graph.Node).Neg),
	"Reciprocal":        method((*graph.Node).Reciprocal),
	"Sign":              method((*graph.Node).Sign),
	"Square":            method((*graph.Node).Square),
	"Add":               pairwise(op.Add),
	"AddV2":             pairwise(op.Add),
	"Atan2":             pairwise(op.Atan2),
	"Div":               pairwise(op.Div),
	"Equal":             pairwise(op.Equal),
	"Less":              pairwise(op.Less),
	"LessEqual":         pairwise(op.LessEqual),
	"LogicalAnd":        pairwise(op.And),
	"LogicalOr":         pairwise(op.Or),
	"Maximum":           pairwise(op.Max),
	"Minimum":           pairwise(op.Min),
	"Mul":               pairwise(op.Mul),
	"Pow":               pairwise(op.Pow),
	"RealDiv":           pairwise(op.Div),
	"Sub":               pairwise(op.Sub),
	"Greater":           swapped(op.Less),
	"GreaterEqual":      swapped(op.LessEqual),
	"AddN":              shared(tfops.AddN),
	"BatchMatMul":       batchMatMul,
	"BatchMatMulV2":     batchMatMul,
	"Cast":              cast,
	"ClipByValue":       clipByValue,
	"DivNoNan":          divNoNaN,
	"Einsum":            einsum,
	"Erfc":              erfc,
	"FloorDiv":          floorDiv,
	"FloorMod":          floorMod,
	"MatMul":            matMul,
	"NotEqual":          notEqual,
	"Rsqrt":             method(rsqrt),
	"Select":            shared(tfops.Select),
	"SelectV2":          selectElements,
	"SquaredDifference": squaredDifference,

	// activation.go
	"Elu":        elu,
	"LeakyRelu":  leakyRelu,
	"LogSoftmax": logSoftmax,
	"Relu":       method((*graph.Node).ReLU),
	"Relu6":      relu6,
	"Selu":       selu,
	"Softmax":    softmax,
	"Softplus":   method((*graph.Node).Softplus),
	"Softsign":   softsign,

	// normalize.go
	"BatchNormWithGlobalNormalization": globalBatchNorm,
	"BiasAdd":                          biasAdd,
	"BiasAddV1":                        biasAdd,
	"FusedBatchNorm":                   fusedBatchNorm,
	"FusedBatchNormV2":                 fusedBatchNorm,
	"FusedBatchNormV3":                 fusedBatchNorm,
	"LRN":                              localResponse,

	// reduce.go
	"All":    reduce(op.Min),
	"Any":    reduce(op.Max),
	"ArgMax": arg((*graph.Node).ArgMax),
	"ArgMin": arg((*graph.Node).ArgMin),
	"Cumsum": cumSum,
	"Max":    reduce(op.Max),
	"Mean":   mean,
	"Min":    reduce(op.Min),
	"Prod":   reduce(op.Mul),
	"Sum":    reduce(op.Add),

	// shapes.go
	"CheckNumerics":          identity,
	"EnsureShape":            identity,
	"Identity":               identity,
	"PlaceholderWithDefault": identity,
	"PreventGradient":        identity,
	"Snapshot":               identity,
	"StopGradient":           identity,
	"BroadcastTo":            broadcastTo,
	"Concat":                 concat,
	"ConcatV2":               concatV2,
	"ExpandDims":             expandDims,
	"Fill":                   fill,
	"IdentityN":              identities,
	"OneHot":                 oneHot,
	"OnesLike":               filledLike(1),
	"Pack":                   pack,
	"Range":                  arange,
	"Rank":                   rankOf,
	"Reshape":                reshape,
	"Shape":                  shapesOf,
	"ShapeN":                 shapesOf,
	"Size":                   sizeOf,
	"Squeeze":                squeeze,
	"Tile":                   tile,
	"Transpose":              transpose,
	"ZerosLike":              filledLike(0),

	// indexing.go
	"Gather":              gather,
	"GatherNd":            gatherND,
	"GatherV2":            gatherV2,
	"MirrorPad":           mirrorPad,
	"NonMaxSuppressionV2": nonMaxSuppression,
	"NonMaxSuppressionV3": nonMaxSuppression,
	"Pad":                 shared(tfops.Pad),
	"PadV2":               shared(tfops.Pad),
	"ReverseV2":           shared(tfops.Reverse),
	"ScatterNd":           shared(tfops.ScatterND),
	"Slice":               shared(tfops.Slice),
	"Split":               shared(tfops.Split),
	"SplitV":              shared(tfops.SplitV),
	"StridedSlice":        stridedSlice,
	"TopKV2":              topK,
	"Unpack":              unpack,
	"Where":               shared(tfops.Where),

	// spatial.go
	"AvgPool":                 onPictures(0, averagePool),
	"BatchToSpaceND":          shared(tfops.BatchToSpace),
	"Conv2D":                  onPictures(0, conv),
	"Conv2DBackpropInput":     onPictures(2, convTranspose),
	"DepthToSpace":            onPictures(0, depthToSpace),
	"DepthwiseConv2dNative":   onPictures(0, depthwiseConv),
	"ExtractImagePatches":     onPictures(0, patches),
	"FusedPadConv2D":          onPictures(0, padAndConv),
	"FusedResizeAndPadConv2D": onPictures(0, resizePadAndConv),
	"MaxPool":                 onPictures(0, maxPool),
	"MaxPoolV2":               onPictures(0, maxPoolV2),
	"SpaceToBatchND":          shared(tfops.SpaceToBatch),
	"SpaceToDepth":            onPictures(0, spaceToDepth),

	// resize.go
	"ResizeBicubic":         resize(bicubic),
	"ResizeBilinear":        resize(bilinear),
	"ResizeNearestNeighbor": resize(nearest),

	// quantized.go and tensor.go
	"Const":                             constant,
	"Dequantize":                        dequantize,
	"FakeQuantWithMinMaxArgs":           fakeQuantArgs,
	"FakeQuantWithMinMaxVars":           fakeQuantVars,
	"FakeQuantWithMinMaxVarsPerChannel": fakeQuantVars,
}
