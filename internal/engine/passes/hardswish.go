package passes

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// findHardSwish rewrites x * Clamp(x+3, 0, 6), which older exporters write and then divide by 6, as 6 * HardSwish(x).
// Devices know HardSwish as one activation, and mergeAffine then cancels the 6 against the division.
func findHardSwish(g graph.Graph) graph.Graph {
	precisions := Precisions(g)
	return g.Map(func(old, n *graph.Node) *graph.Node {
		if !n.Is(op.Mul) || precisions[old] != Tolerant {
			return n
		}
		for side, x := range n.Args {
			if offset, high, ok := matchGate(n.Args[1-side], x); ok && high > 0 && moderate(high) {
				return scale(x.Mul(x.HardSigmoid(1/high, offset/high)), x.Like(high))
			}
		}
		return n
	})
}

// matchGate matches Clamp(x+offset, 0, high).
func matchGate(gate, x *graph.Node) (offset, high float64, ok bool) {
	shifted, low, high, ok := gate.MatchClamp()
	if !ok || low != 0 {
		return 0, 0, false
	}
	inner, offset, ok := shifted.WithNumber(op.Add)
	return offset, high, ok && inner == x
}
