package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// longestChain bounds how far back findPick looks.
const longestChain = 8

// findPick turns a chain of reshapes, transposes and slices that only picks along one axis into a Take.
// That is how exporters write a channel shuffle. For x of [1,4,H,W]:
//
//	x.Reshape(1,2,2,H,W).Transpose(0,2,1,3,4).Reshape(1,4,H,W)   becomes   x.Take(1, [0 2 1 3])
//
// It starts at the last reshape, and tries ever longer chains that hold a transpose.
func findPick(n *graph.Node) *graph.Node {
	if _, reshapes := n.Op.(op.Reshape); !reshapes {
		return n
	}
	var chain []*graph.Node // from n backwards
	hasTranspose := false
	for at := n; isView(at) && len(chain) < longestChain; at = at.Args[0] {
		chain = append(chain, at)
		if _, transposes := at.Op.(op.Transpose); transposes {
			hasTranspose = true
		}
		source := at.Args[0]
		if !hasTranspose || source.Rank() != n.Rank() {
			continue
		}
		for axis := range n.Rank() {
			if indexes := picksAlong(chain, axis); indexes != nil {
				return source.Take(axis, graph.Ints(indexes...))
			}
		}
	}
	return n
}

// picksAlong returns the indexes that the chain picks along an axis of its source, or nil if it does more than that.
//
// It sees the result as [outer, size, inner], and follows the start of each run of inner elements back to the source.
// The chain is a Take if it keeps those runs whole, and picks the same indexes within every outer position.
func picksAlong(chain []*graph.Node, axis int) []int {
	result, source := chain[0], chain[len(chain)-1].Args[0]
	if !slices.Equal(result.Shape.With(axis, 0), source.Shape.With(axis, 0)) { // the other axes differ
		return nil
	}
	outer, size, inner := result.Shape.Around(axis)
	views := make([]array.View, len(chain))
	for i, n := range chain {
		views[i], _ = n.Op.(op.Viewer).View(array.Dense(n.Args[0].Shape))
		if !keepsRuns(views[i], inner) {
			return nil
		}
	}
	sourceSize := source.Shape[axis]
	indexes := make([]int, size)
	for position := range outer {
		for i := range size {
			at := (position*size + i) * inner
			for v := range views {
				at = views[v].At(at)
			}
			index := at/inner - position*sourceSize
			if position == 0 {
				indexes[i] = index
			}
			if index != indexes[i] || index < 0 || index >= sourceSize {
				return nil
			}
		}
	}
	return indexes
}

// keepsRuns reports whether a view moves only whole, aligned runs of the given length.
func keepsRuns(v array.View, length int) bool {
	loop := array.NewLoop(v)
	for _, stride := range loop.Stride[0][:array.Columns] {
		if stride%length != 0 {
			return false
		}
	}
	if length == 1 {
		return true
	}
	rowsAreDense := loop.Stride[0][array.Columns] == 1
	return rowsAreDense && v.Offset%length == 0 && loop.Size[array.Columns]%length == 0
}
