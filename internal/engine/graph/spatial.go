package graph

import (
	"math"

	"github.com/weft/weft/internal/engine/op"
)

// Everything here works on [N,H,W,C]. Channels-first callers transpose on the way in and out,
// and a pass cancels those transposes against each other.

// ChannelsLast turns [N,C,H,W] into [N,H,W,C].
func (n *Node) ChannelsLast() *Node { return n.Transpose(0, 2, 3, 1) }

// ChannelsFirst turns [N,H,W,C] into [N,C,H,W].
func (n *Node) ChannelsFirst() *Node { return n.Transpose(0, 3, 1, 2) }

// A Border is the padding before and after the height and the width.
type Border struct{ Before, After [2]int }

func (n *Node) surround(b Border, value *Node) *Node {
	return n.Pad([]int{0, b.Before[0], b.Before[1], 0}, []int{0, b.After[0], b.After[1], 0}, value)
}

// Conv correlates n, padded with zeros, with weights [O,H,W,C/groups]. The bias is [O], or nil.
// The window's size is taken from the weights.
func (n *Node) Conv(weights, bias *Node, window op.Window, border Border, groups int) *Node {
	if bias == nil {
		bias = weights.Like(0).Broadcast(weights.Size(0))
	}
	window.Size = [2]int{weights.Size(1), weights.Size(2)}
	return Apply(op.Conv{Window: window, Groups: groups}, n.surround(border, n.Like(0)), weights, bias)
}

// MaxPool takes the greatest element under the window. The border never wins.
func (n *Node) MaxPool(window op.Window, border Border) *Node {
	return Apply(op.MaxPool{Window: window}, n.surround(border, n.lowest()))
}

func (n *Node) lowest() *Node {
	switch {
	case n.DType.IsFloat():
		return n.Like(math.Inf(-1))
	case n.DType.IsInteger() && !n.DType.IsUnsigned():
		return n.Like(-math.Ldexp(1, 8*n.DType.Size()-1))
	}
	return n.Like(0)
}

// AveragePool takes the mean under the window, of n padded by border. Only the part of the border
// that is also in counted adds to the divisor.
func (n *Node) AveragePool(window op.Window, border, counted Border) *Node {
	sum := func(x *Node, border Border) *Node {
		ones := x.Like(1).Broadcast(x.Size(3), window.Size[0], window.Size[1], 1)
		return x.Conv(ones, nil, window, border, x.Size(3))
	}
	sums := sum(n.Widened(), border)
	if border == counted || sums.Err != nil {
		return sums.Div(sums.Like(float64(window.Size[0]) * float64(window.Size[1]))).Cast(n.DType)
	}
	for i := range 2 {
		border.Before[i] -= counted.Before[i]
		border.After[i] -= counted.After[i]
	}
	one := sums.Like(1)
	counts := sum(one.BroadcastTo(Fixed(1), n.SizeOf(1), n.SizeOf(2), Fixed(1)).surround(counted, one), border)
	return sums.Div(counts).Cast(n.DType)
}
