package kernel

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
)

func portableWindow(shape windowShape) func(windowArgs) {
	if shape.bytes {
		return func(a windowArgs) { slide(&a, shape, a.in) }
	}
	return func(a windowArgs) { slide(&a, shape, array.As[float32](a.in)) }
}

func slide[T float32 | uint8](a *windowArgs, shape windowShape, row []T) {
	var storage [portableLanes]float32
	results := storage[:min(a.channels, portableLanes)]
	for _, t := range a.tiles {
		for pixel := range shape.pixels {
			in, out := row[int(t.in)+pixel*shape.stride*a.inStep:], int(t.out)+pixel*a.outStep
			for first := 0; first < a.channels; first += portableLanes {
				channel := min(first, a.channels-len(results))
				if shape.pools {
					poolPixel(a, results, in[channel:])
				} else {
					weights := a.weights[first*(len(a.taps)*shape.span+1):]
					convolvePixel(a, shape, results, in[channel:], weights, channel)
				}
				for lane, result := range results {
					a.epilogue.store(a.out, out+channel+lane, result)
				}
			}
		}
	}
}

// poolPixel computes one vector of channels of one pixel.
func poolPixel[T float32 | uint8](a *windowArgs, results []float32, in []T) {
	for lane := range results {
		results[lane] = float32(math.Inf(-1))
		for _, tap := range a.taps {
			results[lane] = max(results[lane], float32(in[int(tap)+lane]))
		}
	}
}

// convolvePixel computes one vector of channels of one pixel, from the given channel on.
func convolvePixel[T float32 | uint8](
	a *windowArgs, shape windowShape, sums []float32, in []T, weights []float32, channel int,
) {
	copy(sums, weights)
	if shape.bytes {
		for lane := range sums {
			sums[lane] = -float32(a.scaling.Zeros[channel+lane])
		}
	}
	for _, tap := range a.taps {
		for x := range shape.span {
			weights = weights[portableLanes:]
			for lane, v := range in[int(tap)+x*a.inStep:][:len(sums)] {
				sums[lane] += float32(v) * weights[lane]
			}
		}
	}
	for lane, sum := range sums {
		if shape.bytes {
			sum = a.scaling.apply(sum, channel+lane)
		}
		sums[lane] = a.epilogue.activate(sum)
	}
}
