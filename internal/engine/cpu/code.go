package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
)

// Code is the instructions that a formula runs on each tile of its operands. A register holds one tile of floats, and
// is named by the index of the instruction that fills it. For exp(x) * y, where operand 0 is the result:
//
//	0: load operand 1
//	1: unary exp of register 0
//	2: load operand 2
//	3: binary mul of registers 1 and 2
//	4: store register 3 in operand 0
//
// Registers lie in scratch memory. Where a kernel can use an operand in place, bind drops its load or its store, so for
// contiguous floats this example runs two kernels, and only register 1 is in the scratch.
type code []instruction

type instruction struct {
	kind        kind
	activation  kernel.Activation
	operator    kernel.Operator
	x, y        int  // registers
	thin        bool // its result has size 1 along the axis that is reduced, as a row's sum has
	operand     int  // that is loaded or stored; the result is 0
	dtype       array.DType
	conversion  kernel.Conversion // without its scale and zero point, which are in the next two operands
	scale, zero int
	repeated    bool // it loads one short row, such as a scale for each channel, for every row of the tile
	slot        int  // where in the scratch its register lies
}

type kind uint8

const (
	load kind = iota
	store
	unary
	binary
	reduction
	dequantize // loads bytes
	quantize   // stores them
)

func (c *code) add(i instruction) int {
	*c = append(*c, i)
	return len(*c) - 1
}

func (c *code) load(operand int, dtype array.DType, thin bool) int {
	return c.add(instruction{kind: load, operand: operand, dtype: dtype, x: len(*c), y: len(*c), thin: thin})
}

func (c *code) store(x int, dtype array.DType) {
	c.add(instruction{kind: store, dtype: dtype, x: x, y: x, thin: (*c)[x].thin})
}

// isSingle reports whether the code is one kernel on floats, which needs no scratch. A conversion does need some, to
// gather floats that are strided.
func (c code) isSingle() bool {
	kernels := 0
	for _, i := range c {
		switch {
		case i.kind == quantize || i.kind == dequantize || i.repeated:
			return false
		case i.kind > store:
			kernels++
		case i.dtype != array.Float32:
			return false
		}
	}
	return kernels == 1
}

// assignSlots lets registers that are not in use together share a slot, and returns the elements in all slots.
func (c code) assignSlots(shape array.Shape, axis int) int {
	if c.isSingle() {
		return 0
	}
	size := smallTile
	if axis != noAxis {
		size = max(size, leastColumns*shape[axis])
	}
	size = ceilDiv(min(size, shape.Len()), kernel.CacheLine) * kernel.CacheLine
	var holders []int // the latest register in each slot
	for r := range c[:len(c)-1] {
		slot := slices.IndexFunc(holders, func(holder int) bool { return c.mayOverwrite(r, holder) })
		if slot < 0 {
			slot = len(holders)
			holders = append(holders, 0)
		}
		holders[slot] = r
		c[r].slot = slot * size
	}
	return len(holders) * size
}

// mayOverwrite reports whether instruction r may put its result where an earlier register lies.
func (c code) mayOverwrite(r, earlier int) bool {
	if c[r].repeated || c[earlier].repeated { // such a row stays for the next tile
		return false
	}
	readers := c[r:]
	if (c[r].kind == unary || c[r].kind == binary) && c[r].thin == c[earlier].thin { // it can work in place
		readers = c[r+1:]
	}
	return !slices.ContainsFunc(readers, func(i instruction) bool { return i.x == earlier || i.y == earlier })
}

// A place is where a tile of an operand or a register lies.
type place struct {
	operand int // the scratch follows the last
	offset  int
	strides [2]int
}

// A boundInstruction has its kernels and places.
type boundInstruction struct {
	instruction
	out, a, b place
	unary     kernel.Unary
	binary    kernel.Binary
}

// step returns the step that runs the code over operands of one shape, the result first.
// The tiles are divided into bands, for threads to share. Each band has scratchLen elements of scratch.
func (c code) step(operands []value, axis int, scratch value, bands, scratchLen int) step {
	size := smallTile
	if scratchLen == 0 {
		size = largeTile
	}
	t := newTiles(operands, axis, size)
	bound := c.bind(t, len(operands), scratchLen == 0)
	bands = min(bands, t.count)
	return step{parts: bands, run: func(m *memory, first, end int) {
		tile := tile{reduced: t.reduced}
		for i := range operands {
			tile.memory[i] = m.bytes(operands[i].buffer)
		}
		if scratchLen > 0 {
			tile.memory[len(operands)] = array.Bytes(m.floats(&scratch)[first*scratchLen:])
		}
		for i := first * t.count / bands; i < end*t.count/bands; i++ {
			t.locate(i, &tile)
			for j := range bound {
				bound[j].run(&tile)
			}
		}
	}}
}

