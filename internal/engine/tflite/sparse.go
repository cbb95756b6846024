package tflite

import (
	"errors"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/weft/weft/internal/engine/array"
)

var errSparsity = errors.New("its sparse layout contradicts its shape or its data")

// A level is one axis of a sparse tensor's storage. A compressed one lists, for each entry of the level
// above, a segment of the indexes that are present.
type level struct {
	size, stride      int // in the dense tensor
	compressed        bool
	segments, indexes []int
}

// densify returns the dense form of a sparse tensor.
func (r *reader) densify(t array.Type, sparsity table, data []byte) (dense array.Array, err error) {
	if err := r.unpack(t); err != nil {
		return dense, err
	}
	levels, ok := readLevels(t.Shape, sparsity)
	size := t.DType.Size()
	if !ok || t.Len() == 0 || t.DType == array.Bool {
		return dense, errSparsity
	}
	offsets := []int{0} // of the entries of a level, in the dense tensor
	for _, l := range levels {
		offsets, ok = l.descend(offsets, r.file)
		if !ok {
			return dense, errSparsity
		}
	}
	if len(offsets)*size != len(data) {
		return dense, errSparsity
	}
	dense = array.New(t)
	for i, offset := range offsets {
		copy(dense.Data[offset*size:][:size], data[i*size:])
	}
	return dense, nil
}

func (l level) descend(parents []int, f *file) (offsets []int, ok bool) {
	if !l.compressed {
		if !f.spend(len(parents) * l.size) {
			return nil, false
		}
		for _, parent := range parents {
			for i := range l.size {
				offsets = append(offsets, parent+i*l.stride)
			}
		}
		return offsets, true
	}
	if len(l.segments) != len(parents)+1 {
		return nil, false
	}
	coversIndexes := l.segments[0] == 0 && l.segments[len(parents)] == len(l.indexes)
	if !coversIndexes || !slices.IsSorted(l.segments) {
		return nil, false
	}
	for i, parent := range parents {
		for _, index := range l.indexes[l.segments[i]:l.segments[i+1]] {
			if index < 0 || index >= l.size {
				return nil, false
			}
			offsets = append(offsets, parent+index*l.stride)
		}
	}
	return offsets, true
}

// readLevels returns the levels, outermost first. An axis that is cut into blocks makes two.
func readLevels(shape array.Shape, sparsity table) ([]level, bool) {
	const traversalOrder, blockMap, dimMetadata = 0, 1, 2   // SparsityParameters
	const format, denseSize, segments, indexes = 0, 1, 2, 4 // DimensionMetadata

	order, blocked, stored := sparsity.ints(traversalOrder), sparsity.ints(blockMap), sparsity.tables(dimMetadata)
	if len(blocked) > len(shape) || len(order) != len(shape)+len(blocked) || len(stored) != len(order) {
		return nil, false
	}
	levels := make([]level, len(order))
	byAxis := make([]*level, len(order))
	for i, axis := range order {
		if axis < 0 || axis >= len(order) || byAxis[axis] != nil {
			return nil, false
		}
		t := stored[i]
		levels[i] = level{
			size:       t.int(denseSize),
			compressed: t.flag(format),
			segments:   indexList(t, segments),
			indexes:    indexList(t, indexes),
		}
		byAxis[axis] = &levels[i]
	}
	for axis, size := range shape {
		byAxis[axis].size, byAxis[axis].stride = size, shape[axis+1:].Len()
	}
	for i, axis := range blocked {
		block := byAxis[len(shape)+i]
		if axis < 0 || axis >= len(shape) || block.size < 1 || byAxis[axis].size%block.size != 0 {
			return nil, false
		}
		block.stride = byAxis[axis].stride
		byAxis[axis].size /= block.size
		byAxis[axis].stride *= block.size
	}
	return levels, true
}

// indexList reads a SparseIndexVector: a union, and so a field for its type and then one for its table.
func indexList(t table, number int) []int {
	const uint16Vector, uint8Vector = 2, 3
	values := t.table(number + 1)
	switch t.enum(number) {
	case uint16Vector:
		return list(values, 0, 2, func(at int) int { return int(flatbuffers.GetUint16(t.data[at:])) })
	case uint8Vector:
		return list(values, 0, 1, func(at int) int { return int(t.data[at]) })
	}
	return values.ints(0)
}
