package engine

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
	"github.com/weft/weft/internal/engine/passes"
)

// A Selection says that some outputs, from First up to End, are wanted only in the rows where the first of them reaches
// a threshold. Those rows move to the front, in their order, and no others need be computed.
type Selection struct {
	First, End int
	Threshold  *graph.Node
}

// Check reports whether the outputs suit the selection.
func (s Selection) Check(outputs []*graph.Node) error {
	if failed := graph.Failed(append([]*graph.Node{s.Threshold}, outputs[s.First:s.End]...)...); failed != nil {
		return failed.Err
	}
	scores := outputs[s.First]
	if scores.DType != array.Float32 || scores.Rank() == 0 || scores.Shape[1:].Len() != 1 || s.Threshold.DType != array.Float32 || s.Threshold.Len() != 1 {
		return fmt.Errorf("the scores must be float32 [N] or [N,1], and the threshold one float32, not %v and %v", scores.Type, s.Threshold.Type)
	}
	for _, n := range outputs[s.First:s.End] {
		if n.Rank() == 0 || n.Shape[0] != scores.Len() {
			return fmt.Errorf("%v does not have a row for each of %d scores", n.Type, scores.Len())
		}
	}
	return nil
}

// A selection is a cheap screen in the main program, and a tail that computes the rows which pass it, some at a time.
// It refers to a call's values: the inputs, the main program's outputs, and then the tail's indexes.
type selection struct {
	below, threshold int
	tail             *cpu.Program // nil if there are no rows
	sources          []int        // the indexes are -1
	indexes          array.Type
	rows             []array.Type
	saved            []string
}

// tailRows is how many rows the tail computes at once. A few more candidates than that are simply all computed.
const tailRows = 32

// compile adds what the selection needs to the outputs of the main graph.
func (s Selection) compile(outputs []*graph.Node, main *graph.Graph, first device.Device) (sifter, error) {
	if first.String() != device.CPU {
		if compaction := s.compact(outputs, main); compaction != nil {
			return compaction, nil
		}
	}
	compiled, count := &selection{}, outputs[0].Len()
	if count == 0 {
		return compiled, nil
	}
	valueOf := func(n *graph.Node) int {
		if !slices.Contains(main.Inputs, n) && !slices.Contains(main.Outputs, n) {
			main.Outputs = append(main.Outputs, n)
		}
		return slices.Index(slices.Concat(main.Inputs, main.Outputs), n)
	}
	below, passed := passes.Screen(outputs[0], s.Threshold)
	compiled.below, compiled.threshold = valueOf(below), valueOf(s.Threshold)
	roots, whole := main.Outputs, map[*graph.Node]bool{}
	if count <= 4*tailRows {
		roots = slices.Concat(roots, outputs)
	}
	for _, n := range (graph.Graph{Outputs: roots}).Nodes() {
		whole[n] = true
	}
	indexes := graph.Input(array.Type{DType: array.Int64, Shape: array.Shape{min(count, tailRows)}})
	rows, late := passes.TakeRows(outputs, indexes, whole), map[*graph.Node]bool{indexes: true}
	for _, n := range (graph.Graph{Outputs: rows}).Nodes() {
		// A view of an input is left to the tail too, where it costs nothing.
		late[n] = n == indexes || slices.ContainsFunc(n.Args, func(arg *graph.Node) bool { return late[arg] }) || viewsInput(n)
	}
	tail, sources := graph.Extract(rows, func(n *graph.Node) bool { return n == indexes || !late[n] && !n.IsConst() })
	for _, n := range sources {
		if n == indexes {
			compiled.sources = append(compiled.sources, -1)
		} else {
			compiled.sources = append(compiled.sources, valueOf(n))
		}
	}
	compiled.indexes = indexes.Type
	for _, n := range rows {
		compiled.rows = append(compiled.rows, n.Type)
	}
	compiled.explain(passed, count, outputs, *main)
	tail, err := passes.RunOnPart(tail)
	if err == nil {
		compiled.tail, err = cpu.Compile(tail, cpu.Options{})
	}
	return compiled, err
}

func viewsInput(n *graph.Node) bool {
	_, reshapes := n.Op.(op.Reshape)
	return reshapes && n.Args[0].IsInput()
}

func (s *selection) explain(passed, count int, outputs []*graph.Node, main graph.Graph) {
	if passed > 0 {
		s.saved = append(s.saved, "the threshold is tested on the raw scores, before the functions that only rescale them")
	}
	always, operations, flops := main.Uses(), 0, int64(0)
	for _, n := range (graph.Graph{Outputs: outputs}).Nodes() {
		if _, views := n.Op.(op.Viewer); n.Op != nil && !views && always[n] == 0 {
			operations, flops = operations+1, flops+n.FLOPs()
		}
	}
	if note := fmt.Sprintf("%d operations are done only for those of the %d candidates that may pass the threshold", operations, count); flops > 0 {
		s.saved = append(s.saved, fmt.Sprintf("%s, among them %.1f MFLOPs of the model's last layers", note, float64(flops)/1e6))
	} else if operations > 0 {
		s.saved = append(s.saved, note)
	}
}

func (s *selection) notes() []string { return s.saved }

func (s *selection) sift(c *Call, outputs []array.Array) (count int, err error) {
	if s.tail == nil {
		return 0, nil
	}
	below, threshold := array.As[float32](c.values[s.below].Data), array.As[float32](c.values[s.threshold].Data)[0]
	c.reserve(s.indexes)
	c.choose(s.sources)
	indexes, rows := array.As[int64](c.values[len(c.values)-1].Data), c.reserve(s.rows...)
	for next := 0; next < len(below); {
		filled := 0
		for ; next < len(below) && filled < len(indexes); next++ {
			if below[next] == 0 {
				indexes[filled] = int64(next)
				filled++
			}
		}
		if filled == 0 {
			break
		}
		clear(indexes[filled:])
		if err := s.tail.Run(c.Inputs, rows); err != nil {
			return 0, err
		}
		for row, score := range array.As[float32](rows[0].Data)[:filled] {
			if score >= threshold {
				for i, from := range rows {
					size := len(from.Data) / len(indexes)
					copy(outputs[i].Data[count*size:][:size], from.Data[row*size:])
				}
				count++
			}
		}
	}
	return count, nil
}
