package engine

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
)

// A Selection asks for only those rows of some outputs whose score reaches a threshold. It covers the outputs from
// First up to End, and the first of those holds the scores.
//
// The rows that are selected move to the front of each output, in their order, and the program gets one more output,
// which counts them. With a threshold of 0.5:
//
//	scores [0.1 0.9 0.2 0.7]   become   [0.9 0.7 ? ?]
//	boxes  [a   b   c   d  ]   become   [b   d   ? ?]   and the count is 2
//
// The other rows are undefined, so they need not be computed at all.
type Selection struct {
	First, End int
	Threshold  *graph.Node
}

// Check reports whether the outputs suit the selection.
func (s Selection) Check(outputs []*graph.Node) error {
	covered := outputs[s.First:s.End]
	if s.Threshold.Err != nil {
		return s.Threshold.Err
	}
	if failed := graph.Failed(covered...); failed != nil {
		return failed.Err
	}
	scores := outputs[s.First]
	scoresFit := scores.DType == array.Float32 && scores.Rank() > 0 && scores.Shape[1:].Len() == 1
	thresholdFits := s.Threshold.DType == array.Float32 && s.Threshold.Len() == 1
	if !scoresFit || !thresholdFits {
		return fmt.Errorf("the scores must be float32 [N] or [N,1], and the threshold one float32, not %v and %v",
			scores.Type, s.Threshold.Type)
	}
	for _, n := range covered {
		if n.Rank() == 0 || n.Shape[0] != scores.Len() {
			return fmt.Errorf("%v does not have a row for each of %d scores", n.Type, scores.Len())
		}
	}
	return nil
}

func (s Selection) covers(output int) bool { return s.First <= output && output < s.End }

// A rowSelector carries out a Selection, once the main program has run.
type rowSelector interface {
	// selectRows fills the first rows of the selection's outputs, and counts them. The call's values are the main
	// program's inputs, and then its outputs.
	selectRows(c *Call, outputs []array.Array) (count int, err error)
	// notes tell a user what work is saved.
	notes() []string
}

// compile picks the way to select rows that suits the preferred device, and adds what that needs to the outputs of the
// main graph. A GPU computes every row and saves on the transfer; the cpu saves on the computing.
func (s Selection) compile(outputs []*graph.Node, main *graph.Graph, preferred device.Device) (rowSelector, error) {
	if preferred.String() != device.CPU && canCompact(outputs) {
		return newCompaction(outputs, s.Threshold, main), nil
	}
	return newThresholdPushdown(outputs, s.Threshold, main)
}
