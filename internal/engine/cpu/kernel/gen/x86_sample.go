package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *x86) sample() {
	g.function("avx2Sample", "sampleArgs", func() {
		samples, topShare, bottomShare := g.v[0:3], g.v[3:6], g.v[6:9]
		for c := range 3 {
			g.VBROADCASTSS(g.arg("down.%d", c), bottomShare[c])
			g.VMOVUPS(g.constant(1.0/shareOne), g.t0)
			g.VMULPS(g.t0, bottomShare[c], bottomShare[c])
			g.VSUBPS(bottomShare[c], g.t0, topShare[c])
		}
		groups := g.load(g.arg("groups.base"))
		fetches := g.load(g.arg("fetches.base"))
		shares := g.load(g.arg("shares.base"))
		g.repeat(g.load(g.arg("groups.len")), 1, func() {
			for c := range 3 {
				rows := [2]vector{samples[c], g.v[9]}
				g.fetchPairs(c, fetches, rows)
				for _, row := range rows {
					g.VPMADDWD(at(shares, c*g.vectorBytes), row, row)
					g.VCVTDQ2PS(row, row)
				}
				g.VMULPS(topShare[c], samples[c], samples[c])
				g.VFMADD231PS(bottomShare[c], rows[1], samples[c])
			}
			for c := range 3 {
				g.colour(c, samples, g.t0)
				g.VMOVUPS(g.t0, at(g.pointer(g.load(g.arg("out.%d.base", c)), at(groups, 0), 4), 0))
			}
			g.ADDQ(immediate(3*g.vectorBytes), shares)
			g.ADDQ(immediate(4), groups)
		})
	})
}

// fetchPairs gets the two samples of each lane, from a channel's top row and from its bottom row.
func (g *x86) fetchPairs(channel int, fetches reg.Register, rows [2]vector) {
	bases := []reg.Register{g.load(g.arg("top.%d.base", channel)), g.load(g.arg("bottom.%d.base", channel))}
	next := g.offsetAhead(fetches, g.arg("ahead.%d", channel))
	for i, row := range rows {
		g.PREFETCHT0(indexed(bases[i], next, 1))
		g.VPXOR(row, row, row)
	}
	g.repeat(g.load(g.arg("counts.%d", channel)), 1, func() {
		low, high := g.GP64(), g.GP64()
		g.VMOVDQU(at(fetches, 0), g.t1)
		g.MOVLQSX(at(fetches, g.vectorBytes), low)
		g.MOVLQSX(at(fetches, g.vectorBytes+4), high)
		for i, row := range rows {
			g.VMOVDQU(indexed(bases[i], low, 1), g.t0.AsX())
			g.VINSERTI128(operand.U8(1), indexed(bases[i], high, 1), g.t0, g.t0)
			g.VPSHUFB(g.t1, g.t0, g.t0)
			g.VPOR(g.t0, row, row)
		}
		g.ADDQ(immediate(fetchBytes), fetches)
	})
}

// offsetAhead returns the offset of a fetch's bytes, in a row that lies further on.
func (g *x86) offsetAhead(fetch reg.Register, further operand.Mem) reg.Register {
	r := g.GP64()
	g.MOVLQSX(at(fetch, g.vectorBytes), r)
	g.ADDQ(further, r)
	return r
}

// colour computes one channel of the result from the three samples.
func (g *x86) colour(channel int, samples []vector, to vector) {
	g.VBROADCASTSS(g.arg("toRGB.%d.3", channel), to)
	for i, sample := range samples {
		g.VBROADCASTSS(g.arg("toRGB.%d.%d", channel, i), g.t1)
		g.VFMADD231PS(g.t1, sample, to)
	}
	g.VMAXPS(g.constant(0), to, to)
	g.VMINPS(g.constant(255), to, to)
	g.VBROADCASTSS(g.arg("scale.%d", channel), g.t1)
	g.VBROADCASTSS(g.arg("bias.%d", channel), g.t2)
	g.VFMADD213PS(g.t2, g.t1, to)
}
