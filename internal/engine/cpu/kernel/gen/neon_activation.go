package main

import (
	"math"
	"slices"
)

// Functions find these constants in the last four registers.
const zero, one, parameterA, parameterB quad = 28, 29, 30, 31

// mostSums is the registers that a tile may fill. Its epilogue works in the other eight:
// SiLU needs all of them, and so must not use those constants.
const mostSums = 24

// parameters loads those constants.
func (g *neon) parameters() {
	g.emit("ADD $Activation_A, %s, %s", activation, spare)
	g.emit("VLD2R (%s), [V%d.S4, V%d.S4]", spare, parameterA, parameterB)
	g.constant(zero, 0)
	g.constant(one, 1)
}

// epilogue applies the activation in the named field of the epilogue to the first vectors, unless it is Identity.
func (g *neon) epilogue(name string, vectors int) {
	skip, function := g.label("identity"), g.arg("epilogue.%s.Function", name)
	g.emit("MOVD %s, %s", function, spare)
	g.emit("CBZ %s, %s", spare, skip)
	g.emit("MOVD $%s, %s", function, activation)
	g.emit("MOVD $%d, %s", vectors, sumCount)
	g.emit("CALL activate<>(SB)")
	g.here(skip)
}

// epilogues defines the routine that every tile calls. It goes a vector at a time, and may stop wherever a tile ends.
func (g *neon) epilogues() {
	var ends []int
	for i, rows := range neonTiles {
		ends = append(ends, rows*(i+1))
	}
	for _, s := range windowShapes() {
		ends = append(ends, s.pixels)
	}
	g.text("activate<>(SB), NOSPLIT|NOFRAME, $0")
	g.parameters()
	g.emit("MOVD Activation_Function(%s), %s", activation, spare)
	done := g.label("activated")
	for i := 1; i < epilogues; i++ {
		g.when(spare, i, func() {
			for vector := range mostSums / 2 {
				if vector > 0 && slices.Contains(ends, vector) {
					g.branch(sumCount, "EQ", vector, done)
				}
				g.activate(functions[i], quads(quad(2*vector), 2), mostSums)
			}
			g.emit("RET")
		})
	}
	g.here(done)
	g.emit("RET")
}

// temporaries are the registers in which one value's function works. Only log needs the last, and the simple
// functions only the first two.
type temporaries [5]quad

// activate takes the temporaries from the registers that start at free: first each value's first, and so on.
func (g *neon) activate(function string, values []quad, free quad) {
	g.interleaved(len(values), func(i int) {
		var t temporaries
		for j := range t {
			t[j] = free + quad(j*len(values)+i)
		}
		g.activateOne(function, values[i], t)
	})
}

func (g *neon) activateOne(function string, v quad, t temporaries) {
	switch function {
	case "Identity":
	case "AtLeast":
		g.op("fmax", v, v, parameterA)
	case "Clamp":
		g.op("fmax", v, v, parameterA)
		g.op("fmin", v, v, parameterB)
	case "Leaky":
		g.op("fmul", t[0], v, parameterA)
		g.op("fcmgt", t[1], zero, v)
		g.op("bit", v, t[0], t[1])
	case "HardSwish":
		g.op("move", t[0], parameterB)
		g.op("fmla", t[0], v, parameterA)
		g.op("fmax", t[0], t[0], zero)
		g.op("fmin", t[0], t[0], one)
		g.op("fmul", v, v, t[0])
	case "Affine":
		g.op("move", t[0], parameterB)
		g.op("fmla", t[0], v, parameterA)
		g.op("move", v, t[0])
	case "SiLU", "Sigmoid":
		power, r, below := g.splitExp(v, t, -1, -expOverflow, -expUnderflow, 1)
		g.constant(below, 1)
		g.op("fmla", below, r, power)
		g.op("fdiv", v, map[string]quad{"SiLU": v, "Sigmoid": one}[function], below)
	case "Tanh": // (e-1)/(e+1), where e = exp(2v), with e-1 formed so that nothing cancels near 0
		power, r, above := g.splitExp(v, t, 2, -10, 10, 0)
		g.op("fsub", above, power, one)
		g.op("fmla", above, r, power)
		g.constant(v, 2)
		g.op("fadd", v, v, above)
		g.op("fdiv", v, above, v)
	case "Exp":
		power, r, _ := g.splitExp(v, t, 1, expUnderflow, expOverflow, 1)
		g.op("fmul", v, r, power)
	case "Erf":
		g.clamp(v, v, t[0], -erfLimit, erfLimit)
		g.op("fmul", t[0], v, v)
		g.op("fmul", v, v, g.polynomial(erfAbove, t[0], t[1], t[2]))
		g.op("fdiv", v, v, g.polynomial(erfBelow, t[0], t[1], t[2]))
	case "Log":
		g.log(v, t)
	default:
		g.op(map[string]string{"Sqrt": "fsqrt", "Abs": "fabs", "Floor": "frintm", "Round": "frintn"}[function], v, v)
	}
}

