// Package gradient differentiates in reverse mode. A gradient is built of the same operations as any other value,
// eagerly or in a trace, so it can be differentiated in its turn.
package gradient

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A Joint is an operation with several results, each of which is an [Output] of it.
type Joint interface {
	op.Op
	// Backward returns the gradient of each argument that is wanted, given those of the results.
	// Any of either may be nil, for zero.
	Backward(gradients []*graph.Node, wanted []bool) ([]*graph.Node, error)
}

// Output is one of the so many results of its argument, which is a Joint.
type Output struct {
	op.Identity
	Index, Count int
}

// Of returns the gradient of each input, given the gradients of some outputs, of which any may be nil.
// It is nil for an input that they do not depend on.
func Of(outputs, gradients, inputs []*graph.Node) ([]*graph.Node, error) {
	b := &backward{
		depends: map[*graph.Node]dependence{},
		sums:    map[*graph.Node]*graph.Node{},
		joints:  map[*graph.Node][]*graph.Node{},
	}
	for _, n := range inputs {
		b.depends[n] = smooth
	}
	outputs = inFloatsAfter(inputs, outputs)
	for i, n := range outputs {
		if gradients[i] != nil {
			b.visit(n)
			b.add(n, gradients[i])
		}
	}
	for _, n := range slices.Backward(b.order) {
		if err := b.step(n); err != nil {
			return nil, err
		}
	}
	found := make([]*graph.Node, len(inputs))
	for i, n := range inputs {
		found[i] = b.sums[n]
		if found[i] != nil && found[i].Err != nil {
			return nil, found[i].Err
		}
	}
	return found, b.checkCutOff(outputs, gradients, inputs)
}

// A dependence is how a node depends on the inputs.
type dependence uint8

const (
	unvisited dependence = iota
	constant
	chosen // only through booleans, or as an index
	smooth
)

type backward struct {
	order   []*graph.Node // those that depend smoothly, each after its arguments
	depends map[*graph.Node]dependence
	sums    map[*graph.Node]*graph.Node
	joints  map[*graph.Node][]*graph.Node // the gradients of each one's results
}

func (b *backward) visit(n *graph.Node) dependence {
	if b.depends[n] != unvisited {
		return b.depends[n]
	}
	o, args := n.Origin()
	d := constant
	if identity, _ := o.(op.Identity); !identity.Stops {
		for i, arg := range args {
			through := b.visit(arg)
			if !carries(n, o, i) {
				through = min(through, chosen)
			}
			d = max(d, through)
		}
	}
	b.depends[n] = d
	if d == smooth {
		b.order = append(b.order, n)
	}
	return d
}

// carries reports whether an argument's value goes into the result, rather than choosing among others.
func carries(n *graph.Node, o op.Op, arg int) bool {
	switch o.(type) {
	case op.Take, op.Put:
		return arg != 1
	}
	return n.DType != array.Bool
}

func (b *backward) add(n, g *graph.Node) {
	if sum := b.sums[n]; sum != nil {
		g = sum.Add(g)
	}
	b.sums[n] = g
}

func (b *backward) step(n *graph.Node) (err error) {
	o, args := n.Origin()
	g, wanted := b.sums[n], make([]bool, len(args))
	for i, arg := range args {
		wanted[i] = b.depends[arg] == smooth && carries(n, o, i)
	}
	var gradients []*graph.Node
	if joint, is := o.(Joint); is && b.joints[n] != nil {
		gradients, err = joint.Backward(b.joints[n], wanted)
	} else if output, is := o.(Output); is && g != nil {
		if b.joints[args[0]] == nil {
			b.joints[args[0]] = make([]*graph.Node, output.Count)
		}
		b.joints[args[0]][output.Index] = g
	} else if g != nil {
		gradients, err = apply(rule{n, args, g}, o, wanted)
	}
	for i, g := range gradients {
		if g != nil {
			b.add(args[i], g)
		}
	}
	return err
}

func apply(r rule, o op.Op, wanted []bool) ([]*graph.Node, error) {
	gradients := make([]*graph.Node, len(wanted))
	for i, arg := range r.args {
		if !wanted[i] {
			continue
		}
		if arg.DType.IsFloat() {
			gradients[i] = r.of(o, i)
		}
		if gradients[i] == nil {
			from, at := arg.Origin()
			if arg.DType.IsFloat() || len(at) == 0 {
				from = o
			}
			return nil, fmt.Errorf("%s, which gives %v, has no gradient; put it behind StopGradient if zero is meant",
				op.Name(from), r.y.Type)
		}
	}
	return gradients, nil
}

// checkCutOff refuses outputs that depend on an input only by comparing it, as their gradient would be a silent zero.
func (b *backward) checkCutOff(outputs, gradients, inputs []*graph.Node) error {
	for i, input := range inputs {
		if b.sums[input] != nil {
			continue
		}
		alone := &backward{depends: map[*graph.Node]dependence{input: smooth}}
		for j, n := range outputs {
			if gradients[j] != nil && alone.visit(n) == chosen {
				return fmt.Errorf("input %d, %v, has no gradient, as it is only compared, or used as an index; "+
					"put that behind StopGradient if zero is meant", i, input.Type)
			}
		}
	}
	return nil
}
