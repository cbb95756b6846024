// Package answer compares what models conclude, not each value that they give. Engines round a quantised model's
// layers differently, so that is all on which they can be asked to agree.
package answer

import (
	"fmt"
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

const (
	// margin is how far scores, and the corners of boxes, may differ.
	margin = 0.1
	// sure is the score above which a box must be found on both sides.
	sure = 0.55
)

// A Verdict says whether one output gives the expected answer.
type Verdict struct {
	Finding string
	Agrees  bool
}

// Compare returns verdicts by output: on those of a detector that ends in TFLite_Detection_PostProcess,
// or else on each that is one list of scores.
func Compare(m *graph.Model, got, want []array.Array) map[int]Verdict {
	verdicts := map[int]Verdict{}
	if !slices.EqualFunc(got, want, func(a, b array.Array) bool { return a.Equal(b.Type) }) {
		return verdicts
	}
	if m.Operators["TFLite_Detection_PostProcess"] > 0 {
		if at, ok := findLayout(want); ok {
			verdict := compareBoxes(at.read(got), at.read(want))
			return map[int]Verdict{0: verdict, 1: verdict, 2: verdict, 3: verdict}
		}
	}
	for i, scores := range want {
		if scores.Len() > 1 && slices.Contains(scores.Shape, scores.Len()) {
			verdicts[i] = compareClasses(realValues(m.Outputs[i], got[i]), realValues(m.Outputs[i], scores))
		}
	}
	return verdicts
}

func realValues(port graph.Port, a array.Array) []float64 {
	values := make([]float64, a.Len())
	for i := range values {
		values[i] = a.Float(i)
		if port.Scale != 0 {
			values[i] = (values[i] - float64(port.Zero)) * port.Scale
		}
	}
	return values
}

// compareClasses accepts any of the classes that tie for the expected top.
func compareClasses(got, want []float64) Verdict {
	top, expected := slices.Index(got, slices.Max(got)), slices.Index(want, slices.Max(want))
	if top < 0 || expected < 0 {
		return Verdict{Finding: "a score is not a number"}
	}
	return Verdict{
		Finding: fmt.Sprintf("top class %d at %.3g, expected %d at %.3g", top, got[top], expected, want[expected]),
		Agrees:  want[top] == want[expected] && near(got[top], want[top]),
	}
}

func near(a, b float64) bool { return math.Abs(a-b) <= margin }
