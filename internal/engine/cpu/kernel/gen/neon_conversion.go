package main

import "fmt"

func (g *neon) conversions() {
	loops := map[string]func(){
		"Dequantize":      g.dequantize,
		"Quantize":        g.quantizeToBytes,
		"QuantizeToWords": g.quantizeToWords,
		"Widen":           g.widen,
		"LookUp":          g.lookUp,
	}
	g.declarations.family("neonConvert", "conversionArgs", conversions, func(loop, name string) {
		g.function(loop, "conversionArgs", loops[name])
	})
}

// A conversion takes up to this many vectors at once, in the first 16 registers.
const conversionUnrolled = 8

// convertRows covers each row, whose elements have the given sizes, in steps of some vectors. A step moves both
// pointers past its elements. The last vector is moved back to end at the last column.
func (g *neon) convertRows(outSize, inSize int, step func(out, in register, vectors int)) {
	g.eachRow([]string{"out", "in"}, 1, func(pointers []register, columns register) {
		out, in := pointers[0], pointers[1]
		for vectors := conversionUnrolled; vectors > 0; vectors /= 2 {
			g.while(columns, vectors*lanes, func() { step(out, in, vectors) })
		}
		done := g.label("done")
		g.emit("CBZ %s, %s", columns, done)
		g.emit("SUB $%d, %s", lanes, columns) // now negative
		g.index(out, out, columns, outSize)
		g.index(in, in, columns, inSize)
		step(out, in, 1)
		g.here(done)
	})
}

// loadNextBytes fills the low half of each register from a pointer, and moves that past them.
func (g *neon) loadNextBytes(from register, to ...quad) {
	for ; len(to) >= 2; to = to[2:] {
		g.emit("FLDPD.P %d(%s), (F%d, F%d)", 2*lanes, from, to[0], to[1])
	}
	if len(to) == 1 {
		g.emit("FMOVD.P %d(%s), F%d", lanes, from, to[0])
	}
}

// storeNextBytes is the reverse of loadNextBytes.
func (g *neon) storeNextBytes(to register, from ...quad) {
	for ; len(from) >= 2; from = from[2:] {
		g.emit("FSTPD.P (F%d, F%d), %d(%s)", from[0], from[1], 2*lanes, to)
	}
	if len(from) == 1 {
		g.emit("FMOVD.P F%d, %d(%s)", from[0], lanes, to)
	}
}

func (g *neon) dequantize() {
	const zeroPoint, scale quad = 30, 31
	g.broadcast(zeroPoint, "narrowing.zeros")
	g.op("xtn", zeroPoint, zeroPoint)
	g.broadcast(scale, "scale")
	g.convertRows(4, 1, func(out, in register, vectors int) {
		values := pairs(0, vectors)
		g.loadNextBytes(in, values...)
		g.interleaved(vectors, func(i int) {
			v := values[i]
			g.op("usubl", v, v, zeroPoint) // the difference is right as a signed word
			g.op("sxtl2", v+1, v)
			g.op("sxtl", v, v)
		})
		g.interleaved(2*vectors, func(i int) {
			v := quad(i)
			g.op("scvtf", v, v)
			g.op("fmul", v, v, scale)
		})
		g.storeNext(out, quads(0, 2*vectors)...)
	})
}

func (g *neon) quantizeToBytes() {
	g.quantize(1, func(out register, values []pair) {
		g.narrowToBytes(values)
		g.storeNextBytes(out, values...)
	})
}

func (g *neon) quantizeToWords() {
	g.quantize(2, func(out register, values []pair) {
		g.narrowToWords(values)
		g.storeNext(out, values...)
	})
}

// quantize divides by the scale, and has the quotients narrowed and stored as elements of the given size.
func (g *neon) quantize(outSize int, store func(out register, values []pair)) {
	const scale quad = 31
	g.broadcast(scale, "scale")
	g.loadNarrowing("narrowing")
	halvesAway := g.load("halvesAway")
	g.convertRows(outSize, 4, func(out, in register, vectors int) {
		values := quads(0, 2*vectors)
		g.loadNext(in, values...)
		for _, v := range values {
			g.op("fdiv", v, v, scale)
		}
		g.when(halvesAway, 1, func() {
			for _, v := range values {
				g.op("frinta", v, v)
			}
		})
		store(out, pairs(0, vectors))
	})
}

func (g *neon) widen() {
	g.convertRows(2, 1, func(out, in register, vectors int) {
		values := quads(0, vectors)
		g.loadNextBytes(in, values...)
		for _, v := range values {
			g.op("uxtl", v, v)
		}
		g.storeNext(out, values...)
	})
}

// lookUp keeps the table in the last 16 registers. TBL picks from a quarter of it, and gives 0 for an index past that.
// TBX does the same, but leaves the result alone for such an index. An index meets the quarters in turn, and loses 64
// after each. It wraps around, so it is below 64 only at its own quarter.
func (g *neon) lookUp() {
	const firstIndex, firstResult, sixtyFours, table quad = 0, 4, 8, 16
	g.loadNext(g.load("table"), quads(table, 16)...)
	g.bits(sixtyFours, 0x40404040)
	g.convertRows(1, 1, func(out, in register, vectors int) {
		count, load, store := vectors/2, g.loadNext, g.storeNext
		if vectors == 1 { // half a register
			count, load, store = 1, g.loadNextBytes, g.storeNextBytes
		}
		indexes, results := quads(firstIndex, count), quads(firstResult, count)
		load(in, indexes...)
		g.interleaved(count, func(i int) {
			g.emit("VTBL V%d.B16, %s, V%d.B16", indexes[i], fourRegisters(table), results[i])
			for quarter := quad(1); quarter < 4; quarter++ {
				g.op("sub bytes", indexes[i], indexes[i], sixtyFours)
				g.emit("VTBX V%d.B16, %s, V%d.B16", indexes[i], fourRegisters(table+4*quarter), results[i])
			}
		})
		store(out, results...)
	})
}

// fourRegisters spells the table operand of TBL and TBX.
func fourRegisters(first quad) string {
	return fmt.Sprintf("[V%d.B16, V%d.B16, V%d.B16, V%d.B16]", first, first+1, first+2, first+3)
}
