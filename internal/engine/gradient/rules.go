package gradient

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

type node = *graph.Node

// A rule gives the gradient of an argument, from the result y and its gradient g.
// Masks are behind StopGradient, since their own gradient is truly zero.
type rule struct {
	y    node
	args []node
	g    node
}

// of returns the gradient of argument i, or nil if there is none.
func (r rule) of(o op.Op, i int) node {
	x, g := r.args[i], r.g
	switch o := o.(type) {
	case op.Identity:
		return g
	case op.Unary:
		if slope := slopes[o]; slope != nil {
			return g.Mul(slope(x, r.y))
		}
	case op.Binary:
		return sumTo(r.binary(o, i), x.Shape)
	case op.Where:
		return sumTo(only(g, r.args[0], i == 1), x.Shape)
	case op.Cast:
		return g.Cast(x.DType)
	case op.Reshape:
		return g.Reshape(x.Shape...)
	case op.Transpose:
		return g.Transpose(o.Inverse().Order...)
	case op.Slice:
		return g.Spread(o, x.Shape[o.Axis])
	case op.Broadcast:
		return sumTo(g, x.Shape)
	case op.Concat:
		start := 0
		for _, before := range r.args[:i] {
			start += before.Shape[o.Axis]
		}
		return g.Slice(o.Axis, start, x.Shape[o.Axis], 1)
	case op.Pad:
		return r.pad(o, i)
	case op.Take:
		return r.take(o)
	case op.Put:
		return r.put(o, i)
	case op.Reduce:
		return r.reduce(o)
	case op.MatMul:
		if i == 0 {
			return sumTo(g.MatMul(r.args[1].SwapAxes(-1, -2)), x.Shape)
		}
		return sumTo(r.args[0].SwapAxes(-1, -2).MatMul(g), x.Shape)
	case op.Conv:
		return r.conv(o, i)
	case op.MaxPool:
		return r.maxPool(o)
	}
	return nil
}

// slopes gives each function's derivative at x, where its value is y. Those that are flat have none.
var slopes = map[op.Unary]func(x, y node) node{
	op.Abs:     func(x, _ node) node { return x.Sign().StopGradient() },
	op.Sqrt:    func(_, y node) node { return y.Like(0.5).Div(y) },
	op.Exp:     func(_, y node) node { return y },
	op.Log:     func(x, _ node) node { return x.Reciprocal() },
	op.Expm1:   func(_, y node) node { return onePlus(y) },
	op.Log1p:   func(x, _ node) node { return onePlus(x).Reciprocal() },
	op.Log2:    func(x, _ node) node { return x.Like(math.Log2E).Div(x) },
	op.Log10:   func(x, _ node) node { return x.Like(math.Log10E).Div(x) },
	op.Sin:     func(x, _ node) node { return x.Unary(op.Cos) },
	op.Cos:     func(x, _ node) node { return x.Unary(op.Sin).Neg() },
	op.Tan:     func(_, y node) node { return onePlus(y.Square()) },
	op.Tanh:    func(_, y node) node { return oneMinus(y.Square()) },
	op.Sigmoid: func(_, y node) node { return y.Mul(oneMinus(y)) },
	op.Erf:     func(x, _ node) node { return x.Square().Neg().Unary(op.Exp).Mul(x.Like(2 / math.SqrtPi)) },
	op.Asin:    func(x, _ node) node { return inverseRoot(oneMinus(x.Square())) },
	op.Acos:    func(x, _ node) node { return inverseRoot(oneMinus(x.Square())).Neg() },
	op.Atan:    func(x, _ node) node { return onePlus(x.Square()).Reciprocal() },
	op.Sinh:    func(x, _ node) node { return x.Unary(op.Cosh) },
	op.Cosh:    func(x, _ node) node { return x.Unary(op.Sinh) },
	op.Asinh:   func(x, _ node) node { return inverseRoot(onePlus(x.Square())) },
	op.Acosh:   func(x, _ node) node { return inverseRoot(oneMinus(x.Square()).Neg()) },
	op.Atanh:   func(x, _ node) node { return oneMinus(x.Square()).Reciprocal() },
}

func onePlus(x node) node     { return x.Add(x.Like(1)) }
func oneMinus(x node) node    { return x.Like(1).Sub(x) }
func inverseRoot(x node) node { return x.Unary(op.Sqrt).Reciprocal() }

// only returns g where a condition is as given, and elsewhere zero.
func only(g, condition node, is bool) node {
	if is {
		return condition.StopGradient().Where(g, g.Like(0))
	}
	return condition.StopGradient().Where(g.Like(0), g)
}

// sumTo undoes broadcasting.
func sumTo(g node, shape array.Shape) node {
	for axis := 0; g != nil && g.Err == nil && axis < len(shape); axis++ {
		if g.Shape[axis] != shape[axis] {
			g = g.Reduce(op.Add, axis)
		}
	}
	return g
}

