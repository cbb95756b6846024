package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/weft/weft/infer"
	"github.com/weft/weft/infer/nn"
	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/pipeline"
)

const (
	steps = 300
	rate  = 1.0
)

// train runs the model once on each photo that matches a pattern, fits a layer to what it gives, and saves that.
func train(ctx context.Context, model, photos, folder string) error {
	p, err := pipeline.Parse("multifilesrc location=" + pipeline.Quote(photos) +
		" ! decodebin ! preprocess ! infer model=" + pipeline.Quote(model) + " ! appsink tensors=true")
	if err != nil {
		return err
	}
	var l layer
	var features []tensor.Tensor
	var classes []int64
	for frame, err := range p.Frames(ctx) {
		if err != nil {
			return err
		}
		label := filepath.Base(filepath.Dir(frame.File))
		if !slices.Contains(l.labels, label) {
			l.labels = append(l.labels, label)
		}
		features = append(features, featuresOf(frame.Tensors).Clone()) // the frame is only lent
		classes = append(classes, int64(slices.Index(l.labels, label)))
	}
	if len(l.labels) < 2 {
		return fmt.Errorf("%s must match photos in at least two folders, one for each class", photos)
	}
	loss, err := l.fit(tensor.Concat(features), tensor.FromSlice(classes))
	if err != nil {
		return err
	}
	fmt.Printf("%d photos of %q: the loss is %.3f\n", len(classes), l.labels, loss)
	return l.save(folder)
}

// fit descends the gradient, with the whole step compiled as one program.
func (l *layer) fit(features, classes tensor.Tensor) (loss float64, err error) {
	// Centred, and of length 1 on average, any model's features suit the same rate.
	mean := tensor.Mean(features, tensor.Axis(0))
	spread := tensor.Add(tensor.Sqrt(tensor.Sum(tensor.Var(features, tensor.Axis(0)))), 1e-12)
	x := tensor.Divide(tensor.Subtract(features, mean), spread)

	lossAndGradients := infer.ValueAndGrad(func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		return []tensor.Tensor{nn.CrossEntropy(nn.Linear(x, in[0], nn.Bias(in[1])), classes)}, nil
	})
	step := infer.Compile(func(in ...tensor.Tensor) ([]tensor.Tensor, error) {
		out, err := lossAndGradients(in...)
		if err != nil {
			return nil, err
		}
		descend := func(i int) tensor.Tensor { return tensor.Subtract(in[i], tensor.Multiply(out[1+i], rate)) }
		return []tensor.Tensor{descend(0), descend(1), out[0]}, nil
	})
	state := []tensor.Tensor{tensor.Zeros([]int{len(l.labels), mean.Size()}), tensor.Zeros([]int{len(l.labels)})}
	for range steps {
		state, err = step.Run(state[:2]...)
		if err != nil {
			return 0, err
		}
	}
	// The saved layer takes the features as they come.
	l.weights = tensor.Divide(state[0], spread)
	l.bias = tensor.Subtract(state[1], tensor.Matmul(l.weights, mean))
	return tensor.Item[float64](state[2])
}
