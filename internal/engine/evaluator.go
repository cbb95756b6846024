package engine

import (
	"errors"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// An evaluator computes nodes while their graph is still being traced, each at most once. It starts with the inputs.
type evaluator map[*graph.Node]array.Array

func (e evaluator) has(n *graph.Node) bool {
	_, found := e[n]
	return found
}

func (e evaluator) value(n *graph.Node) (array.Array, error) {
	if err := e.runLayers(n); err != nil {
		return array.Array{}, err
	}
	for _, n := range graph.Ancestors([]*graph.Node{n}, e.has) {
		if err := e.compute(n); err != nil {
			return array.Array{}, err
		}
	}
	return e[n], nil
}

// runLayers compiles the convolutions and products before n, for which the reference kernels are too slow.
func (e evaluator) runLayers(n *graph.Node) error {
	var layers []*graph.Node
	for _, n := range graph.Ancestors([]*graph.Node{n}, e.has) {
		if n.FLOPs() > 0 && !e.has(n) {
			layers = append(layers, n)
		}
	}
	if layers == nil {
		return nil
	}
	g, sources := graph.Extract(layers, e.has)
	p, err := Compile(g, Options{})
	if err != nil {
		return err
	}
	var c Call
	for _, source := range sources {
		c.Inputs = append(c.Inputs, e[source])
	}
	outputs, err := c.Run(p)
	for i, layer := range layers {
		e[layer] = outputs[i]
	}
	return err
}

func (e evaluator) compute(n *graph.Node) (err error) {
	switch {
	case e.has(n):
		return nil
	case n.IsInput():
		return errors.New("a tensor from another trace is used")
	case n.Op == nil:
		e[n], err = n.Value()
		return err
	}
	args, out := make([]array.Array, len(n.Args)), array.New(n.Type)
	for i, arg := range n.Args {
		args[i] = e[arg]
	}
	if err := n.Op.Eval(out, args); err != nil {
		return err
	}
	e[n] = out
	return nil
}
