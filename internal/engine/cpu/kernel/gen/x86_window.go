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
	taps := t.load(t.arg("taps.base"))
	t.repeat(t.load(t.arg("taps.len")), 1, func() {
		run := t.pointer(in, at(taps, 0), t.inSize())
		t.ADDQ(immediate(4), taps)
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
			t.VFMADD213PS(t.t1, t.t0, sum)
		}
	}
	t.epilogue(t.sums())
}

func (t windowTile) store(p windowPlace) {
	eachPixel := func(size int, store func(i int, place operand.Mem)) {
		out, w := t.start(p, "out", tileOut, size), t.newWalk(t.arg("outStep"), size)
		for i := range t.pixels {
			store(i, t.stepTo(w, out, i))
		}
	}
	asFloats := func() { eachPixel(4, func(i int, place operand.Mem) { t.VMOVUPS(t.v[i], place) }) }
	asBytes := func() { eachPixel(1, t.narrowAll("epilogue.Narrowing", t.sums()).store) }
	if t.bytes {
		t.either(t.arg("epilogue.Narrowing.on"), 0, asFloats, asBytes)
	} else {
		asFloats()
	}
}
