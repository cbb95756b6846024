package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *x86) conversions() {
	loops := map[string]func(){
		"Dequantize":      g.dequantize,
		"Quantize":        func() { g.quantize(1) },
		"QuantizeToWords": func() { g.quantize(2) },
		"Widen":           g.widen,
		"LookUp":          g.lookUpBySixteens,
	}
	if g.masks {
		loops["LookUp"] = g.lookUpByPermutation
	}
	g.declarations.family(g.name+"Convert", "conversionArgs", conversions, func(loop, name string) {
		g.function(loop, "conversionArgs", loops[name])
	})
}

// convertRows covers each row, whose elements have the given sizes, in steps of up to most vectors. The last vector
// is moved back to end at the last column.
func (g *x86) convertRows(outSize, inSize, most int, step func(out, in operand.Mem, vectors int)) {
	g.eachRow([]string{"out", "in"}, 1, func(pointers []reg.Register, columns reg.Register) {
		out, in := pointers[0], pointers[1]
		for vectors := most; vectors > 0; vectors /= 2 {
			g.while(columns, vectors*g.lanes, func() {
				step(at(out, 0), at(in, 0), vectors)
				g.ADDQ(immediate(vectors*g.lanes*outSize), out)
				g.ADDQ(immediate(vectors*g.lanes*inSize), in)
			})
		}
		g.ifAny(columns, func() {
			outEnd, inEnd := indexed(out, columns, outSize), indexed(in, columns, inSize)
			step(outEnd.Offset(-g.lanes*outSize), inEnd.Offset(-g.lanes*inSize), 1)
		})
	})
}

// part returns the smallest register that holds the first bytes of v.
func part(v vector, bytes int) reg.Register {
	switch bytes {
	case 64:
		return v.AsZ()
	case 32:
		return v.AsY()
	}
	return v.AsX()
}

// moveBytes loads or stores 8, 16, 32 or 64 bytes.
func (g *x86) moveBytes(from, to operand.Op, bytes int) {
	if bytes == 8 {
		g.VMOVQ(from, to)
	} else {
		g.VMOVUPS(from, to)
	}
}

// loadAsFloats loads a byte for each lane.
func (g *x86) loadAsFloats(from operand.Mem, to vector) {
	g.VPMOVZXBD(from, to)
	g.VCVTDQ2PS(to, to)
}

func (g *x86) dequantize() {
	zero, scale := g.t0, g.t1
	g.VBROADCASTSS(g.arg("zero"), zero)
	g.VBROADCASTSS(g.arg("scale"), scale)
	g.convertRows(4, 1, 4, func(out, in operand.Mem, vectors int) {
		for i, v := range g.v[:vectors] {
			g.loadAsFloats(in.Offset(i*g.lanes), v)
			g.VSUBPS(zero, v, v)
			g.VMULPS(scale, v, v)
			g.VMOVUPS(v, out.Offset(i*g.vectorBytes))
		}
	})
}

// quantize writes elements of one byte, or of two.
func (g *x86) quantize(outSize int) {
	scale := g.v[4]
	g.VBROADCASTSS(g.arg("scale"), scale)
	g.loadNarrowing("narrowing")
	g.convertRows(outSize, 4, 4/outSize, func(out, in operand.Mem, vectors int) {
		values := g.v[:vectors]
		for i, v := range values {
			g.VMOVUPS(in.Offset(i*g.vectorBytes), v)
			g.VDIVPS(scale, v, v)
		}
		g.when(g.arg("halvesAway"), 1, func() {
			for _, v := range values {
				g.roundAway(v, g.v[5])
			}
		})
		g.narrow(values)
		count := vectors * g.lanes
		result := part(values[0], count*outSize)
		if outSize == 2 {
			g.VPMOVZXBW(part(values[0], count), result)
		}
		g.moveBytes(result, out, count*outSize)
	})
}

// roundAway takes halves away from zero. It adds just under a half, as a whole half would take 0.49999997 to 1.
func (g *x86) roundAway(v, spare vector) {
	g.VANDPS(g.bits(signBit), v, spare)
	g.VORPS(g.constant(math.Nextafter32(0.5, 0)), spare, spare)
	g.VADDPS(spare, v, v)
	g.round(toZero, v)
}

func (g *x86) widen() {
	g.convertRows(2, 1, 4, func(out, in operand.Mem, vectors int) {
		count := min(vectors, 2) * g.lanes // the words that fit a register
		for first := 0; first < vectors*g.lanes; first += count {
			g.VPMOVZXBW(in.Offset(first), part(g.v[0], 2*count))
			g.VMOVUPS(part(g.v[0], 2*count), out.Offset(2*first))
		}
	})
}

// mapBytes replaces the bytes of each row, a register at a time, by what lookUp leaves there.
func (g *x86) mapBytes(v vector, lookUp func()) {
	g.convertRows(1, 1, 4, func(out, in operand.Mem, vectors int) {
		count := vectors * g.lanes
		g.moveBytes(in, part(v, count), count)
		lookUp()
		g.moveBytes(part(v, count), out, count)
	})
}

// lookUpByPermutation needs AVX-512 VBMI, with which one instruction picks from 128 bytes.
func (g *x86) lookUpByPermutation() {
	table, quarters, index, upper := g.load(g.arg("table")), g.v[:4], g.v[4], g.v[5]
	for i, quarter := range quarters {
		g.VMOVUPS(at(table, i*g.vectorBytes), quarter)
	}
	g.mapBytes(index, func() {
		g.VPMOVB2M(index, testMask)
		g.VMOVAPS(index, upper)
		g.VPERMI2B(quarters[1], quarters[0], index)
		g.VPERMI2B(quarters[3], quarters[2], upper)
		g.VPBLENDMB(upper, index, testMask, index)
	})
}

// lookUpBySixteens is for AVX2, whose VPSHUFB picks from 16 bytes, and gives 0 for a negative index.
//
// Each half of the table is eight rows of 16. An index meets the rows in turn, and loses 16 after each, so it picks
// from those up to its own, and is negative from then on. Each row is stored as its difference (by xor) from the one
// before, so what was picked adds up to the entry in the index's own row. For the upper half, the sign bit is flipped.
func (g *x86) lookUpBySixteens() {
	const rows, rowBytes = 8, 16
	table, differences := g.load(g.arg("table")), g.spillArea()
	difference := func(half, row int) operand.Mem { return at(differences, (half*rows+row)*g.vectorBytes) }
	for half := range 2 {
		g.VPXOR(g.t1, g.t1, g.t1)
		for row := range rows {
			g.VBROADCASTI128(at(table, (half*rows+row)*rowBytes), g.t0)
			g.VPXOR(g.t0, g.t1, g.t1)
			g.VMOVUPS(g.t1, difference(half, row))
			g.VMOVAPS(g.t0, g.t1)
		}
	}
	sixteens, indexes, totals := g.t3, g.v[0:2], g.v[2:4]
	g.VMOVUPS(g.bits(0x10101010), sixteens)
	g.mapBytes(indexes[0], func() {
		g.VPXOR(g.bits(0x80808080), indexes[0], indexes[1])
		for row := range rows {
			for half, index := range indexes {
				g.VMOVUPS(difference(half, row), g.t0)
				if row == 0 {
					g.VPSHUFB(index, g.t0, totals[half])
					continue
				}
				g.VPSUBSB(sixteens, index, index)
				g.VPSHUFB(index, g.t0, g.t0)
				g.VPXOR(g.t0, totals[half], totals[half])
			}
		}
		g.VPXOR(totals[0], totals[1], indexes[0])
	})
}
