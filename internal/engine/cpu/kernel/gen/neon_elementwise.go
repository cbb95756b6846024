package main

// A map takes this many registers of each of its inputs at once, and works in those from mapFree on.
const mapUnrolled, mapFree = 4, 8

func (g *neon) elementwise() {
	family := func(table string, names []string, body func(name string)) {
		g.declarations.family(table, "mapArgs", names, func(loop, name string) {
			g.function(loop, "mapArgs", func() { body(name) })
		})
	}
	family("neonUnary", functions, func(name string) {
		g.emit("MOVD $%s, %s", g.arg("activation.Function"), activation)
		g.parameters()
		g.mapRows([]string{"x"}, func(values [][]quad) { g.activate(name, values[0], mapFree) })
	})
	family("neonBinary", operators, func(name string) {
		g.constant(zero, 0)
		g.constant(one, 1)
		g.bits(negativeZero, signBit)
		g.mapRows([]string{"x", "y"}, func(values [][]quad) {
			g.interleaved(len(values[0]), func(i int) { g.operate(name, values[0][i], values[1][i]) })
		})
	})
	family("neonFold", operators[:folds], g.foldRows)
}

// An operator has no parameters, which leaves room for this.
const negativeZero = parameterA

// operate sets a to a op b. It may overwrite b, and Slope a temporary too.
func (g *neon) operate(operator string, a, b quad) {
	name := map[string]string{
		"Add": "fadd", "Max": "fmax", "Min": "fmin", "Mul": "fmul", "Sub": "fsub", "Div": "fdiv",
		"Less": "fcmgt", "LessEqual": "fcmge", "Equal": "fcmeq", "Keep": "bit", "Drop": "bif",
	}[operator]
	switch operator {
	case "Less", "LessEqual", "Equal":
		g.op(name, a, b, a)
		g.op("and", a, a, one)
	case "Keep", "Drop":
		g.op("fcmeq", b, b, zero)
		g.op(name, a, negativeZero, b)
	case "Slope":
		g.op("fmul", b, a, b)
		g.op("fcmgt", mapFree+a, zero, a)
		g.op("bit", a, b, mapFree+a)
	default:
		g.op(name, a, a, b)
	}
}

// eachRow calls body with a pointer to the start of each matrix's row, and a counter of its columns, all its to change.
// The matrices' strides count units of the given size.
func (g *neon) eachRow(matrices []string, size int, body func(pointers []register, columns register)) {
	starts, down := make([]register, len(matrices)), make([]register, len(matrices))
	for i, m := range matrices {
		starts[i], down[i] = g.load("%s.Data.base", m), g.loadBytes(size, "%s.Down", m)
	}
	g.repeat(g.load("rows"), 1, func() {
		pointers := make([]register, len(matrices))
		for i, start := range starts {
			pointers[i] = g.register()
			g.emit("MOVD %s, %s", start, pointers[i])
			g.emit("ADD %s, %s", down[i], start)
		}
		body(pointers, g.load("columns"))
	})
}

// mapRows loads some values of each input, computes, and stores those of the first. It takes whole registers where
// each input is contiguous or repeats one element, and what is left lane by lane.
func (g *neon) mapRows(inputs []string, compute func(values [][]quad)) {
	matrices := append([]string{"out"}, inputs...)
	across := make([]register, len(matrices))
	for i, m := range matrices {
		across[i] = g.loadBytes(4, "%s.Across", m)
	}
	// apply fills count registers for each matrix but out, and computes. The result is in the first count of all.
	apply := func(count int, load func(matrix int, to []quad)) {
		values := make([][]quad, len(inputs))
		for i := range values {
			values[i] = quads(quad(i*count), count)
			load(i+1, values[i])
		}
		compute(values)
	}
	g.eachRow(matrices, 4, func(pointers []register, columns register) {
		for repeated := range matrices { // out never repeats, so 0 means none
			unsuited := g.label("unsuited")
			for i := range matrices {
				step := 4
				if i > 0 && i == repeated {
					step = 0
				}
				g.branch(across[i], "NE", step, unsuited)
			}
			for _, count := range []int{mapUnrolled, 1} {
				g.while(columns, count*quadLanes, func() {
					apply(count, func(i int, to []quad) { g.loadQuads(pointers[i], to, i == repeated) })
					g.storeNext(pointers[0], quads(0, count)...)
				})
			}
			g.here(unsuited)
		}
		for _, count := range []int{quadLanes, 1} {
			g.while(columns, count, func() {
				apply(1, func(i int, to []quad) { g.gather(pointers[i], across[i], to[0], count) })
				for lane := range count {
					g.emit("VST1.P V0.S[%d], (%s)(%s)", lane, pointers[0], across[0])
				}
			})
		}
	})
}

func (g *neon) loadQuads(from register, to []quad, repeated bool) {
	if !repeated {
		g.loadNext(from, to...)
		return
	}
	for _, q := range to {
		g.emit("VLD1R (%s), [V%d.S4]", from, q)
	}
}

// gather loads count elements that are a step apart. The first fills the register, so as not to wait for what it held.
func (g *neon) gather(from, step register, to quad, count int) {
	g.emit("VLD1R.P (%s)(%s), [V%d.S4]", from, step, to)
	for lane := 1; lane < count; lane++ {
		g.emit("VLD1.P (%s)(%s), V%d.S[%d]", from, step, to, lane)
	}
}

func (g *neon) foldRows(operator string) {
	g.eachRow([]string{"out", "x"}, 4, func(pointers []register, columns register) {
		const total, next quad = 0, 1
		x := pointers[1]
		g.loadNext(x, total)
		g.emit("SUB $%d, %s", quadLanes, columns)
		for _, count := range []int{16, 4, 1} { // as a tree, so that each step need not wait for the one before
			g.while(columns, count*quadLanes, func() {
				terms := quads(next, count)
				g.loadNext(x, terms...)
				for half := count / 2; half > 0; half /= 2 {
					for i := range half {
						g.operate(operator, terms[i], terms[half+i])
					}
				}
				g.operate(operator, total, terms[0])
			})
		}
		for _, turn := range []int{8, 4} {
			g.emit("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", turn, total, next)
			g.operate(operator, total, next)
		}
		g.while(columns, 1, func() {
			g.emit("FMOVS.P 4(%s), F%d", x, next)
			g.operate(operator, total, next)
		})
		g.emit("FMOVS F%d, (%s)", total, pointers[0])
	})
}
