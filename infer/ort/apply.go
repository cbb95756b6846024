//go:build cgo && unix

package ort

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/device"
	"github.com/weft/weft/internal/engine/graph"
)

func (b *backend) Apply(m *graph.Model, inputs []*graph.Node, options device.Options) ([]*graph.Node, error) {
	for _, port := range m.Outputs {
		if err := port.Check(); err != nil && !isOpen(port) {
			return nil, fmt.Errorf("output %q: %w", port.Name, err)
		}
	}
	s, err := b.session(m, options.Threads)
	if err != nil {
		return nil, err
	}
	var outputs []*graph.Node
	if types, known := outputTypes(m, inputs); known {
		outputs = s.apply(types, inputs)
	} else {
		outputs, err = s.applyOpen(inputs)
	}
	if err != nil {
		return nil, err
	}
	for i, port := range m.Outputs { // ONNX Runtime does not write an output that is also an input
		if at := slices.Index(namesOf(m.Inputs), port.Name); at >= 0 {
			outputs[i] = inputs[at]
		}
	}
	if failed := graph.Failed(outputs...); failed != nil {
		return nil, failed.Err
	}
	return outputs, nil
}

// outputTypes returns the outputs' types, if the file declares them, or if a trace can tell them without the data.
func outputTypes(m *graph.Model, inputs []*graph.Node) (types []array.Type, ok bool) {
	if !slices.ContainsFunc(m.Outputs, isOpen) {
		for _, port := range m.Outputs {
			types = append(types, port.Type)
		}
		return types, true
	}
	placeholders := make([]*graph.Node, len(inputs))
	for i, n := range inputs {
		placeholders[i] = graph.Input(n.Type)
		if value, err := n.Value(); err == nil && n.Len() <= array.MaxRank { // it may be a shape, or pick a branch
			placeholders[i] = graph.Const(value)
		}
	}
	outputs, err := m.Trace(placeholders)
	for _, n := range outputs {
		types = append(types, n.Type)
	}
	return types, err == nil && graph.Failed(outputs...) == nil
}

func isOpen(p graph.Port) bool {
	return p.AnyRank || p.DType == array.Invalid || slices.Contains(p.Shape, array.Open)
}

// apply returns outputs that ONNX Runtime writes in place.
func (s *session) apply(types []array.Type, inputs []*graph.Node) []*graph.Node {
	l := layOut(types, 0)
	return l.split(graph.Apply(onnxRuntime{s, l}, inputs...))
}

// onnxRuntime runs a model whose outputs' types are known.
type onnxRuntime struct {
	*session
	layout layout
}

func (o onnxRuntime) Infer([]array.Type) (array.Type, error) { return o.layout.block(), nil }

func (o onnxRuntime) Eval(out array.Array, in []array.Array) error {
	return o.run(in, o.layout.arrays(out.Data))
}
