package graph

import (
	"sync/atomic"

	"github.com/weft/weft/internal/engine/op"
)

// A Tape makes constants remember how they were computed, for as long as a gradient is being taken.
// Traced nodes remember anyway.
type Tape struct {
	number int64
	closed atomic.Bool
}

var tapes atomic.Int64

// NewTape returns one that records.
func NewTape() *Tape { return &Tape{number: tapes.Add(1)} }

// Close ends the recording.
func (t *Tape) Close() { t.closed.Store(true) }

// An origin is the operation that a recorded constant came from.
type origin struct {
	tape *Tape
	op   op.Op
	args []*Node
}

// Watch returns n as a new node, from which the tape records.
func (t *Tape) Watch(n *Node) *Node {
	if !n.IsConst() {
		return Apply(op.Identity{}, n)
	}
	return n.from(&origin{outermost(t, []*Node{n}), op.Identity{}, []*Node{n}})
}

// StopGradient returns n, through which no gradient flows.
func (n *Node) StopGradient() *Node {
	if n.IsConst() && !n.IsRecorded() {
		return n
	}
	return Apply(op.Identity{Stops: true}, n)
}

// IsRecorded reports whether n is a constant that depends on what a tape is watching.
func (n *Node) IsRecorded() bool { return n.origin != nil && !n.origin.tape.closed.Load() }

// Record returns a constant as the result of an operation, if any argument is recorded.
func (n *Node) Record(o op.Op, args ...*Node) *Node {
	if tape := outermost(nil, args); tape != nil && n.Err == nil {
		return n.from(&origin{tape, o, args})
	}
	return n
}

// Unrecorded returns a constant without what a tape that has been closed kept of it.
func (n *Node) Unrecorded() *Node {
	if n.origin == nil || n.IsRecorded() {
		return n
	}
	return n.from(nil)
}

// Origin returns the operation that made n, traced or recorded, and its arguments.
// The operation is nil if there is none.
func (n *Node) Origin() (op.Op, []*Node) {
	if n.IsRecorded() {
		return n.origin.op, n.origin.args
	}
	return n.Op, n.Args
}

func (n *Node) from(o *origin) *Node {
	same := *n
	same.origin = o
	return &same
}

// outermost returns the tape that will be closed last: gradients nest, so that is the oldest.
func outermost(tape *Tape, nodes []*Node) *Tape {
	for _, n := range nodes {
		if n.IsRecorded() && (tape == nil || n.origin.tape.number < tape.number) {
			tape = n.origin.tape
		}
	}
	return tape
}
