package engine

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A thresholdPushdown carries out a Selection by testing the threshold as early as it can, as a database pushes a
// predicate down, and then computing only the rows that may pass.
//
// A detector has thousands of candidates, of which a handful reach the threshold. Take one that ends in
//
//	scores = max(sigmoid(logits))      [8400,1]
//	boxes  = decode(conv1x1(features)) [8400,4]
//
// It is compiled as two programs:
//
//	main: everything up to logits and features, and
//	      below = all(logits < logit(threshold))         for every row; no sigmoid is computed
//	tail: scores = max(sigmoid(logits[indexes]))         for 32 rows at a time
//	      boxes  = decode(conv1x1(features[indexes]))
//
// Each run goes through below, collects the indexes of the rows that it does not rule out, and runs the tail on them.
// The early test is conservative, so the tail's scores are then compared with the threshold itself. The rows that
// come out are therefore those that computing everything would have selected.
//
// The fields refer to a Call's values by number: the main program's inputs, and then its outputs.
type thresholdPushdown struct {
	below     int // 1 for each row that is sure to be below the threshold, and else 0
	threshold int

	tail        *cpu.Program // nil if there are no rows at all
	tailSources []int        // the values that are its inputs
	tailIndexes array.Type
	tailOutputs []array.Type

	savings []string
}

const (
	// tailRows is how many rows the tail computes at once.
	tailRows = 32
	// fewRows is the number of candidates up to which the main program computes them all. The tail then only copies.
	fewRows = 4 * tailRows
	// lastValue stands for the indexes among the tail's sources, as selectRows appends them to the call's values.
	lastValue = -1
)

// newThresholdPushdown compiles the tail, and adds the early test and the tail's inputs to the main graph's outputs.
// The first of outputs holds the scores.
func newThresholdPushdown(outputs []*graph.Node, threshold *graph.Node, main *graph.Graph) (*thresholdPushdown, error) {
	p := &thresholdPushdown{}
	candidates := outputs[0].Len()
	if candidates == 0 {
		return p, nil
	}
	below, bypassed := passes.PushDownThreshold(outputs[0], threshold)
	p.below = expose(main, below)
	p.threshold = expose(main, threshold)

	computedInFull := main.Outputs
	if candidates <= fewRows {
		computedInFull = slices.Concat(computedInFull, outputs)
	}
	p.tailIndexes = array.Type{DType: array.Int64, Shape: array.Shape{min(candidates, tailRows)}}
	indexes := graph.Input(p.tailIndexes)
	rows := passes.TakeRows(outputs, indexes, withAncestors(computedInFull))
	p.tailOutputs = typesOf(rows)

	tail, sources := extractTail(rows, indexes)
	for _, n := range sources {
		source := lastValue
		if n != indexes {
			source = expose(main, n)
		}
		p.tailSources = append(p.tailSources, source)
	}
	p.savings = describeSavings(outputs, *main, bypassed)

	tail, err := passes.RunOnPart(tail)
	if err != nil {
		return nil, err
	}
	p.tail, err = cpu.Compile(tail, cpu.Options{})
	return p, err
}

// expose makes n an output of the main graph, unless it is an input or an output already.
// It returns n's number among a call's values.
func expose(main *graph.Graph, n *graph.Node) int {
	if !slices.Contains(main.Inputs, n) && !slices.Contains(main.Outputs, n) {
		main.Outputs = append(main.Outputs, n)
	}
	return slices.Index(slices.Concat(main.Inputs, main.Outputs), n)
}

// withAncestors returns the set of some nodes and of all that they depend on.
func withAncestors(nodes []*graph.Node) map[*graph.Node]bool {
	set := map[*graph.Node]bool{}
	for _, n := range (graph.Graph{Outputs: nodes}).Nodes() {
		set[n] = true
	}
	return set
}

// extractTail cuts out the operations between indexes and rows, and returns the nodes that are their inputs.
//
// It takes the reshapes of the main program's inputs along. They cost nothing in the tail, whereas the main program
// would have to copy each into an output.
func extractTail(rows []*graph.Node, indexes *graph.Node) (tail graph.Graph, sources []*graph.Node) {
	inTail := map[*graph.Node]bool{}
	isInTail := func(n *graph.Node) bool { return inTail[n] }
	for _, n := range (graph.Graph{Outputs: rows}).Nodes() {
		inTail[n] = n == indexes || slices.ContainsFunc(n.Args, isInTail) || reshapesInput(n)
	}
	isSource := func(n *graph.Node) bool { return n == indexes || !inTail[n] && !n.IsConst() }
	return graph.Extract(rows, isSource)
}

func reshapesInput(n *graph.Node) bool {
	_, reshapes := n.Op.(op.Reshape)
	return reshapes && n.Args[0].IsInput()
}

// describeSavings tells a user which of the operations behind outputs the main graph no longer does.
// Bypassed counts the functions that the early test does without.
func describeSavings(outputs []*graph.Node, main graph.Graph, bypassed int) (notes []string) {
	if bypassed > 0 {
		notes = append(notes, "the threshold is tested on the raw scores, before the functions that only rescale them")
	}
	usesInMain := main.Uses()
	var operations int
	var flops int64
	for _, n := range (graph.Graph{Outputs: outputs}).Nodes() {
		_, isView := n.Op.(op.Viewer)
		if n.Op != nil && !isView && usesInMain[n] == 0 {
			operations++
			flops += n.FLOPs()
		}
	}
	if operations == 0 {
		return notes
	}
	note := fmt.Sprintf("%d operations are done only for those of the %d candidates that may pass the threshold",
		operations, outputs[0].Len())
	if flops > 0 {
		note += fmt.Sprintf(", among them %.1f MFLOPs of the model's last layers", float64(flops)/1e6)
	}
	return append(notes, note)
}

func (p *thresholdPushdown) notes() []string { return p.savings }

func (p *thresholdPushdown) selectRows(c *Call, outputs []array.Array) (count int, err error) {
	if p.tail == nil {
		return 0, nil
	}
	below := array.As[float32](c.values[p.below].Data)
	threshold := array.As[float32](c.values[p.threshold].Data)[0]
	indexes := array.As[int64](c.Reserve(p.tailIndexes)[0].Data)
	c.choose(p.tailSources) // while the indexes are the last value
	rows := c.Reserve(p.tailOutputs...)
	scores := array.As[float32](rows[0].Data)

	for next := 0; next < len(below); {
		var filled int
		filled, next = nextCandidates(indexes, below, next)
		if filled == 0 {
			break
		}
		if err := p.tail.Run(c.Inputs, rows); err != nil {
			return 0, err
		}
		for row, score := range scores[:filled] {
			if score >= threshold {
				copyRow(outputs, count, rows, row)
				count++
			}
		}
	}
	return count, nil
}

// nextCandidates fills indexes with the rows, from first on, that below does not rule out. It returns how many it has
// found, and the row to go on from. The tail always computes a full batch, so any spare indexes name row 0.
func nextCandidates(indexes []int64, below []float32, first int) (filled, next int) {
	for next = first; next < len(below) && filled < len(indexes); next++ {
		if below[next] == 0 {
			indexes[filled] = int64(next)
			filled++
		}
	}
	clear(indexes[filled:])
	return filled, next
}

// copyRow copies one row of each array in from to a row of the matching array in to.
func copyRow(to []array.Array, toRow int, from []array.Array, fromRow int) {
	for i := range from {
		size := len(from[i].Data) / from[i].Shape[0]
		copy(to[i].Data[toRow*size:][:size], from[i].Data[fromRow*size:])
	}
}
