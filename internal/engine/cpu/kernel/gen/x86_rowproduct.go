package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *x86) rowProducts() {
	for _, f := range []factors{floats, bytes} {
		g.function(g.name+"RowOf"+string(f), "rowProductArgs", func() {
			g.flushingDenormals(func() { g.rowProduct(f) })
		})
	}
}

// rowProduct keeps a strip of sums in registers, while it runs down the matrix.
func (g *x86) rowProduct(f factors) {
	sums, columns := g.v[:stripVectors], make([]reg.Register, stripVectors)
	factor, elements, zeros := g.t0, g.t1, g.t2
	for v, sum := range sums {
		columns[v] = g.load(g.arg("columns.%d", v))
		g.VXORPS(sum, sum, sum)
	}
	if f == bytes {
		g.VBROADCASTSS(g.arg("zeros"), zeros)
		g.VPSRLD(operand.U8(24), zeros, zeros)
	}
	x, row := g.load(g.arg("x.base")), g.load(g.arg("matrix.base"))
	xStep, down := g.load(g.arg("xStep")), g.load(g.arg("down"))
	g.repeat(g.load(g.arg("depth")), 1, func() {
		g.VBROADCASTSS(at(x, 0), factor)
		for v, sum := range sums {
			place := indexed(row, columns[v], f.size())
			if f == floats {
				g.VFMADD231PS(place, factor, sum)
				continue
			}
			g.VPMOVZXBD(place, elements)
			g.VPSUBD(zeros, elements, elements)
			g.VCVTDQ2PS(elements, elements)
			g.VFMADD231PS(elements, factor, sum)
		}
		g.ADDQ(xStep, x)
		g.ADDQ(down, row)
	})
	if f == bytes {
		g.VBROADCASTSS(g.arg("scale"), factor)
		for _, sum := range sums {
			g.VMULPS(factor, sum, sum)
		}
	}
	out := g.load(g.arg("out.base"))
	for v, sum := range sums {
		g.VMOVUPS(sum, indexed(out, columns[v], 4))
	}
}
