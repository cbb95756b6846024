package main

import "math"

func (g *neon) windows() {
	g.declarations.windows("neon", windowShapes(), func(name string, s windowShape) {
		g.function(name, "windowArgs", func() { g.flushingDenormals(neonWindow{g, s}.loop) })
	})
}

// A neonWindow keeps a vector of channels of some neighbouring pixels in registers.
//
// Bytes are never made floats, which would take five instructions for each vector of the input. A max pool compares
// them as they are. A convolution widens them to words, and adds up 32-bit integers: that gives what floats give
// wherever those are exact, for any weights that fit a word.
type neonWindow struct {
	*neon
	windowShape
}

// The sums are followed by the weights of a run, and then by as many vectors of the input as are loaded ahead.
const firstWeight, firstPixel, pixelsAhead = 16, 26, 3

// weightRounder holds wholeRounder. A vector of bytes or of words needs only the first register of its pair.
const weightRounder quad = firstPixel + 1

func (t neonWindow) sums() []pair { return pairs(0, t.pixels) }

func (t neonWindow) inSize() int {
	if t.bytes {
		return 1
	}
	return 4
}

func (t neonWindow) loop() {
	inStep, outStep, tiles := t.loadBytes(t.inSize(), "inStep"), t.load("outStep"), t.load("tiles.base")
	out, lastChannel, channel := t.load("out.base"), t.load("channels"), t.register()
	t.emit("SUB $%d, %s", lanes, lastChannel)
	t.repeat(t.load("tiles.len"), 1, func() {
		in := t.pointer(t.load("in.base"), address{tiles, tileIn}, t.inSize())
		weights, outOffset := t.load("weights.base"), t.register()
		t.emit("MOVW %s, %s", address{tiles, tileOut}, outOffset)
		t.emit("MOVD ZR, %s", channel)
		t.repeat(t.load("channels"), lanes, func() {
			t.emit("CMP %s, %s", lastChannel, channel) // the last vector ends at the last channel
			t.emit("CSEL GT, %s, %s, %[2]s", lastChannel, channel)
			vector := t.register()
			t.index(vector, in, channel, t.inSize())
			t.scope(func() { t.begin(weights, channel) })
			t.scope(func() { t.accumulate(vector, weights, inStep) })
			if !t.pools {
				t.scope(func() { t.finish(channel) })
			}
			t.emit("ADD %s, %s, %s", channel, outOffset, vector)
			t.store(out, vector, outStep)
			t.emit("ADD $%d, %s", lanes, channel)
		})
		t.emit("ADD $%d, %s", tileBytes, tiles)
	})
}

// scaling returns the place of the channels' part of one of a Scaling's lists.
func (t neonWindow) scaling(name string, channel register) address {
	list := t.load("scaling.%s.base", name)
	t.index(list, list, channel, 4)
	return address{list, 0}
}

// begin sets the sums to what they are before the first tap, and moves the weights past the bias.
func (t neonWindow) begin(weights, channel register) {
	const zeros pair = firstWeight
	if t.bytes && !t.pools {
		t.loadPair(t.scaling("Zeros", channel), zeros)
		t.constant(weightRounder, wholeRounder)
	}
	for _, sum := range t.sums() {
		switch {
		case t.pools && t.bytes:
			t.bits(sum, 0)
		case t.pools:
			t.constant(sum, float32(math.Inf(-1)))
			t.constant(sum+1, float32(math.Inf(-1)))
		case t.bytes:
			t.op("neg", sum, zeros)
			t.op("neg", sum+1, zeros+1)
		default:
			t.loadPair(address{weights, 0}, sum)
		}
	}
	if !t.pools {
		t.emit("ADD $%d, %s", vectorBytes, weights)
	}
}

func (t neonWindow) accumulate(in, weights, step register) {
	taps := t.load("taps.base")
	t.repeat(t.load("taps.len"), 1, func() {
		run := t.pointer(in, address{taps, 0}, t.inSize())
		t.emit("ADD $4, %s", taps)
		if !t.pools {
			t.loadNext(weights, quads(firstWeight, 2*t.span)...)
		}
		pipelined(t.columns(), pixelsAhead, func(column int) {
			if t.bytes {
				t.emit("VLD1.P (%s)(%s), [V%d.B8]", run, step, t.value(column))
			} else {
				t.emit("VLD1.P (%s)(%s), [V%d.S4, V%d.S4]", run, step, t.value(column), t.value(column)+1)
			}
		}, func(column int) {
			if t.bytes && !t.pools {
				t.makeWords(column)
			}
			for i, sum := range t.sums() {
				if x := column - i*t.stride; x >= 0 && x < t.span {
					t.take(sum, t.value(column), pair(firstWeight+2*x))
				}
			}
		})
	})
}

// columns returns the pixels of the input that a run reads.
func (t neonWindow) columns() int { return (t.pixels-1)*t.stride + t.span }

// value returns where one of them is loaded.
func (t neonWindow) value(column int) pair { return pair(firstPixel + column%pixelsAhead*2) }

// makeWords comes before a column of bytes is used. It widens the next one, so that no multiplication waits for that.
// Before the first column, it also widens that, and turns the run's weights from floats into words.
func (t neonWindow) makeWords(column int) {
	if column == 0 {
		for _, weight := range quads(firstWeight, 2*t.span) {
			t.op("fadd", weight, weight, weightRounder)
		}
		t.op("uxtl", t.value(0), t.value(0))
		for _, weight := range pairs(firstWeight, t.span) {
			t.op("uzp1 words", weight, weight, weight+1)
		}
	}
	if next := column + 1; next < t.columns() {
		t.op("uxtl", t.value(next), t.value(next))
	}
}

// take brings one tap into a vector of sums.
func (t neonWindow) take(sum, value, weight pair) {
	switch {
	case t.pools && t.bytes:
		t.op("umax bytes", sum, sum, value)
	case t.pools:
		t.op("fmax", sum, sum, value)
		t.op("fmax", sum+1, sum+1, value+1)
	case t.bytes:
		t.op("smlal", sum, value, weight)
		t.op("smlal2", sum+1, value, weight)
	default:
		t.op("fmla", sum, value, weight)
		t.op("fmla", sum+1, value+1, weight+1)
	}
}

// finish turns the sums of a convolution into its results, as floats.
func (t neonWindow) finish(channel register) {
	if t.bytes {
		t.scale(t.sums(), t.sums(), t.scaling("Scales", channel), t.scaling("Biases", channel))
	}
	t.epilogue("Activation", t.pixels)
	t.epilogue("Rescale", t.pixels)
}

// store writes the results from an element of out on, a step of elements apart. It overwrites the element's register.
func (t neonWindow) store(out, element, step register) {
	asFloats := func() {
		t.index(element, out, element, 4)
		t.emit("LSL $2, %s, %s", step, spare)
		for _, sum := range t.sums() {
			t.emit("VST1.P [V%d.S4, V%d.S4], (%s)(%s)", sum, sum+1, element, spare)
		}
	}
	asBytes := func() {
		t.index(element, out, element, 1)
		for _, sum := range t.sums() {
			t.emit("VST1.P [V%d.B8], (%s)(%s)", sum, element, step)
		}
	}
	switch {
	case !t.bytes:
		asFloats()
	case t.pools:
		asBytes()
	default:
		t.either(t.load("epilogue.Narrowing.on"), 0, asFloats, func() {
			t.loadNarrowing("epilogue.Narrowing")
			t.narrowToBytes(t.sums())
			asBytes()
		})
	}
}
