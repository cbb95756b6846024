package main

// This file is the way from sums of integers to bytes: kernel.Scaling, and then kernel.Narrowing.

// scale sets each result to a sum of integers times the scales, plus the biases. It rounds twice, as a kernel.Scaling
// must. A sum may be in its result's registers. It works in the four that follow mostSums.
func (g *neon) scale(results, sums []pair, scales, biases address) {
	const factor, term pair = mostSums, mostSums + 2
	g.loadPair(scales, factor)
	g.loadPair(biases, term)
	g.interleaved(2*len(sums), func(i int) {
		half := quad(i % 2)
		result := results[i/2] + half
		g.op("scvtf", result, sums[i/2]+half)
		g.op("fmul", result, result, factor+half)
		g.op("fadd", result, result, term+half)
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
