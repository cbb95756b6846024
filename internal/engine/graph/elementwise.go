package graph

import (
	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// Unary applies a function to each element.
func (n *Node) Unary(f op.Unary) *Node { return Apply(f, n) }

// Binary applies a function to each pair of elements, broadcasting as NumPy does.
func (n *Node) Binary(f op.Binary, y *Node) *Node { return Apply(f, alignRanks(n, y)...) }

// Where takes each element from x where n is true, and else from y.
func (n *Node) Where(x, y *Node) *Node { return Apply(op.Where{}, alignRanks(n, x, y)...) }

func alignRanks(nodes ...*Node) []*Node {
	rank := 0
	for _, n := range nodes {
		rank = max(rank, n.Rank())
	}
	for i, n := range nodes {
		nodes[i] = n.WithRank(rank)
	}
	return nodes
}

// Cast converts each element.
func (n *Node) Cast(to array.DType) *Node {
	if n.DType == to {
		return n
	}
	return Apply(op.Cast{To: to}, n)
}

// BeforeCast returns what n is a cast of, or else n.
func (n *Node) BeforeCast() *Node {
	if _, isCast := n.plain().Op.(op.Cast); !isCast {
		return n
	}
	return n.plain().Args[0].withExtents(n.extents())
}

// Add returns n + y.
func (n *Node) Add(y *Node) *Node { return n.Binary(op.Add, y) }

// Sub returns n - y.
func (n *Node) Sub(y *Node) *Node { return n.Binary(op.Sub, y) }

// Mul returns n * y.
func (n *Node) Mul(y *Node) *Node { return n.Binary(op.Mul, y) }

// Div returns n / y.
func (n *Node) Div(y *Node) *Node { return n.Binary(op.Div, y) }

// Max returns the greater of n and y.
func (n *Node) Max(y *Node) *Node { return n.Binary(op.Max, y) }

// Min returns the lesser of n and y.
func (n *Node) Min(y *Node) *Node { return n.Binary(op.Min, y) }

// Less returns n < y.
func (n *Node) Less(y *Node) *Node { return n.Binary(op.Less, y) }

// Equal returns n == y.
func (n *Node) Equal(y *Node) *Node { return n.Binary(op.Equal, y) }

// Neg returns -n.
func (n *Node) Neg() *Node { return n.Mul(n.Like(-1)) }

// Not negates booleans.
func (n *Node) Not() *Node { return n.Binary(op.Xor, Scalar(array.Bool, 1)) }
