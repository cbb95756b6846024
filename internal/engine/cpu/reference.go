package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// reference runs an operation's own kernel.
func reference(n *graph.Node) *task {
	operation, result := n.Op, n.Type
	types := make([]array.Type, len(n.Args))
	for i, arg := range n.Args {
		types[i] = arg.Type
	}
	build := func(out value, args []value) step {
		arrays := new(stepState[[]array.Array])
		return step{parts: 1, run: func(m *memory, _, _ int) {
			in := arrays.in(m)
			*in = (*in)[:0]
			for i := range args {
				*in = append(*in, m.array(&args[i], types[i]))
			}
			m.err = operation.Eval(m.array(&out, result), *in)
			clear(*in)
		}}
	}
	name := op.Name(n.Op)
	if _, isWholeModel := n.Op.(device.Whole); !isWholeModel {
		name = "reference " + name
	}
	return &task{KernelTime: named(name), writes: dense, args: arguments(dense, n.Args...), build: build}
}
