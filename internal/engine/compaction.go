package engine

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A compaction is a selection for a device on which all rows cost little, but each transfer much.
// The device computes them all, and only those that pass come back, side by side in one value.
type compaction struct{ value, width int }

// compact adds that value to the outputs of the main graph, or returns nil if not all the outputs are float32.
func (s Selection) compact(outputs []*graph.Node, main *graph.Graph) sifter {
	count, columns := outputs[0].Len(), slices.Clone(outputs)
	for i, n := range outputs {
		if n.DType != array.Float32 || n.Len() == 0 {
			return nil
		}
		columns[i] = n.Reshape(count, -1)
	}
	kept := graph.Apply(op.Compact{}, graph.Concat(1, columns...), s.Threshold)
	main.Outputs = append(main.Outputs, kept)
	return compaction{len(main.Inputs) + len(main.Outputs) - 1, kept.Size(1)}
}

func (k compaction) sift(c *Call, outputs []array.Array) (count int, err error) {
	rows := array.As[float32](c.values[k.value].Data)
	count, rows = int(rows[0]), rows[k.width:]
	for row := range count {
		for _, output := range outputs {
			size := output.Shape[1:].Len()
			rows = rows[copy(array.As[float32](output.Data)[row*size:][:size], rows):]
		}
	}
	return count, nil
}

func (compaction) notes() []string {
	return []string{"only the candidates that pass the threshold come back from the device"}
}
