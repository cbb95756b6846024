package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// groupShuffles removes the cost of a channel shuffle whose reader cannot gather its channels.
//
// A dense convolution can read each channel where it lies (see Shuffles), but a depthwise one, or a pool, needs them
// side by side. Say one reads the channels a0 b0 a2 b2, from the convolutions a and b. Three steps make that free:
//
//  1. The weights of a are reordered, so that it makes the wanted channels first: a0 a2 a1 a3. So are those of b.
//  2. The reader's input becomes whole slices, joined, and then one permutation:
//     take(concat(a[0:2], b[0:2]), [0 2 1 3]).
//  3. The next pass, sinkShuffle, moves that permutation past the reader, and into the weights of a later convolution.
//
// Other readers of a get a Take that restores its old order.
func groupShuffles(g graph.Graph) graph.Graph {
	s := &shuffleGrouping{
		shuffles:  Shuffles{},
		regrouped: map[*graph.Node]bool{},
		orders:    map[*graph.Node][]int{},
		rewritten: map[*graph.Node]*graph.Node{},
	}
	for _, n := range g.Nodes() {
		s.plan(n)
	}
	return g.Map(s.rewrite)
}

// A shuffleGrouping is the state of groupShuffles. Its keys are nodes of the graph before the pass.
type shuffleGrouping struct {
	shuffles  Shuffles
	regrouped map[*graph.Node]bool        // the shuffled values that become slices and a permutation
	orders    map[*graph.Node][]int       // the new order of the channels of each layer that can be reordered
	rewritten map[*graph.Node]*graph.Node // each node in the new graph, with its channels in the new order
}

// plan notes the shuffled arguments that a reader cannot gather, and the order that they want of their sources.
// The first reader to want an order of a source gets it.
func (s *shuffleGrouping) plan(reader *graph.Node) {
	conv, _ := reader.Op.(op.Conv)
	if conv.Groups == 1 || s.shuffles.isShuffled(reader) { // it gathers, or is itself a step of a shuffle
		return
	}
	for _, arg := range reader.Args {
		picks := s.shuffles.Of(arg)
		if picks == nil || arg.Rank() != 4 {
			continue
		}
		s.regrouped[arg] = true
		for _, group := range groupBySource(picks) {
			if s.orders[group.source] == nil && canReorder(group.source) {
				s.orders[group.source] = withRest(group.channels, group.source.Size(-1))
			}
		}
	}
}

func (s *shuffleGrouping) rewrite(old, n *graph.Node) *graph.Node {
	s.rewritten[old] = n
	if order := s.orders[old]; !slices.IsSorted(order) {
		layer := reorderLayer(n, order)
		if layer == nil {
			layer = takeChannels(n, order)
		}
		s.rewritten[old] = layer
		return takeChannels(layer, inverse(order))
	}
	if s.regrouped[old] {
		return s.regroup(s.shuffles.Of(old))
	}
	return n
}

// regroup returns the picked channels as one run from each source, joined, and then permuted.
func (s *shuffleGrouping) regroup(picks []Pick) *graph.Node {
	var runs []*graph.Node
	var joined []Pick // what each channel of the joined runs is
	for _, group := range groupBySource(picks) {
		order := s.orders[group.source]
		var run []int
		for _, channel := range group.channels {
			joined = append(joined, Pick{group.source, channel})
			if order != nil {
				channel = slices.Index(order, channel)
			}
			run = append(run, channel)
		}
		runs = append(runs, takeChannels(s.rewritten[group.source], run)) // a slice, if they are evenly spaced
	}
	places := make([]int, len(picks))
	for i, pick := range picks {
		places[i] = slices.Index(joined, pick)
	}
	return takeChannels(graph.Concat(-1, runs...), places)
}

func takeChannels(n *graph.Node, channels []int) *graph.Node {
	return n.Take(-1, graph.Ints(channels...))
}

// A channelGroup is the channels that are picked from one source, sorted, and each once.
type channelGroup struct {
	source   *graph.Node
	channels []int
}

// groupBySource returns a group for each source, in the order in which they first appear.
func groupBySource(picks []Pick) (groups []channelGroup) {
	for _, pick := range picks {
		at := slices.IndexFunc(groups, func(g channelGroup) bool { return g.source == pick.Source })
		if at < 0 {
			at = len(groups)
			groups = append(groups, channelGroup{source: pick.Source})
		}
		groups[at].channels = append(groups[at].channels, pick.Channel)
	}
	for i, group := range groups {
		slices.Sort(group.channels)
		groups[i].channels = slices.Compact(group.channels)
	}
	return groups
}

// withRest completes some of count channels to an order of all: [0 2] of 4 gives [0 2 1 3].
func withRest(first []int, count int) []int {
	isListed := make([]bool, count)
	for _, channel := range first {
		isListed[channel] = true
	}
	order := first
	for channel := range count {
		if !isListed[channel] {
			order = append(order, channel)
		}
	}
	return order
}

// reorderLayer returns a layer that makes n's channels in another order, at no cost. It returns nil unless n is one
// dense convolution, followed by nothing but elementwise operations, such as an activation.
func reorderLayer(n *graph.Node, order []int) *graph.Node {
	r := &layerReordering{order: order, done: map[*graph.Node]*graph.Node{}}
	return r.reorder(n)
}

// canReorder reports whether reorderLayer would succeed.
func canReorder(n *graph.Node) bool { return reorderLayer(n, nil) != nil }

type layerReordering struct {
	order   []int // nil leaves the channels as they are
	done    map[*graph.Node]*graph.Node
	hasConv bool // a second convolution would be another layer, as in a residual sum
}

func (r *layerReordering) reorder(n *graph.Node) *graph.Node {
	if n.IsConst() {
		return r.along(n, -1)
	}
	if r.done[n] != nil {
		return r.done[n]
	}
	args := slices.Clone(n.Args)
	switch o := n.Op.(type) {
	case op.Conv:
		if o.Groups != 1 || !args[1].IsConst() || r.hasConv {
			return nil
		}
		r.hasConv = true
		args[1] = r.along(args[1], 0) // the weights
		args[2] = r.along(args[2], 0) // the bias
	case op.IntegerConv:
		if o.Groups != 1 || r.hasConv {
			return nil
		}
		r.hasConv = true
		args[1] = r.along(args[1], 0)
	case op.Unary, op.Binary, op.Where, op.Quantize, op.Dequantize, op.LookUp:
		for i := range elementwiseArgs(n) {
			args[i] = r.reorder(args[i])
			if args[i] == nil {
				return nil
			}
		}
	default:
		return nil
	}
	r.done[n] = graph.Apply(n.Op, args...)
	return r.done[n]
}

// along reorders one axis of x, unless x is the same for every channel.
func (r *layerReordering) along(x *graph.Node, axis int) *graph.Node {
	if r.order == nil || x.Size(axis) == 1 {
		return x
	}
	return x.Take(axis, graph.Ints(r.order...))
}
