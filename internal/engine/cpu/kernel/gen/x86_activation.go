package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Activations work in the four temporaries.
// VMAXPS and VMINPS return their first operand, as written here, if either is NaN; so the value goes first.

// epilogue applies whichever activation the arguments name, and then any rescaling.
func (g *x86) epilogue(values []vector) {
	done := g.label("activated")
	for i, name := range functions[:epilogues] {
		g.when(g.arg("epilogue.Activation.Function"), i, func() {
			g.activate(name, "epilogue.Activation", values)
			g.JMP(done)
		})
	}
	g.here(done)
	g.when(g.arg("epilogue.Rescale.Function"), slices.Index(functions, "Affine"), func() {
		g.activate("Affine", "epilogue.Rescale", values)
	})
}

// A batch is values that go through a function together, one short stage at a time. Taken one by one, their long
// chains of dependent instructions would fill the CPU's scheduler, and leave its units half idle.
type batch struct {
	*x86
	values []vector
	spills reg.Register
}

func (b batch) each(stage func(v vector, saved, power operand.Mem)) {
	for i, v := range b.values {
		stage(v, at(b.spills, 2*i*b.vectorBytes), at(b.spills, (2*i+1)*b.vectorBytes))
	}
}

func (b batch) save() { b.each(func(v vector, saved, _ operand.Mem) { b.VMOVUPS(v, saved) }) }

// activate finds the parameters in the named argument.
func (g *x86) activate(function, argument string, values []vector) {
	switch function {
	case "Identity":
	case "AtLeast", "Clamp", "Leaky", "HardSwish", "Affine", "Sqrt", "Abs", "Floor", "Round", "Erf", "Log":
		g.VBROADCASTSS(g.arg("%s.A", argument), g.t2)
		g.VBROADCASTSS(g.arg("%s.B", argument), g.t3)
		for _, v := range values {
			g.activateSimply(function, v)
		}
	default:
		g.activateInStages(function, batch{g, values, g.spillArea()})
	}
}

func (g *x86) activateInStages(function string, b batch) {
	one := g.constant(1)
	switch function {
	case "SiLU", "Sigmoid":
		if function == "SiLU" {
			b.save()
		}
		b.splitExp(-1, -expOverflow, -expUnderflow, 1)
		g.VMOVUPS(one, g.t3)
		b.each(func(v vector, saved, power operand.Mem) {
			g.VFMADD132PS(power, g.t3, v)
			numerator := g.t3
			if function == "SiLU" {
				numerator = g.t0
				g.VMOVUPS(saved, g.t0)
			}
			g.VDIVPS(v, numerator, v)
		})
	case "Tanh": // (e-1)/(e+1), where e = exp(2v), with e-1 formed so that nothing cancels near 0
		b.splitExp(2, -10, 10, 0)
		b.each(func(v vector, _, power operand.Mem) {
			g.VMOVUPS(power, g.t1)
			g.VSUBPS(one, g.t1, g.t0)
			g.VFMADD213PS(g.t0, g.t1, v)
			g.VADDPS(g.constant(2), v, g.t0)
			g.VDIVPS(g.t0, v, v)
		})
	case "Exp":
		b.splitExp(1, expUnderflow, expOverflow, 1)
		b.each(func(v vector, _, power operand.Mem) { g.VMULPS(power, v, v) })
	}
}

// activateSimply finds the parameters A and B in t2 and t3.
func (g *x86) activateSimply(function string, v vector) {
	switch function {
	case "AtLeast":
		g.VMAXPS(v, g.t2, v)
	case "Clamp":
		g.VMAXPS(v, g.t2, v)
		g.VMINPS(v, g.t3, v)
	case "Leaky":
		g.VMULPS(v, g.t2, g.t0)
		g.blend(g.signs(v), g.t0, v)
	case "HardSwish":
		g.VMOVAPS(g.t3, g.t0)
		g.VFMADD231PS(v, g.t2, g.t0)
		g.VMAXPS(g.constant(0), g.t0, g.t0)
		g.VMINPS(g.constant(1), g.t0, g.t0)
		g.VMULPS(g.t0, v, v)
	case "Affine":
		g.VFMADD213PS(g.t3, g.t2, v)
	case "Sqrt":
		g.VSQRTPS(v, v)
	case "Abs":
		g.VANDPS(g.bits(signBit-1), v, v)
	case "Floor":
		g.round(down, v)
	case "Round":
		g.round(toEven, v)
	case "Erf":
		g.erf(v)
	case "Log":
		g.log(v)
	}
}

