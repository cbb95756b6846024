// Package graph builds expressions of primitive operations.
//
// An operation on constants computes at once, and any other makes a node; that is all there is to eager
// execution, tracing and constant folding. A failed operation makes a node that carries the error, and
// operations on such a node pass it on, so expressions compose without checks.
package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// A Node is an input, a constant, an operation on other nodes, or an error. It never changes.
//
// Quantised weights are an operation on constants that is left undone: see DequantizeStored. They are not IsConst,
// and each call of Value computes them.
type Node struct {
	array.Type
	Op   op.Op
	Args []*Node
	Err  error

	value    *array.Array
	alive    func() bool // for a constant over borrowed memory
	resolver Resolver
	origin   *origin // of a constant that a tape has recorded
	memo     *memo   // of a constant that remembers what is computed from it
	counts   *counts // of a counted node
}

// Input returns a placeholder for a value that is given at run time.
func Input(t array.Type) *Node {
	if err := t.Check(); err != nil {
		return Fail(err)
	}
	return &Node{Type: t}
}

// Const returns a constant. The array must not change afterwards.
func Const(a array.Array) *Node {
	if err := a.Check(); err != nil {
		return Fail(err)
	}
	if len(a.Data) != a.Bytes() {
		return Failf("%v needs %d elements, not %d", a.Type, a.Len(), len(a.Data)/max(a.DType.Size(), 1))
	}
	return &Node{Type: a.Type, value: &a}
}

// Borrowed returns a constant over memory that may be read only while alive returns true.
func Borrowed(a array.Array, alive func() bool) *Node {
	n := Const(a)
	n.alive = alive
	return n
}

// Scalar returns a constant with no axes.
func Scalar(dtype array.DType, v float64) *Node {
	t := array.Type{DType: dtype}
	if dtype != array.Bool && !dtype.IsNumber() {
		return Failf("there is no constant of type %v", dtype)
	}
	a := array.New(t)
	a.SetFloat(0, v)
	return Const(a)
}

// Ints returns a constant list of int64.
func Ints(values ...int) *Node {
	list := make([]int64, len(values))
	for i, v := range values {
		list[i] = int64(v)
	}
	return Const(array.Of(list, len(list)))
}

// Fail returns a node that carries err.
func Fail(err error) *Node { return &Node{Err: err} }

// Failf returns a node that carries a formatted error.
func Failf(format string, args ...any) *Node { return Fail(fmt.Errorf(format, args...)) }

// Failed returns the first of nodes that carries an error, or nil.
func Failed(nodes ...*Node) *Node {
	for _, n := range nodes {
		if n.Err != nil {
			return n
		}
	}
	return nil
}

// Like returns a scalar of n's element type.
func (n *Node) Like(v float64) *Node {
	if n.Err != nil {
		return n
	}
	return Scalar(n.DType, v)
}

// IsConst reports whether n's value is known.
func (n *Node) IsConst() bool { return n.value != nil }

// IsInput reports whether n is a placeholder.
func (n *Node) IsInput() bool { return n.Op == nil && n.value == nil && n.Err == nil && !n.IsCounted() }

// IsBorrowed reports whether n is a constant over memory that it does not own.
func (n *Node) IsBorrowed() bool { return n.alive != nil }

// ErrUnsupported is in the chain of the error for a sound model that another engine may run.
var ErrUnsupported = errors.New("not supported")

// ErrNotKnown is the error for the value of a traced node.
var ErrNotKnown = errors.New("its value is not known until the program runs")

var errReleased = errors.New(
	"the tensor's buffer has been released; clone the tensor, or retain the buffer, to keep it")

// Value returns the elements of a constant, or of weights. They must not be changed.
func (n *Node) Value() (array.Array, error) {
	switch {
	case n.Err != nil:
		return array.Array{}, n.Err
	case n.IsWeights():
		return n.Folded().Value()
	case n.value == nil:
		return array.Array{}, ErrNotKnown
	case n.alive != nil && !n.alive():
		return array.Array{}, errReleased
	}
	return *n.value, nil
}

