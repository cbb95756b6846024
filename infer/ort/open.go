//go:build cgo && unix

package ort

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
)

// applyOpen is for outputs whose types only a run can tell. That run also returns the outputs, if they fit the capacity
// that it is given; if not, a second one does.
func (s *session) applyOpen(inputs []*graph.Node) ([]*graph.Node, error) {
	o := onnxRuntimeOpen{session: s, capacity: 1 << 20}
	for _, n := range inputs {
		o.capacity = min(o.capacity+4*n.Bytes(), 1<<28)
	}
	for _, port := range s.outputs {
		if isOpen(port) && port.DType == array.Float16 {
			const message = "%v cannot return the float16 output %q, since only a run tells its size"
			return nil, fmt.Errorf(message, s.backend, port.Name)
		}
	}
	block := graph.Apply(o, inputs...)
	header, err := graph.Apply(part{0, o.header()}, block).Known()
	if err != nil {
		return nil, fmt.Errorf("finding the sizes of its outputs: %w", err)
	}
	var types []array.Type
	for row := range slices.Chunk(header.Ints(), headerRow) {
		types = append(types, array.Type{DType: array.DType(row[0]), Shape: row[2 : 2+row[1]]})
	}
	if l := layOut(types, header.Bytes()); l.end <= block.Bytes() {
		return l.split(block), nil
	}
	return s.apply(types, inputs), nil
}

// onnxRuntimeOpen runs a model, and gives a header that holds the outputs' types, and then the outputs if they fit.
type onnxRuntimeOpen struct {
	*session
	capacity int // in bytes
}

// headerRow has an output's element type, rank and shape.
const headerRow = 2 + array.MaxRank

func (o onnxRuntimeOpen) header() array.Type {
	return array.Type{DType: array.Int64, Shape: array.Shape{len(o.outputs), headerRow}}
}

func (o onnxRuntimeOpen) Infer([]array.Type) (array.Type, error) {
	return array.Type{DType: array.Float32, Shape: array.Shape{(o.header().Bytes() + o.capacity) / 4}}, nil
}

func (o onnxRuntimeOpen) Eval(out array.Array, in []array.Array) error {
	outputs, types := make([]array.Array, len(o.outputs)), make([]array.Type, len(o.outputs))
	for i, port := range o.outputs {
		if !isOpen(port) {
			outputs[i] = array.New(port.Type)
		}
	}
	if err := o.run(in, outputs); err != nil {
		return err
	}
	header := out.Data[:o.header().Bytes()]
	clear(header)
	for i, a := range outputs {
		row := array.As[int64](header)[i*headerRow:]
		types[i], row[0], row[1] = a.Type, int64(a.DType), int64(a.Rank())
		for axis, size := range a.Shape {
			row[2+axis] = int64(size)
		}
	}
	if l := layOut(types, len(header)); l.end <= len(out.Data) {
		for i, place := range l.arrays(out.Data) {
			copy(place.Data, outputs[i].Data)
		}
	}
	return nil
}
