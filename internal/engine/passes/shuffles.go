package passes

import (
	"cmp"
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// groupShuffles rewrites shuffled channels that something other than a dense convolution reads. They become whole runs,
// joined, and then one permutation, which sinkShuffle takes on. The layer that makes each run is reordered to suit.
func groupShuffles(g graph.Graph) graph.Graph {
	shuffles, stuck, orders := Shuffles{}, map[*graph.Node]bool{}, map[*graph.Node][]int{}
	for _, n := range g.Nodes() {
		if conv, _ := n.Op.(op.Conv); conv.Groups == 1 || shuffles.Of(n) != nil {
			continue
		}
		for _, arg := range n.Args {
			picks := shuffles.Of(arg)
			if stuck[arg] = picks != nil && arg.Rank() == 4; !stuck[arg] {
				continue
			}
			for source, wanted := range bySource(picks) {
				if orders[source] == nil && reordered(source, nil, map[*graph.Node]*graph.Node{}) != nil {
					orders[source] = withRest(wanted, source.Size(-1))
				}
			}
		}
	}
	made := map[*graph.Node]*graph.Node{} // each source, in its new order
	return g.Map(func(old, n *graph.Node) *graph.Node {
		if made[old] = n; orders[old] != nil && !slices.IsSorted(orders[old]) {
			made[old] = cmp.Or(reordered(n, orders[old], map[*graph.Node]*graph.Node{}), n.Take(-1, graph.Ints(orders[old]...)))
			return made[old].Take(-1, graph.Ints(inverse(orders[old])...))
		} else if !stuck[old] {
			return n
		}
		var runs []*graph.Node
		var joined []Pick
		for source, wanted := range bySource(shuffles.Of(old)) {
			for i, channel := range wanted {
				if joined = append(joined, Pick{source, channel}); orders[source] != nil {
					wanted[i] = slices.Index(orders[source], channel)
				}
			}
			runs = append(runs, made[source].Take(-1, graph.Ints(wanted...)))
		}
		places := make([]int, n.Size(-1))
		for i, p := range shuffles.Of(old) {
			places[i] = slices.Index(joined, p)
		}
		return graph.Concat(-1, runs...).Take(-1, graph.Ints(places...))
	})
}

// bySource yields each source, in the order in which they first appear, with its channels that are picked, sorted.
func bySource(picks []Pick) func(yield func(*graph.Node, []int) bool) {
	return func(yield func(*graph.Node, []int) bool) {
		for left := slices.Clone(picks); len(left) > 0; {
			source, channels := left[0].Source, []int(nil)
			left = slices.DeleteFunc(left, func(p Pick) bool {
				if p.Source == source {
					channels = append(channels, p.Channel)
				}
				return p.Source == source
			})
			if slices.Sort(channels); !yield(source, slices.Compact(channels)) {
				return
			}
		}
	}
}

// withRest completes some of so many channels to an order of all.
func withRest(first []int, count int) []int {
	listed := make([]bool, count)
	for _, channel := range first {
		listed[channel] = true
	}
	for channel, is := range listed {
		if !is {
			first = append(first, channel)
		}
	}
	return first
}

// reordered returns a dense convolution, with any activation, that makes its channels in another order; or nil if n is
// no such thing. Without an order it only checks.
func reordered(n *graph.Node, order []int, done map[*graph.Node]*graph.Node) *graph.Node {
	pick := func(x *graph.Node, axis int) *graph.Node {
		if order == nil || x.Size(axis) == 1 {
			return x
		}
		return x.Take(axis, graph.Ints(order...))
	}
	if n.IsConst() {
		return pick(n, -1)
	} else if done[n] != nil {
		return done[n]
	}
	args := slices.Clone(n.Args)
	switch o := n.Op.(type) {
	case op.Conv:
		if o.Groups != 1 || !args[1].IsConst() || done[nil] != nil { // a sum of two layers is no activation
			return nil
		}
		args[1], args[2], done[nil] = pick(args[1], 0), pick(args[2], 0), n
	case op.IntegerConv:
		if o.Groups != 1 || done[nil] != nil {
			return nil
		}
		args[1], done[nil] = pick(args[1], 0), n
	case op.Unary, op.Binary, op.Where, op.Quantize, op.Dequantize, op.LookUp:
		for i := range elementwiseArgs(n) {
			if args[i] = reordered(args[i], order, done); args[i] == nil {
				return nil
			}
		}
	default:
		return nil
	}
	done[n] = graph.Apply(n.Op, args...)
	return done[n]
}

// sinkShuffle moves a permutation of the channels past whatever treats each channel alike, and then into the weights
// of a dense convolution.
func sinkShuffle(n *graph.Node) *graph.Node {
	if JoinsChannels(n) && n.Rank() == 4 {
		return sinkThroughJoin(n)
	}
	at := slices.IndexFunc(n.Args, func(arg *graph.Node) bool { return permutation(arg) != nil })
	if at < 0 || n.Rank() != 4 || n.Size(3) != n.Args[at].Size(3) && n.FLOPs() == 0 {
		return n
	}
	order, args := permutation(n.Args[at]), slices.Clone(n.Args)
	back := graph.Ints(inverse(order)...)
	switch o := n.Op.(type) {
	case op.Conv:
		switch {
		case at != 0 || !args[1].IsConst():
			return n
		case o.Groups == 1:
			return graph.Apply(o, args[0].Args[0], args[1].Take(3, back), args[2])
		case o.Groups != len(order) || n.Size(3) != len(order):
			return n
		}
		args[1], args[2] = args[1].Take(0, back), args[2].Take(0, back)
	case op.IntegerConv:
		switch {
		case o.Groups == 1:
			return graph.Apply(o, args[0].Args[0], args[1].Take(3, back))
		case o.Groups != len(order) || n.Size(3) != len(order):
			return n
		}
		args[1] = args[1].Take(0, back)
	case op.Quantize, op.Dequantize: // even a scale that is no constant must follow, so that a product keeps its own
		if at != 0 {
			return n
		}
		for i := 1; i < len(args); i++ {
			if args[i].Size(3) > 1 {
				args[i] = args[i].Take(3, back)
			}
		}
	case op.Take:
		if o.Axis == 3 {
			return n
		}
	case op.Pad, op.MaxPool, op.Reduce, op.Unary, op.LookUp:
	case op.Binary, op.Where:
		for i, arg := range args {
			switch {
			case slices.Equal(permutation(arg), order):
				args[i] = arg.Args[0]
			case arg.Size(3) > 1 && !arg.IsConst():
				return n
			case arg.Size(3) > 1:
				args[i] = arg.Take(3, back)
			}
		}
	default:
		return n
	}
	args[at] = n.Args[at].Args[0]
	return graph.Apply(n.Op, args...).Take(3, graph.Ints(order...))
}

func sinkThroughJoin(n *graph.Node) *graph.Node {
	parts, order := slices.Clone(n.Args), []int(nil)
	for i, part := range parts {
		own, start := permutation(part), len(order)
		if own != nil {
			parts[i] = part.Args[0]
		} else if (Shuffles{}).Of(part) != nil { // a convolution will read all these where they lie
			return n
		}
		for _, channel := range withRest(own, part.Size(3)) {
			order = append(order, start+channel)
		}
	}
	if slices.IsSorted(order) {
		return n
	}
	return graph.Concat(3, parts...).Take(3, graph.Ints(order...))
}

// permutation returns the order in which n takes the channels of [N,H,W,C], if it takes each once, and else nil.
func permutation(n *graph.Node) []int {
	if take, takes := n.Op.(op.Take); !takes || take.Axis != 3 || n.Rank() != 4 || !n.Args[1].IsConst() || n.Size(3) != n.Args[0].Size(3) {
		return nil
	}
	list, _ := n.Args[1].Value()
	order := list.Ints()
	for i, channel := range slices.Sorted(slices.Values(order)) {
		if channel != i {
			return nil
		}
	}
	return order
}
