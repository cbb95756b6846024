package main

import "fmt"

// This file is the inner loop of a product: the steps of its depth. A step loads a row of the panel, and four bytes of
// the input for each row of the tile, into the eight registers that the sums leave.

// When SMLAL multiplies by one lane of a register, that must be among the first 16, where the sums are. So a product
// of words keeps its inputs in the first pair, and adds up the sums that belong there in the last.
const wordInputs, displacedSums pair = 0, 30

// accumulator returns where a vector of sums is while it is added up.
func (t neonProduct) accumulator(row, vector int) pair {
	if t.factors == words && t.sum(row, vector) == wordInputs {
		return displacedSums
	}
	return t.sum(row, vector)
}

func (t neonProduct) weights(vector int) pair { return pair(mostSums + 2*vector) }

// inputs returns the registers that take turns to hold the input.
func (t neonProduct) inputs() []quad {
	if t.factors == words {
		return quads(wordInputs, 2)
	}
	return quads(t.weights(t.vectors), 8-2*t.vectors)
}

func (t neonProduct) accumulate(table register, prefetch func()) {
	starts, panel := t.starts(table, "in", rowIn, t.factors.size()), t.load("panel.base")
	for r := range t.rows { // loading the same again leaves the arithmetic units free, as a move would not
		for v := range t.vectors {
			initial := address{panel, v * vectorBytes} // the bias
			if t.factors != floats {
				initial = t.listed(initialList, v)
			}
			t.loadPair(initial, t.accumulator(r, v))
		}
	}
	t.emit("ADD $%d, %s", t.width(), panel)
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

// multiply takes some steps of the depth, and moves the panel and the taps past them. Each register is loaded again as
// soon as its last use is past, but never for a later step than these, which may not exist.
func (t neonProduct) multiply(starts []register, panel, taps register, steps int) {
	inputs, loadInput := t.inputs(), t.inputLoader(starts, t.loadTaps(taps, steps))
	for v := range t.vectors {
		t.loadWeights(panel, 0, v)
	}
	pipelined(steps*t.rows, len(inputs), func(i int) {
		loadInput(i, inputs[i%len(inputs)])
	}, func(i int) {
		step, row := i/t.rows, i%t.rows
		t.multiplyRow(row, inputs[i%len(inputs)], func(vector int) {
			if row == t.rows-1 && step+1 < steps {
				t.loadWeights(panel, step+1, vector)
			}
		})
	})
	t.emit("ADD $%d, %s", 4*steps, taps)
	if t.factors != words { // their loads have moved it already
		t.emit("ADD $%d, %s", steps*t.width(), panel)
	}
}

func (t neonProduct) loadTaps(table register, steps int) []register {
	taps := make([]register, steps)
	for k := range taps {
		taps[k] = t.register()
		t.emit("MOVW %d(%s), %s", 4*k, table, taps[k])
	}
	return taps
}

// loadWeights loads one vector of one step. Call it for each in turn.
func (t neonProduct) loadWeights(panel register, step, vector int) {
	to := t.weights(vector)
	if t.factors == words { // this parts the weights of the first word from those of the second
		t.emit("VLD2.P %d(%s), [V%d.H8, V%d.H8]", vectorBytes, panel, to, to+1)
		return
	}
	t.loadPair(address{panel, step*t.width() + vector*vectorBytes}, to)
}

// inputLoader returns a function that loads input i, which is that of step i/rows for row i%rows.
// Call it for each i in turn.
func (t neonProduct) inputLoader(starts, taps []register) func(i int, to quad) {
	place := func(i int) string { return fmt.Sprintf("(%s)(%s)", starts[i%t.rows], taps[i/t.rows]) }
	switch t.factors {
	case floats:
		return func(i int, to quad) { t.emit("FMOVS (%s)(%s<<2), F%d", starts[i%t.rows], taps[i/t.rows], to) }
	case words:
		for _, tap := range taps { // a load of four bytes cannot scale its index by two
			t.toBytes(tap, words.size())
		}
		return func(i int, to quad) { t.emit("FMOVS %s, F%d", place(i), to) }
	default:
		return t.flippingLoader(len(taps)*t.rows, place)
	}
}

// flippingLoader is inputLoader for count inputs of bytes. It flips their top bits, which makes each a signed byte that
// is 128 less. That is done in general registers, which leaves the vector units to SDOT, and takes none of their
// registers for a constant. The loads run ahead of the flips, and the first are written at once.
func (t neonProduct) flippingLoader(count int, place func(i int) string) func(i int, to quad) {
	loaded := []register{t.register(), t.register()}
	load := func(i int) { t.emit("MOVWU %s, %s", place(i), loaded[i%len(loaded)]) }
	for i := range loaded {
		load(i)
	}
	return func(i int, to quad) {
		t.emit("EORW $0x80808080, %s", loaded[i%len(loaded)])
		t.emit("FMOVS %s, F%d", loaded[i%len(loaded)], to)
		if i+len(loaded) < count {
			load(i + len(loaded))
		}
	}
}

// multiplyRow adds the input times the weights to a row of sums. It calls used after the last use of each vector of
// weights.
func (t neonProduct) multiplyRow(row int, input quad, used func(vector int)) {
	if t.factors == words { // all of the first word before the second, so that no sum waits for its last addition
		for v := range t.vectors {
			t.op("smlal 0", t.accumulator(row, v), t.weights(v), input)
			t.op("smlal2 0", t.accumulator(row, v)+1, t.weights(v), input)
		}
	}
	for v := range t.vectors {
		sum, weights := t.accumulator(row, v), t.weights(v)
		switch t.factors {
		case floats:
			t.op("fmla 0", sum, weights, input)
			t.op("fmla 0", sum+1, weights+1, input)
		case words:
			t.op("smlal 1", sum, weights+1, input)
			t.op("smlal2 1", sum+1, weights+1, input)
		case bytes:
			t.op("sdot 0", sum, weights, input)
			t.op("sdot 0", sum+1, weights+1, input)
		}
		used(v)
	}
}
