package onnx_test

import (
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/onnx/onnxtest"
)

// These are the layers of the random models in counts_test.go, spelled as exporters spell them.

type attributes = onnxtest.Attributes

// layersThatRound come only first, where both runs give them the same bits.
var layersThatRound = []func(*randomModel, value) string{
	(*randomModel).round, (*randomModel).round, (*randomModel).compare, (*randomModel).compare,
	(*randomModel).argMax, (*randomModel).quantize, (*randomModel).integerProduct,
}

var smoothLayers = []func(*randomModel, value) string{
	(*randomModel).unary, (*randomModel).unary, (*randomModel).unary, (*randomModel).binary, (*randomModel).reduce,
	(*randomModel).reduce, (*randomModel).normalize, (*randomModel).softmax, (*randomModel).transpose,
	(*randomModel).concat, (*randomModel).slice, (*randomModel).split, (*randomModel).gather, (*randomModel).pad,
	(*randomModel).reshape, (*randomModel).mergedAxes, (*randomModel).positions, (*randomModel).causalMask,
	(*randomModel).product, (*randomModel).attention, (*randomModel).conv, (*randomModel).pool, (*randomModel).expand,
	(*randomModel).branch, (*randomModel).uncarried,
}

func (m *randomModel) oneOf(names string) string { return pick(m, strings.Fields(names)...) }

func (m *randomModel) axisOf(x value) int { return m.IntN(len(x.most)) }

// sizeOf reads the size of an axis, as a list of one.
func (m *randomModel) sizeOf(x string, axis int) string {
	return m.node("Gather", m.node("Shape", x), m.ints(axis))
}

func (m *randomModel) join(axis int, parts ...string) string {
	return m.with("Concat", attributes{"axis": axis}, parts...)
}

func (m *randomModel) round(x value) string {
	scaled := m.node("Mul", x.name, m.number(3))
	if m.IntN(5) == 0 {
		return m.with("Mod", attributes{"fmod": 1}, scaled, m.number(0.7))
	}
	return m.node(m.oneOf("Ceil Floor Round Sign"), scaled)
}

func (m *randomModel) compare(x value) string {
	test := m.node(m.oneOf("Equal Greater GreaterOrEqual Less LessOrEqual"), x.name, m.number(0.1))
	other := m.node("Not", m.node(m.oneOf("IsInf IsNaN"), x.name))
	test = m.node(m.oneOf("And Or Xor"), test, other)
	return m.node("Where", test, x.name, m.node("CastLike", other, x.name))
}

func (m *randomModel) argMax(x value) string {
	a := attributes{"axis": m.axisOf(x), "select_last_index": pick(m, 0, 0, 1)}
	return m.asFloats(m.with(m.oneOf("ArgMax ArgMin"), a, x.name))
}

func (m *randomModel) quantize(x value) string {
	if m.IntN(2) == 0 {
		return m.node("DequantizeLinear", m.node("QuantizeLinear", x.name, m.number(0.01)), m.number(0.01))
	}
	// The shift keeps zeros in the padding from hiding within the range.
	shifted := m.node("Add", x.name, m.number(0.5))
	return m.node("DequantizeLinear", m.nodes("DynamicQuantizeLinear", nil, 3, shifted)...)
}

func (m *randomModel) integerProduct(x value) string {
	operator, shape := "MatMulInteger", array.Shape{x.most[len(x.most)-1], 5}
	if m.IntN(2) == 0 {
		operator, shape = "ConvInteger", array.Shape{4, x.most[1], 1, 1}[:len(x.most)]
	}
	weights := make([]uint8, shape.Len())
	for i := range weights {
		weights[i] = uint8(m.IntN(256))
	}
	q := m.nodes("DynamicQuantizeLinear", nil, 3, x.name)
	sums := m.node(operator, q[0], m.constant(array.Of(weights, shape...)), q[2])
	return m.node("Mul", m.asFloats(sums), m.node("Mul", q[1], m.number(0.002)))
}

func (m *randomModel) unary(x value) string {
	half := m.node("Mul", m.node("Tanh", x.name), m.number(0.5))
	switch m.IntN(8) {
	case 0:
		return m.node(m.oneOf("Acosh Log Reciprocal Sqrt"), m.node("Add", half, m.number(2)))
	case 1:
		return m.node(m.oneOf("Clip PRelu"), x.name, m.number(0.2))
	}
	return m.node(m.oneOf("Abs Acos Asin Asinh Atan Atanh Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid HardSwish "+
		"Identity LeakyRelu Mish Neg Relu Selu Sigmoid Sin Sinh Softplus Softsign Tan"), half)
}

