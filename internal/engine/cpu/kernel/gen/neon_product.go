package main

// neonTiles gives the rows of a product's tile of one vector, of two, and of three. The wide ones fill the registers.
var neonTiles = []int{8, 6, 4}

// products writes a family for each kind of factor. That of bytes needs SDOT.
func (g *neon) products() {
	family := func(set string, f factors) {
		g.declarations.products(set+string(f), lanes, neonTiles, false, func(name string, rows, vectors int) {
			t := neonProduct{g, f, rows, vectors}
			g.functionWithLocals(name, "productArgs", t.localBytes(), func() { g.flushingDenormals(t.loop) })
		})
	}
	family("neon", floats)
	family("neon", words)
	family("neondot", bytes)
}

// A neonProduct keeps rows by vectors sums in registers, while it runs down a panel.
type neonProduct struct {
	*neon
	factors       factors
	rows, vectors int
}

func (t neonProduct) sum(row, vector int) pair { return pair(2 * (row*t.vectors + vector)) }

// width returns the bytes in a row of the panel.
func (t neonProduct) width() int { return t.vectors * vectorBytes }

func (t neonProduct) loop() {
	if t.factors != floats {
		t.scope(t.copyScaling)
	}
	table, prefetch := t.load("rows.base"), func() {}
	if t.vectors > 1 { // a lone vector has no next panel
		nextPanel, ahead := t.load("panel.base"), t.load("ahead")
		t.emit("MOVD %s, %s", t.arg("panel.len"), spare)
		t.emit("ADD %s<<2, %s", spare, nextPanel)
		prefetch = func() {
			t.emit("PRFM (%s), PLDL2KEEP", nextPanel)
			t.emit("ADD %s, %s", ahead, nextPanel)
		}
	}
	t.repeat(t.load("rows.len"), t.rows, func() {
		t.scope(func() { t.accumulate(table, prefetch) })
		if t.factors != floats {
			t.scope(func() { t.either(t.load("epilogue.keepsSums"), 0, t.scaleSums, t.keepSums) })
		}
		when, addResidual := t.load("epilogue.When"), func() { t.addResidual(table) }
		t.when(when, residualBefore, addResidual)
		t.epilogue("Activation", t.rows*t.vectors)
		t.epilogue("Rescale", t.rows*t.vectors)
		t.when(when, residualAfter, addResidual)
		t.store(table)
		t.emit("ADD $%d, %s", t.rows*rowBytes, table)
	})
}

// starts returns a pointer to each row of an operand, whose offsets are at the given byte of each table entry.
func (t neonProduct) starts(table register, name string, field, size int) []register {
	t.emit("MOVD %s, %s", t.arg("%s.base", name), spare)
	starts := make([]register, t.rows)
	for r := range starts {
		starts[r] = t.pointer(spare, address{table, r*rowBytes + field}, size)
	}
	return starts
}

func (t neonProduct) addResidual(table register) {
	sums := quad(2 * t.rows * t.vectors)
	term := func(sum quad) quad { return sums + sum%(32-sums) } // a lone vector's tile has one for each sum
	add := func(sum quad) { t.op("fadd", sum, sum, term(sum)) }
	rows := t.starts(table, "residual", rowResidual, 4)
	t.eachVector(rows, 4, func(place address, sum pair) {
		t.loadPair(place, term(sum))
		add(sum)
		add(sum + 1)
	}, func() {
		t.eachLane(rows, func(row register, sum pair, lane int) { t.loadLane(row, term(sum), lane) })
		for sum := range sums {
			add(sum)
		}
	})
}

func (t neonProduct) store(table register) {
	if t.factors == floats {
		t.storeFloats(table)
		return
	}
	t.either(t.load("epilogue.Narrowing.on"), 0, func() { t.storeFloats(table) }, func() { t.storeBytes(table) })
}

func (t neonProduct) storeFloats(table register) {
	rows := t.starts(table, "out", rowOut, 4)
	t.eachVector(rows, 4, t.storePair, func() { t.eachLane(rows, t.storeLane) })
}

func (t neonProduct) storeBytes(table register) {
	t.loadNarrowing("epilogue.Narrowing")
	rows := t.starts(table, "out", rowOut, 1)
	t.narrowToBytes(pairs(0, t.rows*t.vectors))
	whole := func(place address, sum pair) { t.emit("FMOVD F%d, %s", sum, place) }
	oneLane := func(row register, sum pair, lane int) { t.emit("VST1.P V%d.B[%d], 1(%s)", sum, lane, row) }
	t.eachVector(rows, 1, whole, func() { t.eachLane(rows, oneLane) })
}

// eachVector visits each vector of sums, with its place in the rows, whose elements have the given size.
// A lone vector may be partial, and then partial runs instead.
func (t neonProduct) eachVector(rows []register, size int, visit func(place address, sum pair), partial func()) {
	if t.vectors == 1 {
		t.either(t.load("lanes"), lanes, func() {
			for r, row := range rows {
				visit(address{row, 0}, t.sum(r, 0))
			}
		}, partial)
		return
	}
	last := t.loadBytes(size, "last")
	for r, row := range rows {
		for v := range t.vectors - 1 {
			visit(address{row, v * lanes * size}, t.sum(r, v))
		}
		t.emit("ADD %s, %s", last, row)
		visit(address{row, 0}, t.sum(r, t.vectors-1))
	}
}

// eachLane visits the real lanes of partial vectors in turn, as NEON has no masked load or store.
func (t neonProduct) eachLane(rows []register, visit func(row register, sum pair, lane int)) {
	count, done := t.load("lanes"), t.label("done")
	for lane := range lanes - 1 {
		if lane > 0 {
			t.branch(count, "EQ", lane, done)
		}
		for r, row := range rows {
			visit(row, t.sum(r, 0), lane)
		}
	}
	t.here(done)
}
