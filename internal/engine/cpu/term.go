package cpu

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/cpu/kernel"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A term is how a formula computes one node. Within a formula, a bool is the float 0 or 1.
type term struct {
	name     string // if not the operation's
	args     []*graph.Node
	moreUses int // of the first argument, by the nodes that the term stands for
	write    func(c *code, args [3]int, thin bool) int
}

var operators = map[op.Binary]kernel.Operator{
	op.Add: kernel.Add, op.Sub: kernel.Sub, op.Mul: kernel.Mul, op.Div: kernel.Div,
	op.Max: kernel.Max, op.Min: kernel.Min,
	op.Less: kernel.Less, op.LessEqual: kernel.LessEqual, op.Equal: kernel.Equal,
}

func isComparison(n *graph.Node) bool { return n.Is(op.Less) || n.Is(op.LessEqual) || n.Is(op.Equal) }

func (s *selector) termOf(n *graph.Node) (t term, ok bool) {
	if n.Op == nil || n.Len() == 0 || n.Args[0].Len() == 0 {
		return t, false
	}
	if _, casts := n.Op.(op.Cast); casts {
		from, to := n.Args[0].DType, n.DType
		loads := to == array.Float32 && converters[from].load != nil
		stores := from == array.Float32 && to != array.Bool && converters[to].store != nil
		return term{args: n.Args, write: func(_ *code, args [3]int, _ bool) int { return args[0] }}, loads || stores
	}
	if n.Args[len(n.Args)-1].DType != array.Float32 {
		return t, false
	}
	if a, ok := s.matchActivation(n); ok {
		return term{a.Function.String(), []*graph.Node{a.x}, a.uses - 1, func(c *code, args [3]int, thin bool) int {
			return c.add(instruction{kind: unary, activation: a.Activation, x: args[0], y: args[0], thin: thin})
		}}, true
	}
	if x, slope, ok := matchLeaky(n); ok {
		return term{"leaky", []*graph.Node{x, slope}, 2, operate(binary, kernel.Slope)}, true
	}
	switch o := n.Op.(type) {
	case op.Binary:
		operator, fast := operators[o]
		return term{args: n.Args, write: operate(binary, operator)}, fast
	case op.Reduce:
		write := operate(reduction, operators[o.With])
		return term{name: "reduce " + o.With.String(), args: []*graph.Node{n.Args[0]}, write: write}, true
	case op.Where:
		return term{args: n.Args, write: where}, true
	}
	return t, false
}

func operate(k kind, operator kernel.Operator) func(*code, [3]int, bool) int {
	return func(c *code, args [3]int, thin bool) int {
		if k == reduction {
			args[1] = args[0]
		}
		return c.add(instruction{kind: k, operator: operator, x: args[0], y: args[1], thin: thin})
	}
}

func where(c *code, args [3]int, thin bool) int {
	kept := operate(binary, kernel.Keep)(c, [3]int{args[1], args[0]}, thin)
	others := operate(binary, kernel.Drop)(c, [3]int{args[2], args[0]}, thin)
	return operate(binary, kernel.Add)(c, [3]int{kept, others}, thin)
}
