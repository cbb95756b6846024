// Pinn trains a physics-informed network to solve u″(x) = -π² sin(πx), with u(0) = u(1) = 0.
// The solution is sin(πx).
//
// The network is compiled, and differentiated from outside: twice by x for the loss, and that once more by the weights.
//
//	go run ./examples/pinn
package main

import (
	"fmt"
	"log"
	"math"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
)

const (
	width  = 16
	points = 32
	steps  = 600
)

var double = tensor.OfType(tensor.Float64)

// network takes x, as [N,1], and then a weight and a bias for each layer.
func network(in ...tensor.Tensor) ([]tensor.Tensor, error) {
	x, y := in[0], in[0]
	for i := 1; i < len(in); i += 2 {
		y = nn.Linear(y, in[i], nn.Bias(in[i+1]))
		if i+2 < len(in) { // the last layer has no activation
			y = tensor.Tanh(y)
		}
	}
	// x(1-x) holds both ends at zero.
	return []tensor.Tensor{tensor.Multiply(y, tensor.Multiply(x, tensor.Subtract(1, x)))}, nil
}

func randomWeights() (weights []tensor.Tensor) {
	random := tensor.NewGenerator(1)
	for _, shape := range [][]int{{width, 1}, {width, width}, {1, width}} {
		weight := tensor.Divide(random.Normal(shape, double), math.Sqrt(float64(shape[1])))
		bias := tensor.Zeros(shape[:1], double)
		weights = append(weights, weight, bias)
	}
	return weights
}

func grid(count int) tensor.Tensor {
	return tensor.Reshape(tensor.Linspace(0, 1, count, double), count, 1)
}

func solution(x tensor.Tensor) tensor.Tensor { return tensor.Sin(tensor.Multiply(x, math.Pi)) }

// train returns the weights of u after so many steps, and the loss before each.
func train(u infer.Func, steps int) (weights []tensor.Tensor, losses []float64, err error) {
	x := grid(points)
	curvature := infer.Grad(infer.Grad(u, 0), 0)
	force := tensor.Multiply(solution(x), -math.Pi*math.Pi)
	lossAndGradients := infer.ValueAndGrad(func(weights ...tensor.Tensor) ([]tensor.Tensor, error) {
		out, err := curvature(append([]tensor.Tensor{x}, weights...)...)
		if err != nil {
			return nil, err
		}
		return []tensor.Tensor{nn.MSELoss(out[0], force)}, nil
	})

	weights = randomWeights()
	optimizer := newAdam(weights, 0.02)
	for range steps {
		out, err := lossAndGradients(weights...)
		if err != nil {
			return nil, nil, err
		}
		loss, err := tensor.Item[float64](out[0])
		if err != nil {
			return nil, nil, err
		}
		weights = optimizer.step(weights, out[1:])
		losses = append(losses, loss)
	}
	return weights, losses, nil
}

// worstError compares u with the solution, between the points that it was trained on too.
func worstError(u infer.Func, weights []tensor.Tensor) (float64, error) {
	x := grid(201)
	out, err := u(append([]tensor.Tensor{x}, weights...)...)
	if err != nil {
		return 0, err
	}
	return tensor.Item[float64](tensor.Max(tensor.Abs(tensor.Subtract(out[0], solution(x)))))
}

func main() {
	u := infer.Compile(network).Run
	weights, losses, err := train(u, steps)
	if err != nil {
		log.Fatal(err)
	}
	for step := 0; step < steps; step += steps / 6 {
		fmt.Printf("step %3d: loss %.2e\n", step, losses[step])
	}
	worst, err := worstError(u, weights)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("at most %.3f%% from sin(πx)\n", 100*worst)
}
