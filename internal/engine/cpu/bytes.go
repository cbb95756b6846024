package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// byteConversion matches the functions of bytes that need no floats: a table, and the cast to words.
func byteConversion(n *graph.Node) (c kernel.Conversion, ok bool) {
	if n.Is(op.LookUp{}) && n.Args[1].IsConst() {
		table, _ := n.Args[1].Value()
		return kernel.Conversion{Kind: kernel.LookUp, Table: new([256]byte(table.Data))}, true
	}
	return kernel.Conversion{Kind: kernel.Widen}, widensBytes(n)
}

func widensBytes(n *graph.Node) bool {
	_, casts := n.Op.(op.Cast)
	return casts && n.DType == array.Int16 && n.Args[0].DType == array.Uint8
}

// convertBytes is the task for one of those.
func convertBytes(n *graph.Node) *task {
	conversion, ok := byteConversion(n)
	if !ok {
		return nil
	}
	name, outSize := "table", n.DType.Size()
	if conversion.Kind == kernel.Widen {
		name = "widen"
	}
	build := func(out value, args []value) step {
		in := args[0]
		t := newTiles([]value{out, in}, noAxis, largeTile)
		return step{parts: t.count, run: func(m *memory, first, end int) {
			var tile tile
			tile.memory[0], tile.memory[1] = m.bytes(out.buffer), m.bytes(in.buffer)
			for i := first; i < end; i++ {
				t.locate(i, &tile)
				to, from := tile.block(t.place(0), outSize), tile.block(t.place(1), 1)
				conversion.Run(to, from, tile.extent[rows], tile.extent[columns])
			}
		}}
	}
	return &task{KernelTime: named(name), writes: forward, args: arguments(forward, n.Args[0]), build: build}
}
