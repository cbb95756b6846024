package passes

import (
	"fmt"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// smallConstant is the size up to which constants are compared by value: scalars and index lists, not weights.
const smallConstant = 256

// share eliminates common subexpressions: it makes one node of those that compute the same thing.
func share(g graph.Graph) graph.Graph {
	first := map[string]*graph.Node{}
	return g.Map(func(_, n *graph.Node) *graph.Node {
		key, ok := sharingKey(n)
		if !ok {
			return n
		}
		if first[key] == nil {
			first[key] = n
		}
		return first[key]
	})
}

// sharingKey returns a text that is the same for nodes which compute the same, once their arguments have been shared.
// Inputs and large constants have none.
func sharingKey(n *graph.Node) (key string, ok bool) {
	if n.Bytes() <= smallConstant {
		if value, err := n.Value(); err == nil {
			return n.String() + string(value.Data), true
		}
	}
	if n.Op == nil {
		return "", false
	}
	key = op.Describe(n.Op)
	for _, arg := range n.Args {
		key += fmt.Sprintf(" %p", arg)
	}
	return key, true
}
