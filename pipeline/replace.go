package pipeline

import (
	"errors"
	"reflect"
	"slices"

	"github.com/weft/weft/internal/engine/array"
)

// Set cannot change a traced element in place, since its properties are compiled into a program. It starts a new
// element beside the old one and compiles new programs, while the old ones serve. Then the two change places.
//
// A new model may want another input, and give other outputs. So all the elements that pass tensors to one another
// change together, between two frames. They are a span. In "preprocess ! infer ! nms" it is one fusion. With
// "infer batch-size=4" it has three stages: the fusion of preprocess, infer by itself, and the fusion of nms.

// A span is neighbouring traced nodes, in order.
type span []*node

var errSharesTensors = errors.New(
	"it cannot change while its tensors pass to or from elements that are not fused with it")

// replace has a new element take the node's place.
func (n *node) replace(e Element) error {
	nodes := n.span()
	first, last := nodes[0], nodes[len(nodes)-1]
	takesTensors := first.need.tensors && n.rule.Attaches != 0
	if last.below.tensors || takesTensors || !reflect.DeepEqual(RuleOf(e), n.rule) {
		return errSharesTensors
	}
	if first.finished.Load() {
		return errors.New("its stream has ended")
	}
	h := n.newHost(e)
	if err := h.start(); err != nil {
		return err
	}
	programs, err := nodes.compile(n, e)
	if err != nil {
		h.close()
		return err
	}
	n.accept(e)
	first.changes.add(func() { nodes.adopt(h, programs) })
	// Adopting pushes the frames that an unfused element holds. Set must not: its caller may be the one to take them.
	if !slices.ContainsFunc(nodes, (*node).isUnfused) {
		first.adoptChangesIfIdle()
	}
	return nil
}

func (n *node) isUnfused() bool { return n.traced && n.fusion == nil }

// span returns the span that the node is part of.
func (n *node) span() span {
	n.pipeline.mu.Lock()
	defer n.pipeline.mu.Unlock()
	first := n
	for len(first.inputs) == 1 && first.inputs[0].isWithinSpan() {
		first = first.inputs[0].from
	}
	nodes := span{first}
	for last := first; len(last.outputs) == 1 && last.outputs[0].isWithinSpan(); {
		last = last.outputs[0].to
		nodes = append(nodes, last)
	}
	return nodes
}

func (l *link) isWithinSpan() bool {
	if !l.from.traced || !l.to.traced || l.to.rule.Reads == 0 {
		return false
	}
	return l.from.fusion == l.to.fusion || l.from.isUnfused() || l.to.isUnfused()
}

// compile returns a program for each stage, as it will be once an element has taken a node's place.
func (nodes span) compile(replaced *node, e Element) (programs []*program, err error) {
	var types []array.Type
	areTypesKnown := !nodes[0].need.tensors
	if !areTypesKnown {
		types = nodes[0].incomingTypes()
		areTypesKnown = types != nil
	}
	for _, n := range nodes {
		f := n.fusion
		if f == nil { // it runs its model by itself, so this program only shows that the model fits
			f = &fusion{members: []*node{n}}
		}
		if f.members[0] != n {
			continue
		}
		next := f.newProgram()
		if areTypesKnown {
			next.preview = func() func() { return nodes.preview(replaced, e) }
			types, areTypesKnown, err = next.prepare(types)
			next.preview = nil
		}
		if err != nil {
			return nil, err
		}
		programs = append(programs, next)
	}
	return programs, nil
}

// incomingTypes returns those of the tensors that last came to a fusion's first node, or nil.
func (n *node) incomingTypes() []array.Type {
	if n.fusion == nil {
		return nil
	}
	n.gate.hold()
	defer n.gate.release()
	return slices.Clone(n.fusion.program.Load().incoming)
}

// preview shows the span's elements as they will be, until undo is called. It is for the moment that tracing takes,
// in which elements look at their neighbours, and must not be running.
func (nodes span) preview(replaced *node, e Element) (undo func()) {
	for _, n := range nodes {
		n.gate.hold()
	}
	p := replaced.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	serving := make([]Element, len(nodes))
	for i, n := range nodes {
		serving[i] = n.element
		n.element = n.settings // an earlier change may not have been adopted yet
	}
	replaced.element = e
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for i, n := range nodes {
			n.element = serving[i]
			n.gate.release()
		}
	}
}

// adopt makes the change. The caller holds the lock of the span's first node, so no frame can enter.
func (nodes span) adopt(h *Host, programs []*program) {
	n := h.node
	for _, holder := range nodes {
		if holder.isUnfused() { // its frames have tensors that only the old programs understand
			nodes.withLock(holder, holder.host.Load().drain)
		}
	}
	old := n.host.Load()
	nodes[0].gate.enter()
	n.pipeline.mu.Lock()
	n.element = h.element
	n.pipeline.mu.Unlock()
	for _, next := range programs {
		next.fusion.use(next)
	}
	nodes[0].gate.leave()
	nodes.withLock(n, func() {
		for _, at := range n.openSlots() {
			old.tellEnd(at.stream)
			h.tellStart(at.stream)
		}
		n.host.Store(h)
		old.close()
	})
}

func (nodes span) withLock(n *node, f func()) {
	if n != nodes[0] {
		n.mu.Lock()
		defer n.mu.Unlock()
	}
	f()
}
