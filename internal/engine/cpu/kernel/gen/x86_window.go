package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *x86) windows() {
	g.declarations.windows(g.name, windowShapes(), func(name string, s windowShape) {
		g.function(name, "windowArgs", func() { g.flushingDenormals(windowTile{g, s}.loop) })
	})
}

// A windowTile keeps a vector of channels of some neighbouring pixels in registers.
type windowTile struct {
	*x86
	windowShape
}

// The places of the offsets in an entry of the table of tiles.
const tileIn, tileOut = 0, 4

func (t windowTile) sums() []vector { return t.v[:t.pixels] }

func (t windowTile) inSize() int {
	if t.bytes {
		return 1
	}
	return 4
}

// A windowPlace is the tile and the vector of channels in hand.
type windowPlace struct{ tile, channel reg.Register }

// start returns a pointer to the first pixel's channels in an operand.
func (t windowTile) start(p windowPlace, name string, field, size int) reg.Register {
	pointer := t.pointer(t.load(t.arg("%s.base", name)), at(p.tile, field), size)
	t.LEAQ(indexed(pointer, p.channel, size), pointer)
	return pointer
}

// scaling returns the place of the channels' part of one of a Scaling's lists.
func (t windowTile) scaling(p windowPlace, name string) operand.Mem {
	return indexed(t.load(t.arg("scaling.%s.base", name)), p.channel, 4)
}

func (t windowTile) loop() {
	inWalk, tiles := t.newWalk(t.arg("inStep"), t.inSize()), t.load(t.arg("tiles.base"))
	t.repeat(t.arg("tiles.len"), 1, func() {
		weights := t.load(t.arg("weights.base"))
		t.eachVectorOf(t.arg("channels"), func(channel reg.Register) {
			p := windowPlace{tiles, channel}
			if t.pools && t.bytes {
				t.poolBytes(p, inWalk)
				return
			}
			t.begin(p, weights)
			t.accumulate(t.start(p, "in", tileIn, t.inSize()), weights, inWalk)
			if !t.pools {
				t.finish(p)
			}
			t.store(p)
		})
		t.ADDQ(immediate(tileBytes), tiles)
	})
}

// poolBytes needs no floats, and so fills only a quarter of each register.
func (t windowTile) poolBytes(p windowPlace, w walk) {
	greatest := func(i int) reg.Register { return t.v[i].AsX() }
	for i := range t.pixels {
		t.VPXOR(greatest(i), greatest(i), greatest(i))
	}
	in, value := t.start(p, "in", tileIn, 1), t.v[t.pixels].AsX()
	t.eachRun(in, func(run reg.Register) {
		for i := range t.pixels {
			t.moveBytes(t.stepTo(w, run, i), value, t.lanes)
			t.VPMAXUB(value, greatest(i), greatest(i))
		}
	})
	t.eachPixel(p, 1, func(i int, place operand.Mem) { t.moveBytes(greatest(i), place, t.lanes) })
}

// eachRun calls body with a pointer to the start of each run of taps, which is its to change.
func (t windowTile) eachRun(in reg.Register, body func(run reg.Register)) {
	taps := t.load(t.arg("taps.base"))
	t.repeat(t.load(t.arg("taps.len")), 1, func() {
		run := t.pointer(in, at(taps, 0), t.inSize())
		t.ADDQ(immediate(4), taps)
		body(run)
	})
}

// eachPixel visits the place of each pixel's channels in the result, whose elements have the given size.
func (t windowTile) eachPixel(p windowPlace, size int, visit func(i int, place operand.Mem)) {
	out, w := t.start(p, "out", tileOut, size), t.newWalk(t.arg("outStep"), size)
	for i := range t.pixels {
		visit(i, t.stepTo(w, out, i))
	}
}

// begin sets the sums to what they are before the first tap, and moves the weights past the bias.
func (t windowTile) begin(p windowPlace, weights reg.Register) {
	first := t.sums()[0]
	switch {
	case t.pools:
		t.VMOVUPS(t.constant(float32(math.Inf(-1))), first)
	case t.bytes:
		t.VCVTDQ2PS(t.scaling(p, "Zeros"), first)
		t.VXORPS(t.bits(signBit), first, first)
	default:
		t.VMOVUPS(at(weights, 0), first)
	}
	t.ADDQ(immediate(t.vectorBytes), weights)
	for _, sum := range t.sums()[1:] {
		t.VMOVAPS(first, sum)
	}
}

func (t windowTile) accumulate(in, weights reg.Register, w walk) {
	runWeights, value := t.v[8:][:t.span], t.t3
	t.eachRun(in, func(run reg.Register) {
		if !t.pools {
			for x, weight := range runWeights {
				t.VMOVUPS(at(weights, x*t.vectorBytes), weight)
			}
			t.ADDQ(immediate(t.span*t.vectorBytes), weights)
		}
		for column := range (t.pixels-1)*t.stride + t.span {
			if t.bytes {
				t.loadAsFloats(t.stepTo(w, run, column), value)
			} else {
				t.VMOVUPS(t.stepTo(w, run, column), value)
			}
			for i, sum := range t.sums() {
				switch x := column - i*t.stride; {
				case x < 0 || x >= t.span:
				case t.pools:
					t.VMAXPS(value, sum, sum)
				default:
					t.VFMADD231PS(runWeights[x], value, sum)
				}
			}
		}
	})
}

func (t windowTile) finish(p windowPlace) {
	if t.bytes {
		t.VMOVUPS(t.scaling(p, "Scales"), t.t0)
		t.VMOVUPS(t.scaling(p, "Biases"), t.t1)
		for _, sum := range t.sums() {
			t.scaleAndShift(sum)
		}
	}
	t.epilogue(t.sums())
}

func (t windowTile) store(p windowPlace) {
	asFloats := func() { t.eachPixel(p, 4, func(i int, place operand.Mem) { t.VMOVUPS(t.v[i], place) }) }
	asBytes := func() { t.eachPixel(p, 1, t.narrowAll("epilogue.Narrowing", t.sums()).store) }
	if t.bytes {
		t.either(t.arg("epilogue.Narrowing.on"), 0, asFloats, asBytes)
	} else {
		asFloats()
	}
}