func (m *randomModel) binary(x value) string {
	other := pick(m, pick(m, m.values...).name, m.floats(x.most[len(x.most)-1]))
	if m.IntN(4) == 0 {
		return m.node(m.oneOf("Div Pow"), m.node("Sigmoid", x.name), m.node("Exp", m.node("Tanh", other)))
	}
	return m.node(m.oneOf("Add Max Mean Min Mul Sub Sum"), x.name, other)
}

func (m *randomModel) reduce(x value) string {
	operator := "Reduce" + m.oneOf("L1 L2 LogSum LogSumExp Max Mean Mean Min Prod Sum SumSquare")
	axes := pick(m, []int{m.axisOf(x)}, []int{0, len(x.most) - 1})
	positive := m.node("Sigmoid", x.name)
	y := m.with(operator, attributes{"axes": axes, "keepdims": pick(m, 1, 1, 0)}, positive)
	return m.node("Tanh", m.node("Mul", y, m.number(0.1)))
}

func (m *randomModel) normalize(x value) string {
	channels := x.most[min(1, len(x.most)-1)]
	a := attributes{"axis": m.axisOf(x), "epsilon": 0.1}
	switch m.IntN(4) {
	case 0:
		each := m.floats(channels)
		return m.with("BatchNormalization", a, x.name, each, each, each, m.node("Exp", each))
	case 1:
		return m.with("InstanceNormalization", a, x.name, m.floats(channels), m.floats(channels))
	case 2:
		return m.with("LpNormalization", a, m.node("Sigmoid", x.name))
	}
	return m.with(m.oneOf("LayerNormalization RMSNormalization"), a, x.name, m.floats(1))
}

func (m *randomModel) softmax(x value) string {
	return m.with(m.oneOf("Softmax LogSoftmax"), attributes{"axis": m.axisOf(x)}, x.name)
}

func (m *randomModel) transpose(x value) string {
	return m.with("Transpose", attributes{"perm": m.Perm(len(x.most))}, x.name)
}

func (m *randomModel) concat(x value) string {
	axis := m.axisOf(x)
	first := m.node("Slice", x.name, m.ints(0), m.ints(1), m.ints(axis))
	parts := []string{x.name, pick(m, first, pick(m, m.values...).name), m.node("Neg", x.name)}
	m.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return m.join(axis, parts[:pick(m, 2, 3)]...)
}

func (m *randomModel) slice(x value) string {
	axis := m.axisOf(x)
	size := m.sizeOf(pick(m, x.name, "x"), pick(m, axis, 0))
	half := m.node("Div", size, m.ints(2))
	start := pick(m, m.ints(pick(m, 0, 0, 1, 2, -1, -3, -100)), half, m.node("Sub", size, m.ints(2)))
	end := pick(m, m.ints(pick(m, math.MaxInt, math.MaxInt, -1, 3, 9)), size, m.node("Add", half, m.ints(1)))
	return m.node("Slice", x.name, start, end, m.ints(axis), m.ints(pick(m, 1, 1, 1, 2, 3, -1)))
}

func (m *randomModel) split(x value) string {
	return m.nodes("Split", attributes{"axis": m.axisOf(x)}, 2, x.name)[m.IntN(2)]
}

func (m *randomModel) gather(x value) string {
	indexes := pick(m, m.integer(0), m.integer(-1), m.integer(2), m.ints(-2), m.ints(1, 0))
	return m.with("Gather", attributes{"axis": m.axisOf(x)}, x.name, indexes)
}

func (m *randomModel) pad(x value) string {
	amounts := make([]int, 2*len(x.most))
	for i := range amounts {
		amounts[i] = pick(m, 0, 0, 0, 0, 0, 1, 1, 2, 2, -1)
	}
	a := attributes{"mode": m.oneOf("constant constant constant edge reflect")}
	return m.with("Pad", a, x.name, m.ints(amounts...), m.number(pick[float32](m, 0, 0.5)))
}

func (m *randomModel) reshape(x value) string {
	axis := m.axisOf(x)
	before := m.node("Slice", m.node("Shape", x.name), m.ints(0), m.ints(axis))
	switch m.IntN(5) {
	case 0:
		return m.with("Flatten", attributes{"axis": axis}, x.name)
	case 1:
		return m.with("Unsqueeze", attributes{"axes": []int{axis}}, x.name)
	case 2:
		return m.node("Squeeze", x.name)
	case 3:
		return m.node("Reshape", x.name, m.join(0, m.ints(-1), m.sizeOf(x.name, axis)))
	}
	rest := pick(m, m.ints(-1), m.ints(-1, 2), m.ints(2, -1), m.ints(0, -1))
	return m.node("Reshape", x.name, m.join(0, before, rest))
}

// mergedAxes does something along all axes but the first at once, as an export of GroupNorm does.
func (m *randomModel) mergedAxes(x value) string {
	merged := m.node("Reshape", x.name, m.ints(0, 1, -1))
	normalized := m.with("InstanceNormalization", attributes{"epsilon": 0.1}, merged, m.floats(1), m.floats(1))
	y := pick(m, normalized, m.with("Softmax", attributes{"axis": 2}, merged))
	return m.node("Reshape", y, m.node("Shape", x.name))
}

