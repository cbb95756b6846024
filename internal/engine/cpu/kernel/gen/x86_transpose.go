package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// transpose copies squares of 8 by 8. The last along each axis is moved back to end with the matrix.
func (g *x86) transpose() {
	g.function("avx2Transpose", "mapArgs", func() {
		outDown, xAcross := g.newWalk(g.arg("out.Down"), 4), g.newWalk(g.arg("x.Across"), 4)
		g.eachVectorOf(g.arg("rows"), func(row reg.Register) {
			g.eachVectorOf(g.arg("columns"), func(column reg.Register) {
				corner := func(matrix string, w walk, steps, offset reg.Register) reg.Register {
					pointer := g.load(steps)
					g.IMULQ(w.step, pointer)
					g.ADDQ(g.arg("%s.Data.base", matrix), pointer)
					g.LEAQ(indexed(pointer, offset, 4), pointer)
					return pointer
				}
				from := corner("x", xAcross, column, row)
				for i, v := range g.v[:8] {
					g.VMOVUPS(g.stepTo(xAcross, from, i), v)
				}
				to := corner("out", outDown, row, column)
				for i, v := range g.transposeSquare() {
					g.VMOVUPS(v, g.stepTo(outDown, to, i))
				}
			})
		})
	})
}

// transposeSquare takes its rows from the first eight registers, and returns those that hold its columns.
// It interleaves single elements, then pairs, and then halves.
func (g *x86) transposeSquare() []vector {
	a, b := g.v[:8], g.v[8:]
	for i := 0; i < 8; i += 2 {
		g.VUNPCKLPS(a[i+1], a[i], b[i])
		g.VUNPCKHPS(a[i+1], a[i], b[i+1])
	}
	for _, i := range []int{0, 1, 4, 5} {
		to := a[i/4*4+i%4*2:]
		g.VUNPCKLPD(b[i+2], b[i], to[0])
		g.VUNPCKHPD(b[i+2], b[i], to[1])
	}
	const lowHalves, highHalves = operand.U8(0x20), operand.U8(0x31)
	for i := range 4 {
		g.VPERM2F128(lowHalves, a[i+4], a[i], b[i])
		g.VPERM2F128(highHalves, a[i+4], a[i], b[i+4])
	}
	return b
}
