package onnx

import "strings"

// carriesCounts holds the operators that may be given counted values. Their translations read no size of a counted
// axis from a node's Shape, where it is only a capacity. A test runs each at several counts.
var carriesCounts = setOf(
	// These work element by element.
	"Abs Acos Acosh Add And Asin Asinh Atan Atanh Cast CastLike Ceil Celu Clip Cos Cosh DequantizeLinear Div Elu",
	"Equal Erf Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Less",
	"LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not Or Pow PRelu QuantizeLinear Reciprocal Relu Round Selu Sigmoid",
	"Sign Sin Sinh Softplus Softsign Sqrt Sub Sum Tan Tanh Where Xor",
	// These read or make shapes.
	"Concat ConstantOfShape Expand Flatten Gather If Pad Range Reshape Shape Size Slice Split Squeeze Transpose Trilu",
	"Unsqueeze",
	// These reduce.
	"ArgMax ArgMin BatchNormalization DynamicQuantizeLinear GlobalAveragePool GlobalMaxPool InstanceNormalization",
	"LayerNormalization LogSoftmax LpNormalization ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean",
	"ReduceMin ReduceProd ReduceSum ReduceSumSquare RMSNormalization Softmax",
	// These multiply, or slide a window.
	"AveragePool Conv ConvInteger Gemm MatMul MatMulInteger MaxPool",
)

func setOf(lines ...string) map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(strings.Join(lines, " ")) {
		set[name] = true
	}
	return set
}
