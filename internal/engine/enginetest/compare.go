package enginetest

import (
	"fmt"
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// Reference computes a graph's outputs with the reference kernels.
func Reference(g graph.Graph, inputs []array.Array) ([]array.Array, error) {
	args := make([]*graph.Node, len(inputs))
	for i, input := range inputs {
		args[i] = graph.Const(input)
	}
	outputs := make([]array.Array, len(g.Outputs))
	for i, n := range g.Call(args...) {
		var err error
		outputs[i], err = n.Value()
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// Outputs returns arrays for a graph's outputs, full of what no kernel would write.
func Outputs(g graph.Graph) []array.Array {
	outputs := make([]array.Array, len(g.Outputs))
	for i, n := range g.Outputs {
		outputs[i] = array.New(n.Type)
		for b := range outputs[i].Data {
			outputs[i].Data[b] = 0x7B
		}
	}
	return outputs
}

// Compare reports the first element that is further from what is wanted than tolerance times one plus its size.
func Compare(got, want []array.Array, tolerance float64) error {
	for i := range want {
		if !got[i].Equal(want[i].Type) {
			return fmt.Errorf("output %d is %v, want %v", i, got[i].Type, want[i].Type)
		}
		for j := range want[i].Len() {
			if g, w := got[i].Float(j), want[i].Float(j); !Close(g, w, tolerance, tolerance) {
				return fmt.Errorf("element %d of output %d, %v, is %v, want %v", j, i, want[i].Type, g, w)
			}
		}
	}
	return nil
}

// Close reports whether two numbers agree. NaN agrees with NaN, and an infinity with itself.
func Close(got, want, relative, absolute float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= absolute+relative*math.Abs(want)
}
