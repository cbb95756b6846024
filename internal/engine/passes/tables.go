package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A tabulated node is a function of the same element of some bytes, and of nothing else.
type tabulated struct {
	bytes  *graph.Node
	values *graph.Node // the function's result for each of the 256 bytes
}

// makeTables turns whatever leads from one byte to another into a table: an activation, a change of scale, or both.
//
//	quantize(x * sigmoid(x)), where x = dequantize(bytes)   becomes   lookup(bytes, table)
//
// It makes the table by doing each operation on all 256 bytes, as constants. The float nodes on the way stay in the
// graph only if something else reads them. A table that changes nothing is left out.
func makeTables(g graph.Graph) graph.Graph {
	known := map[*graph.Node]tabulated{}
	everyByte := graph.Iota(256).Cast(array.Uint8)
	return g.Map(func(_, n *graph.Node) *graph.Node {
		t, ok := tabulate(n, known, everyByte)
		if !ok {
			return n
		}
		if n.DType.IsByte() {
			isIdentity := n.DType == t.bytes.DType && all(t.values.Equal(everyByte.Cast(n.DType)), equals(1))
			if isIdentity {
				return t.bytes
			}
			n = graph.Apply(op.LookUp{}, t.bytes, t.values)
		}
		known[n] = t
		return n
	})
}

// tabulate does n's operation on the 256 values of each argument, if all but the constants come from the same bytes.
func tabulate(n *graph.Node, known map[*graph.Node]tabulated, everyByte *graph.Node) (t tabulated, ok bool) {
	if !isElementwise(n) {
		return t, false
	}
	args := slices.Clone(n.Args)
	for i, arg := range n.Args[:elementwiseArgs(n)] {
		of, isKnown := known[arg]
		switch {
		case arg.IsConst() && arg.Len() == 1:
			args[i] = arg.Reshape(1)
			continue
		case !isKnown && arg.DType.IsByte() && !arg.IsConst():
			of = tabulated{arg, everyByte.Cast(arg.DType)}
		case !isKnown:
			return t, false
		}
		if t.bytes != nil && t.bytes != of.bytes {
			return t, false
		}
		t.bytes = of.bytes
		args[i] = of.values
	}
	t.values = graph.Apply(n.Op, args...)
	return t, true
}

// isElementwise reports whether each element of n comes from the same element of its arguments, which broadcast.
func isElementwise(n *graph.Node) bool {
	switch n.Op.(type) {
	case op.Unary, op.Binary, op.Where, op.Cast, op.Quantize, op.Dequantize, op.LookUp:
		return true
	}
	return false
}

// elementwiseArgs counts the arguments of an elementwise operation that broadcast: all but the table of a LookUp.
func elementwiseArgs(n *graph.Node) int {
	if n.Is(op.LookUp{}) {
		return 1
	}
	return len(n.Args)
}
