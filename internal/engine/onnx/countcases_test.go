package onnx_test

import (
	"math/rand/v2"
	"testing"

	"github.com/weft/weft/internal/engine/array"
)

// TestRareModelsGiveTheSameWithACount has what the random models seldom or never come upon.
func TestRareModelsGiveTheSameWithACount(t *testing.T) {
	const float16 = 10
	for name, build := range map[string]func(m *randomModel) string{
		"a fill up to a fixed length": func(m *randomModel) string {
			missing := m.node("Sub", m.ints(20), m.sizeOf("x", 2))
			filled := m.join(2, "x", m.node("ConstantOfShape", m.join(0, m.ints(1, 2), missing)))
			return m.with("ReduceMean", attributes{"axes": []int{2}}, filled)
		},
		"float16, which runs in float32": func(m *randomModel) string {
			large := m.node("Mul", "x", m.number(1e6))
			return m.node("Mul", m.asFloats(m.with("Cast", attributes{"to": float16}, large)), m.number(1e-6))
		},
		"the places of maxima, when their number is fixed": func(m *randomModel) string {
			a := attributes{"kernel_shape": []int{4}, "strides": []int{4}}
			return m.asFloats(m.nodes("MaxPool", a, 2, "x")[1])
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := &randomModel{Rand: rand.New(rand.NewPCG(1, 0)), opset: 13}
			m.least, m.most = array.Shape{1, 2, 8}, array.Shape{1, 2, 11}
			m.values = []value{{name: build(m)}}
			m.check(t, 0)
		})
	}
}
