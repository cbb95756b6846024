package infer

import (
	"fmt"
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine/gradient"
	"github.com/weft/weft/internal/engine/graph"
)

// Grad returns the function that gives the gradient of f's first output, or of its sum if it has several elements,
// with respect to each input that is numbered, or else to all.
//
// F may be eager code, may run programs and models, and may take gradients itself. The result is a Func like any other:
// call it, compile it, or differentiate it again. An operation that has no gradient is an error, unless it lies behind
// [tensor.StopGradient]. The gradient of an input that is not used is zero.
func Grad(f Func, inputs ...int) Func {
	return func(args ...tensor.Tensor) ([]tensor.Tensor, error) {
		_, gradients, err := differentiate(f, inputs, nodesOf(args))
		return tensorsOf(gradients), err
	}
}

// ValueAndGrad is Grad, but its function gives f's own outputs first.
func ValueAndGrad(f Func, inputs ...int) Func {
	return func(args ...tensor.Tensor) ([]tensor.Tensor, error) {
		outputs, gradients, err := differentiate(f, inputs, nodesOf(args))
		return tensorsOf(slices.Concat(outputs, gradients)), err
	}
}

func differentiate(f Func, numbers []int, args []*graph.Node) (outputs, gradients []*graph.Node, err error) {
	tape := graph.NewTape()
	defer tape.Close()
	watched, err := watch(tape, numbers, args)
	if err != nil {
		return nil, nil, err
	}
	results, err := f(tensorsOf(args)...)
	if err != nil {
		return nil, nil, err
	}
	outputs = nodesOf(results)
	if failed := graph.Failed(outputs...); failed != nil {
		return nil, nil, failed.Err
	}
	if len(outputs) == 0 || !outputs[0].DType.IsFloat() {
		const message = "grad: the function's first output must be floating-point, but it gives %v"
		return nil, nil, fmt.Errorf(message, results)
	}
	ones := outputs[0].Like(1).Broadcast(outputs[0].Shape...)
	gradients, err = gradient.Of(outputs[:1], []*graph.Node{ones}, watched)
	if err != nil {
		return nil, nil, fmt.Errorf("grad: %w", err)
	}
	tape.Close()
	for i, n := range gradients {
		if n == nil {
			n = watched[i].Like(0).Broadcast(watched[i].Shape...)
		}
		gradients[i] = n.Unrecorded()
	}
	for i, n := range outputs {
		outputs[i] = n.Unrecorded()
	}
	return outputs, gradients, nil
}

// watch puts a new node in the place of each argument that is numbered, and returns those.
func watch(tape *graph.Tape, numbers []int, args []*graph.Node) (watched []*graph.Node, err error) {
	if failed := graph.Failed(args...); failed != nil {
		return nil, failed.Err
	}
	if len(numbers) == 0 {
		for i := range args {
			numbers = append(numbers, i)
		}
	}
	for at, i := range numbers {
		if i < 0 || i >= len(args) || slices.Contains(numbers[:at], i) {
			return nil, fmt.Errorf("grad: %v must number different inputs, of which there are %d", numbers, len(args))
		}
		if of := args[i].Type; !of.DType.IsFloat() {
			return nil, fmt.Errorf("grad: input %d is %v, which has no gradient; number those that have", i, of)
		}
		args[i] = tape.Watch(args[i])
		watched = append(watched, args[i])
	}
	return watched, nil
}
