package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *x86) elementwise() {
	family := func(table string, names []string, body func(name string)) {
		g.declarations.family(table, "mapArgs", names, func(loop, name string) {
			g.function(loop, "mapArgs", func() { body(name) })
		})
	}
	family(g.name+"Unary", functions, func(name string) {
		g.mapRows([]string{"x"}, 8, func(values [][]vector) { g.activate(name, "activation", values[0]) })
	})
	family(g.name+"Binary", operators, func(name string) {
		g.mapRows([]string{"x", "y"}, 4, func(values [][]vector) {
			for i, x := range values[0] {
				g.operate(name, x, values[1][i])
			}
		})
	})
	family(g.name+"Fold", operators[:folds], g.foldRows)
}

// operate sets a to a op b.
func (g *x86) operate(operator string, a, b vector) {
	test := map[string]predicate{
		"Less": less, "LessEqual": lessEqual, "Equal": equal, "Keep": equal, "Drop": notEqual,
	}[operator]
	switch operator {
	case "Max":
		g.keepingNaN(g.VMAXPS, a, b)
	case "Min":
		g.keepingNaN(g.VMINPS, a, b)
	case "Less", "LessEqual", "Equal":
		g.onesWhere(g.compare(test, a, b, a), a)
	case "Keep", "Drop":
		g.blend(g.compare(test, b, g.constant(0), g.t0), g.bits(signBit), a)
	case "Slope":
		g.VMULPS(a, b, g.t0)
		g.blend(g.signs(a), g.t0, a)
	default:
		plain := map[string]func(...operand.Op){"Add": g.VADDPS, "Mul": g.VMULPS, "Sub": g.VSUBPS, "Div": g.VDIVPS}
		plain[operator](b, a, a)
	}
}

// eachRow calls body with a pointer to the start of each matrix's row, and a counter of its columns, all its to change.
// The matrices' strides count elements of the given size.
func (g *x86) eachRow(matrices []string, size int, body func(pointers []reg.Register, columns reg.Register)) {
	starts := make([]reg.Register, len(matrices))
	for i, m := range matrices {
		starts[i] = g.load(g.arg("%s.Data.base", m))
	}
	g.repeat(g.arg("rows"), 1, func() {
		pointers := make([]reg.Register, len(matrices))
		for i, m := range matrices {
			pointers[i] = g.load(starts[i])
			g.LEAQ(indexed(starts[i], g.load(g.arg("%s.Down", m)), size), starts[i])
		}
		body(pointers, g.load(g.arg("columns")))
	})
}

// mapRows loads some values of each input, computes, and stores those of the first. It takes whole vectors where
// each input is contiguous or repeats one element. What is left goes under a mask, or else one element at a time.
func (g *x86) mapRows(inputs []string, unrolled int, compute func(values [][]vector)) {
	matrices := append([]string{"out"}, inputs...)
	across := make([]reg.Register, len(matrices))
	for i, m := range matrices {
		across[i] = g.loadBytes(g.arg("%s.Across", m), 4)
	}
	g.eachRow(matrices, 4, func(pointers []reg.Register, columns reg.Register) {
		row := mappedRow{g, pointers, across, columns, unrolled, compute}
		for repeated := range matrices { // out never repeats, so 0 means none
			unsuited := g.label("unsuited")
			for i := range matrices {
				step := 4
				if i > 0 && i == repeated {
					step = 0
				}
				g.CMPQ(across[i], immediate(step))
				g.JNE(unsuited)
			}
			row.byVectors(repeated)
			g.here(unsuited)
		}
		row.byElements()
	})
}

// A mappedRow is what is left of one row of each matrix, the result first.
type mappedRow struct {
	*x86
	pointers, across []reg.Register
	columns          reg.Register
	unrolled         int
	compute          func(values [][]vector)
}

// step loads count registers of each input, computes, and stores those of the result.
func (r mappedRow) step(count int, load func(matrix, i int, to vector), store func(i int, from vector)) {
	values := make([][]vector, len(r.pointers)-1)
	for input := range values {
		values[input] = r.v[input*count:][:count]
		for i, v := range values[input] {
			load(input+1, i, v)
		}
	}
	r.compute(values)
	for i, v := range values[0] {
		store(i, v)
	}
}

// byVectors takes contiguous rows. The matrix numbered repeated has only one element.
func (r mappedRow) byVectors(repeated int) {
	vectors := func(count int, partial bool) {
		r.step(count, func(matrix, i int, to vector) {
			if matrix == repeated {
				r.VBROADCASTSS(at(r.pointers[matrix], 0), to)
			} else {
				r.loadLanes(at(r.pointers[matrix], i*r.vectorBytes), to, partial)
			}
		}, func(i int, from vector) {
			r.storeLanes(from, at(r.pointers[0], i*r.vectorBytes), partial)
		})
	}
	for _, count := range []int{r.unrolled, 1} {
		r.while(r.columns, count*r.lanes, func() {
			vectors(count, false)
			for matrix, pointer := range r.pointers {
				if matrix == 0 || matrix != repeated {
					r.ADDQ(immediate(count*r.vectorBytes), pointer)
				}
			}
		})
	}
	if r.masks {
		r.ifAny(r.columns, func() {
			r.maskLanes(r.columns)
			vectors(1, true)
			r.XORQ(r.columns, r.columns)
		})
	}
}

func (r mappedRow) byElements() {
	for _, count := range []int{r.unrolled, 1} {
		r.while(r.columns, count, func() {
			r.step(count, func(matrix, _ int, to vector) {
				r.VBROADCASTSS(at(r.pointers[matrix], 0), to)
				r.ADDQ(r.across[matrix], r.pointers[matrix])
			}, func(_ int, from vector) {
				r.VMOVSS(from.AsX(), at(r.pointers[0], 0))
				r.ADDQ(r.across[0], r.pointers[0])
			})
		})
	}
}

func (g *x86) foldRows(operator string) {
	g.eachRow([]string{"out", "x"}, 4, func(pointers []reg.Register, columns reg.Register) {
		total, next, x := g.v[0], g.v[1], pointers[1]
		g.VMOVUPS(at(x, 0), total)
		g.SUBQ(immediate(g.lanes), columns)
		for _, count := range []int{8, 4, 1} { // as a tree, so that each step need not wait for the one before
			g.while(columns, count*g.lanes, func() {
				terms := g.v[1:][:count]
				for i, term := range terms {
					g.VMOVUPS(at(x, (1+i)*g.vectorBytes), term)
				}
				g.ADDQ(immediate(count*g.vectorBytes), x)
				for half := count / 2; half > 0; half /= 2 {
					for i := range half {
						g.operate(operator, terms[i], terms[half+i])
					}
				}
				g.operate(operator, total, terms[0])
			})
		}
		if g.masks {
			g.ifAny(columns, func() {
				g.maskLanes(columns)
				g.loadLanes(at(x, g.vectorBytes), next, true)
				g.operate(operator, next, total)
				g.VMOVAPS(next, laneMask, total)
			})
		}
		for distance := g.lanes / 2; distance > 0; distance /= 2 {
			g.swapLanes(distance, total, next)
			g.operate(operator, total, next)
		}
		if !g.masks {
			g.while(columns, 1, func() {
				g.VBROADCASTSS(at(x, g.vectorBytes), next)
				g.ADDQ(immediate(4), x)
				g.operate(operator, total, next)
			})
		}
		g.VMOVSS(total.AsX(), at(pointers[0], 0))
	})
}
