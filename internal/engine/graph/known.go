package graph

import "github.com/weft/weft/internal/engine/array"

// A Resolver can compute the nodes of a trace, as it knows the values that the inputs have in the call being traced.
type Resolver interface {
	ValueOf(n *Node) (array.Array, error)
}

// ResolvableInput is Input, for a trace in which Known works. Every node that depends on it inherits the resolver.
func ResolvableInput(t array.Type, r Resolver) *Node {
	n := Input(t)
	if n.Err == nil {
		n.resolver = r
	}
	return n
}

// Known is Value, for what the rest of the graph hangs on: a size, an axis or a condition. If that depends on the
// inputs, it is computed, and the function is traced again for each other value that it takes. So ask for little:
// for a count, and not for what is counted.
func (n *Node) Known() (array.Array, error) {
	if n.IsCounted() {
		return array.Array{}, ErrCannotCount
	}
	if n.resolver == nil {
		return n.Value()
	}
	return n.resolver.ValueOf(n)
}

func resolverOf(args []*Node) Resolver {
	for _, arg := range args {
		if arg.resolver != nil {
			return arg.resolver
		}
	}
	return nil
}
