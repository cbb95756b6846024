package translate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// values holds what is known so far, by key.
type values map[string]*graph.Node

// A program is the part of a network that depends on its inputs, or on what it captures.
type program struct {
	inputs, outputs []Port
	constants       values
	nodes           []*Node
}

// fold computes what depends on nothing but constants, and leaves the rest in n.program.
func (n *Network) fold(pass *pass) {
	p := &program{inputs: n.Inputs, outputs: n.Outputs, constants: values{}}
	known := values{}
	for key, constant := range n.Constants {
		known[key] = pass.widen(constant)
	}
	keep := func(key string) {
		value := known[key]
		if value == nil || p.constants[key] != nil {
			return
		}
		if pass.memos != nil {
			value = value.Remembering(pass.memos)
		}
		p.constants[key] = value
	}
	for _, node := range n.needed {
		for _, body := range node.bodies() {
			body.fold(pass)
		}
		if !slices.ContainsFunc(node.needs, func(key string) bool { return key != "" && known[key] == nil }) {
			pass.run(node, known)
			continue
		}
		p.nodes = append(p.nodes, node)
		for _, key := range node.needs {
			keep(key)
		}
	}
	for _, port := range n.Outputs {
		keep(port.Key)
	}
	n.program, n.Constants = p, nil
}

// trace goes on with a copy of the pass that loaded the model.
func (p *program) trace(pass pass, args []*graph.Node) ([]*graph.Node, error) {
	if len(args) != len(p.inputs) {
		return nil, fmt.Errorf("the model takes %d inputs, not %d", len(p.inputs), len(args))
	}
	if pass.memos != nil {
		pass.memos.CountTrace()
	}
	known := maps.Clone(p.constants)
	for i, port := range p.inputs {
		if err := args[i].Err; err != nil {
			return nil, err
		}
		if !port.takes(args[i].Type) {
			return nil, fmt.Errorf("input %q is %v, not %v", port.Name, port.Type, args[i].Type)
		}
		known[port.Key] = pass.widen(args[i])
	}
	pass.eager = len(args) > 0 && args[0].IsConst()
	outputs := p.run(&pass, known)
	if pass.err != nil {
		return nil, pass.err
	}
	for i, port := range p.outputs {
		if err := outputs[i].Err; isFailure(outputs[i]) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("output %q: %w", port.Name, err)
		}
		outputs[i] = outputs[i].Folded()
		if pass.widens && port.DType == array.Float16 && outputs[i].DType == array.Float32 {
			outputs[i] = outputs[i].Cast(array.Float16)
		}
	}
	return outputs, nil
}

func (p *program) run(pass *pass, known values) []*graph.Node {
	for _, node := range p.nodes {
		pass.run(node, known)
	}
	outputs := make([]*graph.Node, len(p.outputs))
	for i, port := range p.outputs {
		outputs[i] = known[port.Key]
		if outputs[i] == nil {
			outputs[i] = graph.Failf("its output %q is an omitted input", port.Name)
		}
	}
	return outputs
}

func (p Port) takes(t array.Type) bool {
	fits := func(declared, size int) bool { return declared == size || declared == array.Open }
	return t.DType == p.DType && (p.AnyRank || slices.EqualFunc(p.Shape, t.Shape, fits))
}
