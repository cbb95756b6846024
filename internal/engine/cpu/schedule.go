package cpu

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A call is a task with places for its operands.
type call struct {
	KernelTime
	build builder
	out   value
	args  []value
}

// A schedule gives every value a place, and lists the calls.
//
// A view is its argument under other strides. The parts of a concatenation, the inside of a padding and the
// program's outputs are written where they belong by whoever computes them. Only what cannot be is copied.
//
// For an output Concat(a, b), the concatenation gets the caller's array as its place, and a and b get the two halves of
// that. Their kernels write there, so the Concat itself needs no call. If b is an input, it has a place already, and
// one call copies it into the second half. Places are handed down from the outputs backwards, and the calls are then
// listed forwards.
type schedule struct {
	calls     []call
	buffers   []*buffer // of the arena
	constants []*constant

	tasks    map[*graph.Node]*task
	values   map[*graph.Node]value
	copies   map[*graph.Node]value // dense, for the kernels that cannot read the value as it lies
	pinned   map[*graph.Node]bool  // someone needs it alone in the arena
	nextSlot int
}

func newSchedule(g graph.Graph, tasks []*task) *schedule {
	s := &schedule{
		tasks: map[*graph.Node]*task{}, values: map[*graph.Node]value{}, copies: map[*graph.Node]value{},
		pinned: map[*graph.Node]bool{}, nextSlot: firstInputSlot,
	}
	for _, t := range tasks {
		s.tasks[t.node] = t
		for _, arg := range t.args {
			s.pinned[arg.node] = s.pinned[arg.node] || arg.layout == inArena
		}
	}
	for _, n := range g.Inputs {
		s.values[n] = s.inSlot(n)
	}
	outputs := make([]value, len(g.Outputs))
	for i, n := range g.Outputs {
		outputs[i] = s.inSlot(n)
		s.computeAt(n, outputs[i])
	}
	for _, t := range slices.Backward(tasks) {
		for i, part := range s.parts(t) {
			s.computeAt(t.args[i].node, part)
		}
	}
	for _, t := range tasks {
		s.add(t)
	}
	for i, n := range g.Outputs {
		s.copyTo(n, outputs[i])
	}
	return s
}

func (s *schedule) inSlot(n *graph.Node) value {
	s.nextSlot++
	return value{buffer: &buffer{slot: s.nextSlot - 1}}.with(array.Dense(n.Shape))
}

func (s *schedule) inArena(t array.Type) value {
	b := &buffer{slot: arenaSlot, size: t.Bytes(), first: -1}
	s.buffers = append(s.buffers, b)
	return value{buffer: b}.with(array.Dense(t.Shape))
}

// valueOf returns a node's place. A node that was not placed inside another value gets a buffer of its own.
func (s *schedule) valueOf(n *graph.Node) value {
	v, known := s.values[n]
	if known {
		return v
	}
	if n.IsConst() {
		elements, _ := n.Value()
		v = s.inSlot(n)
		s.constants = append(s.constants, sharedConstant(elements))
	} else {
		v = s.inArena(n.Type)
	}
	s.values[n] = v
	return v
}

// parts returns where the arguments of a concatenation, or the inside of a padding, lie within the result.
func (s *schedule) parts(t *task) (parts []value) {
	if t.build != nil {
		return nil
	}
	switch o := t.node.Op.(type) {
	case op.Concat:
		whole, start := s.valueOf(t.node), 0
		for _, arg := range t.node.Args {
			parts = append(parts, whole.with(whole.Slice(o.Axis, start, arg.Shape[o.Axis], 1)))
			start += arg.Shape[o.Axis]
		}
	case op.Pad:
		whole := s.valueOf(t.node)
		parts = append(parts, whole.with(o.Interior(whole.View)))
	}
	return parts
}

// computeAt tries to have a node computed in the given place.
func (s *schedule) computeAt(n *graph.Node, place value) bool {
	t := s.tasks[n]
	if _, placed := s.values[n]; placed || t == nil || s.pinned[n] {
		return false
	}
	if !isView(t) && !place.has(max(t.writes, contiguousRows)) {
		return false
	}
	if isView(t) {
		source, invertible := invert(n, place.View)
		if !invertible || !s.computeAt(n.Args[0], place.with(source)) {
			return false
		}
	}
	s.values[n] = place
	return true
}

func isView(t *task) bool {
	_, views := t.node.Op.(op.Viewer)
	return views && t.build == nil
}

// invert returns the view of a view's argument, given that of its result.
func invert(n *graph.Node, result array.View) (array.View, bool) {
	switch o := n.Op.(type) {
	case op.Reshape:
		return result.Reshape(n.Args[0].Shape)
	case op.Transpose:
		return result.Transpose(o.Inverse().Order), true
	}
	return result, false
}

func (s *schedule) add(t *task) {
	n := t.node
	if _, placed := s.values[n]; isView(t) && !placed {
		source := s.valueOf(n.Args[0])
		view, ok := n.Op.(op.Viewer).View(source.View)
		if !ok {
			source = s.read(argument{n.Args[0], dense})
			view, _ = n.Op.(op.Viewer).View(source.View)
		}
		s.values[n] = source.with(view)
	}
	for i, part := range s.parts(t) {
		s.copyTo(n.Args[i], part)
	}
	if pad, pads := n.Op.(op.Pad); pads {
		about := KernelTime{Name: "pad", Detail: t.Detail}
		s.call(call{about, fillBorder(pad, n.DType), s.valueOf(n), []value{s.valueOf(n.Args[1])}})
	}
	if t.build == nil {
		return
	}
	c := call{KernelTime: t.KernelTime, build: t.build}
	for _, arg := range t.args {
		c.args = append(c.args, s.read(arg))
	}
	if t.scratch > 0 {
		c.args = append(c.args, s.inArena(array.Type{DType: array.Float32, Shape: array.Shape{t.scratch}}))
	}
	c.out = s.valueOf(n)
	s.call(c)
}

// read returns an argument in the layout that its kernel demands.
func (s *schedule) read(arg argument) value {
	if v := s.valueOf(arg.node); v.has(arg.layout) {
		return v
	}
	if _, copied := s.copies[arg.node]; !copied {
		s.copies[arg.node] = s.inArena(arg.node.Type)
		s.copyTo(arg.node, s.copies[arg.node])
	}
	return s.copies[arg.node]
}

// copyTo copies a node's elements to a place, unless they were computed there.
func (s *schedule) copyTo(n *graph.Node, to value) {
	if from := s.valueOf(n); from != to && n.Len() > 0 {
		name := "copy"
		if !from.has(contiguousRows) {
			name = "transpose"
		}
		s.call(call{KernelTime{Name: name, Detail: n.String()}, copyElements(n.DType), to, []value{from}})
	}
}

// call adds a call, and extends the lifetimes of its buffers to it.
func (s *schedule) call(c call) {
	for _, v := range append([]value{c.out}, c.args...) {
		v.buffer.last = len(s.calls)
		if v.buffer.first < 0 {
			v.buffer.first = len(s.calls)
		}
	}
	s.calls = append(s.calls, c)
}
