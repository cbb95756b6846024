package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// channelAxis is that of [N,H,W,C]. In a convolution's weights, [O,H,W,C], it is the input's channels too.
const channelAxis = 3

// sinkShuffle moves a permutation of the channels past an operation that treats each channel by itself. Applied
// everywhere, that carries it on to a dense convolution, which takes it into its weights. With p for the permutation,
// and q for its inverse:
//
//	conv(relu(depthwise(p(x), d)), w)
//	conv(relu(p(depthwise(x, q(d)))), w)   what is given for each channel is permuted the other way
//	conv(p(relu(depthwise(x, q(d)))), w)
//	conv(relu(depthwise(x, q(d))), q(w))   and no data is moved
func sinkShuffle(n *graph.Node) *graph.Node {
	if n.Rank() != 4 {
		return n
	}
	if JoinsChannels(n) {
		return sinkThroughJoin(n)
	}
	at := slices.IndexFunc(n.Args, func(arg *graph.Node) bool { return permutation(arg) != nil })
	if at < 0 {
		return n
	}
	keepsChannels := n.Size(channelAxis) == n.Args[at].Size(channelAxis)
	if !keepsChannels && n.FLOPs() == 0 {
		return n
	}
	order := permutation(n.Args[at])
	back := graph.Ints(inverse(order)...)
	args := slices.Clone(n.Args)
	args[at] = n.Args[at].Args[0]

	switch o := n.Op.(type) {
	case op.Conv:
		if at != 0 || !args[1].IsConst() {
			return n
		}
		return sinkThroughConv(n, o.Groups, args, order)
	case op.IntegerConv:
		return sinkThroughConv(n, o.Groups, args, order)
	case op.Quantize, op.Dequantize:
		if at != 0 {
			return n
		}
		// Even a scale that is no constant is permuted, so that an integer product stays next to its Dequantize.
		for i := 1; i < len(args); i++ {
			if args[i].Size(channelAxis) > 1 {
				args[i] = args[i].Take(channelAxis, back)
			}
		}
	case op.Binary, op.Where:
		for i, arg := range n.Args {
			switch {
			case slices.Equal(permutation(arg), order):
				args[i] = arg.Args[0]
			case arg.Size(channelAxis) <= 1: // it is the same for every channel
			case arg.IsConst():
				args[i] = arg.Take(channelAxis, back)
			default: // it would need a permutation of its own
				return n
			}
		}
	case op.Take:
		if o.Axis == channelAxis {
			return n
		}
	case op.Pad, op.MaxPool, op.Reduce, op.Unary, op.LookUp: // they have nothing for each channel
	default:
		return n
	}
	return takeChannels(graph.Apply(n.Op, args...), order)
}

// sinkThroughConv is sinkShuffle for a convolution. Args are the input before its permutation, the weights, and the
// bias if there is one.
func sinkThroughConv(n *graph.Node, groups int, args []*graph.Node, order []int) *graph.Node {
	back := graph.Ints(inverse(order)...)
	if groups == 1 {
		args[1] = args[1].Take(channelAxis, back)
		return graph.Apply(n.Op, args...)
	}
	isDepthwise := groups == len(order) && n.Size(channelAxis) == len(order)
	if !isDepthwise {
		return n
	}
	for i := 1; i < len(args); i++ {
		args[i] = args[i].Take(0, back)
	}
	return takeChannels(graph.Apply(n.Op, args...), order)
}

// sinkThroughJoin makes one permutation after a concatenation of channels, out of those of its parts.
func sinkThroughJoin(n *graph.Node) *graph.Node {
	parts := slices.Clone(n.Args)
	var order []int
	for i, part := range parts {
		partOrder := permutation(part)
		if partOrder != nil {
			parts[i] = part.Args[0]
		} else if (Shuffles{}).isShuffled(part) { // a convolution will read all these where they lie
			return n
		}
		start := len(order)
		for _, channel := range withRest(partOrder, part.Size(channelAxis)) {
			order = append(order, start+channel)
		}
	}
	if slices.IsSorted(order) {
		return n
	}
	return takeChannels(graph.Concat(channelAxis, parts...), order)
}

// permutation returns the order in which n takes the channels of [N,H,W,C], if it takes each once, and else nil.
func permutation(n *graph.Node) []int {
	take, takes := n.Op.(op.Take)
	if !takes || take.Axis != channelAxis || n.Rank() != 4 {
		return nil
	}
	x, indexes := n.Args[0], n.Args[1]
	if !indexes.IsConst() || n.Size(channelAxis) != x.Size(channelAxis) {
		return nil
	}
	list, _ := indexes.Value()
	order := list.Ints()
	for i, channel := range slices.Sorted(slices.Values(order)) {
		if channel != i {
			return nil
		}
	}
	return order
}
