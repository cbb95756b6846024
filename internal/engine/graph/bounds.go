package graph

import (
	"math"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/op"
)

// An interval holds every element of a node that is not NaN.
type interval struct{ low, high float64 }

var unbounded = interval{math.Inf(-1), math.Inf(1)}

func (a interval) union(b interval) interval {
	return interval{min(a.low, b.low), max(a.high, b.high)}
}

func (a interval) times(b interval) interval {
	p, q, r, s := a.low*b.low, a.low*b.high, a.high*b.low, a.high*b.high
	return interval{min(p, q, r, s), max(p, q, r, s)}
}

// Bounds finds out, by interval arithmetic, which values a node can take. It remembers what it has found.
type Bounds map[*Node]interval

func (b Bounds) of(n *Node) interval {
	found, known := b[n]
	if known {
		return found
	}
	found = b.derive(n)
	if !(found.low <= found.high) { // NaN, as from 0 times infinity
		found = unbounded
	}
	b[n] = found
	return found
}

func (b Bounds) derive(n *Node) interval {
	if !n.DType.IsFloat() || n.Len() == 0 {
		return unbounded
	}
	switch o := n.Op.(type) {
	case nil:
		return boundsOfConstant(n)
	case op.Viewer, op.Take:
		return b.of(n.Args[0])
	case op.Concat, op.Pad:
		all := b.of(n.Args[0])
		for _, arg := range n.Args[1:] {
			all = all.union(b.of(arg))
		}
		return all
	case op.MaxPool:
		return b.ofMaxPool(n, o)
	case op.Reduce:
		if o.With == op.Max || o.With == op.Min {
			return b.of(n.Args[0])
		}
		if o.With == op.Add {
			count := float64(n.Args[0].Shape[o.Axis])
			return b.of(n.Args[0]).times(interval{count, count})
		}
	case op.Cast:
		return boundsOfType(n.Args[0].DType)
	case op.Unary:
		return b.ofUnary(n, o)
	case op.Binary:
		return b.ofBinary(n, o)
	case op.Where:
		return b.ofWhere(n)
	}
	return unbounded
}

func boundsOfType(dtype array.DType) interval {
	if !dtype.IsInteger() {
		return unbounded
	}
	low, high := dtype.Limits()
	return interval{low, high}
}

func boundsOfConstant(n *Node) interval {
	value, err := n.Value()
	if err != nil {
		return unbounded
	}
	all := interval{value.Float(0), value.Float(0)}
	for i := range value.Len() {
		all = all.union(interval{value.Float(i), value.Float(i)})
	}
	return all
}

// ofMaxPool leaves out a low border, if that is too narrow to fill any window.
func (b Bounds) ofMaxPool(n *Node, pool op.MaxPool) interval {
	x := n.Args[0]
	pad, isPadded := x.Op.(op.Pad)
	if !isPadded || !pool.AlwaysMeetsInside(pad) {
		return b.of(x)
	}
	return interval{b.of(x.Args[0]).low, b.of(x).high}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// rising lists the functions that never fall.
var rising = map[op.Unary]func(float64) float64{
	op.Sigmoid: sigmoid, op.Tanh: math.Tanh, op.Exp: math.Exp, op.Round: math.RoundToEven,
}

func (b Bounds) ofUnary(n *Node, o op.Unary) interval {
	f := rising[o]
	if f == nil {
		return unbounded
	}
	x := b.of(n.Args[0])
	return interval{f(x.low), f(x.high)}
}

func (b Bounds) ofBinary(n *Node, o op.Binary) interval {
	x, y := b.of(n.Args[0]), b.of(n.Args[1])
	switch o {
	case op.Max:
		return interval{max(x.low, y.low), max(x.high, y.high)}
	case op.Min:
		return interval{min(x.low, y.low), min(x.high, y.high)}
	case op.Add:
		return interval{x.low + y.low, x.high + y.high}
	case op.Sub:
		return interval{x.low - y.high, x.high - y.low}
	case op.Div:
		if y.low > 0 {
			return x.times(interval{1 / y.high, 1 / y.low})
		}
	case op.Mul:
		product := x.times(y)
		product.low = max(product.low, leastGated(n.Args[0], n.Args[1]), leastGated(n.Args[1], n.Args[0]))
		return product
	}
	return unbounded
}

// leastGated returns the least value of x * gate, where that is SiLU or HardSwish, and else -Inf.
// Their gates are small where x is most negative, which the factors' own intervals do not show.
func leastGated(x, gate *Node) float64 {
	if gate.Is(op.Sigmoid) && gate.Args[0] == x {
		return -0.27847
	}
	sloped := gate.without(op.Min, gate.Like(1)).without(op.Max, gate.Like(0)).without(op.Add, gate.Like(0.5))
	if sloped.without(op.Mul, gate.Like(1.0/6)) == x {
		return -0.375
	}
	return math.Inf(-1)
}

// ofWhere knows that LeakyReLU scales only what is negative.
func (b Bounds) ofWhere(n *Node) interval {
	x := n.Args[2]
	scaled, slope, isScaled := n.Args[1].WithConstant(op.Mul)
	if !isScaled || scaled != x || n.Args[0].without(op.Less, x.Like(0)) != x {
		return b.of(n.Args[1]).union(b.of(x))
	}
	negative := interval{min(b.of(x).low, 0), 0}
	return negative.times(b.of(slope)).union(interval{0, max(b.of(x).high, 0)})
}
