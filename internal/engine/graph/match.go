package graph

import "github.com/weft/weft/internal/engine/op"

// WithConstant matches f(x, c), where c is a constant that does not make x any larger.
func (n *Node) WithConstant(f op.Binary) (x, c *Node, ok bool) {
	if g, binary := n.Op.(op.Binary); !binary || g != f || !n.Args[1].IsConst() || n.Args[0].Len() != n.Len() {
		return nil, nil, false
	}
	return n.Args[0], n.Args[1], true
}

// WithNumber matches f(x, c), where c is a constant of one element.
func (n *Node) WithNumber(f op.Binary) (x *Node, c float64, ok bool) {
	x, constant, ok := n.WithConstant(f)
	if ok {
		c, ok = constant.Number()
	}
	return x, c, ok
}

// MatchClamp matches Min(Max(x, low), high), where both bounds are constants of one element.
func (n *Node) MatchClamp() (x *Node, low, high float64, ok bool) {
	x, high, ok = n.WithNumber(op.Min)
	if ok {
		x, low, ok = x.WithNumber(op.Max)
	}
	return x, low, high, ok
}

// Is reports whether n applies the function f.
func (n *Node) Is(f op.Op) bool {
	switch n.Op.(type) {
	case op.Unary, op.Binary, op.Where, op.Dequantize, op.LookUp: // the others may not be comparable
		return n.Op == f
	}
	return false
}

// MovedArgs returns 0, unless n only picks among the elements of its first arguments. Then it counts those.
func (n *Node) MovedArgs() int {
	switch n.Op.(type) {
	case op.Viewer, op.Take, op.MaxPool:
		return 1
	case op.Concat, op.Pad:
		return len(n.Args)
	}
	return 0
}

// without returns x if n is f(x, c), and else nil. N may be nil.
func (n *Node) without(f op.Binary, c *Node) *Node {
	if n == nil {
		return nil
	}
	x, got, matches := n.WithNumber(f)
	want, isNumber := c.Number()
	if !matches || !isNumber || got != want {
		return nil
	}
	return x
}
