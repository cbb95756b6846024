package engine

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A compaction carries out a Selection on a device such as a GPU, where computing every row is cheap and each transfer
// is dear. The device joins the outputs side by side and drops the rows below the threshold, so one value comes back:
//
//	count  ?  ?  ?  ?
//	score x1 y1 x2 y2   one such row for each that is selected
type compaction struct {
	value int // its number among a call's values
	width int // of a row
}

// canCompact reports whether the outputs can be joined into the float32 rows that op.Compact takes.
func canCompact(outputs []*graph.Node) bool {
	isUnfit := func(n *graph.Node) bool { return n.DType != array.Float32 || n.Len() == 0 }
	return !slices.ContainsFunc(outputs, isUnfit)
}

// newCompaction adds the joined value to the outputs of the main graph.
func newCompaction(outputs []*graph.Node, threshold *graph.Node, main *graph.Graph) compaction {
	candidates := outputs[0].Len()
	columns := make([]*graph.Node, len(outputs))
	for i, n := range outputs {
		columns[i] = n.Reshape(candidates, -1)
	}
	selected := graph.Apply(op.Compact{}, graph.Concat(1, columns...), threshold)
	main.Outputs = append(main.Outputs, selected)
	return compaction{value: len(main.Inputs) + len(main.Outputs) - 1, width: selected.Size(1)}
}

// selectRows splits each joined row between the outputs again.
func (k compaction) selectRows(c *Call, outputs []array.Array) (count int, err error) {
	joined := array.As[float32](c.values[k.value].Data)
	count = int(joined[0])
	rest := joined[k.width:]
	for row := range count {
		for _, output := range outputs {
			size := output.Shape[1:].Len()
			copy(array.As[float32](output.Data)[row*size:][:size], rest)
			rest = rest[size:]
		}
	}
	return count, nil
}

func (compaction) notes() []string {
	return []string{"only the candidates that pass the threshold come back from the device"}
}
