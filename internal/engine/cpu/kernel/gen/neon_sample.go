package main

import "fmt"

// A neonSampler keeps in registers, for each channel, all that is the same along a row.
type neonSampler struct {
	*neon
	samples, work                             []quad // two for each channel, and eight
	topShare, bottomShare, toRGB, scale, bias []quad
}

// brightest holds 255.
const brightest = one

func (g *neon) sample() {
	s := neonSampler{
		neon:        g,
		samples:     quads(0, 6),
		work:        quads(6, 8),
		topShare:    quads(14, 3),
		bottomShare: quads(17, 3),
		toRGB:       quads(20, 3),
		scale:       quads(23, 3),
		bias:        []quad{26, 27, 30},
	}
	g.function("neonSample", "sampleArgs", s.loop)
}

func (s neonSampler) loop() {
	s.constant(zero, 0)
	s.constant(brightest, 255)
	s.constant(s.work[0], 1.0/shareOne)
	var out, top, bottom [3]register
	for c := range 3 {
		s.broadcast(s.bottomShare[c], "down.%d", c)
		s.op("fmul", s.bottomShare[c], s.bottomShare[c], s.work[0])
		s.op("fsub", s.topShare[c], s.work[0], s.bottomShare[c])
		s.broadcast(s.scale[c], "scale.%d", c)
		s.broadcast(s.bias[c], "bias.%d", c)
		s.emit("MOVD $%s, %s", s.arg("toRGB.%d.0", c), spare)
		s.emit("FMOVQ (%s), F%d", spare, s.toRGB[c])
		out[c], top[c], bottom[c] = s.load("out.%d.base", c), s.load("top.%d.base", c), s.load("bottom.%d.base", c)
	}
	groups, fetches, shares := s.load("groups.base"), s.load("fetches.base"), s.load("shares.base")
	s.repeat(s.load("groups.len"), 1, func() {
		for c := range 3 {
			rows := [2][]quad{s.samples[2*c:][:2], s.work[:2]}
			s.scope(func() { s.fetchPairs(c, fetches, [2]register{top[c], bottom[c]}, rows) })
			s.blend(c, shares, rows)
		}
		column := s.register()
		s.emit("MOVW.P 4(%s), %s", groups, column)
		s.interleaved(6, func(i int) { s.colour(i/2, i%2, s.work[i]) })
		for c := range 3 {
			result := s.samples[2*c:][:2]
			for half, q := range result {
				s.op("move", q, s.bias[c])
				s.op("fmla", q, s.work[2*c+half], s.scale[c])
			}
			s.emit("ADD %s<<2, %s, %s", column, out[c], spare)
			s.emit("FSTPQ (F%d, F%d), (%s)", result[0], result[1], spare)
		}
	})
}

// fetchPairs gets the two samples of each lane, from a channel's top row and from its bottom row.
func (s neonSampler) fetchPairs(channel int, fetches register, bases [2]register, rows [2][]quad) {
	shuffles, bytes := s.work[2:4], s.work[4:]
	for i := range bytes {
		s.op("move", rows[i/2][i%2], zero)
	}
	s.repeat(s.load("counts.%d", channel), 1, func() {
		offsets := []register{s.register(), s.register()}
		s.emit("LDPSW %d(%s), (%s, %s)", vectorBytes, fetches, offsets[0], offsets[1])
		s.emit("FLDPQ (%s), (F%d, F%d)", fetches, shuffles[0], shuffles[1])
		s.emit("ADD $%d, %s", fetchBytes, fetches)
		for i, q := range bytes {
			s.emit("ADD %s, %s, %s", offsets[i%2], bases[i/2], spare)
			s.emit("FMOVQ (%s), F%d", spare, q)
		}
		s.interleaved(len(bytes), func(i int) {
			row, half := i/2, i%2
			s.op("tbl", bytes[i], bytes[i], shuffles[half])
			s.op("or", rows[row][half], rows[row][half], bytes[i])
		})
	})
}

// blend weighs each pair, and then the two rows, into the top one.
func (s neonSampler) blend(channel int, shares register, rows [2][]quad) {
	weights, products := s.work[2:4], s.work[4:]
	s.loadNext(shares, weights...)
	s.interleaved(len(products), func(i int) {
		pairs := rows[i/2][i%2]
		s.op("smull", products[i], pairs, weights[i%2])
		s.op("smull2", pairs, pairs, weights[i%2])
		s.op("addp", pairs, products[i], pairs)
		s.op("scvtf", pairs, pairs)
	})
	s.interleaved(2, func(half int) {
		s.op("fmul", rows[0][half], rows[0][half], s.topShare[channel])
		s.op("fmla", rows[0][half], rows[1][half], s.bottomShare[channel])
	})
}

// colour computes half a vector of one channel from the three samples, and clamps it.
func (s neonSampler) colour(channel, half int, to quad) {
	s.emit("VDUP V%d.S[3], V%d.S4", s.toRGB[channel], to)
	for i := range 3 {
		s.op(fmt.Sprint("fmla ", i), to, s.samples[2*i+half], s.toRGB[channel])
	}
	s.op("fmax", to, to, zero)
	s.op("fmin", to, to, brightest)
}
