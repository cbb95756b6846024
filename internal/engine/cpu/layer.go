package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A layer is a convolution or matrix product, with what its kernel can do before it stores.
type layer struct {
	core     *graph.Node
	bias     *graph.Node // of a matrix product, or of an integer layer
	residual *graph.Node
	kernel.Epilogue

	scaling *graph.Node        // the Dequantize of an integer layer's sums
	result  graph.Quantization // of one that gives bytes
}

func (s *selector) layer(n *graph.Node) *task {
	var layers []layer
	switch n.DType {
	case array.Float32:
		layers = s.peel(layer{core: n}, 1)
	case array.Uint8:
		layers = s.quantizedLayers(n)
	case array.Int32:
		layers = layersOfSums(n)
	}
	for _, l := range layers {
		_, isConv := convOf(l.core)
		endsInWindow := isDepthwise(l.core) || suitsWinograd(l.core)
		switch {
		case endsInWindow && l.residual != nil: // the window kernel adds none
		case isDepthwise(l.core):
			return s.depthwise(l)
		case endsInWindow:
			return s.winograd(l)
		case l.scaling != nil:
			return s.integerProduct(l)
		case isConv:
			return s.convolution(l)
		default:
			return s.matMul(l)
		}
	}
	return nil
}

// convOf returns the geometry of a convolution, of floats or of integers.
func convOf(n *graph.Node) (conv op.Conv, ok bool) {
	if integers, is := n.Op.(op.IntegerConv); is {
		return integers.Conv, true
	}
	conv, ok = n.Op.(op.Conv)
	return conv, ok
}

// peel lists the ways in which l.core is a layer followed by an epilogue. It works inwards: it moves the outermost
// operation into the epilogue, and calls itself on that operation's argument, until it reaches a product.
//
// For ReLU(Add(Conv(x), y)), it moves the ReLU, then the Add as the residual y, and returns the Conv as the core.
// Either side of an Add may be the layer, which is why there may be several ways.
//
// What is moved into the epilogue is never stored, so it must have just the given number of uses, which are those by
// the nodes already moved. The outermost node may have any number.
func (s *selector) peel(l layer, uses int) (found []layer) {
	n := l.core
	hasPeeled := l.bias != nil || l.Epilogue != kernel.Epilogue{}
	if hasPeeled && s.uses[n] != uses {
		return nil
	}
	switch n.Op.(type) {
	case op.MatMul:
		if _, attends := s.matchAttention(n); attends && hasPeeled { // that saves more than an epilogue does
			return nil
		}
		if s.rowProduct(n) != nil && hasPeeled { // and so does that
			return nil
		}
		return []layer{l}
	case op.Conv:
		if l.bias == nil && n.Args[1].IsConst() && n.Args[2].IsConst() {
			return []layer{l}
		}
	case op.Dequantize:
		if isScaledByColumn(n) {
			l.core, l.scaling = n.Args[0], n
			return []layer{l}
		}
	}
	if l.bias != nil {
		return nil
	}
	if x, bias, ok := n.WithConstant(op.Add); ok && bias.Len() == n.Size(-1) && bias.Size(-1) == bias.Len() {
		biased := l
		biased.core, biased.bias = x, bias
		found = s.peel(biased, 1)
	}
	if inner, uses, ok := s.peelFunction(l); ok {
		return append(found, s.peel(inner, uses)...)
	}
	if n.Is(op.Add) && l.residual == nil && n.Args[0].Type.Equal(n.Args[1].Type) {
		when := kernel.ResidualBefore
		if l.Epilogue == (kernel.Epilogue{}) {
			when = kernel.ResidualAfter
		}
		for side := range 2 {
			l.core, l.residual, l.When = n.Args[1-side], n.Args[side], when
			found = append(found, s.peel(l, 1)...)
		}
	}
	return found
}

// peelFunction takes l.core as the rescaling or the activation of the epilogue, if it has room for that.
func (s *selector) peelFunction(l layer) (inner layer, uses int, ok bool) {
	if l.When == kernel.ResidualBefore || l.Activation.Function != kernel.Identity {
		return l, 0, false
	}
	a, ok := s.matchActivation(l.core)
	if !ok {
		a, ok = matchScaleOrShift(l.core)
		ok = ok && s.precisions[l.core] == passes.Tolerant
	}
	switch {
	case !ok || !a.Function.FitsEpilogue():
		return l, 0, false
	case a.Function == kernel.Affine && l.Rescale.Function == kernel.Identity:
		l.Rescale = a.Activation
	default:
		l.Activation = a.Activation
	}
	l.core = a.x
	return l, a.uses, true
}

func residualAt(e kernel.Epilogue, m *memory, residual *value, offset int) []float32 {
	if e.When == kernel.NoResidual {
		return nil
	}
	return m.floats(residual)[offset:]
}
