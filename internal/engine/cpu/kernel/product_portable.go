package kernel

import "github.com/weft/weft/internal/engine/array"

// portableWidest is the most vectors in a panel of the portable loops.
const portableWidest = 3

func portableProducts() (families [factorKinds]productFamily) {
	for factors := range factorKinds {
		families[factors].lanes = portableLanes
		for vectors := 1; vectors <= portableWidest; vectors++ {
			loop := func(a productArgs) { a.multiply(factors, vectors) }
			families[factors].tiles = append(families[factors].tiles, productTile{1, loop})
		}
	}
	return families
}

func (a *productArgs) multiply(factors Factors, vectors int) {
	var floats [portableWidest * portableLanes]float32
	var integers [len(floats)]int32
	width := vectors * portableLanes
	for _, row := range a.rows {
		switch factors {
		case Floats:
			a.sumFloats(floats[:width], row)
		case Words:
			sumIntegers[int16, int16](a, integers[:width], row, Words.PerStep())
		case Bytes:
			sumIntegers[uint8, int8](a, integers[:width], row, Bytes.PerStep())
		}
		for v := range vectors {
			for lane := range a.lanes {
				i, column := v*portableLanes+lane, min(v*portableLanes, a.last)+lane
				if factors == Floats {
					a.store(row, column, floats[i])
				} else {
					a.storeScaled(row, column, integers[i]-a.scaling.Zeros[column])
				}
			}
		}
	}
}

func (a *productArgs) sumFloats(sums []float32, row Row) {
	in := array.As[float32](a.in)[row.In:]
	copy(sums, a.panel)
	for k, tap := range a.taps {
		x := in[tap]
		for j, w := range a.panel[(k+1)*len(sums):][:len(sums)] {
			sums[j] += x * w
		}
	}
}

func sumIntegers[In uint8 | int16, Weight int8 | int16](a *productArgs, sums []int32, row Row, perStep int) {
	in, weights := array.As[In](a.in)[row.In:], array.As[Weight](array.Bytes(a.panel))
	clear(sums)
	for k, tap := range a.taps {
		for i, x := range in[tap:][:perStep] {
			step := weights[(k+1)*len(sums)*perStep+i:]
			for j := range sums {
				sums[j] += int32(x) * int32(step[j*perStep])
			}
		}
	}
}

func (a *productArgs) storeScaled(row Row, column int, centred int32) {
	if a.epilogue.keepsSums != 0 {
		array.As[int32](a.out)[int(row.Out)+column] = centred
		return
	}
	a.store(row, column, a.scaling.apply(float32(centred), column))
}

func (a *productArgs) store(row Row, column int, sum float32) {
	e := &a.epilogue
	if e.When == ResidualBefore {
		sum += a.residual[int(row.Residual)+column]
	}
	sum = e.activate(sum)
	if e.When == ResidualAfter {
		sum += a.residual[int(row.Residual)+column]
	}
	e.store(a.out, int(row.Out)+column, sum)
}
