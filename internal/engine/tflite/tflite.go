// Package tflite reads TensorFlow Lite files. Field numbers are those of schema.fbs.
package tflite

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
	"github.com/weft/weft/internal/limit"
)

// Read returns the first subgraph of a file as a model, which may share the file's bytes.
func Read(data []byte) (*graph.Model, error) {
	if len(data) < 8 || string(data[4:8]) != "TFL3" {
		return nil, errors.New("not a TFLite file")
	}
	if err := limit.ModelFile.Check(int64(len(data))); err != nil {
		return nil, err
	}
	f := newFile(data)
	r := readNetwork(f.tableAt(f.follow(0)))
	if f.err != nil {
		return nil, f.err
	}
	return r.model()
}

func readNetwork(model table) *reader {
	const version, operatorCodes, subgraphs, buffers = 0, 1, 2, 4 // Model
	const tensors, inputs, outputs, nodes = 0, 1, 2, 3            // SubGraph

	all := model.tables(subgraphs)
	if len(all) == 0 {
		model.failf("the TFLite file holds no graph")
		return nil
	}
	main := all[0]
	r := reader{file: model.file, Network: translate.Network{
		Format:    fmt.Sprintf("TFLite version %d", model.int(version)),
		Constants: map[string]*graph.Node{},
		Exotic:    map[string]string{},
	}}
	for _, code := range model.tables(operatorCodes) {
		r.operators = append(r.operators, operatorName(code))
	}
	for _, buffer := range model.tables(buffers) {
		r.buffers = append(r.buffers, readBuffer(buffer))
	}
	for _, tensor := range main.tables(tensors) {
		r.addTensor(tensor)
	}
	for _, i := range main.ints(inputs) {
		input := r.tensor("an input", i)
		r.Inputs = append(r.Inputs, input.Port)
		r.compute("an input", input)
	}
	for _, node := range main.tables(nodes) {
		r.addNode(node)
	}
	for _, i := range main.ints(outputs) {
		output := r.tensor("an output", i)
		r.Outputs, r.outputs = append(r.Outputs, output.Port), append(r.outputs, output)
	}
	return &r
}

// A reader fills a network from a file's lists, which refer to each other by index.
type reader struct {
	*file
	translate.Network
	operators []string
	buffers   [][]byte
	tensors   []*tensor
	outputs   []*tensor
	classes   int   // of TFLite_Detection_PostProcess
	unpacked  int64 // bytes of sparse and quantised constants
}

func (r *reader) tensor(user any, i int) *tensor {
	if i < 0 || i >= len(r.tensors) {
		r.failf("%v refers to tensor %d of %d", user, i, len(r.tensors))
		return &tensor{}
	}
	return r.tensors[i]
}

// model returns the network, with its quantised outputs as integers again.
func (r *reader) model() (*graph.Model, error) {
	m, err := r.Model()
	if err != nil {
		return nil, err
	}
	m.Classes = r.classes
	trace, outputs := m.Trace, r.outputs
	m.Trace = func(inputs []*graph.Node) ([]*graph.Node, error) {
		values, err := trace(inputs)
		for i, value := range values {
			values[i] = outputs[i].integers(value)
			if values[i].Err != nil {
				return nil, fmt.Errorf("output %q: %w", outputs[i].Name, values[i].Err)
			}
		}
		return values, err
	}
	return m, nil
}
