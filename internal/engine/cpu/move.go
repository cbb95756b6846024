package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/op"
)

func copyElements(dtype array.DType) builder {
	return func(out value, args []value) step { return copyStep(dtype, out, args[0]) }
}

func copyStep(dtype array.DType, to, from value) step {
	if dtype.Size() == 4 && from.has(forward) { // the identity moves bits, whatever they mean
		if s, transposes := transposeStep(to, from); transposes {
			return s
		}
		var c code
		x := c.load(1, array.Float32, false)
		c.store(c.add(instruction{kind: unary, x: x, y: x}), array.Float32)
		return c.step([]value{to, from}, noAxis, value{}, ceilDiv(to.Shape().Len(), largeTile), 0)
	}
	loop := longestAxisInside(to.View, from.View)
	return step{parts: 1, run: func(m *memory, _, _ int) {
		loop.Copy(dtype, m.bytes(to.buffer), m.bytes(from.buffer))
	}}
}

// longestAxisInside returns the loop over two views. If its innermost two axes are short, as in a DepthToSpace, the
// longest takes the place of the outer one, so that a copy does not spend its time on finding the next few elements.
func longestAxisInside(to, from array.View) array.Loop {
	loop := array.NewLoop(to, from)
	if max(loop.Size[array.Rows], loop.Size[array.Columns]) >= 2*kernel.ShortestRow {
		return loop
	}
	longest := array.Rows
	for axis, size := range loop.Size[:array.Rows] {
		if size > loop.Size[longest] {
			longest = axis
		}
	}
	swap := func(axes *[array.MaxRank]int) { axes[longest], axes[array.Rows] = axes[array.Rows], axes[longest] }
	swap(&loop.Size)
	swap(&loop.Stride[0])
	swap(&loop.Stride[1])
	return loop
}

// transposeStep copies four-byte elements whose source is contiguous along another axis than their destination.
func transposeStep(to, from value) (step, bool) {
	operands := []value{to, from}
	all := dimensions(operands, noAxis)
	contiguousIn := func(operand int) int {
		return slices.IndexFunc(all, func(d dimension) bool {
			return d.strides[operand] == 1 && d.size >= kernel.ShortestRow
		})
	}
	across, down := contiguousIn(0), contiguousIn(1)
	if across < 0 || down < 0 || across == down {
		return step{}, false
	}
	const side = 64 // of a tile, whose lines in both operands stay in the first-level cache
	t := tilesOver(operands, [2]dimension{rows: all[down], columns: all[across]})
	for i, d := range all {
		if i != across && i != down {
			t.outer = append(t.outer, d)
		}
	}
	t.cut([2]int{side, side})
	return step{parts: t.count, run: func(m *memory, first, end int) {
		var tile tile
		tile.memory[0], tile.memory[1] = m.bytes(to.buffer), m.bytes(from.buffer)
		for i := first; i < end; i++ {
			t.locate(i, &tile)
			kernel.Copy(tile.matrix(t.place(0)), tile.matrix(t.place(1)), tile.extent[rows], tile.extent[columns])
		}
	}}, true
}

// fillBorder sets what lies outside a padding's interior to the one element of its argument.
func fillBorder(pad op.Pad, dtype array.DType) builder {
	return func(out value, args []value) step {
		var sides []step
		rest := out.View
		for axis, before := range pad.Before {
			after, size := pad.After[axis], rest.Size[axis]
			for _, side := range []array.View{rest.Slice(axis, 0, before, 1), rest.Slice(axis, size-after, after, 1)} {
				if side.Shape().Len() > 0 {
					sides = append(sides, fillStep(dtype, out.with(side), args[0]))
				}
			}
			rest = rest.Slice(axis, before, size-before-after, 1)
		}
		return inSequence(sides...)
	}
}

// fillStep sets every element of a value to the one of another.
func fillStep(dtype array.DType, to, element value) step {
	loop := array.NewLoop(to.View, array.View{Rank: to.Rank, Size: to.Size, Offset: element.Offset})
	rows, columns := loop.Size[array.Rows], loop.Size[array.Columns]
	if dtype.Size() != 4 { // the kernel moves bits, whatever they mean
		return step{parts: 1, run: func(m *memory, _, _ int) {
			loop.Copy(dtype, m.bytes(to.buffer), m.bytes(element.buffer))
		}}
	}
	down, across := loop.Stride[0][array.Rows], loop.Stride[0][array.Columns]
	if columns < kernel.ShortestRow && rows > columns {
		rows, columns, down, across = columns, rows, across, down
	}
	identity := kernel.NewUnary(kernel.Activation{})
	return step{parts: 1, run: func(m *memory, _, _ int) {
		floats, repeated := array.As[float32](m.bytes(to.buffer)), kernel.Matrix{Data: m.floats(&element)}
		for block := range loop.Blocks() {
			out := kernel.Matrix{Data: floats[loop.Block(block)[0]:], Down: down, Across: across}
			identity.Run(out, repeated, rows, columns)
		}
	}}
}
