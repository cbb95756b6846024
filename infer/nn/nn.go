// Package nn holds neural-network functions over tensors, after PyTorch's torch.nn.functional.
//
// As there, a batch of signals, pictures or volumes is [N,C,L], [N,C,H,W] or [N,C,D,H,W]. One function serves all
// three, so Conv is conv1d, conv2d and conv3d. Like those of package tensor, each computes at once or joins a trace,
// can be differentiated, and returns a tensor that carries any error.
package nn

import (
	"slices"
	"strings"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/graph"
)

type node = *graph.Node

func nodeOf(t tensor.Tensor) node { return graph.Handle(t).Node() }

// do runs the body of a function that takes the options whose names are listed. Its errors name the function and args.
func do(function string, options []Option, takes string, body func(settings) node, args ...node) tensor.Tensor {
	s := settings{groups: 1, eps: 1e-5, slope: 0.01, alpha: 1, ignored: -100, reduction: "mean", layout: NCHW}
	for _, option := range options {
		if !slices.Contains(strings.Fields(takes), option.name) {
			body = func(settings) node {
				return graph.Failf("it does not take the option %s, only %s", option.name, takes)
			}
			break
		}
		option.apply(&s)
	}
	for _, given := range []node{s.weight, s.bias} {
		if given != nil {
			args = append(args, given)
		}
	}
	return tensor.Tensor(graph.Do(function, func() node { return body(s) }, args...).Handle())
}

// onFloats is do, for a function whose arguments must all be of one floating-point type.
func onFloats(function string, options []Option, takes string, body func(settings) node, args ...node) tensor.Tensor {
	return do(function, options, takes, func(s settings) node {
		if !args[0].DType.IsFloat() {
			return graph.Failf("it takes floats; convert with Astype")
		}
		return body(s)
	}, args...)
}
