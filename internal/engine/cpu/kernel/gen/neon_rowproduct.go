package main

func (g *neon) rowProducts() {
	for _, f := range []factors{floats, bytes} {
		g.function("neonRowOf"+string(f), "rowProductArgs", func() {
			g.flushingDenormals(func() { g.rowProduct(f) })
		})
	}
}

// rowProduct keeps a strip of sums in registers, while it runs down the matrix. Each vector has its own pointer.
func (g *neon) rowProduct(f factors) {
	const factor, zeroPoint quad = 30, 31
	sums, elements := pairs(0, stripVectors), pairs(2*stripVectors, stripVectors)
	matrix, pointers := g.load("matrix.base"), make([]register, stripVectors)
	for v, sum := range sums {
		pointers[v] = g.load("columns.%d", v)
		g.index(pointers[v], matrix, pointers[v], f.size())
		g.constant(sum, 0)
		g.constant(sum+1, 0)
	}
	if f == bytes {
		g.broadcast(zeroPoint, "zeros")
	}
	x, xStep, down := g.load("x.base"), g.load("xStep"), g.load("down")
	g.repeat(g.load("depth"), 1, func() {
		g.emit("FMOVS (%s), F%d", x, factor)
		g.emit("ADD %s, %s", xStep, x)
		g.interleaved(stripVectors, func(v int) {
			g.loadRowElements(f, pointers[v], elements[v], zeroPoint)
			g.emit("ADD %s, %s", down, pointers[v])
			g.op("fmla 0", sums[v], elements[v], factor)
			g.op("fmla 0", sums[v]+1, elements[v]+1, factor)
		})
	})
	if f == bytes {
		g.broadcast(factor, "scale")
		for _, sum := range quads(0, 2*stripVectors) {
			g.op("fmul", sum, sum, factor)
		}
	}
	out := g.load("out.base")
	for v, sum := range sums {
		g.emit("MOVD %s, %s", g.arg("columns.%d", v), spare)
		g.index(spare, out, spare, 4)
		g.storePair(address{spare, 0}, sum)
	}
}

// loadRowElements loads a vector of the matrix as floats, less the zero point if they are bytes.
func (g *neon) loadRowElements(f factors, from register, to pair, zeroPoint quad) {
	if f == floats {
		g.loadPair(address{from, 0}, to)
		return
	}
	g.emit("FMOVD (%s), F%d", from, to)
	g.op("usubl", to, to, zeroPoint) // the difference is right as a signed word
	g.op("sxtl2", to+1, to)
	g.op("sxtl", to, to)
	g.op("scvtf", to, to)
	g.op("scvtf", to+1, to+1)
}
