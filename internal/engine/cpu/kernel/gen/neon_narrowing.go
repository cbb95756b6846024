package main

// This file is the way from sums of integers to bytes: kernel.Scaling, and then kernel.Narrowing.

// scale sets each result to a sum of integers times the scales, plus the biases. A sum may be in its result's
// registers. It works in the six that follow mostSums.
//
// FMLA overwrites the term that it adds. So each sum is converted into a temporary, and the biases are loaded in its
// place, which needs no move.
func (g *neon) scale(results, sums []pair, scales, biases address) {
	const factor pair = mostSums
	converted := pairs(factor+2, 2)
	g.loadPair(scales, factor)
	pipelined(len(sums), len(converted), func(i int) {
		for half := range quad(2) {
			g.op("scvtf", converted[i%len(converted)]+half, sums[i]+half)
		}
		g.loadPair(biases, results[i])
	}, func(i int) {
		for half := range quad(2) {
			g.op("fmla", results[i]+half, converted[i%len(converted)]+half, factor+half)
		}
	})
}

// Adding wholeRounder to a float of less than 2^22 rounds it to a whole number, halves to even, and leaves that in the
// low bits as an integer: -3.2 gives 0x4b3ffffd. Many cores add several times as fast as they convert with FCVTNS.
const wholeRounder = 1.5 * (1 << 23)

// Narrowing finds its constants in these registers.
const narrowLowest, narrowHighest, narrowZeros, narrowRounder quad = 24, 25, 26, 27

// loadNarrowing loads those constants, from the named argument.
func (g *neon) loadNarrowing(argument string) {
	names := []string{"lowest", "highest", "zeros"}
	to := []quad{narrowLowest, narrowHighest, narrowZeros}
	g.constant(narrowRounder, wholeRounder)
	g.interleaved(len(names), func(i int) { g.broadcast(to[i], "%s.%s", argument, names[i]) })
}

// narrowToWords leaves the bytes of each vector of floats, as eight words, in its first register.
func (g *neon) narrowToWords(values []pair) {
	g.interleaved(2*len(values), func(i int) {
		v := values[i/2] + quad(i%2)
		g.op("fmaxnm", v, v, narrowLowest) // a NaN is quiet, as it comes from arithmetic
		g.op("fmin", v, v, narrowHighest)
		g.op("fadd", v, v, narrowRounder)
	})
	g.interleaved(len(values), func(i int) {
		v := values[i]
		g.op("uzp1 words", v, v, v+1)
		g.op("add words", v, v, narrowZeros)
	})
}

// narrowToBytes leaves the bytes of each vector of floats in the low half of its first register.
func (g *neon) narrowToBytes(values []pair) {
	g.narrowToWords(values)
	for _, v := range values {
		g.op("xtn", v, v)
	}
}
