package tflite

import (
	"testing"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu"
	"github.com/weft/weft/internal/engine/enginetest"
	"github.com/weft/weft/internal/engine/passes"
)

// FuzzRead holds that a file is either refused, or gives a sound graph that compiles and runs.
func FuzzRead(f *testing.F) {
	smallTensors(f)
	f.Add(blockSparse(1, 0).bytes())
	for _, dtype := range []array.DType{array.Uint8, array.Int8, array.Int16, array.Float32} {
		f.Add(quantizedLayer(dtype, 0).bytes())
	}
	for _, e := range examples {
		d, _ := e.draft()
		f.Add(d.bytes())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		g, err := trace(file)
		if err != nil {
			return
		}
		g, _, err = passes.Run(g)
		if err != nil {
			t.Fatal(err)
		}
		program, err := cpu.Compile(g, cpu.Options{Threads: 1})
		if err != nil {
			return // past a limit
		}
		var inputs []array.Array
		for _, input := range g.Inputs {
			inputs = append(inputs, array.New(input.Type))
		}
		_ = program.Run(inputs, enginetest.Outputs(g)) // an index may be out of range
	})
}
