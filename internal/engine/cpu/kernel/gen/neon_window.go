package main

import (
	"math"
	"slices"
)

func (g *neon) windows() {
	shapes := slices.DeleteFunc(windowShapes(), func(s windowShape) bool { return s.bytes })
	g.declarations.windows("neon", shapes, func(name string, s windowShape) {
		g.function(name, "windowArgs", func() { g.flushingDenormals(neonWindow{g, s}.loop) })
	})
}

// A neonWindow keeps a vector of channels of some neighbouring pixels in registers.
type neonWindow struct {
	*neon
	windowShape
}

// The sums are followed by the weights of a run, and then by as many vectors of the input as are loaded ahead.
const firstWeight, firstPixel, pixelsAhead = 16, 26, 3

func (t neonWindow) loop() {
	inStep, outStep, tiles := t.loadBytes("inStep"), t.loadBytes("outStep"), t.load("tiles.base")
	lastChannel, channel := t.load("channels"), t.register()
	t.emit("SUB $%d, %s", lanes, lastChannel)
	t.repeat(t.load("tiles.len"), 1, func() {
		start := func(name string, field int) register { return t.pointer(t.load("%s.base", name), tiles, field) }
		in, out, weights := start("in", 0), start("out", 4), t.load("weights.base")
		t.emit("MOVD ZR, %s", channel)
		t.repeat(t.load("channels"), lanes, func() {
			t.emit("CMP %s, %s", lastChannel, channel) // the last vector ends at the last channel
			t.emit("CSEL GT, %s, %s, %[2]s", lastChannel, channel)
			vector := t.register()
			t.emit("ADD %s<<2, %s, %s", channel, in, vector)
			t.accumulate(vector, weights, inStep)
			if !t.pools {
				t.epilogue("Activation", t.pixels)
				t.epilogue("Rescale", t.pixels)
			}
			t.emit("ADD %s<<2, %s, %s", channel, out, vector)
			for i := range t.pixels {
				t.emit("VST1.P [V%d.S4, V%d.S4], (%s)(%s)", 2*i, 2*i+1, vector, outStep)
			}
			t.emit("ADD $%d, %s", lanes, channel)
		})
		t.emit("ADD $%d, %s", tileBytes, tiles)
	})
}

func (t neonWindow) accumulate(in, weights, step register) {
	for sum := quad(0); sum < quad(2*t.pixels); sum += 2 {
		if t.pools {
			t.constant(sum, float32(math.Inf(-1)))
			t.constant(sum+1, float32(math.Inf(-1)))
		} else {
			t.emit("FLDPQ (%s), (F%d, F%d)", weights, sum, sum+1)
		}
	}
	if !t.pools {
		t.emit("ADD $%d, %s", vectorBytes, weights)
	}
	taps := t.load("taps.base")
	t.repeat(t.load("taps.len"), 1, func() {
		run := t.pointer(in, taps, 0)
		t.emit("ADD $4, %s", taps)
		if !t.pools {
			t.loadNext(weights, quads(firstWeight, 2*t.span)...)
		}
		value := func(column int) quad { return quad(firstPixel + column%pixelsAhead*2) }
		pipelined((t.pixels-1)*t.stride+t.span, pixelsAhead, func(column int) {
			t.emit("VLD1.P (%s)(%s), [V%d.S4, V%d.S4]", run, step, value(column), value(column)+1)
		}, func(column int) {
			for i := range t.pixels {
				if x := column - i*t.stride; x >= 0 && x < t.span {
					t.take(quad(2*i), value(column), quad(firstWeight+2*x))
				}
			}
		})
	})
}

// take brings one tap into a vector of sums.
func (t neonWindow) take(sum, value, weight quad) {
	for half := range quad(2) {
		if t.pools {
			t.op("fmax", sum+half, sum+half, value+half)
		} else {
			t.op("fmla", sum+half, value+half, weight+half)
		}
	}
}
