package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// products writes a family for each kind of factor. Without VNNI there is none for bytes: VPMADDUBSW would add two of
// their products in 16 bits, which saturates.
func (g *x86) products() {
	family := func(set string, f factors, vnni bool) {
		g.declarations.products(set+string(f), g.lanes, g.tileRows, true, func(name string, rows, vectors int) {
			g.function(name, "productArgs", func() { g.flushingDenormals(productTile{g, f, vnni, rows, vectors}.loop) })
		})
	}
	family(g.name, floats, false)
	family(g.name, words, false)
	family(g.vnniName, words, true)
	family(g.vnniName, bytes, true)
}

// A productTile keeps rows by vectors sums in registers, while it runs down a panel.
type productTile struct {
	*x86
	factors       factors
	vnni          bool
	rows, vectors int
}

// The places of the offsets in an entry of the table of rows.
const rowIn, rowOut, rowResidual = 0, 4, 8

func (t productTile) sums() []vector { return t.v[:t.rows*t.vectors] }

func (t productTile) sum(row, vector int) reg.VecPhysical { return t.v[row*t.vectors+vector] }

// partial reports whether some lanes may lie past the last column. Only a lone vector's can.
func (t productTile) partial() bool { return t.vectors == 1 }

func (t productTile) loop() {
	table := t.load(t.arg("rows.base"))
	var nextPanel reg.Register
	if t.partial() {
		t.maskLanes(t.load(t.arg("lanes")))
	} else {
		nextPanel = t.load(t.arg("panel.len"))
		t.LEAQ(indexed(t.load(t.arg("panel.base")), nextPanel, 4), nextPanel)
	}
	t.repeat(t.arg("rows.len"), t.rows, func() {
		t.start()
		t.accumulate(table, nextPanel)
		if t.factors != floats {
			t.when(t.arg("epilogue.keepsSums"), 0, t.scale)
		}
		addResidual := func() { t.addResidual(table) }
		t.when(t.arg("epilogue.When"), residualBefore, addResidual)
		t.epilogue(t.sums())
		t.when(t.arg("epilogue.When"), residualAfter, addResidual)
		t.store(table)
		t.ADDQ(immediate(t.rows*rowBytes), table)
	})
}

// place returns where a vector lies in a row of elements of the given size.
func (t productTile) place(row reg.Register, vector, size int, last reg.Register) operand.Mem {
	if vector == t.vectors-1 {
		return indexed(row, last, size)
	}
	return at(row, vector*t.lanes*size)
}

// start sets each row of sums to the bias, or for integers, to minus the zeros.
func (t productTile) start() {
	if t.factors == floats {
		panel := t.load(t.arg("panel.base"))
		for v := range t.vectors {
			t.VMOVUPS(at(panel, v*t.vectorBytes), t.sum(0, v))
		}
	} else {
		zeros, last := t.load(t.arg("scaling.Zeros.base")), t.load(t.arg("last"))
		t.VXORPS(t.t0, t.t0, t.t0)
		for v := range t.vectors {
			t.loadLanes(t.place(zeros, v, 4, last), t.t1, t.partial())
			t.VPSUBD(t.t1, t.t0, t.sum(0, v))
		}
	}
	for i, sum := range t.sums()[t.vectors:] {
		t.VMOVAPS(t.sum(0, i%t.vectors), sum)
	}
}

func (t productTile) accumulate(table, nextPanel reg.Register) {
	size := t.factors.size()
	in, starts := t.load(t.arg("in.base")), make([]reg.Register, t.rows)
	for r := range starts {
		starts[r] = t.pointer(in, at(table, r*rowBytes+rowIn), size)
	}
	panel, width := t.load(t.arg("panel.base")), t.vectors*t.vectorBytes
	taps, depth, tap := t.load(t.arg("taps.base")), t.load(t.arg("taps.len")), t.GP64()
	for _, unrolled := range []int{4, 1} {
		t.while(depth, unrolled, func() {
			for k := range unrolled {
				t.MOVLQSX(at(taps, 4*k), tap)
				weights := t.loadWeights(at(panel, (k+1)*width))
				for r, start := range starts {
					t.VBROADCASTSS(indexed(start, tap, size), t.t3)
					t.multiply(weights, t.t3, t.v[r*t.vectors:][:t.vectors])
				}
			}
			if unrolled > 1 && nextPanel != nil {
				t.PREFETCHT1(at(nextPanel, 0))
				t.ADDQ(t.arg("ahead"), nextPanel)
			}
			t.ADDQ(immediate(4*unrolled), taps)
			t.ADDQ(immediate(unrolled*width), panel)
		})
	}
}

