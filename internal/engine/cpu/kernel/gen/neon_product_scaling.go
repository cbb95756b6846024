package main

// A product of integers keeps these lists on the stack, each as wide as the panel.
const (
	initialList = iota // what the sums start from
	scaleList
	biasList
	stackLists // counts the above
)

func (t neonProduct) listed(list, vector int) address {
	return local(list*t.width() + vector*vectorBytes)
}

func (t neonProduct) localBytes() int {
	if t.factors == floats {
		return 0
	}
	return stackLists * t.width()
}

// copyScaling fills the lists on the stack, once for all tiles. These then load whole vectors, even where the
// Scaling ends before a vector does. The lists pass through the registers of the first three rows of sums.
func (t neonProduct) copyScaling() {
	lists := []register{
		initialList: t.load("scaling.Zeros.base"),
		scaleList:   t.load("scaling.Scales.base"),
		biasList:    t.load("scaling.Biases.base"),
	}
	t.eachVector(lists, 4, t.loadPair, func() { t.eachLane(lists, t.loadLane) })
	for v := range t.vectors {
		t.negateZeros(t.sum(initialList, v), v)
	}
	for list := range lists {
		for v := range t.vectors {
			t.storePair(t.listed(list, v), t.sum(list, v))
		}
	}
}

// negateZeros turns a vector of the Scaling's zeros into what its sums start from.
//
// SDOT multiplies signed bytes, so a product of bytes takes 128 off each input. As Σ x*w = Σ (x-128)*w + 128 * Σ w,
// its sums also start from the last term, which Panels.Pack leaves in the first row of the panel.
func (t neonProduct) negateZeros(zeros pair, vector int) {
	if t.factors == words {
		t.op("neg", zeros, zeros)
		t.op("neg", zeros+1, zeros+1)
		return
	}
	const correction pair = mostSums
	t.loadPair(address{t.load("panel.base"), vector * vectorBytes}, correction)
	t.op("sub", zeros, correction, zeros)
	t.op("sub", zeros+1, correction+1, zeros+1)
}

// keepSums leaves the sums as integers, each in its own place.
func (t neonProduct) keepSums() {
	if sum, accumulator := t.sum(0, 0), t.accumulator(0, 0); sum != accumulator {
		t.op("move", sum, accumulator)
		t.op("move", sum+1, accumulator+1)
	}
}

// scaleSums turns the sums of integers into floats.
func (t neonProduct) scaleSums() {
	for v := range t.vectors {
		var sums, accumulators []pair
		for r := range t.rows {
			sums = append(sums, t.sum(r, v))
			accumulators = append(accumulators, t.accumulator(r, v))
		}
		t.scale(sums, accumulators, t.listed(scaleList, v), t.listed(biasList, v))
	}
}
