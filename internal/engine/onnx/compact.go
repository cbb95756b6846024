package onnx

import (
	"fmt"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/wire"
)

// Sparse and four-bit tensors are read into plain arrays.

// fourBit is the kind of bundle that holds four-bit integers as bytes, which only DequantizeLinear may take for such.
const fourBit = "four-bit"

var nibbleTypes = map[int]array.DType{21: array.Uint8, 22: array.Int8}

// unpack gives a byte to each half of the packed bytes, the low half first.
func unpack(t array.Type, packed []byte) array.Array {
	a := array.New(t)
	for i := range a.Data {
		high := packed[i/2] << (4 - i%2*4)
		if t.DType == array.Int8 {
			a.Data[i] = byte(int8(high) >> 4) // which extends the sign
		} else {
			a.Data[i] = high >> 4
		}
	}
	return a
}

// sparseTensor reads a SparseTensorProto.
func (d *decoder) sparseTensor(message wire.Field) tensor {
	t, indexes := d.tensor(d.Child(message, 1)), d.tensor(d.Child(message, 2))
	dense := array.Type{DType: t.DType}
	for number, f := range d.Fields(message) {
		if number == 3 { // dims
			dense.Shape = d.Integers(dense.Shape, f)
		}
	}
	if d.Err != nil || t.exotic != "" {
		return t
	}
	err := dense.Check()
	if err == nil {
		err = d.external.count(dense)
	}
	if err == nil {
		t.Array, err = densify(dense, t.Array, indexes.Array)
	}
	if err != nil {
		d.Failf("tensor %q: %w", t.name, err)
	}
	return t
}

// densify places values, each of which has one flat index, or one for each axis.
func densify(t array.Type, values, indexes array.Array) (array.Array, error) {
	axes := t.Shape
	if indexes.Rank() == 1 {
		axes = array.Shape{t.Len()}
	}
	if indexes.DType != array.Int64 || indexes.Len() != values.Len()*len(axes) || t.Len() < values.Len() {
		return array.Array{}, fmt.Errorf("%v cannot place %v in %v", indexes.Type, values.Type, t)
	}
	dense, width := array.New(t), t.DType.Size()
	for i := range values.Len() {
		at := 0
		for axis, size := range axes {
			index := int(indexes.Int(i*len(axes) + axis))
			if index < 0 || index >= size {
				return array.Array{}, fmt.Errorf("index %d is out of range for %v", index, t)
			}
			at = at*size + index
		}
		copy(dense.Data[at*width:], values.Data[i*width:][:width])
	}
	return dense, nil
}
