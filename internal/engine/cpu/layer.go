package cpu

import (
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A layer is a convolution or matrix product, with what its kernel can do before it stores.
type layer struct {
	core     *graph.Node
	bias     *graph.Node // of a matrix product
	residual *graph.Node
	kernel.Epilogue
}

func (s *selector) layer(n *graph.Node) *task {
	for _, l := range s.peel(layer{core: n}, 1) {
		switch _, isConv := l.core.Op.(op.Conv); {
		case !isConv:
			return s.matMul(l)
		case !isDepthwise(l.core) && !suitsWinograd(l.core):
			return s.convolution(l)
		case l.residual != nil: // the other two end in the window kernel, which adds none
		case isDepthwise(l.core):
			return s.depthwise(l)
		default:
			return s.winograd(l)
		}
	}
	return nil
}

// peel lists the ways in which l.core is a layer and more of an epilogue. What is peeled must have no use
// but the given number, since it will not be stored. The outermost node may have any.
func (s *selector) peel(l layer, uses int) (found []layer) {
	n := l.core
	if peeled := l.bias != nil || l.Epilogue != (kernel.Epilogue{}); peeled && s.uses[n] != uses {
		return nil
	}
	switch n.Op.(type) {
	case op.MatMul:
		return []layer{l}
	case op.Conv:
		if l.bias == nil && n.Args[1].IsConst() && n.Args[2].IsConst() {
			return []layer{l}
		}
	}
	if l.bias != nil {
		return nil
	}
	if x, bias, ok := n.WithConstant(op.Add); ok && bias.Len() == n.Size(-1) && bias.Size(-1) == bias.Len() {
		found = s.peel(layer{x, bias, l.residual, l.Epilogue}, 1)
	}
	activated := l.Activation.Function != kernel.Identity
	switch a, ok := s.matchActivation(n); {
	case ok && a.Function.FitsEpilogue() && !activated:
		l.core, l.Activation = a.x, a.Activation
		return s.peel(l, a.uses)
	case n.Is(op.Add) && l.residual == nil && n.Args[0].Type.Equal(n.Args[1].Type):
		if l.When = kernel.ResidualAfter; activated {
			l.When = kernel.ResidualBefore
		}
		for side := range 2 {
			l.core, l.residual = n.Args[1-side], n.Args[side]
			found = append(found, s.peel(l, 1)...)
		}
	}
	return found
}

func residualAt(e kernel.Epilogue, m *memory, residual *value, offset int) []float32 {
	if e.When == kernel.NoResidual {
		return nil
	}
	return m.floats(residual)[offset:]
}