// inTwoSteps reports whether multiplying and adding are two instructions, between which t2 holds the product.
func (t productTile) inTwoSteps() bool { return t.factors != floats && !t.vnni }

// loadWeights returns the vectors of one row of the panel. Those for which no register is left stay in memory.
func (t productTile) loadWeights(row operand.Mem) (weights []operand.Op) {
	taken := 1 // t3, for the input
	if t.inTwoSteps() {
		taken = 2
	}
	free := t.v[len(t.sums()) : t.registers-taken]
	free = free[max(len(free)-t.vectors, 0):] // the last ones, as a partial tile keeps its mask in the first
	for v := range t.vectors {
		place := row.Offset(v * t.vectorBytes)
		if v >= len(free) {
			weights = append(weights, place)
			continue
		}
		t.VMOVUPS(place, free[v])
		weights = append(weights, free[v])
	}
	return weights
}

// multiply adds x times each vector of weights to that vector of a row of sums. It may overwrite x.
func (t productTile) multiply(weights []operand.Op, x vector, sums []vector) {
	switch {
	case t.factors == floats:
		for v, sum := range sums {
			t.VFMADD231PS(weights[v], x, sum)
		}
	case t.vnni:
		for v, sum := range sums {
			t.dot(t.factors, weights[v].(vector), x, sum)
		}
	default:
		// The last product takes the place of x, so that it need not wait for the addition before it.
		last := len(sums) - 1
		for v, sum := range sums[:last] {
			t.VPMADDWD(weights[v], x, t.t2)
			if v < last-1 {
				t.VPADDD(t.t2, sum, sum)
			}
		}
		t.VPMADDWD(weights[last], x, x)
		if last > 0 {
			t.VPADDD(t.t2, sums[last-1], sums[last-1])
		}
		t.VPADDD(x, sums[last], sums[last])
	}
}

// scale turns the sums of integers into floats.
func (t productTile) scale() {
	scales, biases := t.load(t.arg("scaling.Scales.base")), t.load(t.arg("scaling.Biases.base"))
	last := t.load(t.arg("last"))
	for v := range t.vectors {
		t.loadLanes(t.place(scales, v, 4, last), t.t0, t.partial())
		t.loadLanes(t.place(biases, v, 4, last), t.t1, t.partial())
		for r := range t.rows {
			t.VCVTDQ2PS(t.sum(r, v), t.sum(r, v))
			t.scaleAndShift(t.sum(r, v))
		}
	}
}

// scaleAndShift multiplies by t0 and adds t1. It rounds twice, as a kernel.Scaling must.
func (g *x86) scaleAndShift(v vector) {
	g.VMULPS(g.t0, v, v)
	g.VADDPS(g.t1, v, v)
}

// eachSum visits the number of each sum, with its place in an operand. The rows' offsets in that are at the given
// byte of each table entry.
func (t productTile) eachSum(table reg.Register, name string, field, size int, visit func(i int, place operand.Mem)) {
	start, last := t.load(t.arg("%s.base", name)), t.load(t.arg("last"))
	for r := range t.rows {
		row := t.pointer(start, at(table, r*rowBytes+field), size)
		for v := range t.vectors {
			visit(r*t.vectors+v, t.place(row, v, size, last))
		}
	}
}

func (t productTile) addResidual(table reg.Register) {
	t.eachSum(table, "residual", rowResidual, 4, func(i int, place operand.Mem) {
		t.loadLanes(place, t.t0, t.partial())
		t.VADDPS(t.t0, t.v[i], t.v[i])
	})
}

func (t productTile) store(table reg.Register) {
	whole, partial := func() { t.storeSums(table, false) }, func() { t.storeSums(table, true) }
	if t.partial() {
		t.either(t.arg("lanes"), t.lanes, whole, partial) // on AMD's CPUs, AVX2's masked stores are slow
	} else {
		whole()
	}
}

func (t productTile) storeSums(table reg.Register, partial bool) {
	asFloats := func() {
		t.eachSum(table, "out", rowOut, 4, func(i int, place operand.Mem) { t.storeLanes(t.v[i], place, partial) })
	}
	if t.factors == floats {
		asFloats()
		return
	}
	t.either(t.arg("epilogue.Narrowing.on"), 0, asFloats, func() {
		narrowed := t.narrowAll("epilogue.Narrowing", t.sums())
		t.eachSum(table, "out", rowOut, 1, func(i int, place operand.Mem) {
			if partial {
				narrowed.storeSome(i, place, t.arg("lanes"))
			} else {
				narrowed.store(i, place)
			}
		})
	})
}