func (g *neon) clamp(to, v, limit quad, low, high float32) {
	g.constant(limit, low)
	g.op("fmax", to, v, limit)
	g.constant(limit, high)
	g.op("fmin", to, to, limit)
}

// polynomial returns whichever of a and b holds the result. They take turns, as fmla overwrites the term that it adds.
func (g *neon) polynomial(terms []float32, x, a, b quad) quad {
	g.constant(a, terms[0])
	for _, term := range terms[1:] {
		g.constant(b, term)
		g.op("fmla", b, a, x)
		a, b = b, a
	}
	return a
}

// log writes v as m * 2^e, with m near 1.
func (g *neon) log(v quad, t temporaries) {
	m, e := t[0], t[1]
	g.constant(e, 1/math.Sqrt2)
	g.op("sub", e, v, e)
	g.op("sshr 23", e, e)
	g.op("shl 23", m, e)
	g.op("sub", m, v, m)
	g.op("scvtf", e, e)
	g.op("fadd", t[2], m, one)
	g.op("fsub", m, m, one)
	g.op("fdiv", m, m, t[2])
	g.op("fmul", t[2], m, m)
	g.op("fmul", m, m, g.polynomial(logTerms, t[2], t[3], t[4]))
	g.constant(t[2], math.Ln2)
	g.op("fmla", m, e, t[2])

	// For whatever is not a positive normal number, v - 1/sqrt(v) is the logarithm, once a denormal is taken as +0.
	normal, root := t[1], t[2]
	g.clamp(normal, v, t[2], math.Float32frombits(leastNormal), math.MaxFloat32)
	g.op("fcmeq", normal, normal, v)
	g.constant(root, float32(math.Inf(-1))) // the bits of the sign and the exponent
	g.op("and", root, root, v)
	g.op("fadd", root, root, zero)
	g.op("frsqrte", root, root)
	g.op("fsub", v, v, root)
	g.op("bit", v, m, normal)
}

// splitExp writes exp(factor*v) as power * (1+r), where power is a power of two, and gives r + offset.
// It clamps a copy of v first.
func (g *neon) splitExp(v quad, t temporaries, factor, low, high, offset float32) (power, r, unused quad) {
	x, scale, power, fraction := t[0], t[1], t[2], t[3]
	g.clamp(x, v, scale, low, high)
	g.constant(scale, factor*math.Log2E)
	g.constant(power, expRounder)
	g.constant(fraction, expRounder)
	g.op("fmla", power, x, scale)
	g.op("fsub", fraction, fraction, power)
	g.op("fmla", fraction, x, scale)
	g.op("shl 23", power, power)
	return power, g.polynomial(append(slices.Clip(exp2Terms), offset), fraction, t[0], t[1]), fraction
}
