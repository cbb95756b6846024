package cpu

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// isScaledByColumn reports whether n dequantises an integer product as its kernel can: by a scale and a zero point
// for each column.
func isScaledByColumn(n *graph.Node) bool {
	byColumn := func(arg *graph.Node) bool { return arg.Len() == n.Size(-1) && arg.Size(-1) == n.Size(-1) }
	return n.IsScaledProduct() && n.Args[0].Args[1].IsConst() && byColumn(n.Args[1]) && byColumn(n.Args[2])
}

// quantizedLayers lists the ways in which n is an integer layer that gives bytes.
func (s *selector) quantizedLayers(n *graph.Node) (found []layer) {
	if !n.QuantizesToBytes() || n.Len() != n.Args[0].Len() || s.uses[n.Args[0]] != 1 {
		return nil
	}
	q := n.Quantization()
	scale, zero, isFixed := q.Constants()
	if !isFixed || !(scale > 0) {
		return nil
	}
	for _, l := range s.peel(layer{core: n.Args[0]}, 1) {
		low, high, onlyClamps := clampOf(l.Epilogue)
		if !onlyClamps || l.scaling == nil || !l.scaling.Args[1].IsConst() || l.overflowsInSteps(scale) {
			continue
		}
		byteOf := func(bound float64) uint8 {
			b, _ := graph.Scalar(array.Float32, bound).Quantize(q).Number()
			return uint8(b)
		}
		l.Epilogue = kernel.Epilogue{Narrowing: kernel.NewNarrowing(uint8(zero), byteOf(min(low, high)), byteOf(high))}
		l.result = q
		found = append(found, l)
	}
	return found
}

// overflowsInSteps reports whether a scale or a bias of the layer is too many steps of its result for a float32.
func (l *layer) overflowsInSteps(step float64) bool {
	overflows := func(v float32) bool { return !(math.Abs(float64(v))/step < math.MaxFloat32/2) }
	scales := floatsOf(l.scaling.Args[1])
	return slices.ContainsFunc(scales, overflows) || slices.ContainsFunc(floatsOf(l.bias), overflows)
}

// layersOfSums matches what ConvInteger and MatMulInteger give where no cast to floats follows: the sums themselves,
// which a float could not hold past 2^24. Those of a depthwise layer never get that far.
func layersOfSums(n *graph.Node) []layer {
	if _, casts := n.Op.(op.Cast); !casts || !isScaledByColumn(n.Args[0]) {
		return nil
	}
	scaling := n.Args[0]
	product, scales := scaling.Args[0], scaling.Args[1]
	isScaled := !scales.IsConst() || slices.ContainsFunc(floatsOf(scales), func(s float32) bool { return s != 1 })
	if isScaled || isDepthwise(product) {
		return nil
	}
	return []layer{{core: product, scaling: scaling, Epilogue: kernel.KeepingSums}}
}

// clampOf returns the range to which an epilogue holds its results, if it does nothing else.
func clampOf(e kernel.Epilogue) (low, high float64, ok bool) {
	a := e.Activation
	low, high, ok = math.Inf(-1), math.Inf(1), e == kernel.Epilogue{Activation: a}
	switch a.Function {
	case kernel.Identity:
		return low, high, ok
	case kernel.AtLeast:
		return float64(a.A), high, ok
	case kernel.Clamp:
		return float64(a.A), float64(a.B), ok
	}
	return low, high, false
}

// scalingArguments returns the scales and the zero points of an integer layer.
func (l *layer) scalingArguments() []argument { return arguments(dense, l.scaling.Args[1:]...) }

// A scaler finds an integer layer's kernel.Scaling in a run's memory. Only dynamic quantisation changes it.
type scaler struct {
	scales, zeros value
	toBytes       []float32 // stands in for the scales, if the result is quantised
	biases        []float32
}

// newScaler takes the places of the scaling arguments.
func (l *layer) newScaler(scales, zeros value) *scaler {
	s := &scaler{scales: scales, zeros: zeros, biases: make([]float32, l.core.Size(-1))}
	copy(s.biases, floatsOf(l.bias))
	if !l.Narrows() {
		return s
	}
	step := floatsOf(l.result.Scale)[0]
	s.toBytes = slices.Clone(floatsOf(l.scaling.Args[1]))
	for j := range s.toBytes {
		s.toBytes[j] /= step
		s.biases[j] /= step
		if l.result.HalvesAway {
			// The kernel takes halves to the even neighbour. One more in the scale's last bit moves what was a half
			// just past it, away from zero.
			s.toBytes[j] = math.Nextafter32(s.toBytes[j], 2*s.toBytes[j])
		}
	}
	return s
}

func (s *scaler) in(m *memory) kernel.Scaling {
	scales := s.toBytes
	if scales == nil {
		scales = m.floats(&s.scales)
	}
	return kernel.Scaling{Zeros: array.As[int32](m.elements(&s.zeros, 4)), Scales: scales, Biases: s.biases}
}
