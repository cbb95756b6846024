package gpu

import (
	"errors"
	"slices"
	"strings"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// OpenCL lets a compiler round a product and a sum as one, and lets division, square roots and other functions be a few
// bits off. Any of these can turn a whole number into one just under it. This file prevents that where it would show.

// addProduct adds x*y to a sum that has so many lanes, in one instruction if the device has it. Only y is a vector too.
func (k *kernel) addProduct(lanes int, sum, x, y string) {
	if k.target.IsCPU {
		k.addProducts(lanes, sum, x, y)
		return
	}
	k.line("%s = %s;", sum, k.apply(cType(k.anchor, lanes), lanes, "mad("+x+", %s, %s)", y, sum))
}

// addProducts is addProduct where x is a vector as well.
func (k *kernel) addProducts(lanes int, sum, x, y string) {
	if k.target.IsCPU {
		k.line(`{ _Pragma("OPENCL FP_CONTRACT ON") %s += %s * %s; }`, sum, x, y)
		return
	}
	k.line("%s = %s;", sum, k.apply(cType(k.anchor, lanes), lanes, "mad(%s, %s, %s)", x, y, sum))
}

// needsDoubles reports whether n is a function by which graphs compute whole numbers, and which OpenCL gets right in
// float32 only if it is computed in double precision.
func needsDoubles(n *graph.Node) bool {
	return n.DType.IsFloat() && slices.ContainsFunc([]op.Op{op.Pow, op.Log, op.Log2, op.Log10, op.Hypot}, n.Is)
}

// Approximates returns why the device may miss a whole number that n should give, or nil.
func (t Target) Approximates(n *graph.Node) error {
	if n.DType.IsFloat() && (n.Is(op.Div) || n.Is(op.Sqrt)) && !t.DividesExactly {
		return errors.New("it does not round that correctly, and the result is then rounded or compared")
	}
	if needsDoubles(n) && !t.HasDoubles {
		return errors.New("it has no double precision, and the result is then rounded or compared")
	}
	return nil
}

// inDoubles reports whether to compute n in double precision.
func (k *kernel) inDoubles(n *graph.Node) bool {
	return k.target.HasDoubles && needsDoubles(n) && k.planner.precisions[n] != passes.Tolerant
}

// formulaInDoubles is formula for a node whose arguments and result are float32,
// but which is computed in double precision.
func (k *kernel) formulaInDoubles(n *graph.Node, lanes int) string {
	widened := strings.ReplaceAll(formula(n), "%s", k.conversion("convert_double", lanes)+"(%s)")
	return k.conversion("convert_float", lanes) + "(" + widened + ")"
}