// positions adds something that depends on where each element is, and on how many there are.
func (m *randomModel) positions(x value) string {
	size := m.node("Gather", m.node("Shape", x.name), m.integer(-1))
	start := pick(m, m.integer(0), size, m.node("Mul", size, m.integer(2)))
	places := m.node("Range", start, m.node("Add", start, size), m.integer(1))
	if m.IntN(2) == 0 {
		return m.node("Add", x.name, m.node("Gather", m.floats(400), places))
	}
	share := m.node("Div", m.asFloats(places), m.asFloats(m.node("Size", x.name)))
	return m.node("Add", x.name, m.node("Sin", share))
}

func (m *randomModel) causalMask(x value) string {
	shape := m.node("Slice", m.node("Shape", x.name), m.ints(-2), m.ints(math.MaxInt))
	filled := m.with("ConstantOfShape", attributes{"value": array.Of([]float32{-2}, 1)}, shape)
	return m.node("Add", x.name, m.with("Trilu", attributes{"upper": m.IntN(2)}, filled, m.integer(1)))
}

func (m *randomModel) swapped(x value) string {
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}[:len(x.most)]
	slices.Reverse(order[max(len(order)-2, 0):])
	return m.with("Transpose", attributes{"perm": order}, x.name)
}

func (m *randomModel) product(x value) string {
	right := pick(m, m.floats(x.most[len(x.most)-1], 9), m.swapped(pick(m, x, pick(m, m.values...))))
	operator := "MatMul"
	if len(x.most) == 2 {
		operator = "Gemm"
	}
	return m.node("Tanh", m.node("Mul", m.node(operator, x.name, right), m.number(0.2)))
}

// attention has all of x for its queries, or as in a decoder's step, only the last row.
func (m *randomModel) attention(x value) string {
	last := m.node("Slice", x.name, m.ints(-1), m.ints(math.MaxInt), m.ints(-2))
	scores := m.node("MatMul", pick(m, x.name, last), m.node("Mul", m.swapped(x), m.number(0.3)))
	return m.node("MatMul", m.with("Softmax", attributes{"axis": -1}, scores), x.name)
}

func (m *randomModel) window(x value) (a attributes, size []int) {
	axes := max(len(x.most)-2, 0)
	size = slices.Repeat([]int{pick(m, 1, 2, 3, 3)}, axes)
	a = attributes{"kernel_shape": size, "strides": slices.Repeat([]int{pick(m, 1, 1, 2, 3)}, axes)}
	if m.IntN(4) == 0 {
		a["auto_pad"] = m.oneOf("SAME_UPPER SAME_LOWER")
	} else if axes > 0 {
		a["pads"] = slices.Repeat([]int{m.IntN(size[0])}, 2*axes)
	}
	return a, size
}

func (m *randomModel) conv(x value) string {
	a, size := m.window(x)
	weights := m.floats(append([]int{pick(m, 3, 8), x.most[min(1, len(x.most)-1)]}, size...)...)
	return m.node("Tanh", m.with("Conv", a, x.name, m.node("Mul", weights, m.number(0.2))))
}

func (m *randomModel) pool(x value) string {
	a, _ := m.window(x)
	a["ceil_mode"], a["count_include_pad"] = pick(m, 0, 0, 1), m.IntN(2)
	return m.with(m.oneOf("AveragePool AveragePool MaxPool GlobalAveragePool GlobalMaxPool"), a, x.name)
}

// expand is torch's, whose -1 for "as it is" is turned into 1 by the model itself.
func (m *randomModel) expand(x value) string {
	sizes := m.join(0, m.sizeOf("x", m.IntN(len(m.most))), m.ints(slices.Repeat([]int{-1}, len(x.most))...))
	sizes = m.node("Where", m.node("Equal", sizes, m.ints(-1)), m.ints(1), sizes)
	return m.node("Expand", x.name, sizes)
}

func (m *randomModel) branch(x value) string {
	body := func(operator string) *onnxtest.Model {
		name := m.newName()
		return onnxtest.New(m.opset).Node(operator, x.name, name, nil).Output(name, array.Invalid)
	}
	isShort := m.node("Less", m.sizeOf(x.name, m.axisOf(x)), m.ints(pick(m, 1, 7, 100)))
	return m.with("If", attributes{"then_branch": body("Neg"), "else_branch": body("Sigmoid")}, isShort)
}

// uncarried has the model traced anew for each count.
func (m *randomModel) uncarried(x value) string {
	return m.node("Tanh", m.node("CumSum", x.name, m.integer(m.axisOf(x))))
}
