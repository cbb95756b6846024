package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// loadNarrowing fills the temporaries with what narrow needs, from the named argument.
func (g *x86) loadNarrowing(argument string) {
	g.VBROADCASTSS(g.arg("%s.highest", argument), g.t0)
	g.VBROADCASTSS(g.arg("%s.zeros", argument), g.t1)
	g.VBROADCASTSS(g.arg("%s.lows", argument), g.t2)
	// Packing works within each 16 bytes, so it leaves four bytes of each of the four vectors there.
	order, parts := make([]uint32, g.lanes), g.lanes/4
	for i := range order {
		order[i] = uint32(i%parts*4 + i/parts)
	}
	g.VMOVUPS(g.data("packedOrder", order), g.t3)
}

// narrow turns up to four vectors of floats into bytes, and leaves them, in order, in the first.
func (g *x86) narrow(values []vector) {
	highest, zeros, lows, order := g.t0, g.t1, g.t2, g.t3
	for _, v := range values {
		g.VMINPS(v, highest, v) // what is too low, or NaN, converts to the least integer, and saturates as it is packed
		g.VCVTPS2DQ(v, v)
	}
	var last vector
	for pair := range slices.Chunk(values, 2) {
		last = pair[0]
		g.VPACKSSDW(pair[len(pair)-1], last, last)
		g.VPADDSW(zeros, last, last)
	}
	first := values[0]
	g.VPACKUSWB(last, first, first)
	g.VPMAXUB(lows, first, first)
	g.VPERMD(first, order, first)
}

// narrowed is a tile as bytes. Every fourth register holds its own, and those of the next three.
type narrowed struct {
	*x86
	values []vector
}

func (g *x86) narrowAll(argument string, values []vector) narrowed {
	g.loadNarrowing(argument)
	for four := range slices.Chunk(values, 4) {
		g.narrow(four)
	}
	return narrowed{g, values}
}

// half returns, for AVX2, the 16 bytes that hold those of value i. Call it for each i in turn.
func (n narrowed) half(i int) operand.Op {
	packed := n.values[i/4*4]
	if i%4 == 2 {
		n.VEXTRACTI128(operand.U8(1), packed, packed.AsX())
	}
	return packed.AsX()
}

// store stores the bytes of value i. Call it for each i in turn.
func (n narrowed) store(i int, to operand.Mem) {
	switch {
	case n.masks:
		n.VEXTRACTI32X4(operand.U8(i%4), n.values[i/4*4], to)
	case i%2 == 0:
		n.VMOVQ(n.half(i), to)
	default:
		n.VMOVHPS(n.half(i), to)
	}
}

// storeSome is store for a partial vector, of so many lanes.
func (n narrowed) storeSome(i int, to operand.Mem, count operand.Op) {
	if n.masks {
		n.VEXTRACTI32X4(operand.U8(i%4), n.values[i/4*4], n.t0.AsX())
		n.VMOVDQU8(n.t0.AsX(), laneMask, to)
		return
	}
	value, pointer := n.GP64(), n.GP64()
	n.VPEXTRQ(operand.U8(i%2), n.half(i), value)
	n.LEAQ(to, pointer)
	n.repeat(n.load(count), 1, func() {
		n.MOVB(value.As8(), at(pointer, 0))
		n.SHRQ(operand.U8(8), value)
		n.INCQ(pointer)
	})
}
