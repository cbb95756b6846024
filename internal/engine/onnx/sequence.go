package onnx

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/translate"
)

// A sequence is a list of nodes that exists only while the model is traced.

const sequenceKind = "sequence"

func sequenceOf(items ...*graph.Node) *graph.Node {
	if len(items) > mostTrips {
		return graph.Failf("a sequence of %d tensors is longer than %d", len(items), mostTrips)
	}
	return translate.Bundle(sequenceKind, items...)
}

func (c call) sequence() []*graph.Node { return c.Parts(0, sequenceKind) }

// position resolves input i, which may count from the end of the sequence. It is last if omitted.
func (c call) position(i, last int) (int, bool) {
	position := last
	if c.Has(i) {
		position = c.Int(i)
		if position < 0 {
			position += len(c.sequence())
		}
	}
	ok := position >= 0 && position <= last
	if !ok {
		c.Failf("its position is out of range for a sequence of %d", len(c.sequence()))
	}
	return position, ok
}

func sequenceEmpty(call) *graph.Node { return sequenceOf() }

func sequenceConstruct(c call) *graph.Node { return sequenceOf(c.All()...) }

func sequenceLength(c call) *graph.Node { return graph.Ints(len(c.sequence())).Reshape() }

func sequenceAt(c call) *graph.Node {
	if i, ok := c.position(1, len(c.sequence())-1); ok && c.Has(1) {
		return c.sequence()[i]
	}
	return c.Arg(1) // has failed
}

func sequenceInsert(c call) *graph.Node {
	items := slices.Clone(c.sequence())
	if i, ok := c.position(2, len(items)); ok {
		items = slices.Insert(items, i, c.Arg(1))
	}
	return sequenceOf(items...)
}

func sequenceErase(c call) *graph.Node {
	items := slices.Clone(c.sequence())
	if i, ok := c.position(1, len(items)-1); ok {
		items = slices.Delete(items, i, i+1)
	}
	return sequenceOf(items...)
}

func concatFromSequence(c call) *graph.Node {
	if c.flag("new_axis") {
		return graph.Stack(c.required("axis"), c.sequence()...)
	}
	return graph.Concat(c.required("axis"), c.sequence()...)
}

func splitToSequence(c call) *graph.Node {
	x, size := c.Arg(0), 1
	axis, _ := c.axis(x, c.int("axis", 0))
	if c.Has(1) && c.Arg(1).Rank() > 0 {
		return sequenceOf(x.Split(axis, c.Ints(1)...)...)
	} else if c.Has(1) {
		size = c.Int(1)
	}
	if size < 1 || x.Size(axis)/size > mostTrips {
		return c.Failf("cannot split axis %d of %v into parts of %d", axis, x.Type, size)
	}
	var parts []*graph.Node
	for start := 0; start < x.Size(axis); start += size {
		part := x.Slice(axis, start, min(size, x.Size(axis)-start), 1)
		if !c.Has(1) && c.int("keepdims", 1) == 0 {
			part = part.Squeeze(axis)
		}
		parts = append(parts, part)
	}
	return sequenceOf(parts...)
}