func (r rule) binary(f op.Binary, i int) node {
	a, b, own, other, g := r.args[0], r.args[1], r.args[i], r.args[1-i], r.g
	switch {
	case f == op.Add, i == 0 && (f == op.Sub || f == op.Rem):
		return g
	case f == op.Sub:
		return g.Neg()
	case f == op.Mul:
		return g.Mul(other)
	case f == op.Div && i == 0:
		return g.Div(b)
	case f == op.Div:
		return g.Mul(r.y).Div(b).Neg()
	case f == op.Rem:
		return g.Mul(r.y.Sub(a).Div(b).Unary(op.Round).StopGradient())
	case f == op.Pow && i == 0: // a power of 0 is flat, at a base of 0 too
		return g.Mul(b).Mul(a.Binary(op.Pow, b.Equal(b.Like(0)).StopGradient().Where(b, b.Sub(b.Like(1)))))
	case f == op.Pow:
		return g.Mul(r.y).Mul(a.Equal(a.Like(0)).StopGradient().Where(a.Like(1), a).Unary(op.Log))
	case f == op.Atan2:
		return g.Mul(other).Div(a.Square().Add(b.Square())).Mul(g.Like(float64(1 - 2*i)))
	case f == op.Hypot:
		return g.Mul(own).Div(r.y)
	case f == op.Copysign && i == 0:
		return g.Mul(a.Sign().Mul(r.y.Sign()).StopGradient())
	case f == op.Copysign:
		return g.Like(0).Broadcast(g.Shape...)
	case f != op.Max && f != op.Min:
		return nil
	case other.IsConst() && !other.IsRecorded() && other.Len() == 1: // as in ReLU, which is flat at its corner
		return only(g, r.y.Equal(other), false)
	}
	return only(own.Equal(other).StopGradient().Where(g.Mul(g.Like(0.5)), g), r.y.Equal(own), true)
}

func (r rule) pad(p op.Pad, i int) node {
	inside := r.g
	for axis, before := range p.Before {
		inside = inside.Slice(axis, before, r.args[0].Shape[axis], 1)
	}
	if i == 0 {
		return inside
	}
	total := func(x node) node { return x.Reshape(x.Len()).Reduce(op.Add, 0) }
	return total(r.g).Sub(total(inside)).Reshape(r.args[1].Shape...)
}

func (r rule) take(t op.Take) node {
	x, indexes := r.args[0], r.args[1].StopGradient()
	if list, err := indexes.Value(); err == nil && list.Len() == x.Shape[t.Axis] {
		back := slices.Repeat([]int{-1}, list.Len())
		for to, from := range list.Ints() {
			back[graph.Wrap(from, len(back))] = to
		}
		if !slices.Contains(back, -1) { // a shuffle, whose gradient is another
			return r.g.Take(t.Axis, graph.Ints(back...))
		}
	}
	return graph.Apply(op.Put{Axis: t.Axis, Combine: true, With: op.Add}, x.Like(0).Broadcast(x.Shape...), indexes, r.g)
}

func (r rule) put(p op.Put, i int) node {
	indexes, updates, g := r.args[1].StopGradient(), r.args[2], r.g
	switch {
	case p.Combine && p.With != op.Add:
		return nil
	case p.Combine && i == 0:
		return g
	case p.Combine:
		return g.Take(p.Axis, indexes)
	case i == 0:
		return graph.Apply(p, g, indexes, g.Like(0).Broadcast(updates.Shape...))
	}
	turns := graph.Iota(indexes.Len()) // of several updates to one place, only the last counts
	last := graph.Apply(op.Put{}, graph.Iota(g.Size(p.Axis)), indexes, turns).Take(0, indexes)
	return only(g.Take(p.Axis, indexes), last.Equal(turns).Along(g, p.Axis), true)
}

func (r rule) reduce(o op.Reduce) node {
	x := r.args[0]
	switch o.With {
	case op.Add:
		return r.g.Broadcast(x.Shape...)
	case op.Mul: // the product of the others, without dividing by what may be zero
		return r.g.Mul(x.CumProd(o.Axis, true, false)).Mul(x.CumProd(o.Axis, true, true))
	}
	winners := x.Equal(r.y).Cast(x.DType)
	return r.g.Mul(winners.Div(winners.Reduce(op.Add, o.Axis)).StopGradient())
}

func (r rule) conv(c op.Conv, i int) node {
	x, weights, g := r.args[0], r.args[1], r.g
	outputs, depth := weights.Shape[0]/c.Groups, weights.Shape[3]
	switch i {
	case 0:
		var border graph.Border // what a stride leaves unread at the far edges
		for axis := range 2 {
			span := (c.Size[axis]-1)*c.Dilation[axis] + 1
			read := (g.Shape[1+axis]-1)*c.Stride[axis] + span
			border.After[axis] = read - x.Shape[1+axis]
		}
		turned := weights.Reshape(c.Groups, outputs, c.Size[0], c.Size[1], depth).Transpose(0, 4, 2, 3, 1)
		turned = turned.Reshape(c.Groups*depth, c.Size[0], c.Size[1], outputs)
		return g.ConvTranspose(turned, nil, c.Window, border, c.Groups)
	case 1:
		byGroup := g.Reshape(g.Shape[:3].Len(), c.Groups, outputs).Transpose(1, 2, 0) // [groups, outputs, pixels]
		return byGroup.MatMul(x.GroupedPatches(c)).Reshape(weights.Shape...)
	}
	return g.Reshape(g.Shape[:3].Len(), g.Shape[3]).Reduce(op.Add, 0).Reshape(g.Shape[3])
}

// maxPool gives each gradient to the first tap that won, as PyTorch does.
func (r rule) maxPool(p op.MaxPool) (sum node) {
	x, left := r.args[0], r.g
	for tap := range p.Size[0] * p.Size[1] {
		rows := op.Slice{Axis: 1, Start: tap / p.Size[1] * p.Dilation[0], Size: r.y.Shape[1], Step: p.Stride[0]}
		columns := op.Slice{Axis: 2, Start: tap % p.Size[1] * p.Dilation[1], Size: r.y.Shape[2], Step: p.Stride[1]}
		won := graph.Apply(columns, graph.Apply(rows, x)).Equal(r.y)
		share := only(left, won, true).Spread(columns, x.Shape[2]).Spread(rows, x.Shape[1])
		left = only(left, won, false)
		if sum != nil {
			share = sum.Add(share)
		}
		sum = share
	}
	return sum
}
