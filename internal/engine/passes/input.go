package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/array"
	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// foldInput moves the preprocessing of a picture into the weights of the convolution that reads it: a scale of each
// channel, and a reversal of their order, as from BGR to RGB.
//
//	conv(pad((flip(x) - mean) / std), w)   becomes   conv(pad(x - flip(mean)), flip(w / std))
//
// The shift must stay where it is. In the bias it would apply to the padding too.
func foldInput(g graph.Graph) graph.Graph {
	uses, precisions := g.Uses(), Precisions(g)
	return g.Map(func(old, n *graph.Node) *graph.Node {
		conv, isConv := n.Op.(op.Conv)
		if !isConv || conv.Groups != 1 || n.DType != array.Float32 || !n.Args[1].IsConst() {
			return n
		}
		if precisions[old] != Tolerant {
			return n
		}
		// Walk back from the convolution, for as long as nothing else reads the values on the way.
		in := convInput{x: n.Args[0], axis: channelAxis, scale: n.Like(1), shift: n.Like(0)}
		for at := old.Args[0]; at.Op != nil && uses[at] == 1; at = at.Args[0] {
			if !in.stepBack() {
				break
			}
		}
		hasAnythingToFold := in.reversed || !all(in.scale, equals(1))
		if !hasAnythingToFold || !all(in.scale, moderate) {
			return n
		}
		return in.foldInto(n)
	})
}

// A convInput describes what a convolution reads, in terms of an earlier value x. That is x, with its channels reversed
// or not, times scale, plus shift, and then padded and transposed.
type convInput struct {
	x            *graph.Node
	axis         int         // of the channels in x
	scale, shift *graph.Node // lists, in the convolution's order of channels
	reversed     bool
	moves        []*graph.Node // the paddings and transposes, from the convolution backwards
}

// stepBack takes x's own operation into the description, and goes on to its argument. It reports whether it could.
func (in *convInput) stepBack() bool {
	x := in.x
	switch o := x.Op.(type) {
	case op.Pad:
		// The new shift goes before the padding, so one that follows the padding cannot be described.
		padsChannels := o.Before[in.axis]+o.After[in.axis] > 0
		if !all(in.shift, equals(0)) || !all(x.Args[1], equals(0)) || padsChannels {
			return false
		}
		in.moves = append(in.moves, x)
	case op.Transpose:
		in.moves = append(in.moves, x)
		in.axis = o.Order[in.axis]
	case op.Slice:
		reversesChannels := o.Axis == in.axis && o.Step == -1 && x.Len() == x.Args[0].Len()
		if !reversesChannels {
			return false
		}
		in.reversed = !in.reversed
	case op.Binary:
		_, constant, ok := x.WithConstant(o)
		if !ok || o != op.Add && o != op.Mul || constant.Len() != constant.Shape[in.axis] {
			return false
		}
		constant = constant.Reshape(-1)
		if in.reversed {
			constant = constant.Flip(0)
		}
		if o == op.Add {
			in.shift = in.shift.Add(constant.Mul(in.scale))
		} else {
			in.scale = in.scale.Mul(constant)
		}
	default:
		return false
	}
	in.x = x.Args[0]
	return true
}

// foldInto returns the convolution with the scale and the reversal in its weights.
// It uses x*scale + shift = (x + shift/scale) * scale.
func (in *convInput) foldInto(conv *graph.Node) *graph.Node {
	weights := conv.Args[1].Mul(in.scale)
	offsets := in.shift.Div(in.scale)
	if in.reversed {
		weights = weights.Flip(channelAxis)
		offsets = offsets.Broadcast(weights.Size(channelAxis)).Flip(0)
	}
	x := shift(in.x, offsets.Along(in.x, in.axis))
	for _, move := range slices.Backward(in.moves) {
		x = withArgs(move, x)
	}
	return withArgs(conv, x, weights)
}
