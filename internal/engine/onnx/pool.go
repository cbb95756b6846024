package onnx

import (
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

func maxPool(c call) *graph.Node {
	y := c.pool(c.Arg(0), plane.greatest)
	if c.Outputs < 2 || y.Err != nil {
		return y
	}
	if c.Arg(0).IsCounted() { // the indexes depend on its sizes
		return graph.Fail(graph.ErrCannotCount)
	}
	return c.Several(y, c.maxima(c.Arg(0), y))
}

func (p plane) greatest() *graph.Node {
	w := p.window(nil)
	return p.lower(p.x.MaxPool(w, p.overhang(w, p.border(w))))
}

func (p plane) mean() *graph.Node {
	if !p.x.DType.IsFloat() {
		return p.Failf("it is not defined for %v", p.x.DType)
	}
	w := p.window(nil)
	border := p.overhang(w, p.border(w))
	var counted graph.Border
	if p.flag("count_include_pad") {
		counted = p.border(w)
		counted.After = [2]int{min(counted.After[0], border.After[0]), min(counted.After[1], border.After[1])}
	}
	return p.lower(p.x.AveragePool(w, border, counted))
}

func (p plane) sum() *graph.Node {
	w, channels := p.window(nil), p.x.Size(3)
	ones := p.x.Like(1).Broadcast(channels, w.Size[0], w.Size[1], 1)
	return p.lower(p.x.Conv(ones, nil, w, p.overhang(w, p.border(w)), channels))
}

// lp is for the pools that take a norm. Their sums are over the powers of the input.
func lp(sums func(c call, powers *graph.Node) *graph.Node) operator {
	return func(c call) *graph.Node {
		x, p := c.Arg(0), float64(c.int("p", 2))
		if !x.DType.IsFloat() || p < 1 {
			return c.Failf("%v has no norm of order %v", x.Type, p)
		}
		wide := x.Widened()
		return sums(c, wide.Unary(op.Abs).Binary(op.Pow, wide.Like(p))).Binary(op.Pow, wide.Like(1/p)).Cast(x.DType)
	}
}

func windowSums(c call, x *graph.Node) *graph.Node { return c.pool(x, plane.sum) }

func globalSums(_ call, x *graph.Node) *graph.Node { return x.Reduce(op.Add, x.AxesFrom(2)...) }

func averagePool(c call) *graph.Node { return c.pool(c.Arg(0), plane.mean) }

func globalPool(f fold) operator {
	return func(c call) *graph.Node {
		x := c.Arg(0)
		if x.Rank() == 4 {
			return f(x.ChannelsLast(), 1, 2).ChannelsFirst()
		}
		return f(x, x.AxesFrom(2)...)
	}
}
