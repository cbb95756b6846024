package device

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Signature is the types that a program takes and gives.
type Signature struct{ Inputs, Outputs []array.Type }

// SignatureOf returns a graph's.
func SignatureOf(g graph.Graph) (s Signature) {
	for _, n := range g.Inputs {
		s.Inputs = append(s.Inputs, n.Type)
	}
	for _, n := range g.Outputs {
		s.Outputs = append(s.Outputs, n.Type)
	}
	return s
}

// Check reports whether the arrays fit. Kernels rely on it.
func (s Signature) Check(inputs, outputs []array.Array) error {
	if err := check("input", inputs, s.Inputs); err != nil {
		return err
	}
	return check("output", outputs, s.Outputs)
}

func check(what string, arrays []array.Array, types []array.Type) error {
	if len(arrays) != len(types) {
		return fmt.Errorf("the program has %d %ss, not %d", len(types), what, len(arrays))
	}
	for i, a := range arrays {
		if !a.Equal(types[i]) || len(a.Data) != a.Bytes() || (a.Picture != nil) != (a.DType == array.Picture) {
			return fmt.Errorf("%s %d must be %v, not %v in %d bytes", what, i, types[i], a.Type, len(a.Data))
		}
	}
	return nil
}
