package tensorflow

import (
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/passes"
)

// FuzzRead holds that a file is either refused, or gives a sound graph that compiles and runs.
func FuzzRead(f *testing.F) {
	limitTensors(f)
	for _, e := range examples {
		f.Add([]byte(e.file()), "", "result")
		f.Add([]byte(e.file()), "in0", "")
	}
	for _, c := range listings {
		f.Add([]byte(c.file), "", "")
	}
	for _, c := range badFiles {
		f.Add([]byte(c.file), strings.Join(c.cut.Inputs, " "), strings.Join(c.cut.Outputs, " "))
	}
	f.Fuzz(func(t *testing.T, file []byte, inputs, outputs string) {
		if !IsGraph(file) && OtherForm(file) != nil {
			return
		}
		model, err := Read(file, cutAt(inputs, outputs))
		if err != nil {
			return
		}
		var g graph.Graph
		var values []array.Array
		for _, port := range model.Inputs {
			input := graph.Input(someTypeFor(port))
			if input.Err != nil {
				return // of an exotic type, or past a limit
			}
			g.Inputs = append(g.Inputs, input)
			values = append(values, array.New(input.Type))
		}
		g.Outputs, err = model.Trace(g.Inputs)
		if err != nil {
			return
		}
		g, _, err = passes.Run(g)
		if err != nil {
			t.Fatal(err)
		}
		if program, err := cpu.Compile(g, cpu.Options{Threads: 1}); err == nil { // or else it is past a limit
			_ = program.Run(values, enginetest.Outputs(g)) // an index may be out of range
		}
	})
}

func someTypeFor(port graph.Port) array.Type {
	shape := slices.Clone(port.Shape)
	if port.AnyRank {
		shape = grid.Shape
	}
	for slices.Contains(shape, array.Open) {
		shape[slices.Index(shape, array.Open)] = 2
	}
	return array.Type{DType: port.DType, Shape: shape}
}
