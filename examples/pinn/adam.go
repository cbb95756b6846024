package main

import (
	"math"

	"github.com/weft/weft/infer/tensor"
)

// An adam moves each weight by its gradient's running mean, over the root of its running mean square.
type adam struct {
	means, squares []tensor.Tensor
	rate, steps    float64
}

func newAdam(weights []tensor.Tensor, rate float64) *adam {
	a := &adam{rate: rate}
	for _, w := range weights {
		a.means = append(a.means, tensor.ZerosLike(w))
		a.squares = append(a.squares, tensor.ZerosLike(w))
	}
	return a
}

func (a *adam) step(weights, gradients []tensor.Tensor) (next []tensor.Tensor) {
	const meanDecay, squareDecay = 0.9, 0.999
	a.steps++
	// Both running means start at zero, which this corrects for.
	rate := a.rate * math.Sqrt(1-math.Pow(squareDecay, a.steps)) / (1 - math.Pow(meanDecay, a.steps))
	for i, g := range gradients {
		a.means[i] = blend(a.means[i], g, meanDecay)
		a.squares[i] = blend(a.squares[i], tensor.Square(g), squareDecay)
		move := tensor.Divide(a.means[i], tensor.Add(tensor.Sqrt(a.squares[i]), 1e-8))
		next = append(next, tensor.Subtract(weights[i], tensor.Multiply(move, rate)))
	}
	return next
}

func blend(old, fresh tensor.Tensor, keep float64) tensor.Tensor {
	return tensor.Add(tensor.Multiply(old, keep), tensor.Multiply(fresh, 1-keep))
}
