package main

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file has the operations on vectors that AVX2 and AVX-512 spell differently.

// With AVX-512, laneMask says which lanes of a partial vector are real, and testMask holds the latest condition.
var laneMask, testMask = reg.K1, reg.K2

// laneVector is laneMask for AVX2. Only tiles of at most eight registers may be partial there.
var laneVector = reg.Y8

// maskLanes makes the first count lanes those of a partial vector.
func (g *x86) maskLanes(count reg.Register) {
	mask := g.GP64()
	if g.masks {
		g.XORQ(mask, mask)
		g.BTSQ(count, mask)
		g.DECQ(mask)
		g.KMOVW(mask.As32(), laneMask)
		return
	}
	// A vector loaded from n lanes before the middle of this table has its first n lanes set.
	table := g.data("laneMasks", append(slices.Repeat([]uint32{1<<32 - 1}, g.lanes), make([]uint32, g.lanes)...))
	g.LEAQ(table.Offset(g.vectorBytes), mask)
	g.SUBQ(g.loadBytes(count, 4), mask)
	g.VMOVUPS(at(mask, 0), laneVector)
}

// loadLanes loads a vector. A partial one reads only its real lanes, and has zeros in the others.
func (g *x86) loadLanes(from operand.Mem, to vector, partial bool) {
	switch {
	case !partial:
		g.VMOVUPS(from, to)
	case g.masks:
		g.VMOVUPS_Z(from, laneMask, to)
	default:
		g.VMASKMOVPS(from, laneVector, to)
	}
}

// storeLanes stores a vector, or only the real lanes of a partial one.
func (g *x86) storeLanes(from vector, to operand.Mem, partial bool) {
	switch {
	case !partial:
		g.VMOVUPS(from, to)
	case g.masks:
		g.VMOVUPS(from, laneMask, to)
	default:
		g.VMASKMOVPS(from, laneVector, to)
	}
}

// A condition holds in some lanes. It is testMask with AVX-512, and else the sign bits of a vector.
type condition reg.Register

// A predicate is one of VCMPPS.
type predicate uint8

const equal, less, lessEqual, unordered, notEqual, ordered predicate = 0, 1, 2, 3, 4, 7

// compare tests a against b. It may overwrite the spare register.
func (g *x86) compare(p predicate, a vector, b operand.Op, spare vector) condition {
	var result condition = spare
	if g.masks {
		result = testMask
	}
	g.VCMPPS(operand.U8(p), b, a, result)
	return result
}

// signs tests for a set sign bit.
func (g *x86) signs(v vector) condition {
	if !g.masks {
		return v
	}
	g.VPMOVD2M(v, testMask)
	return testMask
}

// blend copies the lanes in which the condition holds.
func (g *x86) blend(c condition, from operand.Op, to vector) {
	if g.masks {
		g.VBLENDMPS(from, to, c, to)
	} else {
		g.VBLENDVPS(c, from, to, to)
	}
}

// onesWhere gives 1 where a comparison holds, and else 0.
func (g *x86) onesWhere(c condition, to vector) {
	if g.masks {
		g.VMOVUPS_Z(g.constant(1), c, to)
	} else {
		g.VANDPS(g.constant(1), c, to)
	}
}

// keepingNaN sets a to the maximum or minimum of a and b. Those instructions alone keep only a NaN in b.
func (g *x86) keepingNaN(extreme func(...operand.Op), a, b vector) {
	if g.masks {
		extreme(b, a, g.compare(ordered, a, a, nil), a)
		return
	}
	isNaN := g.compare(unordered, a, a, g.t0)
	extreme(b, a, a)
	g.VORPS(isNaN, a, a)
}

// A rounding is a direction, with the bit that keeps it from raising an exception.
type rounding uint8

const toEven, down, toZero rounding = 8, 9, 11

func (g *x86) round(r rounding, v vector) {
	if g.masks {
		g.VRNDSCALEPS(operand.U8(r), v, v)
	} else {
		g.VROUNDPS(operand.U8(r), v, v)
	}
}

func (g *x86) roughInverseRoot(v vector) {
	if g.masks {
		g.VRSQRT14PS(v, v)
	} else {
		g.VRSQRTPS(v, v)
	}
}

// swapLanes exchanges each lane with the one at a distance, which is a power of two.
func (g *x86) swapLanes(distance int, from, to vector) {
	const halves, neighbours = operand.U8(0b01_00_11_10), operand.U8(0b10_11_00_01) // of four things
	switch {
	case distance == 1:
		g.VPERMILPS(neighbours, from, to)
	case distance == 2:
		g.VPERMILPS(halves, from, to)
	case !g.masks:
		g.VPERM2F128(operand.U8(1), from, from, to)
	case distance == 4:
		g.VSHUFF32X4(neighbours, from, from, to)
	default:
		g.VSHUFF32X4(halves, from, from, to)
	}
}

// dot adds to each lane of sum the products of two words, or of four unsigned bytes of x with signed weights.
func (g *x86) dot(f factors, weights, x, sum vector) {
	if g.masks {
		map[factors]func(...operand.Op){words: g.VPDPWSSD, bytes: g.VPDPBUSD}[f](weights, x, sum)
		return
	}
	// Go's assembler knows only the AVX-512 encoding, on which a CPU with AVX-VNNI alone would fault.
	// This is VEX.256.66.0F38.W0 50 /r for bytes, and 52 /r for words. VEX stores register numbers inverted.
	const threeByteVEX, map0F38, ymm, prefix66, bothRegisters = 0xC4, 2, 4, 1, 0xC0
	number := func(v vector) uint8 { return uint8(v.PhysicalIndex()) }
	to, first, second := number(sum), number(x), number(weights)
	for _, b := range []uint8{
		threeByteVEX,
		^(to>>3<<7|second>>3<<5)&0xE0 | map0F38,
		^first&15<<3 | ymm | prefix66,
		map[factors]uint8{bytes: 0x50, words: 0x52}[f],
		bothRegisters | to&7<<3 | second&7,
	} {
		g.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{operand.U8(b)}})
	}
}
