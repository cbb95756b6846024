package main

// neonTiles gives the rows of a product's tile of one vector, of two, and of three.
var neonTiles = []int{8, 6, 4}

func (g *neon) products() {
	g.declarations.products("neonFloats", lanes, neonTiles, func(name string, rows, vectors int) {
		g.function(name, "productArgs", func() { g.flushingDenormals(neonProduct{g, rows, vectors}.loop) })
	})
}

// A neonProduct keeps rows by vectors sums in registers, while it runs down a panel.
type neonProduct struct {
	*neon
	rows, vectors int
}

func (t neonProduct) sums(row int) []quad { return quads(quad(2*row*t.vectors), 2*t.vectors) }

func (t neonProduct) loop() {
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
func (t neonProduct) starts(table register, name string, field int) []register {
	t.emit("MOVD %s, %s", t.arg("%s.base", name), spare)
	starts := make([]register, t.rows)
	for r := range starts {
		starts[r] = t.pointer(spare, table, r*rowBytes+field)
	}
	return starts
}

func (t neonProduct) accumulate(table register, prefetch func()) {
	starts, panel := t.starts(table, "in", 0), t.load("panel.base")
	for r := range t.rows { // loading the bias again leaves the arithmetic units free, as a move would not
		for v := range t.vectors {
			t.emit("FLDPQ %d(%s), (F%d, F%d)", v*vectorBytes, panel, t.sums(r)[2*v], t.sums(r)[2*v+1])
		}
	}
	taps, depth := t.load("taps.base"), t.load("taps.len")
	for _, unrolled := range []int{4, 1} {
		t.while(depth, unrolled, func() {
			t.multiply(starts, panel, taps, unrolled)
			if unrolled > 1 {
				prefetch()
			}
		})
	}
}

// multiply takes some steps of the depth; panel points a row before their weights. Each register is loaded again as
// soon as its last use is past, but never for a later step than these, which may not exist.
func (t neonProduct) multiply(starts []register, panel, taps register, steps int) {
	weights, inputs := quads(mostSums, 2*t.vectors), quads(quad(mostSums+2*t.vectors), 8-2*t.vectors)
	loadWeights := func(k, v int) {
		t.emit("FLDPQ %d(%s), (F%d, F%d)", ((k+1)*t.vectors+v)*vectorBytes, panel, weights[2*v], weights[2*v+1])
	}
	tap := make([]register, steps)
	for k := range tap {
		tap[k] = t.register()
		t.emit("MOVW %d(%s), %s", 4*k, taps, tap[k])
	}
	for v := range t.vectors {
		loadWeights(0, v)
	}
	pipelined(steps*t.rows, len(inputs), func(i int) {
		t.emit("FMOVS (%s)(%s<<2), F%d", starts[i%t.rows], tap[i/t.rows], inputs[i%len(inputs)])
	}, func(i int) {
		k, r := i/t.rows, i%t.rows
		for j, sum := range t.sums(r) {
			t.op("fmla 0", sum, weights[j], inputs[i%len(inputs)])
			if r == t.rows-1 && j%2 == 1 && k+1 < steps {
				loadWeights(k+1, j/2)
			}
		}
	})
	t.emit("ADD $%d, %s", 4*steps, taps)
	t.emit("ADD $%d, %s", steps*t.vectors*vectorBytes, panel)
}

func (t neonProduct) addResidual(table register) {
	sums := quad(2 * t.rows * t.vectors)
	term := func(sum quad) quad { return sums + sum%(32-sums) } // a lone vector's tile has one for each sum
	add := func(sum quad) { t.op("fadd", sum, sum, term(sum)) }
	t.eachVector(t.starts(table, "residual", 8), func(sum quad, row register, offset int) {
		t.emit("FLDPQ %d(%s), (F%d, F%d)", offset, row, term(sum), term(sum+1))
		add(sum)
		add(sum + 1)
	}, func(rows []register) {
		t.eachLane(rows, func(sum quad, lane int, row register) { t.emit("VLD1.P 4(%s), V%d.S[%d]", row, term(sum), lane) })
		for sum := range sums {
			add(sum)
		}
	})
}

func (t neonProduct) store(table register) {
	t.eachVector(t.starts(table, "out", 4), func(sum quad, row register, offset int) {
		t.emit("FSTPQ (F%d, F%d), %d(%s)", sum, sum+1, offset, row)
	}, func(rows []register) {
		t.eachLane(rows, func(sum quad, lane int, row register) { t.emit("VST1.P V%d.S[%d], 4(%s)", sum, lane, row) })
	})
}

// eachVector visits the first register of each vector of sums, with its place in the rows.
// A lone vector may be partial, and then partial runs instead.
func (t neonProduct) eachVector(rows []register, visit func(sum quad, row register, offset int), partial func(rows []register)) {
	if t.vectors == 1 {
		done := t.label("visited")
		t.when(t.load("lanes"), lanes, func() {
			for r, row := range rows {
				visit(t.sums(r)[0], row, 0)
			}
			t.emit("JMP %s", done)
		})
		partial(rows)
		t.here(done)
		return
	}
	last := t.loadBytes("last")
	for r, row := range rows {
		for v := range t.vectors - 1 {
			visit(t.sums(r)[2*v], row, v*vectorBytes)
		}
		t.emit("ADD %s, %s", last, row)
		visit(t.sums(r)[2*t.vectors-2], row, 0)
	}
}

// eachLane visits the real lanes of partial vectors in turn, as NEON has no masked load or store.
func (t neonProduct) eachLane(rows []register, visit func(sum quad, lane int, row register)) {
	count, done := t.load("lanes"), t.label("done")
	for lane := range lanes - 1 {
		if lane > 0 {
			t.branch(count, "EQ", lane, done)
		}
		for r, row := range rows {
			visit(t.sums(r)[lane/quadLanes], lane%quadLanes, row)
		}
	}
	t.here(done)
}
