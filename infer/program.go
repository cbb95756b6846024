// Package infer loads models and compiles tensor functions, and runs them on a device. It needs no cgo.
//
//	model, err := infer.Load("model.onnx")
//	...
//	outputs, err := model.Run(tensor.FromSlice(pixels, 1, 3, 224, 224))
package infer

import (
	"slices"

	"github.com/weft/weft/infer/tensor"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// A Func is a pure function of tensors.
type Func func(inputs ...tensor.Tensor) ([]tensor.Tensor, error)

// An Option says where a program runs, or which part of a model is loaded.
type Option func(*Program)

// Device names the device. The default is "cpu".
func Device(name string) Option { return func(p *Program) { p.options.Device = name } }

// Threads lets one run use up to n threads of the CPU. The default is one, which gets the most done for each core.
func Threads(n int) Option { return func(p *Program) { p.options.Threads = n } }

// A Program is a function that is traced and compiled for each shape of input that it meets.
// It is safe for concurrent use.
type Program struct {
	function Func
	options  engine.Options
	routine  *engine.Routine
	cut      graph.Cut // for Load
}

// Compile returns the program for a function. The work is done, and any error found, on the first run.
func Compile(f Func, options ...Option) *Program {
	p := &Program{function: f}
	for _, option := range options {
		option(p)
	}
	p.routine = engine.NewRoutine(func(inputs []*graph.Node) ([]*graph.Node, error) {
		outputs, err := f(tensorsOf(inputs)...)
		return nodesOf(outputs), err
	}, p.options)
	return p
}

// Run returns the outputs for the inputs. Inside a trace, the program becomes part of the graph that is being built.
// Under [Grad], it is one operation, whose gradient is another program.
func (p *Program) Run(inputs ...tensor.Tensor) ([]tensor.Tensor, error) {
	nodes, values := nodesOf(inputs), make([]array.Array, len(inputs))
	for i, n := range nodes {
		if n.Err == nil && !n.IsConst() { // a placeholder of a trace
			return p.function(inputs...)
		}
		value, err := n.Value()
		if err != nil {
			return nil, err
		}
		values[i] = value
	}
	if slices.ContainsFunc(nodes, (*graph.Node).IsRecorded) {
		outputs, err := p.routine.Apply(nodes)
		return tensorsOf(outputs), err
	}
	results, err := p.routine.Run(&engine.Call{}, values)
	if err != nil {
		return nil, err
	}
	outputs := make([]*graph.Node, len(results))
	for i, result := range results {
		outputs[i] = graph.Const(result)
	}
	return tensorsOf(outputs), nil
}

func nodesOf(tensors []tensor.Tensor) []*graph.Node {
	nodes := make([]*graph.Node, len(tensors))
	for i, t := range tensors {
		nodes[i] = graph.Handle(t).Node()
	}
	return nodes
}

func tensorsOf(nodes []*graph.Node) []tensor.Tensor {
	tensors := make([]tensor.Tensor, len(nodes))
	for i, n := range nodes {
		tensors[i] = tensor.Tensor(n.Handle())
	}
	return tensors
}