func (g *x86) polynomial(terms []float32, x, to vector) {
	g.VMOVUPS(g.constant(terms[0]), to)
	for _, term := range terms[1:] {
		g.VFMADD213PS(g.constant(term), x, to)
	}
}

func (g *x86) erf(v vector) {
	g.VMOVUPS(g.constant(-erfLimit), g.t2)
	g.VMOVUPS(g.constant(erfLimit), g.t3)
	g.activateSimply("Clamp", v)
	g.VMULPS(v, v, g.t0)
	g.polynomial(erfAbove, g.t0, g.t1)
	g.polynomial(erfBelow, g.t0, g.t2)
	g.VMULPS(g.t1, v, v)
	g.VDIVPS(g.t2, v, v)
}

// log writes v as m * 2^e, with m near 1.
func (g *x86) log(v vector) {
	m, e := g.t0, g.t1
	g.VPSUBD(g.constant(1/math.Sqrt2), v, e)
	g.VPSRAD(operand.U8(23), e, e)
	g.VPSLLD(operand.U8(23), e, m)
	g.VPSUBD(m, v, m)
	g.VCVTDQ2PS(e, e)
	g.VADDPS(g.constant(1), m, g.t2)
	g.VSUBPS(g.constant(1), m, m)
	g.VDIVPS(g.t2, m, m)
	g.VMULPS(m, m, g.t2)
	g.polynomial(logTerms, g.t2, g.t3)
	g.VMULPS(g.t3, m, m)
	g.VFMADD231PS(g.constant(math.Ln2), e, m)

	// For whatever is not a positive normal number, v - 1/sqrt(v) is the logarithm, once a denormal is taken as +0.
	g.VMAXPS(g.bits(leastNormal), v, g.t1)
	g.VMINPS(g.constant(math.MaxFloat32), g.t1, g.t1)
	normal := g.compare(equal, v, g.t1, g.t1)
	g.VANDPS(g.constant(float32(math.Inf(-1))), v, g.t2) // the bits of the sign and the exponent
	g.VADDPS(g.constant(0), g.t2, g.t2)
	g.roughInverseRoot(g.t2)
	g.VSUBPS(g.t2, v, v)
	g.blend(normal, m, v)
}

// splitExp writes exp(factor*v) as power * (1+r), where power is a power of two, and leaves v as r + offset.
// It clamps v first.
func (b batch) splitExp(factor, low, high, offset float32) {
	b.VMOVUPS(b.constant(low), b.t2)
	b.VMOVUPS(b.constant(high), b.t3)
	b.each(func(v vector, _, _ operand.Mem) { b.activateSimply("Clamp", v) })

	b.VMOVUPS(b.constant(expRounder), b.t2)
	b.VMOVUPS(b.constant(factor*math.Log2E), b.t3)
	b.each(func(v vector, _, power operand.Mem) {
		b.VMOVAPS(b.t2, b.t1)
		b.VFMADD231PS(v, b.t3, b.t1)
		b.VSUBPS(b.t2, b.t1, b.t0)
		b.VPSLLD(operand.U8(23), b.t1, b.t1)
		b.VMOVUPS(b.t1, power)
		b.VFMSUB213PS(b.t0, b.t3, v)
	})

	for i, term := range exp2Terms[:3] {
		b.VMOVUPS(b.constant(term), []vector{b.t1, b.t2, b.t3}[i])
	}
	b.each(func(v vector, _, _ operand.Mem) {
		b.VMOVAPS(b.t1, b.t0)
		for _, term := range []operand.Op{b.t2, b.t3, b.constant(exp2Terms[3]), b.constant(exp2Terms[4])} {
			b.VFMADD213PS(term, v, b.t0)
		}
		b.VFMADD213PS(b.constant(offset), b.t0, v)
	})
}
