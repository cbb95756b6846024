package passes

import (
	"slices"

	"github.com/weft/weft/internal/engine/graph"
	"github.com/weft/weft/internal/engine/op"
)

// A Pick is one channel of a node: one index along its last axis.
type Pick struct {
	Source  *graph.Node
	Channel int
}

// mostPicks bounds the tables that following channels takes.
const mostPicks = 1 << 16

// Shuffles follows channels back through the operations that only pick among them, to where they were computed.
// It caches what it has found. In a ShuffleNet block, with a and b of two channels each:
//
//	joined   = concat(a, b)              a0 a1 b0 b1
//	shuffled = take(joined, [0 2 1 3])   a0 b0 a1 b1
//	half     = slice(shuffled, 2:4)      a1 b1
//
// Of(half) is {a, 1}, {b, 1}. A convolution of half can read those where they lie, and then none of the three runs.
type Shuffles map[*graph.Node][]Pick

// Of returns where each of n's channels was computed, if they were shuffled on the way here, and else nil.
// A plain concatenation or slice is no shuffle by itself.
func (s Shuffles) Of(n *graph.Node) []Pick {
	picks, known := s[n]
	if !known && n.Size(-1) <= mostPicks {
		picks = s.follow(n)
		s[n] = picks
	}
	return picks
}

func (s Shuffles) follow(n *graph.Node) (picks []Pick) {
	if JoinsChannels(n) {
		if slices.ContainsFunc(n.Args, s.isShuffled) {
			return s.joined(n)
		}
		return nil
	}
	indexes := s.shuffledIndexes(n)
	if indexes == nil || n.Args[0].Size(-1) > mostPicks {
		return nil
	}
	from := s.Channels(n.Args[0])
	for _, index := range indexes {
		picks = append(picks, from[(index+len(from))%len(from)]) // a negative one counts from the end
	}
	return picks
}

func (s Shuffles) isShuffled(n *graph.Node) bool { return s.Of(n) != nil }

// shuffledIndexes returns the channels that n picks from its argument, if n is a shuffle or a slice of one.
func (s Shuffles) shuffledIndexes(n *graph.Node) (indexes []int) {
	last := n.Rank() - 1
	switch o := n.Op.(type) {
	case op.Take:
		if list, err := n.Args[1].Value(); err == nil && o.Axis == last {
			return list.Ints()
		}
	case op.Slice:
		interleaves := o.Step != 1 && JoinsChannels(n.Args[0])
		if o.Axis == last && (s.isShuffled(n.Args[0]) || interleaves) {
			for i := range o.Size {
				indexes = append(indexes, o.Start+i*o.Step)
			}
		}
	}
	return indexes
}

// JoinsChannels reports whether n is a concatenation along its last axis.
func JoinsChannels(n *graph.Node) bool {
	concat, joins := n.Op.(op.Concat)
	return joins && concat.Axis == n.Rank()-1
}

// Channels is Of, for any node: it looks through a plain concatenation too, and else names the node itself.
func (s Shuffles) Channels(n *graph.Node) []Pick {
	if picks := s.Of(n); picks != nil {
		return picks
	}
	if JoinsChannels(n) {
		return s.joined(n)
	}
	return OwnChannels(n)
}

func (s Shuffles) joined(concat *graph.Node) (picks []Pick) {
	for _, arg := range concat.Args {
		picks = append(picks, s.Channels(arg)...)
	}
	return picks
}

// OwnChannels picks each of n's channels from n itself.
func OwnChannels(n *graph.Node) []Pick {
	picks := make([]Pick, n.Size(-1))
	for i := range picks {
		picks[i] = Pick{n, i}
	}
	return picks
}
