package gpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A run is evenly spaced channels of one node, and which of a convolution's inputs they are.
// Reading by runs, with the weights in that order, leaves concatenations and shuffles with nothing to do.
// If the inputs are a0 b0 a1 b1, the runs are channels 0 and 1 of a as inputs 0 and 2, and those of b as 1 and 3.
type run struct {
	source      *graph.Node
	first, step int
	inputs      []int
}

func findRuns(conv *graph.Node, shuffles passes.Shuffles) []run {
	x := conv.Args[0]
	whole := run{source: x, step: 1, inputs: make([]int, conv.Args[1].Size(-1))}
	for i := range whole.inputs {
		whole.inputs[i] = i
	}
	if conv.Op.(op.Conv).Groups > 1 {
		return []run{whole}
	}
	picks, bySource := shuffles.Channels(x), map[*graph.Node][]int{}
	for input, p := range picks {
		bySource[p.Source] = append(bySource[p.Source], input)
	}
	var runs []run
	for _, p := range picks {
		inputs := bySource[p.Source]
		delete(bySource, p.Source)
		slices.SortStableFunc(inputs, func(a, b int) int { return picks[a].Channel - picks[b].Channel })
		for len(inputs) > 0 {
			r, count := run{source: p.Source, first: picks[inputs[0]].Channel}, 1
			if len(inputs) > 1 {
				r.step = picks[inputs[1]].Channel - r.first
			}
			for count < len(inputs) && picks[inputs[count]].Channel == r.first+count*r.step {
				count++
			}
			r.inputs, inputs = inputs[:count], inputs[count:]
			runs = append(runs, r)
		}
	}
	if len(runs) > mostBranches {
		return []run{whole}
	}
	return runs
}