// bind leaves out the loads and stores of operands that the kernels can work on where they lie.
func (c code) bind(t *tiles, scratch int, single bool) (bound []boundInstruction) {
	places, direct := make([]place, len(c)), make([]bool, len(c))
	for r, i := range c {
		places[r] = place{scratch, i.slot, t.denseStrides(i.thin)}
		if i.kind > store {
			continue
		}
		operand := t.place(i.operand)
		contiguous := single || operand.strides[columns] <= 1
		onlyCopies := i.kind == store && c[i.x].kind == load // so no kernel would write the result
		direct[r] = i.dtype == array.Float32 && contiguous && !onlyCopies
		if i.repeated && operand.strides == [2]int{rows: 0, columns: 1} {
			direct[r] = false // written out, it lets the kernels take the whole tile as one long row
		}
		if direct[r] {
			places[i.x] = operand
		}
	}
	for r, i := range c {
		b := boundInstruction{instruction: i, out: places[r], a: places[i.x], b: places[i.y]}
		b.unary, b.binary = kernel.NewUnary(i.activation), kernel.NewBinary(i.operator)
		switch i.kind {
		case load, dequantize:
			b.a = t.place(i.operand)
		case store, quantize:
			b.out = t.place(i.operand)
		}
		if !direct[r] {
			bound = append(bound, b)
		}
	}
	return bound
}

func (i *boundInstruction) run(t *tile) {
	if i.kind == reduction {
		i.reduce(t)
		return
	}
	if i.repeated && !t.isNew(i.operand) {
		return
	}
	extent, out, a, b := t.extent, i.out, i.a, i.b
	if i.thin {
		extent[t.reduced] = 1
	}
	if i.kind != binary {
		b = a
	}
	joinRows(&extent, &out, &a, &b)
	switch {
	case i.kind == binary:
		i.binary.Run(t.matrix(out), t.matrix(a), t.matrix(b), extent[rows], extent[columns])
	case i.kind == dequantize:
		i.convert(t, t.block(out, 4), t.block(a, 1), extent)
	case i.kind == quantize:
		i.convert(t, t.block(out, i.dtype.Size()), t.block(a, 4), extent)
	case i.kind == unary || i.dtype == array.Float32:
		i.unary.Run(t.matrix(out), t.matrix(a), extent[rows], extent[columns])
	case i.kind == load:
		converters[i.dtype].load(t.matrix(out), t.memory[a.operand], t.start(a), a.strides, extent)
	default:
		converters[i.dtype].store(t.matrix(a), t.memory[out.operand], t.start(out), out.strides, extent)
	}
}

func (i *boundInstruction) convert(t *tile, out, in kernel.Block, extent [2]int) {
	c := i.conversion
	c.Scale = array.As[float32](t.memory[i.scale])[t.offsets[i.scale]]
	c.Zero = t.memory[i.zero][t.offsets[i.zero]]
	c.Run(out, in, extent[rows], extent[columns])
}

// reduce folds each line by itself if the lines are contiguous and long. Otherwise it folds all of them side by side.
func (i *boundInstruction) reduce(t *tile) {
	along, across := t.reduced, 1-t.reduced
	size, count, total, x := t.extent[along], t.extent[across], t.matrix(i.out), t.matrix(i.a)
	if i.a.strides[along] == 1 && size >= kernel.ShortestRow {
		total, x = total.From(0, 0, i.out.strides[across], 0), x.From(0, 0, i.a.strides[across], 1)
		kernel.Fold(i.operator, total, x, count, size)
		return
	}
	total, x = total.From(0, 0, 0, i.out.strides[across]), x.From(0, 0, i.a.strides[along], i.a.strides[across])
	i.unary.Run(total, x, 1, count) // the identity, which starts each total from its first element
	if size > 1 {
		i.binary.Run(total, total, x.From(1, 0, x.Down, x.Across), size-1, count)
	}
}