// Number returns the value of a constant that has one element.
func (n *Node) Number() (float64, bool) {
	if n.value == nil || n.Len() != 1 || n.alive != nil || n.DType == array.Picture {
		return 0, false
	}
	return n.value.Float(0), true
}

// Apply returns the result of a primitive operation.
func Apply(o op.Op, args ...*Node) *Node {
	if failed := Failed(args...); failed != nil {
		return failed
	}
	t, err := infer(o, args)
	if err != nil {
		return refuse(o, args, err)
	}
	if AnyCounted(args...) {
		return applyCounted(o, args)
	}
	if slices.ContainsFunc(args, func(arg *Node) bool { return !arg.IsConst() && !arg.IsWeights() }) {
		return &Node{Type: t, Op: o, Args: args, resolver: resolverOf(args)}
	}
	if len(args) == 1 && args[0].IsWeights() {
		if weights := args[0].moved(o); weights != nil {
			return weights
		}
	}
	constants := make([]*Node, len(args))
	for i, arg := range args {
		constants[i] = arg.Folded()
	}
	if owner, key := memoOwner(o, t, constants); owner != nil {
		return owner.Derive(key, func() *Node { return compute(o, t, constants) })
	}
	return compute(o, t, constants)
}

// compute runs an operation's reference kernel, whose result has the type t.
func compute(o op.Op, t array.Type, args []*Node) *Node {
	values := make([]array.Array, len(args))
	for i, arg := range args {
		var err error
		values[i], err = arg.Value()
		if err != nil {
			return refuse(o, args, err)
		}
	}
	switch o.(type) {
	case op.Reshape, op.Identity:
		if !args[0].IsBorrowed() {
			return Const(array.Array{Type: t, Data: values[0].Data}).Record(o, args...)
		}
	}
	out := array.New(t)
	if err := o.Eval(out, values); err != nil {
		return refuse(o, args, err)
	}
	return Const(out).Record(o, args...)
}

func infer(o op.Op, args []*Node) (array.Type, error) {
	_, samples := o.(op.Sample)
	types := make([]array.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
		if arg.DType == array.Picture && !samples {
			return arg.Type, errors.New("a picture must be sampled first")
		}
	}
	t, err := o.Infer(types)
	if err != nil {
		return t, err
	}
	return t, t.Check()
}

func refuse(o op.Op, args []*Node, err error) *Node {
	return Fail(&refusal{op.Name(o), typesOf(args), err})
}

// A refusal is the error of a function, for arguments of some types.
type refusal struct {
	function, args string
	cause          error
}

func (r *refusal) Error() string { return fmt.Sprintf("%s%s: %v", r.function, r.args, r.cause) }
func (r *refusal) Unwrap() error { return r.cause }

func typesOf(args []*Node) (text string) {
	for i, arg := range args {
		text += [...]string{" of ", ", "}[min(i, 1)] + arg.String()
	}
	return text
}

// Do runs the body of a function that users call, unless an argument carries an error. If that fails, the error names
// the function and the types of its arguments, in the place of whichever primitive refused.
func Do(function string, body func() *Node, args ...*Node) *Node {
	if failed := Failed(args...); failed != nil {
		return failed
	}
	n := body()
	if inner, is := n.Err.(*refusal); is { //nolint:errorlint // only one that nothing has been added to
		return Fail(&refusal{function, typesOf(args), inner.cause})
	} else if n.Err != nil {
		return Fail(&refusal{function, typesOf(args), n.Err})
	}
	return n
}

// A Handle holds a node out of sight. The public tensor type is defined as one, so that the
// engine can convert between the two while users cannot.
type Handle struct{ node *Node }

// Handle wraps n.
func (n *Node) Handle() Handle { return Handle{n} }

var unset = Failf("the tensor has no value")

// Node unwraps h.
func (h Handle) Node() *Node {
	if h.node == nil {
		return unset
	}
	return h.node
}
