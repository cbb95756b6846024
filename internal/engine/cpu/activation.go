package cpu

import (
	"math"

	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// An activationMatch is some nodes that together are one of the kernels' functions of x.
type activationMatch struct {
	kernel.Activation
	x    *graph.Node
	uses int // of x, by those nodes
}

var functions = map[op.Unary]kernel.Function{
	op.Sigmoid: kernel.Sigmoid, op.Tanh: kernel.Tanh, op.Exp: kernel.Exp, op.Sqrt: kernel.Sqrt, op.Log: kernel.Log,
	op.Erf: kernel.Erf, op.Abs: kernel.Abs, op.Floor: kernel.Floor, op.Round: kernel.Round,
}

// matchActivation is matchPattern, less the kernels that may miss a whole number where that would show: Log, as in
// Floor(Log(x) / Log(2)), and HardSwish and Affine, which round a product and a sum as one.
func (s *selector) matchActivation(n *graph.Node) (activationMatch, bool) {
	a, ok := matchPattern(n)
	switch a.Function {
	case kernel.Log, kernel.HardSwish:
		return a, ok && s.precisions[n] != passes.Decisive
	case kernel.Affine:
		return a, ok && s.precisions[n] == passes.Tolerant && s.uses[n.Args[0]] == 1
	}
	return a, ok
}

// matchScaleOrShift takes x*a or x+b as Affine. A formula has no use for that, but an epilogue does.
func matchScaleOrShift(n *graph.Node) (activationMatch, bool) {
	if x, scale, ok := n.WithNumber(op.Mul); ok {
		return activationMatch{kernel.Activation{Function: kernel.Affine, A: float32(scale)}, x, 1}, true
	}
	x, shift, ok := n.WithNumber(op.Add)
	return activationMatch{kernel.Activation{Function: kernel.Affine, A: 1, B: float32(shift)}, x, 1}, ok
}

// matchPattern recognises the nodes that package graph makes for each activation, as the passes leave them.
// For example, Mul(x, Sigmoid(x)) is SiLU, and uses x twice.
func matchPattern(n *graph.Node) (activationMatch, bool) {
	found := func(f kernel.Function, x *graph.Node, uses int, a, b float64) (activationMatch, bool) {
		activation := kernel.Activation{Function: f, A: float32(a), B: float32(b)}
		return activationMatch{activation, x, uses}, !math.IsNaN(a) && !math.IsNaN(b)
	}
	if f, isUnary := n.Op.(op.Unary); isUnary && functions[f] != kernel.Identity {
		return found(functions[f], n.Args[0], 1, 0, 0)
	}
	if x, low, high, ok := n.MatchClamp(); ok {
		return found(kernel.Clamp, x, 1, low, high)
	}
	if x, low, ok := n.WithNumber(op.Max); ok {
		return found(kernel.AtLeast, x, 1, low, 0)
	}
	if x, slope, ok := matchLeaky(n); ok && slope.Len() == 1 {
		number, _ := slope.Number()
		return found(kernel.Leaky, x, 3, number, 0)
	}
	if x, scale, shift, ok := matchAffine(n); ok {
		return found(kernel.Affine, x, 1, scale, shift)
	}
	for side := 0; side < 2 && n.Is(op.Mul); side++ {
		x, gate := n.Args[side], n.Args[1-side]
		if gate.Is(op.Sigmoid) && gate.Args[0] == x {
			return found(kernel.SiLU, x, 2, 0, 0)
		}
		if slope, offset, ok := matchHardSigmoid(gate, x); ok {
			return found(kernel.HardSwish, x, 2, slope, offset)
		}
	}
	return activationMatch{}, false
}

func matchLeaky(n *graph.Node) (x, slope *graph.Node, ok bool) {
	if !n.Is(op.Where{}) {
		return nil, nil, false
	}
	tested, zero, isTest := n.Args[0].WithNumber(op.Less)
	scaled, slope, isScale := n.Args[1].WithConstant(op.Mul)
	x = n.Args[2]
	return x, slope, isTest && isScale && zero == 0 && tested == x && scaled == x
}

func matchAffine(n *graph.Node) (x *graph.Node, scale, shift float64, ok bool) {
	scaled, shift, ok := n.WithNumber(op.Add)
	if ok {
		x, scale, ok = scaled.WithNumber(op.Mul)
	}
	return x, scale, shift, ok
}

func matchHardSigmoid(n, x *graph.Node) (slope, offset float64, ok bool) {
	n, low, high, ok := n.MatchClamp()
	if ok {
		n, slope, offset, ok = matchAffine(n)
	}
	return slope, offset, ok && n == x && low == 0 && high == 1
}
